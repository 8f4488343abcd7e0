version: 1
backend: cpu
steps:
  detector: {plugin: detector, path: in/planes.csv, alignment: in/alignment.csv, mask: in/mask.csv}
  field: {plugin: field}
  events: {plugin: tracks, count: 4}
  navigate: {plugin: navigator}
  output: {plugin: csv_writer, collections: [summary]}
