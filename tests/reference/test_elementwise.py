import numpy as np
import torch

from reference.peers import INTEGERS, NARROW, Example, agrees, by_torch, refusals


@agrees
def test_unary(draw):
    x = draw.array(draw.shape(long=1500), draw.choice([np.float64, *NARROW]))
    yield from by_torch(draw, "relu", lambda x: torch.relu(x), {"x": x})
    yield from by_torch(draw, "identity", lambda x: x.clone(), {"x": x})


@agrees
def test_identity_converts(draw):
    x = 100 * draw.array(draw.shape(ranks=(1, 3)), np.float32)
    yield Example("identity", {"x": x}, {"y": x.astype(draw.choice(NARROW))})
    yield Example("identity", {"x": x}, {"y": np.rint(x).clip(-128, 127).astype(np.int8)})


@agrees
def test_add(draw):
    shape, dtype = draw.shape(long=1500), draw.choice([np.float64, *NARROW])
    inputs = {name: draw.array(draw.part_of(shape), dtype) for name in "ab"}
    yield from by_torch(draw, "add", lambda a, b: a + b, inputs)


@agrees
def test_sum(draw):
    shape = draw.shape(long=1500)
    x = [draw.array(draw.part_of(shape)) for _ in range(draw.integer(1, 5))]
    yield from by_torch(draw, "sum", lambda x: sum(x), {"x": x})


@agrees
def test_integers_wrap(draw):
    shape, dtype = draw.shape(ranks=(1, 3)), draw.choice(INTEGERS)
    a, b, c = (draw.array(size, dtype) for size in [shape, draw.part_of(shape), shape])
    yield Example("relu", {"x": a}, {"y": np.maximum(a, 0)})
    yield Example("add", {"a": a, "b": b}, {"y": a + b})
    yield Example("sum", {"x": [a, b, c]}, {"y": a + b + c})


@agrees
def test_fused_steps(draw):
    shape = draw.shape(ranks=(1, 3))
    a, b, bias = draw.array(shape), draw.array(shape), draw.array(shape[-1:])
    post = [{"op": "relu"}, {"op": "add", "b": {"values": bias.tolist(), "dtype": "f64"}}]
    yield Example("add", {"a": a, "b": b}, {"y": np.maximum(a + b, 0) + bias}, {}, {"post": post})


@agrees
def test_allclose(draw):
    shape = draw.shape(ranks=(1, 2), sizes=(1, 3))
    b = draw.array(draw.part_of(shape))
    a = b + 0.01 * draw.array(shape)
    if draw.flag():
        b.flat[0] = draw.choice([np.nan, np.inf])
        a = np.where(np.isfinite(b), a, draw.choice([b, b, -b]))
    attrs = {"rtol": draw.choice([0, 0.02]), "atol": 0.015, "equal_nan": draw.flag()}
    yield Example("allclose", {"a": a, "b": b}, {"y": np.array(np.allclose(a, b, **attrs))}, attrs)


def test_a_rounded_operand_leaves_no_result_unchecked(opspec):
    tf32 = {"precision": {"operands": "tf32"}}
    cases = [
        ("pow", {"a": np.float32([-2]), "b": np.int64([3])}, {}, -8),
        ("sqrt", {"x": np.float32([0])}, tf32, 0),
        ("tanh", {"x": np.float32([np.inf])}, tf32, 1),
    ]
    examples = [
        Example(op, inputs, {"y": np.float32([y + slip])}, keys=keys)
        for op, inputs, keys, y in cases
        for slip in [0, 0.5]
    ]
    assert refusals(opspec, examples) == [False, True] * len(cases)


def test_shares_of_a_tie_must_add_up(opspec):
    inputs = {"a": np.float32([3]), "b": np.float32([3]), "dy": np.float32([4])}
    right = [{"da": 4, "db": 0}, {"da": 2, "db": 2}, {"da": 1, "db": 3}, {"db": 1}]
    wrong = [{"da": 4, "db": 4}, {"da": 0, "db": 0}, {"da": 2, "db": 4}, {"da": 5, "db": -1}]
    wrong += [{"db": 5}]
    backward = {"direction": "backward"}
    for op in ["min", "max"]:
        examples = [
            Example(op, inputs, {name: np.float32([d]) for name, d in shares.items()}, {}, backward)
            for shares in right + wrong
        ]
        assert refusals(opspec, examples) == [False] * len(right) + [True] * len(wrong)


def test_nan_survives_a_sum_that_may_overflow(opspec):
    terms = [np.float32([x]) for x in [3e38, 3e38, -3e38, np.nan]]
    examples = [Example("sum", {"x": terms}, {"y": np.float32([y])}) for y in [np.nan, 3e38]]
    assert refusals(opspec, examples) == [False, True]
