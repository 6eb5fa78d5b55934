"""The implementation `onnxruntime`."""

import onnxruntime
import ort_adapter
import ort_session
from families import Options

VERSION = onnxruntime.__version__
OPTIONS = ("opset",)


def start(options: Options) -> None:
    ort_session.start(options)


globals().update(ort_adapter.gather())
