import numpy as np
import torch

from reference.peers import INTEGERS, NARROW, Example, agrees, by_onnxruntime, by_torch


@agrees
def test_concat(draw):
    shape = draw.shape(ranks=(1, 4), long=1500)
    axis, dtype = draw.axis(shape), draw.choice([np.float64, np.complex64, *NARROW, *INTEGERS])
    x = []
    for _ in range(draw.integer(1, 4)):
        x.append(draw.array(shape, dtype))
        shape[axis] = draw.integer(0, 4)
    yield from by_torch(draw, "concat", lambda x: torch.cat(x, axis), {"x": x}, {"axis": axis})


def draw_x(draw, ranks=(1, 4)):
    dtype = draw.choice([np.float64, np.float64, np.complex128, np.int8, np.int64])
    return draw.array(draw.shape(ranks=ranks, long=600), dtype)


@agrees
def test_transpose(draw):
    x = draw_x(draw, ranks=(0, 5))
    perm = draw.rng.permutation(x.ndim).tolist()
    yield from by_torch(draw, "transpose", lambda x: x.permute(perm), {"x": x}, {"perm": perm})
    yield Example("transpose", {"x": x}, {"y": x.T})


@agrees
def test_reshape(draw):
    x = draw_x(draw, ranks=(0, 5))
    shape = draw.rng.permutation([*x.shape, 1]).tolist()
    if x.size:
        shape[draw.axis(shape)] = -1
    attrs = {"shape": shape, "allowzero": True}
    yield from by_torch(draw, "reshape", lambda x: x.reshape(shape), {"x": x}, attrs)
    x = draw.array(draw.shape(ranks=(2, 4), sizes=(1, 5)))
    y = by_onnxruntime("Reshape", {"x": x, "shape": np.int64([-1, 0])}, {})
    yield Example("reshape", {"x": x}, {"y": y}, {"shape": [-1, 0]})


@agrees
def test_expand(draw):
    full = draw.shape(ranks=(0, 4), long=600)
    own, shape = ([size if draw.integer(0, 2) else 1 for size in full] for _ in range(2))
    x = draw.array(own[draw.integer(0, len(own)) :], draw.choice([np.float64, *NARROW, np.int8]))
    shape = shape[draw.integer(0, len(shape) // 2) :]
    both = np.broadcast_shapes(x.shape, shape)
    yield from by_torch(draw, "expand", lambda x: x.expand(both), {"x": x}, {"shape": shape})


@agrees
def test_slice(draw):
    x = draw.array(draw.shape(ranks=(1, 4), sizes=(1, 7)))
    axes = draw.rng.permutation(x.ndim)[: draw.integer(1, x.ndim)]
    settings = {
        "starts": draw.rng.integers(-9, 9, len(axes)),
        "ends": draw.rng.integers(-9, 9, len(axes)),
        "axes": axes,
        "steps": draw.rng.choice([1, 1, 2, 3, -1, -2], len(axes)),
    }
    y = by_onnxruntime("Slice", {"x": x} | settings, {})
    yield Example("slice", {"x": x}, {"y": y}, {key: settings[key].tolist() for key in settings})


@agrees
def test_pad_crops_and_then_extends(draw):
    x = draw_x(draw)
    pads = [[draw.integer(-((size - 1) // 2), 7) for size in x.shape] for _ in range(2)]
    ends = list(zip(*pads, strict=True))
    kept = tuple(slice(max(-before, 0), after if after < 0 else None) for before, after in ends)
    for mode in ["constant", "reflect", "edge", "wrap"]:
        constant = {"constant_values": 3} if mode == "constant" else {}
        y = np.pad(x[kept], np.maximum(ends, 0), mode, **constant)
        attrs = {"pads": pads[0] + pads[1], "mode": mode, "constant_value": 3}
        yield Example("pad", {"x": x}, {"y": y}, attrs)


@agrees
def test_split(draw):
    x = draw_x(draw)
    axis = draw.axis(x.shape)
    cuts = sorted(draw.integer(0, x.shape[axis]) for _ in range(draw.integer(0, 3)))
    parts = np.split(x, cuts, axis)
    attrs = {"axis": axis, "split": [part.shape[axis] for part in parts]}
    yield Example("split", {"x": x}, {"y": parts}, attrs)
    if x.dtype.kind != "i":
        yield Example("split", {"x": x, "dy": parts}, {"dx": x}, attrs, {"direction": "backward"})


@agrees
def test_gather(draw):
    x = draw_x(draw)
    axis = draw.axis(x.shape)
    indices = draw.rng.integers(-x.shape[axis], x.shape[axis], draw.shape(ranks=(0, 2)))
    before = (slice(None),) * (axis % x.ndim)
    inputs = {"x": x, "indices": np.array(indices)}
    yield from by_torch(
        draw, "gather", lambda x, indices: x[(*before, indices)], inputs, {"axis": axis}
    )


@agrees
def test_scatter_elements(draw):
    shape = draw.shape(ranks=(1, 3))
    axis, dtype = draw.axis(shape), draw.choice([np.float64, np.float64, np.int8])
    part = [draw.integer(1, size) for size in shape]
    unique = draw.array(shape).argsort(axis)[tuple(slice(size) for size in part)]
    inputs = {"x": draw.array(shape, dtype), "indices": unique, "updates": draw.array(part, dtype)}
    yield from by_torch(
        draw,
        "scatter_elements",
        lambda x, indices, updates: x.scatter(axis, indices, updates),
        inputs,
        {"axis": axis},
    )
    inputs = inputs | {"indices": draw.rng.integers(0, shape[axis], part)}
    for ours, theirs in {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}.items():
        yield from by_torch(
            draw,
            "scatter_elements",
            lambda x, indices, updates, how=theirs: x.scatter_reduce(axis, indices, updates, how),
            inputs,
            {"axis": axis, "reduction": ours},
        )
