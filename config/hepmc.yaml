# Simulates a generator's events, and writes them as ACTS's CSV files. It needs
# a build with HepMC3.
#
#   sagitta run hepmc.yaml --output events --set events.path=FILE.hepmc \
#       [--set detector.path=DETECTOR]
#
# For pile-up:                  --set events.pileup=200
# To draw that from a file too: --set events.pileup_path=FILE.hepmc
version: 1
include: simulate.yaml
steps:
  events: {plugin: hepmc_events, path: events.hepmc}
