"""Packed layouts, 4-bit data for PyTorch, and types by name: what a kernel gets, and when."""

import hashlib
import json

import numpy as np
import pytest

PASS, UNSUPPORTED = ("pass", None), ("skip", "unsupported")


def codes(rows, columns, count, low=0):
    r, c = np.indices((rows, columns))
    return (r * r + 3 * r * c + 5 * c + r // 7 + c // 3) % count + low


def with_extremes(values):
    """ggml's quantisers then find the very scales that the test has."""
    values[::32] = values.min()
    return values


WEIGHTS, ZEROS, SCALES = codes(64, 32, 16), codes(2, 32, 15, 1), codes(2, 3, 5, 1) / 4
POWERS = 2.0 ** (codes(130, 5, 200, 20) - 127)

# The start of the SHA-256 of what these made of the same numbers: WQLinear_GEMM.from_linear of
# AutoAWQ 0.2.9, QuantLinear.pack of AutoGPTQ 0.7.1, quantize of gguf 0.19.0, and to_blocked of
# torchao 0.18.0.
STORED = [
    ("awq", "u4", WEIGHTS, "int32 (64, 4)", "daca28648989ce02"),
    ("awq", "u4", ZEROS, "int32 (2, 4)", "ae0f09405f131cca"),
    ("gptq", "u4", WEIGHTS, "int32 (8, 32)", "b0061d83a05ff3d5"),
    ("gptq_zeros", "u4", ZEROS, "int32 (2, 4)", "0080c3dcdac73f1d"),
    ("q4_0", "i4", with_extremes(codes(64, 3, 16, -8)), "uint8 (3, 36)", "e3dcc2ed87edf4b5"),
    ("q8_0", "i8", with_extremes(codes(64, 3, 255, -127)), "uint8 (3, 68)", "6d3ca1f17677bfed"),
    ("tiles_128x4", "f8e8m0", POWERS, "float8_e8m0fnu (256, 8)", "672928621aa3925a"),
    ("tiles_4x128", "f8e8m0", POWERS.T, "float8_e8m0fnu (256, 8)", "672928621aa3925a"),
]

TELLS = """
import hashlib
import numpy as np

def tell(w, w_scale, packing, report):
    digests = [hashlib.sha256(x.tobytes()).hexdigest()[:16] for x in w.reshape(-1, *w.shape[-2:])]
    report["kernel"] = " ".join([packing["w"], str(w.dtype), str(w.shape[-2:]), *digests])
    return np.zeros(1, np.float32)
"""


def told(opspec, tensors):
    cases = [
        {
            "op": "custom.tell",
            "baseline": "none",
            "tolerance": "exact",
            "inputs": {
                "w": {"values": values.tolist(), "dtype": dtype, "layout": layout},
                "w_scale": {"values": scales.tolist(), "dtype": "f16"},
            },
            "outputs": {"y": {"shape": [1]}},
            "expect": {"outputs": {"y": [0]}},
        }
        for layout, dtype, values, scales in tensors
    ]
    plugin = opspec.write("mine.py", TELLS)
    outcome = opspec.run_spec(json.dumps({"cases": cases}), "--plugin", plugin, "-j", 1)
    return [result["kernel"] for result in outcome.results]


def test_the_bytes_are_those_of_the_formats_makers(opspec):
    tensors = [(layout, dtype, values, SCALES) for layout, dtype, values, _, _ in STORED]
    assert told(opspec, tensors) == [f"{row[0]} {row[3]} {row[4]}" for row in STORED]


def test_each_matrix_of_a_stack_is_packed_by_itself(opspec):
    layout, dtype, values, form, digest = STORED[4]
    stack = (layout, dtype, np.stack([0 * values, values]), np.stack([0 * SCALES, SCALES]))
    zeros = hashlib.sha256((bytes(2) + b"\x88" * 16) * 6).hexdigest()[:16]
    assert told(opspec, [stack]) == [f"{layout} {form} {zeros} {digest}"]


@pytest.mark.parametrize(
    ("tensors", "hint"),
    [
        (
            "inputs: {x: {shape: [8, 8], dtype: i4, layout: awq}}",
            "x is i4, and the layout is for u4",
        ),
        ("inputs: {x: {shape: [8], dtype: u4, layout: awq}}", "two axes or more"),
        (
            "inputs: {x: {shape: [8, 12], dtype: u4, layout: AWQ}}",
            "columns must be a multiple of 8",
        ),
        ("inputs: {x: {shape: [48, 2], dtype: i8, layout: q8_0}}", "rows must be a multiple of 32"),
        (
            "inputs: {x: {shape: [64, 3], dtype: i4, layout: q4_0}}",
            "x_scale must be f16 of shape [2, 3]",
        ),
        ("inputs: {x: {shape: [8, 8], dtype: u4}}, outputs: {y: {layout: gptq}}", "for an input"),
        (
            "inputs: {x: {shape: [8, 8], dtype: u4, layout: gptq}}, outputs: {y: {write: inplace}}",
            "memory of its own",
        ),
    ],
)
def test_a_tensor_that_cannot_be_packed_is_a_spec_error(opspec, tensors, hint):
    outcome = opspec("check", opspec.write("spec.yaml", f"{{op: identity, {tensors}}}"))
    assert outcome.code == 2
    assert "cannot be packed as" in outcome.stderr and hint in outcome.stderr


@pytest.mark.parametrize(
    ("rows", "block", "code"), [(288, 32, 0), (288, 33, 2), (64, 63, 2), (32, -1, 0), (32, 64, 0)]
)
def test_the_blocks_of_a_product_must_be_those_of_the_layout(opspec, rows, block, code):
    spec = f"""
        op: scaled_matmul
        inputs:
          a: {{shape: [1, {rows}]}}
          b: {{shape: [{rows}, 1], dtype: i8, layout: q8_0}}
          b_scale: {{shape: [{rows // 32}, 1], dtype: f16}}
        attrs: {{b_block: [{block}, 1]}}
    """
    outcome = opspec("check", opspec.write("spec.yaml", spec))
    assert outcome.code == code
    assert ("b_block must be [32, 1]" in outcome.stderr) == bool(code)


IN_C = """
#include <opspec/kernel.h>

OPSPEC_KERNEL(cast, .dtypes = OPSPEC_F32, .takes = OPSPEC_MIXED_TYPES, .dtype_names = "i32 u8",
              .packings = "gptq") {
    const opspec_tensor *x = call->in[0];
    snprintf(call->kernel_name, OPSPEC_LABEL_SIZE, "%s %s", x->dtype_name,
             x->packing ? x->packing : "plain");
    float *y = call->out[0]->data;
    const uint32_t *words = x->data;
    for (int i = 0; i < 64; i++)
        y[i] = x->packing ? words[i % 8] >> i / 8 * 4 & 15 : ((uint8_t *)x->data)[i];
    return OPSPEC_OK;
}
"""


def test_a_kernel_in_c_gets_only_the_types_and_packings_that_it_names(opspec):
    spec = """
    op: cast
    matrix: {x: [[u4, gptq], [u8, contiguous], [u4, awq], [i8, contiguous]]}
    inputs: {x: {shape: [8, 8], dtype: $x.0, layout: $x.1}}
    attrs: {to: f32}
    """
    outcome = opspec.run_spec(spec, "--plugin", opspec.write("mine.c", IN_C), "--impl", "mine")
    assert outcome.verdicts == [PASS, PASS, UNSUPPORTED, UNSUPPORTED], outcome.output
    assert [result["kernel"] for result in outcome.results[:2]] == ["i32 gptq", "u8 plain"]
    assert "x is packed as awq" in outcome.results[2]["message"]


def test_shrink_keeps_a_packed_layout(opspec):
    spec = "{op: cast, inputs: {x: {shape: [16, 8], dtype: u4, layout: gptq}}, attrs: {to: f32}}"
    source = "def cast(x, to, packing, out): out[:] = -1"
    flags = ("--plugin", opspec.write("mine.py", source), "--impl", "mine")
    outcome = opspec("shrink", opspec.write("spec.yaml", spec), *flags)
    assert "shape: [8, 1]" in outcome.stdout and "layout: gptq" in outcome.stdout, outcome.output


IN_PYTORCH = """
import torch

ARRAYS = "torch"

def cast(x, to, packing, outputs):
    if packing != {"x": "u4"}:
        raise NotImplementedError
    rows, columns = outputs[0].shape
    axis = int(len(x) == rows)
    return torch.stack([x & 15, x >> 4], axis + 1).flatten(axis, axis + 1)[:rows, :columns].float()

def identity(x, packing):
    return x.clone()

def relu(x):
    return x.relu()
"""


def test_pytorch_gets_two_elements_a_byte_if_it_names_packing(opspec):
    spec = """
    dtype: u4
    attrs: {to: f32}
    op: cast
    cases:
      - inputs: {x: {shape: [3, 6]}}
      - inputs: {x: {shape: [6, 3], layout: transposed}}
      - inputs: {x: {shape: [1, 5]}}
      - {op: identity, attrs: {to: null}, dtype: f4e2m1, inputs: {x: {shape: [3, 6]}}}
      - inputs: {x: {shape: [3, 5]}}
      - inputs: {x: {shape: [3, 6], layout: strided}}
      - {op: relu, attrs: {to: null}, dtype: i4, inputs: {x: {shape: [3, 6]}}}
      - {op: relu, attrs: {to: null}, inputs: {x: {shape: [3, 8], layout: awq}}}
    """
    plugin = opspec.write("mine.py", IN_PYTORCH)
    outcome = opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", "-j", 1)
    assert outcome.verdicts == [PASS] * 4 + [UNSUPPORTED] * 4, outcome.output
    messages = [result["message"] for result in outcome.results[4:]]
    assert all("whole bytes" in message for message in messages[:2])
    assert all('"packing"' in message for message in messages[2:])


def test_the_padding_of_tiles_counts_toward_the_budget(opspec):
    spec = (
        "{op: identity, inputs: {x: {shape: [400000, 1, 1], dtype: f8e8m0, layout: tiles_128x4}}}"
    )
    outcome = opspec.run_spec(spec, "--impl", "cpu", "--max-memory", "100M")
    assert outcome.verdicts == [("skip", "too_large")]
