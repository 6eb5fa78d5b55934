"""gemm, convolution and pooling."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from reference.peers import Example, agrees, by_onnxruntime, by_torch, refusals


def some(draw, rank, low, high):
    return [draw.integer(low, high) for _ in range(rank)]


@agrees
def test_gemm(draw):
    m, k, n = draw.shape(ranks=(3, 3), sizes=(1, 9), long=300)
    attrs = {"transA": draw.flag(), "transB": draw.flag(), "alpha": -0.3, "beta": 1.7}

    def gemm(a, b, c):
        left, right = a.T if attrs["transA"] else a, b.T if attrs["transB"] else b
        return torch.addmm(c, left, right, alpha=attrs["alpha"], beta=attrs["beta"])

    shapes = {
        "a": [k, m] if attrs["transA"] else [m, k],
        "b": [n, k] if attrs["transB"] else [k, n],
        "c": draw.part_of([m, n]),
    }
    dtype = draw.choice([np.float64, np.float64, np.float32])
    inputs = {name: draw.array(shape, dtype) for name, shape in shapes.items()}
    yield from by_torch(draw, "gemm", gemm, inputs, attrs)


@agrees
def test_gemm_of_integers(draw):
    m, k, n = draw.shape(ranks=(3, 3), sizes=(1, 9))
    factor, total = draw.choice([(np.int8, np.int32), (np.uint8, np.int32), (np.int64, np.int64)])
    a, b, c = draw.array([k, m], factor), draw.array([n, k], factor), draw.array([m, 1], total)
    y = a.T.astype(total) @ b.T.astype(total) + c
    yield Example("gemm", {"a": a, "b": b, "c": c}, {"y": y}, {"transA": True, "transB": True})


def convolution(draw, op):
    """Attributes, the inputs' shapes, and PyTorch's function. It pads or crops by itself."""
    rank, group = draw.integer(1, 3), draw.integer(1, 3)
    kernel, strides, gaps = (some(draw, rank, 1, high) for high in (3, 3, 2))
    pads, (c, m) = some(draw, 2 * rank, 0, 2), some(draw, 2, 1, 3)
    sizes = some(draw, rank, 5, [400, 24, 6][rank - 1])
    attrs = {"group": group, "strides": strides, "dilations": gaps, "pads": pads}
    ends = [pads[side * rank + axis] for axis in reversed(range(rank)) for side in (0, 1)]
    peer = getattr(functional, f"{op}{rank}d")
    shapes = {"x": [2, group * c, *sizes], "w": [group * m, c, *kernel], "b": [group * m]}
    if op == "conv":
        return (
            attrs,
            shapes,
            lambda x, w, b: peer(functional.pad(x, ends), w, b, strides, 0, gaps, group),
        )
    extra = attrs["output_padding"] = [draw.integer(0, stride - 1) for stride in strides]
    shapes["w"] = [group * c, m, *kernel]
    crop = [-end for end in ends]
    return (
        attrs,
        shapes,
        lambda x, w, b: functional.pad(peer(x, w, b, strides, 0, extra, group, gaps), crop),
    )


@agrees
def test_convolutions(draw):
    op = draw.choice(["conv", "conv_transpose"])
    attrs, shapes, function = convolution(draw, op)
    inputs = {name: draw.array(shape) for name, shape in shapes.items()}
    yield from by_torch(draw, op, function, inputs, attrs)


@agrees
def test_convolutions_of_integers(draw):
    op = draw.choice(["conv", "conv_transpose"])
    attrs, shapes, function = convolution(draw, op)
    types, total = draw.choice(
        [([np.uint8, np.int8, np.int32], np.int32), ([np.int16] * 3, np.int16)]
    )
    inputs = {
        name: draw.array(shapes[name], dtype) for name, dtype in zip("xwb", types, strict=True)
    }
    exact = function(*(torch.from_numpy(x.astype(np.float64)) for x in inputs.values()))
    yield Example(op, inputs, {"y": exact.numpy().astype(np.int64).astype(total)}, attrs)


@agrees
def test_automatic_padding(draw):
    x, w = (draw.array(shape, np.float32) for shape in ([1, 2, *some(draw, 2, 4, 9)], [2, 2, 3, 4]))
    auto_pad = draw.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])
    attrs = {"auto_pad": auto_pad, "strides": some(draw, 2, 1, 3)}
    pooling = attrs | {"kernel_shape": [3, 4]}
    lengths = [n * stride for n, stride in zip(x.shape[2:], attrs["strides"], strict=True)]
    for op, op_type, inputs, settings in [
        ("conv", "Conv", {"x": x, "w": w}, attrs),
        ("conv_transpose", "ConvTranspose", {"x": x, "w": w}, attrs),
        ("conv_transpose", "ConvTranspose", {"x": x, "w": w}, attrs | {"output_shape": lengths}),
        ("max_pool", "MaxPool", {"x": x}, pooling),
        ("average_pool", "AveragePool", {"x": x}, pooling),
    ]:
        yield Example(op, inputs, {"y": by_onnxruntime(op_type, inputs, settings)}, settings)


@agrees
def test_pools(draw):
    rank, rounds_up, counts = draw.integer(1, 3), draw.flag(), draw.flag()
    kernel, strides, gaps = (some(draw, rank, 1, high) for high in (4, 3, 2))
    pads = [draw.integer(0, size // 2) for size in kernel]
    inputs = {"x": draw.array([2, 2, *some(draw, rank, 7, 9)])}
    attrs = {"kernel_shape": kernel, "strides": strides, "pads": pads * 2, "ceil_mode": rounds_up}

    def maximum(x):
        return getattr(functional, f"max_pool{rank}d")(x, kernel, strides, pads, gaps, rounds_up)

    def mean(x):
        return getattr(functional, f"avg_pool{rank}d")(x, kernel, strides, pads, rounds_up, counts)

    def whole_mean(x):
        return x.mean(list(range(2, x.ndim)), keepdim=True)

    yield from by_torch(draw, "max_pool", maximum, inputs, attrs | {"dilations": gaps})
    yield from by_torch(draw, "average_pool", mean, inputs, attrs | {"count_include_pad": counts})
    yield from by_torch(draw, "global_average_pool", whole_mean, inputs)


def test_only_a_tie_gives_max_pool_a_choice(opspec):
    x, y, attrs = np.array([[[5.0, 1, 5]]]), np.array([[[5.0]]]), {"kernel_shape": [3]}
    examples = [
        Example("max_pool", {"x": x}, {"y": y, "indices": np.array([[[index]]])}, attrs)
        for index in [0, 2, 1, 3]
    ] + [
        Example(
            "max_pool",
            {"x": x, "dy": y},
            {"dx": np.array([[dx]], float)},
            attrs,
            {"direction": "backward"},
        )
        for dx in [[0, 0, 5], [2.5, 0, 2.5], [0, 5, 0], [6, 0, -1]]
    ]
    assert refusals(opspec, examples) == [False, False, True, True] * 2


def test_max_pool_must_share_out_just_what_it_got(opspec):
    # Two windows overlap in one of three maxima, and a third has a tie of its own.
    inputs = {"x": np.float32([[[5, 1, 5, 1, 5, 7, 7]]]), "dy": np.float32([[[4, 2, 8]]])}
    right = [[4, 0, 2, 0, 0, 8, 0], [0, 0, 6, 0, 0, 0, 8], [2, 0, 3, 0, 1, 4, 4]]
    wrong = [
        [4, 0, 6, 0, 2, 8, 8],  # all of dy to every tie
        [0, 0, 0, 0, 0, 0, 0],
        [4, 0, 2, 0, 0, 0, 0],
        [4, 0, 4, 0, 0, 6, 0],  # the right total, but across ties
        [0, 0, 2, 0, 4, 8, 0],  # more than an element's windows have
    ]
    attrs, keys = {"kernel_shape": [3], "strides": [2]}, {"direction": "backward"}
    examples = [
        Example("max_pool", inputs, {"dx": np.float32([[dx]])}, attrs, keys) for dx in right + wrong
    ]
    assert refusals(opspec, examples) == [False] * len(right) + [True] * len(wrong)


WINOGRAD = '''
import numpy as np

POINTS = np.array([0.0, 1, -1, 2, -2])

def powers(count):  # of the five points and of infinity
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])

OUT, FILTER, TILE = (m.astype("f") for m in (powers(4).T, powers(3), np.linalg.inv(powers(6)).T))

def conv(x, w):
    """F(4x4, 3x3) in f32."""
    y = np.empty((len(x), len(w), x.shape[2] - 2, x.shape[3] - 2), "f")
    filters = FILTER @ w @ FILTER.T
    for i in range(0, y.shape[2], 4):
        for j in range(0, y.shape[3], 4):
            tiles = TILE @ x[:, None, :, i : i + 6, j : j + 6] @ TILE.T
            y[:, :, i : i + 4, j : j + 4] = OUT @ (filters * tiles).sum(2) @ OUT.T
    return y * np.float32(%s)
'''


@pytest.mark.parametrize(
    ("factor", "precision", "code"),
    [(1, "{algorithm: winograd}", 0), (1, "{}", 1), (1.001, "{algorithm: winograd}", 1)],
)
def test_winograd_passes_only_if_declared_and_right(opspec, factor, precision, code):
    (opspec.folder / "tiles.py").write_text(WINOGRAD % factor)
    spec = f"""
        op: conv
        matrix:
          c: [1, 3, 64]
          fill: [{{normal: [0, 1]}}, {{uniform: [0, 2]}}, {{cycle: [0.1, 30, 0]}}]
        precision: {precision}
        inputs: {{x: {{shape: [2, $c, 18, 18], fill: $fill}}, w: {{shape: [8, $c, 3, 3]}}}}
        """
    outcome = opspec.run_spec(spec, "--plugin", "tiles.py", "--impl", "tiles", "--fail-fast")
    assert outcome.code == code, outcome.output
