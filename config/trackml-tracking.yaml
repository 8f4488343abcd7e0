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
    # To the true places. TrackML's own hits are shifted twice as far.
    shift_local0: [0.009041, -0.01505, -0.01405]
    thickness: 0.15 mm          # of silicon; the values below include supports
    thickness_volumes: [7, 9, 12, 13, 14, 16, 17, 18]
    thickness_values: [0.8, 0.8, 2.4, 1.9, 2.4, 3, 3, 3]
    # The beam pipe, a support behind each pixel barrel, and the pixels' own tube.
    tube_radii: [19, 35.5, 75, 119, 175, 200]
    tube_thicknesses: [0.21, 1.5, 1.5, 1.5, 1.5, 1.8]
    tube_material: [93.7, 465.2, 28.0855, 14, 2.329]
    tube_half_lengths: [3000, 491, 491, 491, 491, 3000]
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
  find:
    plugin: track_finding
    min_seed_score: -6.5
    max_branches_per_seed: 1    # more find no more here, and take longer
    outputs: {candidates: found}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit, diffusion: 0, threshold: 0, charge_noise: 4 um}  # as in TrackML's cells
  # Here and in the report, track_measurements spares the fit its smoothing.
  track_hits: {plugin: track_hits, inputs: {track_states: track_measurements}}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
  search: {plugin: search_summary}
  performance:
    plugin: performance
    min_pt: 1 GeV
    layer_volumes: [7, 8, 9]
    inputs: {track_states: track_measurements}
