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
    thickness: 1.1 mm           # of silicon, for a pixel module and its support
    thickness_volumes: [12, 13, 14, 16, 17, 18]
    thickness_values: [1.8, 1.8, 1.8, 3, 3, 3]
    tube_radii: [19, 200]       # the beam pipe and the pixels' support tube
    tube_thicknesses: [0.8, 6.8]
  field:
    plugin: field
    bz: 2 T
    solenoid_radius: 1300 mm
    solenoid_length: 5300 mm
    solenoid_reach: 0.3
  events: {plugin: trackml_events, path: events/}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds:
    plugin: seeding
    min_pt: 0.45 GeV
    impact_max: 2 mm
    cot_theta_max: 10.02        # |eta| < 3
    collision_region_min: -200 mm
    collision_region_max: 200 mm
    delta_r_min: 10 mm
    delta_r_max: 110 mm
    max_seeds_per_middle: 3
    rad_length_per_seed: 0.03
    max_pt_scattering: 2 GeV    # leaves room for the errors of the hits
  params: {plugin: track_params}
  find: {plugin: track_finding, min_seed_score: -2, outputs: {candidates: found}}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
  performance: {plugin: performance, min_pt: 1 GeV, layer_volumes: [7, 8, 9]}
