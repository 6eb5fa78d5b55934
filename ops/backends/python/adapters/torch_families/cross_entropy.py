from families import require
from torch import Tensor
from torch.nn import functional
from torch_adapter import differentiable


@differentiable
def cross_entropy(
    logits: Tensor, target: Tensor, *, ignore_index: int, label_smoothing: float, reduction: str
) -> Tensor:
    require(logits.ndim == 2 and target.ndim == 1, "PyTorch takes other numbers of axes too")
    require(not label_smoothing < 0, "PyTorch takes a negative label_smoothing for 0")
    return functional.cross_entropy(
        logits,
        target.long(),
        ignore_index=ignore_index,
        reduction=reduction,
        label_smoothing=label_smoothing,
    )
