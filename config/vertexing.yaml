# From fitted tracks to primary vertices, and the beam spot in out/beam.csv.
#
#   sagitta run vertexing.yaml --output out --set events.path=TRACKS
#
# TRACKS is a file of perigee parameters, Sagitta's or ACTS's, or a folder that
# a tracking workflow wrote.
# To move the beam:                --set beam.position=[-0.5,-0.5,0]
# To constrain the vertices to it: --set beam.sigma=[0.01,0.01,42]
# For both from a file:            --set beam.path=beam.csv
version: 1
backend: auto
steps:
  field:     {plugin: field, bz: 2 T}
  beam:      {plugin: beam}
  events:    {plugin: tracks_csv, path: events/}
  vertices:  {plugin: vertexing}
  output:    {plugin: csv_writer, collections: [vertices, vertex_tracks]}
  beam_spot: {plugin: beam_spot}
