"""The implementation `torch-cuda`."""

import os

import torch
import torch_adapter
from families import Options

ARRAYS = "torch"
DEVICE = "gpu"
VERSION = str(torch.__version__)
OPTIONS = torch_adapter.OPTIONS


def start(options: Options) -> None:
    # PyTorch refuses deterministic matrix products unless cuBLAS has a fixed workspace.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    # By default these trade precision for speed.
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch_adapter.start(options)


globals().update(torch_adapter.gather())
