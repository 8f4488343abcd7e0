# From cells in ACTS's format to clusters and their measurements.
#
#   sagitta run clustering.yaml --output out \
#       --set detector.path=digitization.json --set events.path=FILE_OR_FOLDER
#
# Add --set detector.conditions=FILE.json to shift the measurements.
version: 1
backend: auto
steps:
  detector: {plugin: acts_digitization, path: digitization.json}
  events:   {plugin: acts_cells, path: events/}
  clusters: {plugin: ccl}
  output:   {plugin: csv_writer, collections: [measurements, clusters]}
