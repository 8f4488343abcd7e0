# From the hits of LHCb's vertex locator to fitted tracks, in one file for all events.
#
#   sagitta run velo.yaml --output out \
#       --set detector.path=planes.csv --set events.path=hits.csv
version: 1
backend: auto
steps:
  # Its pixels, and silicon worth a module's 1% of a radiation length.
  detector: {plugin: detector, path: planes.csv, pitch: [55 um, 55 um], thickness: 0.9 mm}
  field:    {plugin: field}
  beam:     {plugin: beam, sigma: [40 um, 40 um, 55 mm]}
  events:
    plugin: csv_events
    path: hits.csv
    outputs: {given_measurements: measurements, given_hit_ids: hit_ids}
  find:     {plugin: track_finding, min_score: 2}   # odds of 7 to 1, for few ghosts
  fit:      {plugin: plane_fit}
  output:   {plugin: csv_writer, one_file: true, collections: [tracks, track_hits]}
