# Ideal helices to track parameters: a chain that is quick, for the tests.
version: 1
backend: auto
steps:
  detector:    {plugin: demo_detector}
  events:      {plugin: demo_events, count: 10, particles: 500, bz: 1.99724 T}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  seeds:       {plugin: seeding, b_field_in_z: 1.99724 T}
  params:      {plugin: track_params, b_field: [0, 0, 1.99724]}
  output:
    plugin: csv_writer
    collections: [particles, measurements, clusters, spacepoints, seeds, params]
