# Holds the navigator against exact rays and helices tried on every surface.
#   sagitta run validate-navigation.yaml --set detector.path=... --output out
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events:
    plugin: tracks
    count: 100000
    momentum: pt
    p_min: 0.2
    p_max: 10
    uniform: eta
    eta_min: -4
    eta_max: 4
  navigate: {plugin: navigator, path_limit: 10 m}
  navigate_rays:
    plugin: navigator
    stepper: line
    path_limit: 100 m
    outputs: {crossings: ray_crossings, summary: ray_summary}
  validate:
    plugin: validate_navigation
    helices: [crossings, summary]
    rays: [ray_crossings, ray_summary]
