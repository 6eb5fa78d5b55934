"""What `./dev run` hands to opspec, with stand-ins for the build and the program."""

import re
import shutil
import subprocess

import pytest

from harness import ROOT


@pytest.fixture
def dev_run(opspec):
    shutil.copy(ROOT / "dev", opspec.folder)
    stubs = ["install_for_build", "optional_libraries", "meson", "ninja"]
    opspec.write("tools/install.sh", "".join(f"{name}() {{ :; }}\n" for name in stubs))
    for name in "tools/lint.sh", "tools/fuzz.sh", "build/report.json":
        opspec.write(name, "")
    opspec.write("build/opspec", '#!/bin/sh\necho "$@"\n')
    (opspec.folder / "build/opspec").chmod(0o755)
    return lambda *arguments: subprocess.check_output(
        ["./dev", "run", *arguments], cwd=opspec.folder, text=True
    ).split()


def test_a_path_is_told_from_the_value_of_each_flag(opspec, dev_run):
    flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+) (\S?)", opspec("run", "--help").stdout, re.M)
    assert ("--bench", "") in flags and ("--tag", "T") in flags
    for flag, takes_a_value in flags:
        runs_the_suites = "specs" in dev_run(flag, "word")
        assert runs_the_suites == (bool(takes_a_value) and flag != "--failed"), flag


def test_the_report_outlives_running_its_failures(opspec, dev_run):
    assert dev_run("--failed", "build/report.json") == ["run", "--failed", "build/report.json"]
    assert (opspec.folder / "build/report.json").exists()
