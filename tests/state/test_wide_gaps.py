"""Layouts that reach past 2^32 elements, in little memory."""

import pytest

PASS = ("pass", None)
KERNEL = """
    #include <opspec/kernel.h>
    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32, .takes = OPSPEC_STRIDED) {
        float *x = call->in[0]->data, *y = call->out[0]->data;
        for (int64_t i = 0; i < call->in[0]->count; i++) {
            int64_t index[] = {i / 33, i % 33};
            float value = x[(OFFSET)opspec_offset(call->in[0], index)];
            y[opspec_offset(call->out[0], index)] = value < 0 ? 0 : value;
        }
        MORE;
        return OPSPEC_OK;
    }
"""
FAR = "{strides: [1500000000, 1]}"


def run(opspec, layout=FAR, offset="int64_t", more="", plugin=None):
    spec = f"""
        op: relu
        inputs: {{x: {{shape: [4, 33], layout: {layout}}}}}
        outputs: {{y: {{layout: {layout}}}}}
    """
    plugin = plugin or opspec.write(
        "mine.c", KERNEL.replace("OFFSET", offset).replace("MORE", more)
    )
    return opspec.run_spec(spec, "--plugin", plugin, "--impl", "mine", "--max-memory", "100M")


@pytest.mark.parametrize(
    "layout",
    [
        FAR,
        "{strides: [1, 150000000]}",
        "{strides: [-1500000000, 2], offset: 4500000001}",
        "{strides: [33, 1], offset: 5000000000}",
        "{strides: [1500000000, 1000000]}",
    ],
)
def test_a_right_kernel_passes(opspec, layout):
    assert run(opspec, layout).verdicts == [PASS]


def test_numpy_gets_the_strides(opspec):
    source = "def relu(x):\n    assert x.strides == (6 * 10**9, 4)\n    return x.clip(0)"
    assert run(opspec, plugin=opspec.write("mine.py", source)).verdicts == [PASS]


def test_an_offset_in_32_bits_fails(opspec):
    assert run(opspec, offset="uint32_t").verdicts == [("fail", "mismatch")]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("y[700000000] = 0", "y: written in a gap of its layout, first at offset 700000000"),
        ("y[1500000033] = 0", "y: a gap in its layout was written, first at offset 1500000033"),
        ("x[3000000001] += 1", "x: this input was changed"),
        ("y[-1] = 0", "y: written before its start"),
    ],
)
def test_a_stray_write_is_seen(opspec, more, words):
    result = run(opspec, more=more).result
    assert result["reason"] == "memory"
    assert words in result["message"]


def test_gaps_past_a_process_s_addresses_are_too_large(opspec):
    assert run(opspec, "{strides: [50000000000000, 1]}").verdicts == [("skip", "too_large")]


def test_an_emulated_gpu_s_gaps_count_toward_the_budget(opspec):
    spec = "{op: relu, inputs: {x: {shape: [2, 33], layout: {strides: [50000000, 1]}}}}"
    outcome = opspec.run_spec(spec, "--impl", "cuda-emu", "--max-memory", "100M")
    assert outcome.verdicts == [("skip", "too_large")]
