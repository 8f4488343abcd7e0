"""libsagitta's structs and functions, through ctypes."""

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path

SONAME = "libsagitta.so.1"
EMBEDDED, DEVICE_RESULTS = 16, 32
ROWS, EVENTS = 1, 2
MAX_BATCH = 4096

# By SG_FIELD_ number. A ROWS block stands for its offsets.
DTYPES = {
    ROWS: "uint32",
    3: "uint8",
    4: "uint16",
    5: "uint32",
    6: "uint64",
    7: "int8",
    8: "int16",
    9: "int32",
    10: "int64",
    11: "float32",
    12: "float64",
    13: "uint32",
    14: "uint32",
}


class Error(Exception):
    """A failure that Sagitta reports; `status` is its SG_ERROR_ number."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Field(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("type", c_uint32),
        ("name", c_char_p),
        ("unit", c_char_p),
        ("help", c_char_p),
    ]


class Schema(ctypes.Structure):
    _fields_ = [("size", c_uint32), ("n_fields", c_uint32), ("fields", c_void_p)]


class Options(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("flags", c_uint32),
        ("threads", c_uint32),
        ("streams", c_uint32),
        ("batch", c_uint32),
        ("shard", c_uint32),
        ("n_shards", c_uint32),
        ("poison", c_uint32),
        ("memory", c_uint64),
        ("output", c_char_p),
        ("progress", c_void_p),
        ("progress_data", c_void_p),
        ("inputs", POINTER(c_char_p)),
        ("results", POINTER(c_char_p)),
        ("local_rank", c_uint32),
        ("reserved", c_uint32),
    ]


class Column(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("type", c_uint32),
        ("collection", c_char_p),
        ("name", c_char_p),
        ("data", c_void_p),
        ("count", c_uint64),
        ("memory_space", c_char_p),
    ]


class Feed(ctypes.Structure):
    _fields_ = [
        ("size", c_uint32),
        ("n_events", c_uint32),
        ("events", c_void_p),
        ("columns", POINTER(Column)),
        ("n_columns", c_uint64),
    ]


def _locate() -> str:
    """SAGITTA_LIBRARY, else the library above this package, else the system's."""
    beside = (folder / SONAME for folder in Path(__file__).resolve().parents)
    found = next((str(file) for file in beside if file.exists()), SONAME)
    return os.environ.get("SAGITTA_LIBRARY", found)


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(_locate())
    loaded.sg_version.restype = c_char_p
    loaded.sg_result_collection.restype = c_char_p
    loaded.sg_job_schema.restype = POINTER(Schema)
    return loaded


def call(function: str, *arguments: object) -> None:
    """Calls a function whose last argument is the error."""
    error = ctypes.create_string_buffer(4096)
    status = getattr(library(), function)(*arguments, error)
    if status != 0:
        raise Error(error.value.decode(errors="replace"), status)


def version() -> str:
    return str(library().sg_version().decode())


def path(name: str) -> Path:
    """Where an installed file, such as "config/demo.yaml", is."""
    text = c_char_p()
    call("sg_data_path", os.fsencode(name), ctypes.byref(text))
    found = Path(os.fsdecode(text.value or b""))
    ctypes.CDLL(None).free(text)
    return found


def fields_of(job: c_void_p, collection: str) -> dict[str, int]:
    """The type of each field. The rows may be longer than we know."""
    schema = library().sg_job_schema(job, collection.encode()).contents
    stride = Field.from_address(schema.fields).size
    rows = (
        Field.from_address(schema.fields + i * stride) for i in range(schema.n_fields)
    )
    return {row.name.decode(): row.type for row in rows}
