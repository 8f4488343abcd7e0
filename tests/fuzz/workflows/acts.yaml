version: 1
backend: cpu
steps:
  detector: {plugin: detector, builtin: telescope, planes: 3, pitch: [0.5, 1]}
  events: {plugin: acts_events, path: in}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  spacepoints: {plugin: spacepoints}
  output: {plugin: csv_writer, collections: [spacepoints, truth, particles]}
