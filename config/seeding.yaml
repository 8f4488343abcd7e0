# From spacepoints (x,y,z[,var_r,var_z]) to seeds and their track parameters.
#
#   sagitta run seeding.yaml --output out --set events.path=FILE_OR_FOLDER
version: 1
backend: auto
steps:
  field:  {plugin: field, bz: 1.99724 T}
  beam:   {plugin: beam}
  events: {plugin: spacepoints_csv, path: events/}
  seeds:  {plugin: seeding}
  params: {plugin: track_params}
  output: {plugin: csv_writer, collections: [seeds, params]}
