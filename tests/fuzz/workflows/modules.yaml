version: 1
backend: cpu
steps:
  detector: {plugin: trackml_detector, path: in/detectors.csv}
  events: {plugin: trackml_events, path: in}
  output: {plugin: csv_writer, collections: [cells]}
