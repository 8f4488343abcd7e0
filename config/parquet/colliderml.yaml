# ColliderML's hits in the Open Data Detector. It needs a build with Arrow.
#
#   sagitta run parquet/colliderml.yaml --output out --set detector.path=SURFACES.csv \
#       --set events.path=tracker_hits.parquet [--set events.particles=FILE]
#
# It is for the surface list whose pixels are the volumes 12 to 14. That is of an
# earlier version of the detector, with other numbers and its barrels further
# along z. For ColliderML's own, empty the four lists of `events`, and give
# pitch_volumes its numbers.
version: 1
include: tracking.yaml
steps:
  detector:
    thickness: 1.5 mm           # of silicon: a guess at a module and its support
    pitch_volumes: [12, 13, 14, 17, 18, 19, 22, 23, 24]
    pitch_local0: [0.05, 0.05, 0.05, 0.08, 0.08, 0.08, 0.125, 0.1, 0.125]
    pitch_local1: [0.05, 0.05, 0.05, 0.5, 0.5, 0.5, 200, 200, 200]
  field: {bz: 3 T}
  events:
    rename_volumes: [16, 17, 18, 23, 24, 25, 28, 29, 30]
    rename_to:      [12, 13, 14, 17, 18, 19, 22, 23, 24]
    shift_volumes: [13, 18, 23]
    shift_z: [3.25, 5, 5]
