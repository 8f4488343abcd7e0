# The prompt tracks above 1 GeV of TrackML events, as fast as can be.
#
#   sagitta run trackml-trigger.yaml --output out \
#       --set detector.path=detectors.csv --set events.path=FOLDER
version: 1
include: trackml-tracking.yaml
steps:
  seeds: {min_pt: 0.95 GeV, quick: true, max_seeds_per_middle: 1}
  find: {min_seed_score: -6, outputs: {candidates: candidates}}
  spacepoints: none   # these two serve other seeders and finders
  resolve: none
