version: 1
backend: cpu
steps:
  detector: {plugin: detector, builtin: telescope, planes: 2}
  field: {plugin: field, path: in/map, partial: true}
  events: {plugin: tracks, count: 4}
  navigate: {plugin: navigator}
  output: {plugin: csv_writer, collections: [summary]}
