"""The fused operators as eager PyTorch runs them."""

import fused_frameworks

ARRAYS = "torch"
start = fused_frameworks.start

globals().update(fused_frameworks.kernels(lambda function: function))
