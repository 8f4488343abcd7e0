# Simulates events in a detector, and writes them as ACTS's CSV files.
#
#   sagitta run simulate.yaml --output events [--set detector.path=DETECTOR]
#
# For cells in place of smeared measurements: --set simulate.readout=cells
# For collisions around the muons:            --set events.pileup=200
# For a file of particles in their place:     --set events.path=FILE.csv
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field, bz: 2}
  beam:     {plugin: beam, position: [0, 0, 0], sigma: [0.015, 0.015, 55]}
  events:
    plugin: generator
    count: 10
    particles: 100
    p_min: 1 GeV
    p_max: 100 GeV
  simulate: {plugin: simulate}
  output:   {plugin: acts_writer}
