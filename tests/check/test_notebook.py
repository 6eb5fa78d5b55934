"""`opspec.check` on a Triton kernel that is defined as in a notebook: in `__main__`, in no file."""

import os
import subprocess
import sys

from harness import ROOT

# It runs each cell as IPython does.
NOTEBOOK = """
import linecache, sys
for number, cell in enumerate(sys.stdin.read().split("# %%")):
    name = f"<cell-{number}>"
    linecache.cache[name] = (len(cell), None, cell.splitlines(True), name)
    exec(compile(cell, name, "exec"))
"""

CELLS = """
import opspec, torch, triton, triton.language as tl

@triton.jit
def gate(a):
    return a * tl.sigmoid(a)

@triton.heuristics({"BLOCK": lambda arguments: triton.next_power_of_2(arguments["n"])})
@triton.jit
def swiglu_row(a, b, y, n, BLOCK: tl.constexpr):
    at, inside = tl.program_id(0) * n + tl.arange(0, BLOCK), tl.arange(0, BLOCK) < n
    tl.store(y + at, gate(tl.load(a + at, inside).to(tl.float32)) * tl.load(b + at, inside), inside)

def swiglu(a, b, rows=3):
    y = torch.empty_like(a)
    swiglu_row[(rows,)](a, b, y, a.shape[1])
    return y

def report(kernel):
    try:
        opspec.check(kernel, lambda a, b: torch.nn.functional.silu(a) * b, *torch.randn(2, 3, 21))
        print("pass")
    except opspec.Failure as failure:
        print(str(failure).splitlines()[0])

report(swiglu)
report(lambda a, b: swiglu(a, b, rows=2))
# %%
@triton.jit
def gate(a):
    return a * tl.exp(a) / (1 + tl.exp(a))

report(swiglu)
"""


def test_triton_kernels_of_a_notebook_are_sent_as_they_are_now(tmp_path):
    variables = os.environ | {"TRITON_INTERPRET": "1", "PYTHONPATH": str(ROOT / "runner/python")}
    command = [sys.executable, "-c", NOTEBOOK]
    done = subprocess.run(
        command, input=CELLS, env=variables, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    right, short, overflowing = done.stdout.splitlines()
    assert right == "pass"
    assert "21 of 63 elements wrong, worst at [2, " in short
    assert "elements wrong" in overflowing
