"""The units that a table states for its columns."""

import ctypes
import re
from typing import Any

from ._library import Error, call


def of_schema(schema: Any) -> dict[str, str]:
    """In the metadata of Arrow's fields."""
    notes = {field.name: field.metadata or {} for field in schema}
    return {name: n[b"unit"].decode() for name, n in notes.items() if b"unit" in n}


def stated(table: Any) -> dict[str, str]:
    """By a table of pyarrow, or in the `attrs` of one of pandas."""
    if hasattr(table, "column_names"):
        return of_schema(table.schema)
    return dict(getattr(table, "attrs", {}).get("units", {}))


def split(header: Any, units: dict[str, str]) -> tuple[str, str]:
    """The name in lower case, and the unit: that of "x [cm]", else the stated one."""
    text = str(header).strip()
    if parts := re.fullmatch(r"(.+?)\s*[\[(](.*)[\])]", text):
        return parts[1].lower(), parts[2]
    return text.lower(), units.get(header, "")


def factor(found: str, wanted: str, where: str) -> float:
    value = ctypes.c_double()
    try:
        call("sg_unit_factor", found.encode(), wanted.encode(), ctypes.byref(value))
    except Error as error:
        raise Error(f"{where}: {error}") from None
    return value.value
