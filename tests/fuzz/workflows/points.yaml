version: 1
backend: cpu
steps:
  events: {plugin: spacepoints_csv, path: in}
  output: {plugin: csv_writer, collections: [spacepoints]}
