# Holds the material sums against exact rays tried on every surface, and plots
# them against eta.
#   sagitta run validate-material.yaml --set detector.path=... --output out
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  events:
    plugin: tracks
    generate: grid
    theta_steps: 400
    phi_steps: 100
    p_min: 100
    uniform: eta
    eta_min: -4
    eta_max: 4
  material: {plugin: material, path_limit: 100 m}
  validate: {plugin: validate_material}
