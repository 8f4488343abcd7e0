# hit_filter between spacepoints and seeding, on generated events.
version: 1
backend: auto
steps:
  detector:    {plugin: demo_detector}
  events:      {plugin: demo_events, count: 4, particles: 200}
  clusters:    {plugin: ccl}
  spacepoints: {plugin: spacepoints}
  filter:      {plugin: ./hit_filter, max_z: 20 cm}
  seeds:       {plugin: seeding, inputs: {spacepoints: kept_hits}}
  output:      {plugin: csv_writer, collections: [spacepoints, kept_hits, seeds]}
