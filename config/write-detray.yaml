# Writes any detector as detray JSON.
#   sagitta run write-detray.yaml --set detector.path=... --output out
version: 1
steps:
  detector: {plugin: detector, builtin: barrel}
  output: {plugin: detray_writer}
