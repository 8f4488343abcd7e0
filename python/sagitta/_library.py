"""libsagitta's structs and functions, through ctypes."""

import ctypes
import functools
import importlib
import os
import threading
from ctypes import POINTER, c_char_p, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

SONAME = "libsagitta.so.1"
# Where pip puts the library, the modules and the command.
PREFIX = Path(__file__).resolve().parent / "_prefix"
EMBEDDED, DEVICE_RESULTS = 16, 32
ROWS, EVENTS, INDEX = 1, 2, 13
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
    """SAGITTA_LIBRARY, else the one in or above this package, else the system's."""
    beside = (folder / SONAME for folder in (PREFIX / "lib", *PREFIX.parents))
    found = next((str(file) for file in beside if file.exists()), SONAME)
    return os.environ.get("SAGITTA_LIBRARY", found)


@functools.lru_cache(maxsize=None)
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(_locate())
    loaded.sg_version.restype = c_char_p
    loaded.sg_result_collection.restype = c_char_p
    loaded.sg_job_schema.restype = POINTER(Schema)
    return loaded


class Handle:
    """Calls a function of the library on a pointer once nobody needs it."""

    def __init__(self, release: str) -> None:
        self.pointer = c_void_p()
        self._release = getattr(library(), release)

    def __del__(self) -> None:
        self._release(self.pointer)


def call(function: str, *arguments: object) -> None:
    """Calls a function whose last argument is the error."""
    error = ctypes.create_string_buffer(4096)
    status = getattr(library(), function)(*arguments, error)
    if status != 0:
        raise Error(error.value.decode(errors="replace"), status)


def call_interruptibly(function: str, job: Handle, *arguments: Any, keep: Any) -> None:
    """Python sees no Ctrl-C while it is in a call, so another thread makes it.

    An interrupted job is of no more use. It stops before its next step, and that
    thread holds on to it and to `keep` until then.
    """
    failures: list[Error] = []
    done = threading.Event()

    def work(_kept: Any) -> None:
        try:
            call(function, job.pointer, *arguments)
        except Error as error:
            failures.append(error)
        finally:
            done.set()

    try:
        threading.Thread(target=work, args=(keep,), daemon=True).start()
        while not done.wait(0.1):
            pass
    except BaseException:
        library().sg_job_cancel(job.pointer)
        raise
    if failures:
        raise failures.pop()


def text_from(function: str, *arguments: object) -> bytes:
    """Calls a function that gives a text to be freed."""
    text = c_char_p()
    call(function, *arguments, ctypes.byref(text))
    found = text.value or b""
    ctypes.CDLL(None).free(text)
    return found


def need(package: str) -> Any:
    """Imports a package that only some calls need."""
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as missing:
        name = (missing.name or package).partition(".")[0]
        raise ModuleNotFoundError(
            f"this call needs the package {name}: pip install {name}", name=name
        ) from None


def version() -> str:
    return str(library().sg_version().decode())


def path(name: str) -> Path:
    """Where an installed file, such as "config/demo.yaml", is."""
    return Path(os.fsdecode(text_from("sg_data_path", os.fsencode(name))))


class Declared(NamedTuple):
    """A field of a collection, and the ROWS or EVENTS field that it lies under."""

    type: int
    unit: str
    block: str


def fields_of(job: c_void_p, collection: str) -> dict[str, Declared]:
    """The schema's rows may be longer than we know."""
    schema = library().sg_job_schema(job, collection.encode()).contents
    stride = Field.from_address(schema.fields).size
    fields, block = {}, ""
    for i in range(schema.n_fields):
        row = Field.from_address(schema.fields + i * stride)
        block = row.name.decode() if row.type in (ROWS, EVENTS) else block
        unit = row.unit.decode().lstrip("?") if row.type < INDEX else ""
        fields[row.name.decode()] = Declared(row.type, unit, block)
    return fields
