#!/usr/bin/env python3
"""Prints docs/plugins.md, the plugin reference, from the modules' own tables.

    tools/reference.py build/sagitta > docs/plugins.md
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import Any

Entry = dict[str, Any]

KINDS = {
    "provider": "Providers",
    "source": "Sources",
    "algorithm": "Algorithms",
    "sink": "Sinks",
}

INTRODUCTION = """\
# Plugin reference

Made by `tools/reference.py` from the modules' tables; `sagitta describe NAME`
prints the same. Bare numbers are in the unit shown. An optional output is made
only when some step takes it."""


def ask(sagitta: str, *arguments: str) -> Any:
    environment = {**os.environ, "SAGITTA_PLUGIN_PATH": ""}
    command = [sagitta, *arguments, "--json"]
    return json.loads(subprocess.check_output(command, env=environment))


def table(header: str, rows: Iterable[Iterable[str]]) -> Iterator[str]:
    yield f"\n| {header} |\n" + "|---" * (header.count("|") + 1) + "|"
    for row in rows:
        yield "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"


def parameter_row(parameter: Entry) -> list[str]:
    choices = parameter.get("choices", "").replace("|", ", ")
    kind = choices or f"{parameter.get('length', '')} {parameter['type']}".strip()
    details = [kind, parameter["unit"]]
    details += [f"≥ {parameter['min']:g}"] if "min" in parameter else []
    details += [f"≤ {parameter['max']:g}"] if "max" in parameter else []
    return [
        f"`{parameter['name']}`",
        ", ".join(filter(None, details)),
        parameter.get("default", "required"),
        parameter["help"],
    ]


def field_row(field: Entry) -> list[str]:
    if field["type"] in ("rows", "events"):
        return [f"**{field['name']}**", "block", "", field["help"]]
    return [f"`{field['name']}`", field["type"], field["unit"], field["help"]]


def port_line(port: Entry) -> str:
    role = ("optional " if port["optional"] else "") + port["direction"]
    line = f"- {role} `{port['name']}`: {port['help']}"
    if "layout" in port:
        return f"{line} (conditions `{port['layout']}`, version {port['version']})"
    return line


def section(plugin: Entry, tabled: dict[str, str]) -> Iterator[str]:
    """`tabled` has the plugins whose sections list a collection already."""
    yield f"\n### {plugin['name']}\n\n{plugin['help']}\n"
    yield from map(port_line, plugin["ports"])
    if plugin["parameters"]:
        rows = map(parameter_row, plugin["parameters"])
        yield from table("parameter | type | default | meaning", rows)
    for port in plugin["ports"]:
        if port["direction"] != "output" or "fields" not in port:
            continue
        first = tabled.setdefault(json.dumps(port["fields"]), plugin["name"])
        if first != plugin["name"]:
            yield f"\n`{port['name']}` has the columns given for [{first}](#{first})."
        else:
            header = f"`{port['name']}` | type | unit | meaning"
            yield from table(header, map(field_row, port["fields"]))


def main(sagitta: str) -> None:
    modules = ask(sagitta, "list")
    tabled: dict[str, str] = {}
    print(INTRODUCTION)
    for kind, title in KINDS.items():
        print(f"\n## {title}")
        for name in sorted({m["name"] for m in modules if m.get("kind") == kind}):
            print("\n".join(section(ask(sagitta, "describe", name), tabled)))


if __name__ == "__main__":
    main(sys.argv[1])
