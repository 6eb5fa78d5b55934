"""Runs a model on ONNX Runtime's CPU provider."""

import ctypes
import functools
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import onnx
import onnxruntime
from families import Options
from onnx import helper, numpy_helper
from onnxruntime.capi import onnxruntime_pybind11_state as native
from opspec_host.stopwatch import timed_part

Array = np.ndarray[Any, Any]
Arrays = Mapping[str, Array]

# Wrong types are found while the model loads, and are reported as any other fault in it.
LACKS_KERNEL = re.compile(
    r"Type Error|not currently registered|not supported|unsupported|only supports?\b"
    r"|not implemented",
    re.IGNORECASE,
)
LACKS_MEMORY = re.compile(r"Failed to allocate memory|bad_alloc")
REFUSALS = (native.Fail, native.InvalidArgument, native.InvalidGraph, native.RuntimeException)

_settings = onnxruntime.SessionOptions()


def start(options: Options) -> None:
    _settings.intra_op_num_threads = options.get("threads", 1)
    _settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The node must reach its own kernel, and an arena would hide overruns and cost time.
    _settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    _settings.enable_cpu_mem_arena = False
    _settings.enable_mem_pattern = False
    _settings.log_severity_level = 4
    onnxruntime.set_default_logger_severity(4)


def make_model(node: onnx.NodeProto, opset: int, feeds: Arrays, constants: Arrays) -> bytes:
    """Sizes are left open, so that one session serves every case of the same ranks and types."""
    inputs = [
        helper.make_tensor_value_info(
            name, helper.np_dtype_to_tensor_dtype(array.dtype), [None] * array.ndim
        )
        for name, array in feeds.items()
    ]
    outputs = [helper.make_empty_tensor_value_info(name) for name in node.output if name]
    initializers = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    opsets = [helper.make_opsetid("", opset)]
    model = helper.make_model(
        helper.make_graph([node], node.op_type, inputs, outputs, initializers),
        opset_imports=opsets,
        ir_version=max(helper.find_min_ir_version_for(opsets), onnx.IR_VERSION_2019_1_22),
    )
    return bytes(model.SerializeToString())


@functools.lru_cache(maxsize=32)
def _session(model: bytes) -> Any:
    return onnxruntime.InferenceSession(
        model, _settings, providers=["CPUExecutionProvider"], enable_fallback=False
    )


@functools.cache
def newest_opset() -> int:
    """The newest that both onnx and ONNX Runtime know."""
    node = helper.make_node("Identity", ["x"], ["y"])
    for opset in range(onnx.defs.onnx_opset_version(), 0, -1):
        # onnx raises ValueError for an opset that it defines but has not released.
        with suppress(ValueError, native.NotImplemented, *REFUSALS):
            _session(make_model(node, opset, {"x": np.zeros(1, np.float32)}, {}))
            return opset
    raise RuntimeError("ONNX Runtime loads no model of any opset")


@contextmanager
def _typed_errors() -> Iterator[None]:
    try:
        yield
    except native.NotImplemented as error:
        raise NotImplementedError(str(error)) from None
    except REFUSALS as error:
        message = str(error)
        if LACKS_MEMORY.search(message):
            raise MemoryError(message) from None
        kind = NotImplementedError if LACKS_KERNEL.search(message) else ValueError
        raise kind(message) from None


def _to_value(array: Array) -> Any:
    if array.dtype.isbuiltin == 1:
        return onnxruntime.OrtValue.ortvalue_from_numpy(array)
    # The binding knows only NumPy's own types. ONNX's encoding packs the 4-bit ones too.
    tensor = numpy_helper.from_array(array)
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(array.shape, tensor.data_type)
    ctypes.memmove(value.data_ptr(), tensor.raw_data, len(tensor.raw_data))
    return value


def _from_value(value: Any) -> Array:
    raw = ctypes.string_at(value.data_ptr(), value.tensor_size_in_bytes())
    tensor = onnx.TensorProto(dims=value.shape(), data_type=value.element_type(), raw_data=raw)
    return numpy_helper.to_array(tensor)


def run(model: bytes, feeds: Arrays) -> list[Array]:
    with _typed_errors():
        session = _session(model)
        values = {name: _to_value(array) for name, array in feeds.items()}
        call = functools.partial(session.run_with_ort_values, None, values)
        return [_from_value(value) for value in timed_part(call)]
