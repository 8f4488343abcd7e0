# The material along straight lines, summed and surface by surface. Without
# paths: random tracks in the built-in pixel detector.
#
#   sagitta run material-scan.yaml --output out \
#       --set detector.path=FOLDER_OR_LIST --set events.path=TRACKS.csv
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  events:   {plugin: tracks}
  material: {plugin: material}
  output:   {plugin: csv_writer, collections: [material, material_steps]}
