"""What the adapters for NVIDIA's libraries do before they need a card, against the real libraries.

cardless.c loads them with no handle. A case that they accept gets as far as its first launch, and
fails there. No test here says anything of what a card computes.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import BINARY, ROOT

BASICS = ROOT / "tests/gpu/basics.yaml"

# Expected, so that a worker is not replaced after every case.
NO_HANDLE = "there is no handle|CUBLAS_STATUS_NOT_INITIALIZED|cusparseSpMM_bufferSize"
REACHES_LAUNCH = {"error": {"kind": "other", "regex": NO_HANDLE}}


def cardless(library):
    plugin = BINARY.parent / f"tests/gpu/cardless_{library}.so"
    if not plugin.exists():
        pytest.skip(f"this build has no {library}")
    return "--plugin", plugin, "--impl", plugin.stem, "-j", 1


def run_table(opspec, library, table, expect=lambda _: ""):
    """Each case of a table with its entry and its result. `expect` gives more keys for an entry."""
    cases = [f"- {{name: c{i}, {case}{expect(table[case])}}}" for i, case in enumerate(table)]
    outcome = opspec.run_spec("\n".join(["cases:", *cases]), *cardless(library))
    return zip(table.items(), outcome.results, strict=True)


def launch_basics(opspec, library, *arguments, **options):
    """The results of a library's basic cases, each of which must get as far as its launch."""
    spec = yaml.safe_load(BASICS.read_text())
    cases = [case for case in spec["cases"] if library in case["implementations"]]
    spec["cases"] = [case | {"expect": REACHES_LAUNCH} for case in cases]
    outcome = opspec.run_spec(json.dumps(spec), *arguments, **options)
    assert set(outcome.verdicts) == {("pass", None)}, outcome.output
    return outcome.results


def tables(name):
    return pytest.mark.parametrize(
        ("library", "table"),
        yaml.safe_load((ROOT / "tests/gpu/expected.yml").read_text())[name].items(),
        ids=lambda value: value if isinstance(value, str) else "",
    )


@pytest.mark.parametrize("library", ["cudnn", "cublas", "cusparse"])
def test_every_basic_case_reaches_its_launch(opspec, library):
    plugin = cardless(library)
    results = launch_basics(opspec, library, *plugin)
    symbols = subprocess.check_output(["nm", "--dynamic", plugin[1]], text=True)
    kernels = re.findall(r" opspec_kernel_(\w+)$", symbols, re.M)
    suffixes = {"forward": "", "backward": "_backward"}
    covered = {result["op"] + suffixes[result["params"]["direction"]] for result in results}
    # Not every card has fp8, so scaled_matmul is no basic case. The tables have its launches.
    assert covered == set(kernels) - {"scaled_matmul"}


@tables("plans")
def test_a_case_gets_its_calls_and_algorithm(opspec, library, table):
    results = run_table(opspec, library, table, lambda _: f", expect: {json.dumps(REACHES_LAUNCH)}")
    for (case, kernel), result in results:
        assert result["status"] == "pass", (case, result["message"])
        assert result["kernel"] == kernel, case


@tables("skips")
def test_what_a_library_lacks_is_skipped_with_the_reason(opspec, library, table):
    for (case, reason), result in run_table(opspec, library, table):
        assert (result["status"], result["reason"]) == ("skip", "unsupported"), case
        assert reason in result["message"], case


@tables("refusals")
def test_an_invalid_case_is_refused_in_the_librarys_words(opspec, library, table):
    expect = ", expect: {{error: {{kind: invalid_argument, contains: '{}'}}}}".format
    for (case, _), result in run_table(opspec, library, table, expect):
        assert result["status"] == "pass", (case, result["message"])


def test_a_fused_engine_recognises_every_graph(opspec):
    """cuDNN offers no engine unless a driver loads, and for that the toolkit's stub will do."""
    plugin = cardless("sm_90")
    nvcc = Path(shutil.which("nvcc") or "/usr/local/cuda/bin/nvcc").resolve()
    stub = next(nvcc.parent.parent.glob("targets/*/lib/stubs/libcuda.so"), None)
    if not stub:
        pytest.skip("the toolkit has no stub of the driver")
    (opspec.folder / "libcuda.so.1").symlink_to(stub)
    path = os.pathsep.join(filter(None, [str(opspec.folder), os.environ.get("LD_LIBRARY_PATH")]))
    results = launch_basics(
        opspec, "cudnn", "--tag", "graph", *plugin, env={"LD_LIBRARY_PATH": path}
    )
    assert {result["op"] for result in results} == {
        "layer_norm",
        "rms_norm",
        "attention",
        "paged_attention",
        "varlen_attention",
    }
    for result in results:
        graphs = 2 if result["params"]["direction"] == "backward" else 1
        assert result["kernel"].count(":engine") == graphs, result


def test_a_launch_without_a_handle_never_passes_for_a_refusal(opspec):
    spec = """
        op: sparse_matmul
        inputs: {a: {shape: [2, 3], sparse: {format: csr, density: 1}}, b: {shape: [4, 5]}}
        expect: {error: {kind: invalid_argument}}
    """
    outcome = opspec.run_spec(spec, *cardless("cusparse"))
    assert outcome.verdicts == [("fail", "wrong_error")]
    assert "cusparseSpMM_bufferSize: CUSPARSE_STATUS_" in outcome.result["message"]


@pytest.mark.parametrize("library", ["cudnn", "cublas", "cusparse"])
def test_without_a_card_a_back_end_is_unavailable(opspec, library):
    cardless(library)
    only = ["-k", f"@{library}", "--require", library]
    outcome = opspec.run(BASICS, *only, env={"CUDA_VISIBLE_DEVICES": ""})
    assert outcome.code == 3
    assert set(outcome.verdicts) == {("skip", "unavailable")}
    assert re.search("no NVIDIA driver|finds no card", outcome.results[0]["message"])
