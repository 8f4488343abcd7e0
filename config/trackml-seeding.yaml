# From the pixel cells of TrackML events to seeds and their track parameters.
#
#   sagitta run trackml-seeding.yaml --output out \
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
  events:      {plugin: trackml_events, path: events/, volumes: [7, 8, 9]}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  seeds:       {plugin: seeding}
  params:      {plugin: track_params}
  output:
    plugin: csv_writer
    collections: [measurements, spacepoints, seeds, params]
