# Particles from the beam that moving_beam provides.
version: 1
backend: auto
steps:
  beam:   {plugin: ./moving_beam, path: beam.json}
  events: {plugin: generator, count: 4, particles: 1}
  output: {plugin: csv_writer, collections: [particles]}
