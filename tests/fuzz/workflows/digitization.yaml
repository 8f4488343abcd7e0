version: 1
backend: cpu
steps:
  detector:
    plugin: acts_digitization
    path: in/digitization.json
    conditions: in/conditions.json
  events: {plugin: acts_cells, path: in}
  clusters: {plugin: ccl}
  output: {plugin: csv_writer, collections: [measurements]}
