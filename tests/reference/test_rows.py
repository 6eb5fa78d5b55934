import numpy as np
import torch

from reference.peers import INTEGERS, NARROW, Example, agrees, by_onnxruntime, by_torch


@agrees
def test_softmax(draw):
    shape = draw.shape(ranks=(1, 4), long=1500)
    axis, dtype = draw.axis(shape), draw.choice([np.float64, np.float64, *NARROW])
    x = (draw.array(shape) * draw.choice([1, 10]) + draw.choice([0, 800, -800])).astype(dtype)
    if draw.flag():
        x.flat[0] = draw.choice([-np.inf, np.inf, np.nan])
    yield from by_torch(draw, "softmax", lambda x: x.softmax(axis), {"x": x}, {"axis": axis})


@agrees
def test_arg_max_with_ties(draw):
    shape = draw.shape(ranks=(1, 4))
    x = np.rint(draw.array(shape, np.float32))
    attrs = {"axis": draw.axis(shape), "keepdims": draw.flag(), "select_last_index": draw.flag()}
    yield Example("arg_max", {"x": x}, {"y": by_onnxruntime("ArgMax", {"x": x}, attrs)}, attrs)


@agrees
def test_arg_max_with_nan_and_wide_integers(draw):
    shape = draw.shape(ranks=(1, 3))
    reals = np.where(draw.array(shape) > 1, np.nan, draw.array(shape))
    neighbours = draw.array(shape, np.int8).astype(np.int64) + 2**62
    yield Example("arg_max", {"x": reals}, {"y": torch.tensor(reals).argmax(0, True).numpy()})
    for x in [neighbours, draw.array(shape, draw.choice(INTEGERS))]:
        yield Example("arg_max", {"x": x}, {"y": x.argmax(0, keepdims=True)})
