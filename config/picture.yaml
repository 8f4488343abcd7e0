# Draws a detector in x-y and r-z, with tracks and their crossings.
#   sagitta run picture.yaml --set detector.path=... --output out
version: 1
backend: auto
steps:
  detector: {plugin: detector, builtin: barrel}
  field: {plugin: field, bz: 2}
  events: {plugin: tracks, count: 20, momentum: pt, p_min: 0.2, p_max: 2, uniform: eta}
  navigate: {plugin: navigator, record: steps}
  picture: {plugin: picture, crossings: [crossings]}
