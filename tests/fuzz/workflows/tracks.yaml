version: 1
backend: cpu
steps:
  detector: {plugin: detector, builtin: telescope, planes: 2}
  field: {plugin: field}
  events: {plugin: tracks, path: in/tracks.csv}
  navigate: {plugin: navigator}
  output: {plugin: csv_writer, collections: [summary]}
