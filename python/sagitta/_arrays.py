"""Arrays of NumPy, CuPy and PyTorch, into Sagitta and out of it."""

import ctypes
import importlib
from typing import Any, NamedTuple, Optional

from . import _library
from ._library import Column, Error, Handle

# DLPack's numbers, by the first word of a memory space.
DEVICE_TYPES = {"host": 1, "nvidia": 2, "amd": 10, "sycl": 14}
# A capsule points to its name, so these must outlive them all.
PLAIN = "sg_result_dlpack", b"dltensor"
VERSIONED = "sg_result_dlpack_versioned", b"dltensor_versioned"


class Borrowed(NamedTuple):
    """An array's memory, and the object that keeps it alive."""

    owner: Any
    address: int
    length: int
    memory_space: str


def capsule(content: ctypes.c_void_p, title: bytes, destructor: str) -> object:
    make = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
    )(("PyCapsule_New", ctypes.pythonapi))
    return make(content, title, getattr(_library.library(), destructor))


def kind_of(array: object) -> str:
    package = type(array).__module__.split(".")[0]
    return package if package in ("cupy", "torch") else "numpy"


def _from_host(array: object, dtype: str, name: str) -> Borrowed:
    numpy = importlib.import_module("numpy")
    given = numpy.asarray(array)
    try:
        with numpy.errstate(invalid="ignore"):
            values = numpy.ascontiguousarray(given, dtype=dtype)
    except (TypeError, ValueError, OverflowError) as reason:
        raise Error(f"{name}: expected numbers of type {dtype}: {reason}") from None
    inexact = given.dtype.kind == "f" and (numpy.abs(given) >= 2**53).any()
    if "int" in dtype and (inexact or not numpy.array_equal(values, given)):
        raise Error(f"{name}: found values that are not exactly {dtype}")
    return Borrowed(values, values.ctypes.data, values.size, "host")


def borrow(array: Any, dtype: str, name: str) -> Borrowed:
    """Host values are converted if need be; device values must fit as they are."""
    kind = kind_of(array)
    if len(getattr(array, "shape", (0,))) != 1:
        raise Error(f"{name}: found shape {tuple(array.shape)}, expected one axis")
    if kind == "numpy" or (kind == "torch" and not array.is_cuda):
        return _from_host(array, dtype, name)
    found = str(array.dtype).removeprefix("torch.")
    if found != dtype:
        raise Error(f"{name}: found {found} on the device, expected {dtype}")
    package = importlib.import_module(kind)
    if kind == "torch":
        values = array.contiguous()
        package.cuda.current_stream(values.device).synchronize()
        address = values.data_ptr()
    else:
        values = package.ascontiguousarray(array)
        package.cuda.get_current_stream().synchronize()
        address = values.data.ptr
    device_type, index = values.__dlpack_device__()
    vendor = "amd" if device_type == DEVICE_TYPES["amd"] else "nvidia"
    return Borrowed(values, address, len(values), f"{vendor}:{index}")


class _Lent:
    """A column of a result, for `numpy.asarray` or a `from_dlpack`."""

    def __init__(self, result: Handle, column: Column) -> None:
        self._result = result
        self._column = column

    @property
    def __array_interface__(self) -> dict[str, object]:
        dtype = _library.DTYPES[self._column.type]
        return {
            "version": 3,
            "shape": (self._column.count,),
            "typestr": importlib.import_module("numpy").dtype(dtype).str,
            "data": (self._column.data, False),
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        vendor, _, index = self._column.memory_space.decode().partition(":")
        return DEVICE_TYPES[vendor], int(index or 0)

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: Optional[tuple[int, int]] = None,
        dl_device: Optional[tuple[int, int]] = None,
        copy: Optional[bool] = None,
    ) -> object:
        """The batch is complete, so no stream has to wait."""
        here = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != here:
            raise BufferError(f"found dl_device {dl_device}, expected {here}")
        if copy and here[0] != DEVICE_TYPES["host"]:
            raise BufferError("a column on a device is only lent; copy the array")
        if copy:
            return importlib.import_module("numpy").array(self).__dlpack__()
        export, title = VERSIONED if max_version and max_version[0] >= 1 else PLAIN
        tensor = ctypes.c_void_p()
        names = self._column.collection, self._column.name
        _library.call(export, self._result.pointer, *names, ctypes.byref(tensor))
        return capsule(tensor, title, "sg_dlpack_capsule_free")


def lend(result: Handle, collection: str, name: str, kind: str) -> Any:
    """An array over the result's own memory. Offsets are always NumPy's."""
    column = Column(size=ctypes.sizeof(Column))
    names = collection.encode(), name.encode()
    _library.call("sg_result_column", result.pointer, *names, ctypes.byref(column))
    lent = _Lent(result, column)
    on_host = column.memory_space == b"host"
    if on_host and (kind != "torch" or column.type == _library.ROWS):
        return importlib.import_module("numpy").asarray(lent)
    return importlib.import_module(kind).from_dlpack(lent)
