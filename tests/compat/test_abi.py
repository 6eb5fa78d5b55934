"""A plug-in built against an earlier header loads and works, for good."""

import subprocess
from pathlib import Path

import pytest

FROZEN = Path(__file__).parent / "abi1"


@pytest.mark.parametrize(("device", "defines"), [("cpu", []), ("gpu", ["-DON_DEVICE"])])
def test_a_plugin_for_version_1(opspec, device, defines):
    source = FROZEN / "frozen.c"
    command = ["cc", "-shared", "-fPIC", f"-I{FROZEN}", *defines, source, "-o", "frozen.so"]
    subprocess.run(command, cwd=opspec.folder, check=True)
    flags = ("--plugin", "frozen.so", "--impl", "frozen", "--device", device)
    outcome = opspec.run_spec((FROZEN / "frozen.yaml").read_bytes(), *flags)
    skips = [("skip", "requested"), ("skip", "unsupported")]
    assert outcome.verdicts == [("pass", None)] * 7 + skips, outcome.output
    assert outcome.results[0]["kernel"] == "tuned 0.00390625"
