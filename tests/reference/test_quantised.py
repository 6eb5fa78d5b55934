import ml_dtypes
import numpy as np
import pytest
import torch

from reference.peers import Example, agrees, by_onnx_reference, from_torch

FP8 = {torch.float8_e4m3fn: ml_dtypes.float8_e4m3fn, torch.float8_e5m2: ml_dtypes.float8_e5m2}


def draw_scales(draw, shape, dtype=np.float32):
    return draw.rng.uniform(0.01, 2, shape).astype(dtype)


@agrees
def test_fp8_products_by_tensor(draw):
    m, k, n = draw.integer(1, 9), 16 * draw.integer(1, 9), 16 * draw.integer(1, 3)
    types = torch.float8_e4m3fn, draw.choice(list(FP8))
    a, b = torch.tensor(40 * draw.array((m, k))), torch.tensor(draw.array((n, k))).t()
    a, b = a.to(types[0]), b.to(types[1])
    scales = {name: draw_scales(draw, (1, 1)) for name in ("a_scale", "b_scale")}
    dtype = draw.choice([torch.float32, torch.bfloat16])
    y = torch._scaled_mm(a, b, *map(torch.tensor, scales.values()), out_dtype=dtype)
    codes = {name: x.float().numpy().astype(FP8[x.dtype]) for name, x in (("a", a), ("b", b))}
    yield Example("scaled_matmul", codes | scales, {"y": from_torch(y)})


@agrees
def test_int4_groups(draw):
    """PyTorch's weights are (code - 8) * scale + offset."""
    size, m, n = draw.choice([32, 64]), draw.integer(1, 9), 16 * draw.integer(1, 4)
    groups = 2 * draw.integer(1, 3)
    a, b = draw.array((m, groups * size), np.float32), draw.rng.integers(0, 16, (groups * size, n))
    scale = draw_scales(draw, (groups, n), np.float16).astype(np.float32)
    zero = draw.rng.integers(0, 16, (groups, n))
    packed = torch._convert_weight_to_int4pack_for_cpu(torch.tensor(b.T.copy()).int(), 1)
    pairs = torch.tensor(np.stack([scale, (8 - zero) * scale], -1)).float()
    y = torch._weight_int4pack_mm_for_cpu(torch.tensor(a), packed, size, pairs)
    inputs = {"b": b.astype(ml_dtypes.uint4), "b_zero": zero.astype(ml_dtypes.uint4)}
    inputs |= {"a": a, "b_scale": scale}
    yield Example("scaled_matmul", inputs, {"y": y.numpy()}, {"b_block": [size, 1]})


@agrees
def test_any_blocks_in_f64(draw):
    m, k, n = draw.shape(ranks=(3, 3), sizes=(1, 13), long=600)
    inputs, attrs, factors = {"bias": draw.array(n)}, {"alpha": draw.choice([1, -0.3])}, []
    for name, shape in (("a", (m, k)), ("b", (k, n))):
        block = attrs[f"{name}_block"] = [draw.choice([-1, 1, 2, 5, 300]) for _ in shape]
        sizes = [length if size < 0 else size for size, length in zip(block, shape, strict=True)]
        grid = [-(-length // size) for size, length in zip(sizes, shape, strict=True)]
        codes = inputs[name] = draw.array(shape, draw.choice([np.int8, np.uint8, np.float64]))
        scale = inputs[f"{name}_scale"] = draw.array(grid)
        zero = inputs[f"{name}_zero"] = draw.array(grid, np.int8)
        scale, zero = (np.kron(x, np.ones(sizes))[: shape[0], : shape[1]] for x in (scale, zero))
        factors.append(torch.tensor((codes - zero) * scale))
    y = torch.addmm(torch.tensor(inputs["bias"]), *factors, alpha=attrs["alpha"])
    yield Example("scaled_matmul", inputs, {"y": y.numpy()}, attrs)


@agrees
def test_dynamic_quantize(draw):
    """PyTorch finds the scales, and ONNX's QuantizeLinear the codes."""
    size, rows, blocks = draw.choice([2, 5, 32]), draw.integer(2, 5), draw.integer(1, 4)
    to, highest = draw.choice([(np.int8, 127), (ml_dtypes.int4, 7), (ml_dtypes.float8_e4m3fn, 448)])
    x = draw.array((rows, blocks * size - draw.integer(0, size - 1)), np.float32)
    peaks = torch.max_pool1d(torch.tensor(x).abs(), size, ceil_mode=True)
    scale = (peaks / highest).numpy()
    inputs = {"x": x, "scale": scale, "zero": np.zeros(scale.shape, to)}
    y = by_onnx_reference("QuantizeLinear", inputs, {"axis": 1, "block_size": size})
    attrs = {"to": np.dtype(to).name, "block": [1, size]}
    yield Example("dynamic_quantize", {"x": x}, {"y": y, "scale": scale}, attrs)


PRODUCT = "op: scaled_matmul, inputs: {a: {shape: [4, 200]}, b: {shape: [200, 6]}"
QUANTISER = "op: dynamic_quantize, inputs: {x: {shape: [4, 9]}}"


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (
            PRODUCT + ", a_scale: {shape: [4, 1]}}, attrs: {a_block: [1, 128]}",
            "a_scale must have the shape [4, 2], not [4, 1]: a is [4, 200], in blocks of [1, 128]",
        ),
        (PRODUCT + ", b_scale: {shape: [6]}}", "[1, 1], not [6], unless b_block gives its blocks"),
        (
            PRODUCT + ", b_zero: {shape: [6, 1]}}, attrs: {b_block: [-1, 1]}",
            "b_zero must have the shape [1, 6], not [6, 1]",
        ),
        (PRODUCT + "}, attrs: {b_block: 32}", "b_block must be two sizes"),
        (PRODUCT + "}, attrs: {a_block: [0, 1]}", "a_block must be two sizes"),
        (PRODUCT + ", bias: {shape: [4]}}", "bias must have the shape [6]"),
        (QUANTISER + ", attrs: {to: u8}", "to cannot be u8"),
        (QUANTISER + ", attrs: {to: i8, block: [1, -2]}", "block must be two sizes"),
        (QUANTISER + ", attrs: {to: i8, min_scale: -1}", "min_scale must be 0 or more"),
    ],
)
def test_a_wrong_case_is_a_spec_error(opspec, case, message):
    outcome = opspec.run_spec(f"{{{case}}}", "--impl", "reference")
    assert outcome.code == 2
    assert message in outcome.stderr
