# trackml-tracking.yaml, and then primary vertices, V0s and the beam spot.
#
#   sagitta run trackml-vertexing.yaml --output out \
#       --set detector.path=DETECTOR --set events.path=FOLDER
#
# To use the beam spot that a run found: --set beam.path=out/beam.csv
version: 1
include: trackml-tracking.yaml
steps:
  # TrackML's cells fluctuate by a tenth, and have no other noise.
  fit:       {cluster_errors: ends, charge_noise: 0, charge_spread: 0.1}
  vertices:  {plugin: vertexing}
  v0s:       {plugin: v0_finding}
  beam_spot: {plugin: beam_spot}
  output:
    collections: [tracks, track_hits, vertices, vertex_tracks, v0s]
