# The whole chain in the built-in detector: simulated collisions, cells, fitted
# tracks, vertices, and a report on them in out/performance.html.
#
#   sagitta run demo.yaml --output out
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field:    {plugin: field, bz: 2 T}
  beam:     {plugin: beam, position: [0, 0, 0], sigma: [0.015, 0.015, 55]}
  events:
    plugin: generator
    count: 10
    particles: 50               # muons
    p_min: 1 GeV
    p_max: 50 GeV
    pileup: 25
    pileup_v0s: 3               # K0S and Lambda from each collision
  simulate: {plugin: simulate, readout: cells}
  clusters:
    plugin: ccl
    errors: centroid
    outputs: {measurements: cluster_measurements}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  seeds: {plugin: search_region}
  find: {plugin: track_finding}
  fit: {plugin: track_fit}
  track_hits: {plugin: track_hits}
  match: {plugin: track_truth}
  vertices: {plugin: vertexing}
  v0s: {plugin: v0_finding}
  output:
    plugin: csv_writer
    collections: [particles, truth, measurements, spacepoints, tracks,
                  track_hits, track_truth, vertices, vertex_tracks, v0s]
  search: {plugin: search_summary}
  performance: {plugin: performance, title: Sagitta demo}
