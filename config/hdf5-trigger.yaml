# trackml-trigger.yaml for cells that hdf5_writer has stored.
#
#   sagitta run hdf5-trigger.yaml --output out \
#       --set detector.path=detectors.csv --set events.path=FOLDER
version: 1
include: trackml-trigger.yaml
steps:
  events: {plugin: hdf5_reader, path: events/, collections: [cells, cell_hits]}
  output: {plugin: hdf5_writer, collections: [tracks, track_hits], events_per_file: 50}
  performance: none
