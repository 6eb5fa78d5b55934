"""NumPy reuses small blocks without going through malloc, which would poison them."""

import ctypes
import importlib
from ctypes import PYFUNCTYPE, c_char_p, c_void_p, py_object

import numpy as np

_SET_HANDLER, _GET_HANDLER = 304, 305  # places in NumPy's C API, since 1.22
_NAME = b"mem_handler"

_open = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
_wrap = PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


def poison_new_arrays(worker: ctypes.CDLL) -> None:
    version = np.lib.NumpyVersion(np.__version__)
    if version < "1.22.0":
        return
    core = "_core" if version.major >= 2 else "core"
    table = importlib.import_module(f"numpy.{core}._multiarray_umath")._ARRAY_API
    api = ctypes.cast(_open(table, None), ctypes.POINTER(c_void_p))
    plain = _open(PYFUNCTYPE(py_object)(api[_GET_HANDLER])(), _NAME)
    poisoned = PYFUNCTYPE(c_void_p, c_void_p)(("opspec_host_poison_arrays", worker))(plain)
    PYFUNCTYPE(py_object, py_object)(api[_SET_HANDLER])(_wrap(poisoned, _NAME, None))
