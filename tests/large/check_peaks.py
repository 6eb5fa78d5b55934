"""The memory that a case is said to need, beside what it takes. These run only when named."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from bench.measure import Command
from harness import BINARY

SPEC = Path(__file__).parent / "peaks.yaml"
NAMES = [case.get("name", case["op"]) for case in yaml.safe_load(SPEC.read_text())["cases"]]
PROCESSES_MIB = 40  # their own code and libraries, which the budget leaves out


def estimate_mib(target):
    """A budget that is just too small for one more implementation tells what that needs."""
    needed = 1
    while True:
        command = [BINARY, "run", target, "-v", "--max-memory", f"{needed * 1.01}MiB"]
        output = subprocess.run([*command, "--timeout", "0.001"], capture_output=True, text=True)
        if not (found := re.search(r"needs about ([\d.]+) ([MG])iB", output.stdout)):
            return needed
        needed = float(found[1]) * (1024 if found[2] == "G" else 1)


@pytest.mark.parametrize("name", NAMES)
def test_the_estimate_is_enough_and_not_far_more(name, tmp_path):
    target = f"{SPEC}::{name}"
    estimate = estimate_mib(target)
    budget = f"{estimate * 1.01}MiB"  # with more, the reference would take more threads
    arguments = [str(BINARY), "run", target, "--timeout", "600", "--max-memory", budget]
    _, peak = Command(arguments, tmp_path, tmp_path / "log", lambda _: True).watch(0.005)
    print(f"{name}: {estimate:.0f} MiB estimated, {peak.together:.0f} measured")
    # These two also count what only judging another kernel's choice among ties would take.
    most = 3.5 if name in ("max_pool", "top_k") else 2
    assert peak.together - PROCESSES_MIB <= estimate < most * peak.together
