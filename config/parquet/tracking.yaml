# From a Parquet table of hits to a Parquet table of tracks. It needs a build with
# Arrow.
#
#   sagitta run parquet/tracking.yaml --output out \
#       --set detector.path=DETECTOR --set events.path=hits.parquet
#
# For the truth: --set events.particles=particles.parquet
version: 1
include: ../acts-tracking.yaml
steps:
  events: {plugin: parquet_events, path: hits.parquet}
  match:  {plugin: track_truth}
  output: {plugin: parquet_writer, collections: [tracks, track_hits, track_truth]}
