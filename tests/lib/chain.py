"""A small workflow of the host's test modules, and what it should give."""
import json
from pathlib import Path

from tap import result, run

CHAIN = """\
version: 1
steps:
  source: {plugin: numbers, count: 20}
  scale:  {plugin: scale}
  pack:   {plugin: pack}
  unpack: {plugin: unpack}
  output: {plugin: csv_writer, collections: [packs, sums], all_blocks: true}
"""


def workflow(text=CHAIN, name="w.yaml"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return name


def report_of(*arguments, text=CHAIN, **options):
    run(workflow(text), "--report", "report.json", *arguments, **options)
    return json.loads(Path("report.json").read_text())


def numbers(event):
    return [i % 11 for i in range(event % 7 * 10)]


def assert_sums(events=range(20), output="out"):
    for event in events:
        scale, values = event // 3 + 1, numbers(event)
        expected = [(n, scale * n * (n - 1) / 2, sum(values)) for n in values]
        found = [(int(row["value"]), float(row["sum"]), int(row["of"]))
                 for row in result("sums", event, output)]
        assert found == expected, event


def events_in(folder="out"):
    """The events that have files, which must be all of theirs."""
    numbers = [int(path.name[5:14]) for path in Path(folder).glob("event*")]
    assert all(numbers.count(number) == 4 for number in numbers), numbers
    return sorted(set(numbers))


def everything(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
