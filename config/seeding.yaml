# From spacepoints (x,y,z[,var_r,var_z]) to seeds and their track parameters.
#
#   sagitta run seeding.yaml --output out --set events.path=FILE_OR_FOLDER
version: 1
backend: auto
steps:
  events: {plugin: spacepoints_csv, path: events/}
  seeds:  {plugin: seeding, b_field_in_z: 1.99724 T}
  params: {plugin: track_params, b_field: [0, 0, 1.99724]}
  output: {plugin: csv_writer, collections: [seeds, params]}
