# The surfaces that tracks cross. Without paths: random tracks in the built-in
# pixel detector.
#
#   sagitta run navigation.yaml --output out \
#       --set detector.path=FOLDER_OR_LIST --set events.path=TRACKS.csv
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field, bz: 2}
  events:   {plugin: tracks}
  navigate: {plugin: navigator, stepper: rk, record: surfaces}
  output:   {plugin: csv_writer, collections: [crossings, summary]}
