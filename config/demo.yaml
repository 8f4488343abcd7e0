# The whole chain in the built-in detector: simulated collisions, cells, fitted
# tracks, and a report on them in out/performance.html.
#
#   sagitta run demo.yaml --output out
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field, bz: 2 T}
  events:
    plugin: generator
    count: 10
    particles: 50               # muons
    p_min: 1 GeV
    p_max: 50 GeV
    pileup: 25
  simulate: {plugin: simulate, readout: cells}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds:
    plugin: seeding
    min_pt: 0.4 GeV
    impact_max: 3 mm
    delta_r_min: 5 mm
    delta_r_max: 150 mm
    delta_z_max: 1000 mm
    seed_min_weight: -1000      # in a crowd, a middle's best seed may be false
  params: {plugin: track_params}
  find: {plugin: track_finding, outputs: {candidates: found}}
  resolve: {plugin: ambiguity, max_shared_meas: 4, max_shared_fraction: 0.3}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  output:
    plugin: csv_writer
    collections: [particles, truth, measurements, spacepoints, seeds, params,
                  tracks, track_hits]
  performance: {plugin: performance, title: Sagitta demo}
