import numpy as np
import torch

from reference.peers import INTEGERS, NARROW, agrees, by_torch


@agrees
def test_concat(draw):
    shape = draw.shape(ranks=(1, 4), long=1500)
    axis, dtype = draw.axis(shape), draw.choice([np.float64, np.complex64, *NARROW, *INTEGERS])
    x = []
    for _ in range(draw.integer(1, 4)):
        x.append(draw.array(shape, dtype))
        shape[axis] = draw.integer(0, 4)
    yield from by_torch(draw, "concat", lambda x: torch.cat(x, axis), {"x": x}, {"axis": axis})
