"""A compiled back end's list of operators is true."""

import json
import re
import subprocess

import pytest

from harness import BINARY, ROOT

INFOS = sorted((ROOT / "ops/backends").glob("*/info.c"))
MODULES = {
    info.parent.name.replace("_", "-"): BINARY.parent / "ops/backends" / module
    for info in INFOS
    for module in re.findall(r'\.module = "(.+\.so)"', info.read_text())
}


@pytest.fixture
def operators(opspec):
    return json.loads(opspec("ops", "--json").stdout)


@pytest.mark.parametrize("name", MODULES)
def test_a_back_end_lists_just_the_kernels_that_exist(operators, name):
    if name != "cpu" and not MODULES[name].exists():
        pytest.skip(f"{name} is not in this build")
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", MODULES[name]], text=True)
    kernels = set(re.findall(r" opspec_kernel_(\w+?)(?:_backward)?$", symbols, re.M))
    assert kernels == {op["name"] for op in operators if name in op["implementations"]}
