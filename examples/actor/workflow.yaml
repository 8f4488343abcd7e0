# The custom actor beside Sagitta's navigator, in the built-in detector.
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field, bz: 2 T}
  events:   {plugin: tracks, events: 3, count: 300}
  count:    {plugin: ./sensor_count, enough: 3}
  navigate: {plugin: navigator}
  output:   {plugin: csv_writer, collections: [counts, crossings]}
