# From a test beam's table of pixels to fitted tracks, in one file for all events.
#
#   sagitta run telescope.yaml --output out --set detector.path=planes.csv \
#       --set events.path=pixels.csv --set detector.alignment=alignment.csv
#
# align.yaml makes the alignment.
# For the right scattering:       --set beam.momentum=5GeV
# To judge a plane by the others: --set detector.under_test=3
version: 1
backend: auto
steps:
  detector: {plugin: detector, path: planes.csv}
  field:    {plugin: field}
  beam:     {plugin: beam}
  events:   {plugin: csv_events, path: pixels.csv}
  hot:      {plugin: hot_pixels}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  find:     {plugin: track_finding}
  fit:      {plugin: plane_fit}
  output:   {plugin: csv_writer, one_file: true, collections: [tracks, track_hits]}
  report:   {plugin: plane_report}
