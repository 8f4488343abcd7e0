# hit_radii beside the usual writer, on generated events.
version: 1
backend: auto
steps:
  detector:    {plugin: demo_detector}
  events:      {plugin: demo_events, count: 3, particles: 20}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  output:      {plugin: csv_writer, collections: [spacepoints]}
  radii:       {plugin: ./hit_radii}
