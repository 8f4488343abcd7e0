# Simulates events in a detector, and writes them as ACTS's CSV files.
#
#   sagitta run simulate.yaml --output events [--set detector.path=DETECTOR]
#
# For cells in place of smeared measurements: --set simulate.readout=cells
# For collisions around the muons:            --set events.pileup=200
# For a file of particles in their place:     --set events.path=FILE.csv
# For sensors out of place:                   --set detector.misalign_shift=100um
# For a test beam in a table of planes:       --set events.divergence=1mrad \
#     --set events.particles=3 --set beam.sigma=3,3,0 --set beam.momentum=5
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field}   # 2 T, or none for a table of planes
  beam:     {plugin: beam, position: [0, 0, 0], sigma: [0.015, 0.015, 55]}
  events:
    plugin: generator
    count: 10
    particles: 100
    p_min: 1 GeV
    p_max: 100 GeV
  simulate: {plugin: simulate}
  output:   {plugin: acts_writer}
