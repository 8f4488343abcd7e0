# From the cells or hits of TrackML events to fitted tracks.
#
#   sagitta run trackml-tracking.yaml --output out \
#       --set detector.path=detectors.csv --set events.path=FOLDER
#
# To start from the hits even where there are cells: --set events.from=hits
version: 1
backend: auto
steps:
  # TrackML describes neither its material nor its field. These values
  # reproduce the kinks, losses and bending of the true momenta in its events.
  detector:
    plugin: detector
    path: detectors.csv
    shift_volumes: [8, 13, 17]  # charge drifts sideways in the barrels
    shift_local0: [0.018082, -0.0301, -0.0281]
    thickness: 1.2 mm           # of silicon, for a pixel module and its support
    thickness_volumes: [7, 9, 12, 13, 14, 16, 17, 18]
    thickness_values: [0.8, 0.8, 2.4, 1.9, 2.4, 3, 3, 3]
    tube_radii: [19, 200]       # the beam pipe and the pixels' support tube
    tube_thicknesses: [0.8, 6.8]
    head_on_radius: 190         # pipe and pixel barrel scatter alike at any angle
  field:
    plugin: field
    bz: 1.992 T
    solenoid_radius: 1245 mm
    solenoid_length: 5223 mm
    solenoid_centre: [-150, -150, -150]
    solenoid_reach: 0.4
  beam:   {plugin: beam, sigma: [0.015, 0.015, 55]}
  events: {plugin: trackml_events, path: events/}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds: {plugin: search_region}
  find: {plugin: track_finding, outputs: {candidates: found}}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit, diffusion: 0, threshold: 5 um}  # as in TrackML's cells
  # Here and in the report, track_measurements spares the fit its smoothing.
  track_hits: {plugin: track_hits, inputs: {track_states: track_measurements}}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
  search: {plugin: search_summary}
  performance:
    plugin: performance
    min_pt: 1 GeV
    layer_volumes: [7, 8, 9]
    inputs: {track_states: track_measurements}
