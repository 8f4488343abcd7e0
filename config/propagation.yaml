# Track parameters and their covariances at every sensor and every surface with
# material. Without paths: random tracks in the built-in pixel detector.
#
#   sagitta run propagation.yaml --output out \
#       --set detector.path=FOLDER_OR_LIST --set events.path=STARTS.csv
version: 1
backend: auto
steps:
  detector:  {plugin: detector, builtin: barrel}
  field:     {plugin: field, bz: 2}
  events:
    plugin: tracks
    # The errors of starts that have no covariance.
    sigma_l0: 0.02
    sigma_l1: 0.05
    sigma_phi: 0.001
    sigma_theta: 0.002
    sigma_qop_relative: 0.01
    sigma_t: 1
  propagate: {plugin: propagator, stepper: rk, record: surfaces, material: true}
  output:    {plugin: csv_writer, collections: [states, summary]}
