# Tracking from the seeds of `seeding`, which the finder follows in place of its own.
version: 1
backend: auto
steps:
  detector: {plugin: detector, path: detector/}
  field:    {plugin: field, bz: 2 T}
  events:   {plugin: acts_events, path: events/}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds:
    plugin: seeding
    min_pt: 0.45 GeV
    impact_max: 3 mm
    delta_r_min: 5 mm
    delta_r_max: 150 mm
    delta_z_max: 1000 mm
    seed_min_weight: -1000      # in a crowd, a middle's best seed may be false
    sigma_scattering: 4
    max_pt_scattering: 1 GeV    # leaves room for the errors of the hits
  params: {plugin: track_params}
  find:
    plugin: track_finding
    scattering_scale: 3         # a surface list lacks supports and services
    outputs: {candidates: found}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output: {plugin: csv_writer, collections: [tracks, track_hits]}
  performance: {plugin: performance}
