# Seeds from the events that polar_hits reads.
version: 1
backend: auto
steps:
  events: {plugin: ./polar_hits, path: events/}
  seeds:  {plugin: seeding}
  output: {plugin: csv_writer, collections: [spacepoints, seeds]}
