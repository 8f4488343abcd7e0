# Checks a detector's links, masks, portals, sensors and material.
#   sagitta run validate-detector.yaml --set detector.path=... --output out
version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  validate: {plugin: validate_detector}
