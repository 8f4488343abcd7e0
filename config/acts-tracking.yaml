# From ACTS's measurements, cells or true hits to fitted tracks.
#
#   sagitta run acts-tracking.yaml --output out \
#       --set detector.path=DETECTOR --set events.path=FOLDER
#
# DETECTOR is a folder of detray JSON or an ACTS surface list.
# To choose the files:          --set events.from=cells
# For the cells' segmentation:  --set detector.digitization=FILE.json
version: 1
backend: auto
steps:
  detector: {plugin: detector, path: detector/}
  field:    {plugin: field, bz: 2 T}
  beam:     {plugin: beam}
  events:   {plugin: acts_events, path: events/}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds: {plugin: search_region}
  find: {plugin: track_finding, outputs: {candidates: found}}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
  search: {plugin: search_summary}
  performance: {plugin: performance}
