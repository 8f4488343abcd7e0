"""A small telescope as a table of planes, and a detector's sensors as they are placed."""
from pathlib import Path

from muons import dotted
from tap import result, run

HEADER = "plane,z,columns,rows,pitch_column,pitch_row,thickness"
TELESCOPE = [(plane, 30 * plane, 1000, 500, 0.02, 0.02, 0.05) for plane in range(6)]
BEAM = dict(events__divergence="1 mrad", events__particles=3, beam__sigma="[1, 1, 0]", beam__momentum=5)
LISTING = """version: 1
steps:
  detector: {plugin: detector}
  events: {plugin: sensor_table}
  output: {plugin: csv_writer, collections: [sensors]}
"""


def plane_id(plane):
    return 1 << 56 | plane << 36 | 1 << 8


def sensors(status=0, **settings):
    """Rows of numbers by geometry id, or the message of a failure."""
    Path("listing.yaml").write_text(LISTING)
    done = run("listing.yaml", status=status, settings=dotted(settings))
    return done.stderr if status else {
        int(row["geometry_id"]): {key: float(value) for key, value in row.items()} for row in result("sensors")}


def near(row, **expected):
    assert all(abs(row[key] - value) < 1e-4 for key, value in expected.items()), (row, expected)
