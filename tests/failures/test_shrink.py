"""A shrunk spec is small, stands alone, and fails as the original did."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from harness import ROOT

PLUGIN = ("--plugin", Path(__file__).parent / "patterns.c")


def shrink(opspec, spec, *flags):
    """The shrunk spec's text, and its result when run from another folder."""
    outcome = opspec("shrink", spec, "-o", "bug.yaml", *flags)
    assert outcome.code == 0, outcome.output
    text = (opspec.folder / "bug.yaml").read_text()
    opspec.write("elsewhere/moved.yaml", text.encode())
    plugins = [
        word
        for pair in zip(flags, flags[1:], strict=False)
        if pair[0] == "--plugin"
        for word in pair
    ]
    return text, opspec.run("moved.yaml", *plugins, cwd=opspec.folder / "elsewhere").result


def copy_of(opspec, shape, pattern):
    case = {"op": "identity", "inputs": {"x": {"shape": shape}}, "options": {"pattern": pattern}}
    return opspec.write("spec.yaml", yaml.safe_dump(case))


def test_a_tail_in_a_million_elements(opspec):
    text, result = shrink(opspec, copy_of(opspec, [997, 1003], "tail"), *PLUGIN)
    spec = yaml.safe_load(text)
    assert len(spec["inputs"]["x"]["values"]) < 100
    assert len(text.splitlines()) < 20
    assert spec["expect"]["outputs"]["y"] == spec["inputs"]["x"]["values"]
    assert (result["impl"], result["reason"]) == ("patterns", "mismatch")


def test_a_fault_that_needs_one_value_keeps_it(opspec):
    text, result = shrink(opspec, copy_of(opspec, [300, 300], "large"), *PLUGIN)
    (value,) = yaml.safe_load(text)["inputs"]["x"]["values"]
    assert value > 3.5 and value == round(value)
    assert result["reason"] == "mismatch"


def test_a_scale_does_not_become_zero(opspec):
    kernel = "def quantize_linear(x, scale):\n    return x.clip(0, 255).round().astype('u1')\n"
    opspec.write("unscaled.py", kernel)
    spec = "op: quantize_linear\ninputs: {x: {values: [9, 30]}, scale: {shape: [], values: [0.26]}}"
    flags = ("--plugin", opspec.folder / "unscaled.py", "--impl", "unscaled")
    text, result = shrink(opspec, opspec.write("spec.yaml", spec), *flags)
    assert yaml.safe_load(text)["inputs"]["scale"]["values"] == [0.25]
    assert result["reason"] == "mismatch"


def test_a_crash(opspec):
    text, result = shrink(opspec, copy_of(opspec, [40, 1005], "crash"), *PLUGIN)
    assert yaml.safe_load(text)["inputs"]["x"]["shape"] == [1, 5]
    assert "SIGABRT" in result["message"]


def test_a_file_becomes_values(opspec):
    np.save(opspec.folder / "x.npy", np.array([[1, 2, 9.25], [0, 1, 2]], np.float32))
    spec = "{op: identity, inputs: {x: {file: x.npy}}, options: {pattern: large}}"
    text, result = shrink(opspec, opspec.write("spec.yaml", spec), *PLUGIN)
    assert yaml.safe_load(text)["inputs"]["x"]["values"] == [9]
    assert result["reason"] == "mismatch"


@pytest.mark.parametrize(
    "keys",
    [
        "op: concat, attrs: {axis: 1}, direction: backward, tolerance: {atol: 1e-30},"
        "inputs: {x: [{shape: [3, 17], layout: aB8b}, {shape: [3, 5], layout: view}]},"
        "outputs: {y: {write: add}}",
        "op: resize, attrs: {mode: linear, sizes: [2, 8, 19]}, tolerance: {rtol: 1e-30},"
        "inputs: {x: {shape: [2, 8, 7], layout: channels_last}},"
        "post: [{op: accumulate, scale: 0.5}, {op: add, b: {shape: [1, 8, 1]}}]",
        "op: sparse_matmul, dtype: c64, tolerance: {l2: 1e-30},"
        "inputs: {a: {shape: [9, 9], sparse: {format: csr, density: 0.5}}, b: {shape: [9, 4]}}",
        "op: sum, dtype: f16, tolerance: {atol: 1e-30}, outputs: {y: {write: inplace}},"
        "inputs: {x: [{shape: [50]}, {shape: [50]}, {same_as: 'x[1]'}]}",
        "op: concat, attrs: {axis: 7}, inputs: {x: [{shape: [9]}, {shape: [9]}]},"
        "expect: {error: {regex: '^\\d+ \"x\"', kind: other}}",
    ],
)
def test_every_part_of_a_case_can_be_written_back(opspec, keys):
    spec = opspec.write("spec.yaml", f"{{implementations: [cpu], {keys}}}")
    before = opspec.run(spec).result
    _, after = shrink(opspec, spec)
    assert after["reason"] == before["reason"] and after["status"] == "fail"


def test_a_planted_fault_keeps_the_layout_that_it_needs(opspec):
    source = ROOT / "tests" / "faulty" / "relu.c"
    spec = "{op: relu, inputs: {x: {shape: [20, 30], layout: transposed}}}"
    flags = ("--plugin", source, "--impl", "plugin", "--set", "fault=strides-ignored")
    named = opspec.write("plugin.c", f'#include "{source}"\n')
    text, result = shrink(
        opspec, opspec.write("spec.yaml", spec), "--plugin", opspec.folder / named, *flags[2:]
    )
    assert yaml.safe_load(text)["inputs"]["x"]["shape"] == [2, 2]
    assert result["reason"] == "mismatch"


def test_a_fault_that_reads_the_stride_of_an_axis_of_length_one(opspec):
    source = "def neg(x):\n    return -x + (x.strides[0] < x.strides[1])\n"
    plugin = opspec.folder / opspec.write("mine.py", source)
    spec = opspec.write("spec.yaml", "{op: neg, inputs: {x: {shape: [6, 5], layout: transposed}}}")
    text, result = shrink(opspec, spec, "--plugin", plugin, "--impl", "mine")
    assert yaml.safe_load(text)["inputs"]["x"]["shape"] == [2, 1]
    assert result["reason"] == "mismatch"


def test_nothing_is_written_without_a_failure(opspec):
    outcome = opspec("shrink", copy_of(opspec, [4], "none"), *PLUGIN, "-o", "bug.yaml")
    assert outcome.code == 3
    assert not (opspec.folder / "bug.yaml").exists()


def test_a_spent_budget_still_gives_a_spec(opspec):
    text, result = shrink(opspec, copy_of(opspec, [2, 19], "tail"), *PLUGIN, "--budget", "1e-9")
    assert len(yaml.safe_load(text)["inputs"]["x"]["values"]) == 38
    assert result["reason"] == "mismatch"


TOP_ONE = """
import numpy as np

def top_k(x, k):
    last = len(x) - 1 - x[::-1].argmax()
    return x[[last]], np.int64([last + %s])
"""


def test_a_mended_kernel_may_break_a_tie_its_own_way(opspec):
    plugin = ("--plugin", opspec.folder / opspec.write("mine.py", TOP_ONE % "(last > 0)"))
    spec = opspec.write("spec.yaml", "{op: top_k, inputs: {x: {values: [1, 2, 3]}}, attrs: {k: 1}}")
    text, result = shrink(opspec, spec, *plugin)
    assert result["reason"] == "mismatch"
    assert len(set(yaml.safe_load(text)["inputs"]["x"]["values"])) == 1
    opspec.write("mine.py", TOP_ONE % "0")
    assert opspec.run("bug.yaml", *plugin).result["status"] == "pass"


def test_a_custom_operator(opspec):
    right = "def shift(x, by, parts, mode):\n    return x + by + sum(parts)\n"
    plugins = ["--plugin", opspec.folder / opspec.write("formula.py", right)]
    plugins += ["--plugin", opspec.folder / opspec.write("mine.py", right.replace("+ by", "- by"))]
    spec = """
        op: custom.shift
        baseline: formula
        inputs: {x: {shape: [6, 7]}, parts: [{shape: [7]}, {shape: [7]}]}
        outputs: {y: {shape: [6, 7]}}
        attrs: {by: 0.5, mode: "off"}
        tolerance: {atol: 1e-4}
    """
    text, result = shrink(opspec, opspec.write("spec.yaml", spec), *plugins)
    shrunk = yaml.safe_load(text)
    assert (shrunk["op"], shrunk["inputs"]["x"]["shape"]) == ("custom.shift", [1, 1])
    assert (result["impl"], result["reason"]) == ("mine", "mismatch")


@pytest.mark.parametrize(
    ("is_wrong", "size"),
    [
        ("n > 4 && !calls", 5),
        ("n > 4 && !seen[n]", 5),
        ("n > 4 || seen[40]", 5),
    ],
    ids=["first call", "first call of a shape", "smaller ones fail only after it"],
)
def test_a_fault_that_depends_on_the_calls_before(opspec, is_wrong, size):
    kernel = """
        #include <opspec/kernel.h>
        OPSPEC_KERNEL(identity, .dtypes = OPSPEC_F32) {
            static int calls, seen[41];
            int64_t n = call->in[0]->count;
            memcpy(call->out[0]->data, call->in[0]->data, 4 * n);
            *(float *)call->out[0]->data += %s;
            calls = seen[n] = 1;
            return OPSPEC_OK;
        }
    """
    flags = (
        "--plugin",
        opspec.folder / opspec.write("mine.c", kernel % is_wrong),
        "--impl",
        "mine",
    )
    spec = opspec.write("spec.yaml", "{op: identity, inputs: {x: {shape: [40]}}}")
    text, result = shrink(opspec, spec, *flags)
    assert yaml.safe_load(text)["inputs"]["x"]["shape"] == [size]
    assert result["reason"] == "mismatch"


def test_the_data_of_a_further_run_are_kept(opspec):
    kernel = opspec.write("mine.py", "import numpy\ndef relu(x): return numpy.fmax(x, 0)\n")
    spec = opspec.write("spec.yaml", "{op: relu, inputs: {x: {shape: [4, 50]}}}")
    text, result = shrink(opspec, spec, "--plugin", opspec.folder / kernel, "--impl", "mine")
    assert np.isnan(np.array(yaml.safe_load(text)["inputs"]["x"]["values"], float)).any()
    assert result["reason"] == "mismatch"


def test_a_kernel_for_finite_data_stays_one(opspec):
    spec = "{op: identity, inputs: {x: {shape: [99]}}, options: {pattern: tail}, finite: true}"
    text, _ = shrink(opspec, opspec.write("spec.yaml", spec), *PLUGIN)
    assert yaml.safe_load(text)["finite"] is True
