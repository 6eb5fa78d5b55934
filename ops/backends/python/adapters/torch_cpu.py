"""The implementation `torch`."""

import torch
import torch_adapter
from families import Options

ARRAYS = "torch"
VERSION = str(torch.__version__)
OPTIONS = torch_adapter.OPTIONS


def start(options: Options) -> None:
    torch_adapter.start(options)


globals().update(torch_adapter.gather())
