# One chain on three back ends: TrackML cells to seeds on the CPU, the seeds'
# tracks navigated on CUDA, and their material summed on HIP.
#
#   sagitta run mixed-backends.yaml --output out \
#       --set detector.path=detectors.csv --set events.path=FOLDER
#
# `sagitta check` shows where data is copied. For the same chain on the CPU:
#       --set navigate.plugin=navigator.so --set material.plugin=material.so
version: 1
backend: cpu
steps:
  detector:
    plugin: detector
    path: detectors.csv
    shift_volumes: [8]          # charge drifts sideways in the pixel barrel
    shift_local0: [0.018082 mm]
  field:       {plugin: field, bz: 1.99724 T}
  beam:        {plugin: beam}
  events:      {plugin: trackml_events, path: events/, volumes: [7, 8, 9]}
  clusters:    {plugin: ccl.so}
  spacepoints: {plugin: spacepoints.so}
  seeds:       {plugin: seeding.so}
  params:      {plugin: track_params.so}
  tracks:      {plugin: seed_tracks.so}
  navigate:    {plugin: cuda_navigator.so}
  material:    {plugin: hip_material.so}
  output:
    plugin: csv_writer
    collections: [seeds, params, crossings, summary, material]
