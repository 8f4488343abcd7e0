# Finds where a detector's sensors are. Writes alignment.csv, which other
# workflows take as detector.alignment, and a report in alignment.html.
#
#   sagitta run align.yaml --output aligned \
#       --set detector.path=planes.csv --set events.path=pixels.csv
#
# The events are a table of pixels or hits, or a folder of ACTS's files.
# Without detector.path, they are those of the built-in barrel.
# To start from earlier constants: --set detector.alignment=alignment.csv
# To keep some as they are:        --set 'align.fix=[dz, "3:rz", 0]'
# To move whole layers:            --set align.level=layer
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field}   # 2 T, or none for a table of planes
  beam:     {plugin: beam}
  events:   {plugin: csv_events, path: pixels.csv}
  hot:      {plugin: hot_pixels}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  find:     {plugin: track_finding}
  align:    {plugin: alignment}
