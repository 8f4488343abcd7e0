version: 1
backend: cpu
steps:
  detector: {plugin: detector, builtin: telescope, planes: 3, pitch: [0.5, 1]}
  events: {plugin: csv_events, path: in/table.csv}
  clusters: {plugin: ccl, outputs: {measurements: cluster_measurements}}
  measurements: {plugin: measurements}
  output: {plugin: csv_writer, collections: [measurements, hit_ids, depths]}
