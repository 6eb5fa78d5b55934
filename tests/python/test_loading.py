"""A Python plug-in that cannot be loaded, and one that harms its process."""

import os
import sys

import pytest
import yaml

SPEC = "{op: relu, implementations: [cpu], inputs: {x: {shape: [3, 5]}}}"
RELU = "def relu(x): return x.clip(0)\n"
PASS, CRASH = ("pass", None), ("error", "crash")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def relu(x:\n", "SyntaxError"),
        ("size = 1 / 0\n", "ZeroDivisionError: division by zero\n  mine.py:1, in <module>"),
        ("from os import nothing\n" + RELU, "ImportError"),
        ("raise SystemExit(4)\n", "exited with status 4 while loading"),
        ("", "defines no operator"),
        ("from numpy import *\nfrom math import *\n", "defines no operator"),
        (RELU.replace("relu", "rleu"), 'did you mean "relu"?'),
        ("ARRAYS = 'jax'\n" + RELU, 'ARRAYS must be "numpy" or "torch"'),
        ("DEVICE = 'gpu'\n" + RELU, 'needs ARRAYS = "torch"'),
    ],
)
def test_a_bad_plugin_stops_the_run(opspec, source, words):
    outcome = opspec.run_spec(SPEC, "--plugin", opspec.write("mine.py", source))
    assert (outcome.code, outcome.report) == (2, None)
    assert words in outcome.stderr


@pytest.mark.parametrize(
    ("source", "python", "words"),
    [
        ("import not_installed\n", sys.executable, f"{sys.executable} has no module not_installed"),
        ("", "no-such-python", "no-such-python cannot be run"),
        ("def start(options): raise OSError('no licence')\n", sys.executable, "no licence"),
    ],
    ids=["package", "interpreter", "start"],
)
def test_what_is_missing_makes_it_unavailable(opspec, source, python, words):
    flags = ("--plugin", opspec.write("mine.py", source + RELU))
    outcome = opspec.run_spec(SPEC, *flags, env={"OPSPEC_PYTHON": python})
    assert (outcome.code, outcome.verdicts) == (3, [PASS, ("skip", "unavailable")])
    assert words in outcome.results[1]["message"]


def test_a_variable_named_start_is_no_hook(opspec):
    plugin = opspec.write("mine.py", "import time\nstart = time.time()\n" + RELU)
    assert opspec.run_spec(SPEC, "--plugin", plugin).verdicts == [PASS, PASS]


def test_listing_needs_no_python_for_the_builtin_implementations(opspec):
    python = opspec.folder / opspec.write("python", "#!/bin/sh\ntouch started\n")
    python.chmod(0o755)
    arguments = ("list", opspec.write("spec.yaml", SPEC), "--impl", "torch")
    assert opspec(*arguments, env={"OPSPEC_PYTHON": str(python)}).stdout.endswith("@torch\n")
    assert not (opspec.folder / "started").exists()


@pytest.mark.parametrize("module", ["beside", "package/within"])
def test_an_edit_is_seen_however_small_and_soon(opspec, module):
    plugin = opspec.write("kernels/mine.py", f"from {module.replace('/', '.')} import relu\n")
    opspec.env.pop("PYTHONDONTWRITEBYTECODE", None)
    codes = []
    for floor in "01":
        name = opspec.write(f"kernels/{module}.py", RELU.replace("0", floor))
        os.utime(opspec.folder / name, (1, 1))
        codes.append(opspec.run_spec(SPEC, "--plugin", plugin).code)
    assert codes == [0, 1]


ANTICS = """
    import ctypes, os, sys, time
    import numpy as np
    OPTIONS = ("antic",)
    with open("starts", "a") as log:
        log.write(".")

    def overrun_scratch():
        scratch = np.empty(5000, np.uint8)
        np.lib.stride_tricks.as_strided(scratch, [5001])[-1] ^= 1

    def relu(x, out, options):
        out[...] = x.clip(0)
        exec(options["antic"])
"""


def run_antics(opspec, *antics, source=ANTICS):
    cases = [{"options": {"antic": antic}} for antic in antics]
    spec = {"op": "relu", "inputs": {"x": {"shape": [3, 5]}}, "cases": cases}
    for case in cases:
        case["timeout"] = 1 if "sleep" in case["options"]["antic"] else 60
    flags = ("--plugin", opspec.write("mine.py", source), "--impl", "mine", "-j", "1")
    return opspec.run_spec(yaml.safe_dump(spec), *flags)


@pytest.mark.parametrize(
    ("antic", "verdict", "words"),
    [
        ("print('x' * 10**6)", PASS, None),
        ("os.fork()", PASS, None),
        ("print('last words'); sys.exit(0)", CRASH, "status 0\nit printed:\n  | last words"),
        ("ctypes.string_at(8)", CRASH, "SIGSEGV"),
        ("overrun_scratch()", CRASH, "SIGABRT"),
        ("time.sleep(600)", ("error", "timeout"), "no answer within 1 s"),
        ("x[0, 0] = 7", ("fail", "memory"), "x: this input was changed"),
        ("ctypes.memset(out.ctypes.data, 0, 64)", ("fail", "memory"), "written past its end"),
    ],
)
def test_an_antic_costs_at_most_its_own_result(opspec, antic, verdict, words):
    outcome = run_antics(opspec, "pass", antic, "pass")
    assert outcome.verdicts == [PASS, verdict, PASS]
    assert words is None or words in outcome.results[1]["message"]


def test_a_worker_that_starts_slowly_is_not_replaced_for_every_failure(opspec):
    source = ANTICS + "    time.sleep(1)\n"
    outcome = run_antics(opspec, *["out[0] = 5", "x[0] = 5"] * 50, source=source)
    assert outcome.verdicts == [("fail", "mismatch"), ("fail", "memory")] * 50
    assert len((opspec.folder / "starts").read_text()) <= 5


@pytest.mark.parametrize("uses_torch", [False, True])
def test_torch_code_that_gets_arrays_is_told_how_to_get_tensors(opspec, uses_torch):
    opspec.write("torch.py", "")  # found before the real one, which takes seconds to import
    source = "import torch\n" * uses_torch + "def relu(x): return x.clamp(min=0)\n"
    outcome = opspec.run_spec(SPEC, "--plugin", opspec.write("mine.py", source), "--impl", "mine")
    assert outcome.verdicts == [("fail", "unexpected_error")]
    assert ('ARRAYS = "torch"' in outcome.result["message"]) == uses_torch
