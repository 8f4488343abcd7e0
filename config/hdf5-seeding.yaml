# trackml-seeding.yaml for cells that hdf5_writer has stored.
#
#   sagitta run hdf5-seeding.yaml --output out \
#       --set detector.path=detectors.csv --set events.path=FOLDER
version: 1
backend: auto
steps:
  detector:
    plugin: trackml_detector
    path: detectors.csv
    shift_volumes: [8]          # charge drifts sideways in the pixel barrel
    shift_local0: [0.018082 mm]
  field:       {plugin: field, bz: 1.99724 T}
  beam:        {plugin: beam}
  events:      {plugin: hdf5_reader, path: events/, collections: [cells]}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  seeds:       {plugin: seeding}
  output:      {plugin: hdf5_writer, collections: [seeds]}
