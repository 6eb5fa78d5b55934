"""Mistakes in a Python plug-in, which must not read as a skip or a known failure."""

import pytest

RELU = "{op: relu, inputs: {x: {shape: [2, 7]}}}"
RIGHT = "def relu(x): return x.clip(0)\n"
LATER = "def later(x): raise NotImplementedError('later')\n"
FAILS = ("fail", "unexpected_error")


def run(opspec, source, spec=RELU, **options):
    flags = "--plugin", opspec.write("mine.py", source), "--impl", "mine"
    return opspec.run_spec(spec, *flags, **options)


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("log_sofmax", "log_softmax"),
        ("LogSoftmax", "log_softmax"),
        ("relu_backwards", "relu_backward"),
        ("log_softmax_forward", "log_softmax"),
        ("my_logsoftmax_kernel_v2", "log_softmax"),
        ("log_softmax_of_rows", None),
        ("relu_bwd", None),
        ("relu_forward", None),
        ("gemm_backward", None),
        ("_log_softmax", None),
        ("rleu", None),
        ("sigmod", None),
    ],
)
def test_a_name_near_a_kernel_that_is_needed_and_lacking_is_refused(opspec, name, meant):
    spec = f"{RELU}\n---\n{RELU.replace('relu', 'log_softmax')}"
    outcome = run(opspec, RIGHT + f"def {name}(x): return x\n", spec)
    assert outcome.code == (2 if meant else 0)
    assert not meant or f'did you mean "{meant}"?' in outcome.stderr


@pytest.mark.parametrize(
    ("path", "module", "verdict"),
    [
        ("beside.py", "beside", ("skip", "unsupported")),
        ("kernels/cpu/slow.py", "kernels.cpu.slow", ("skip", "unsupported")),
        ("venv/site-packages/library/ops.py", "library.ops", FAILS),
    ],
)
def test_only_the_users_own_code_can_decline_a_case(opspec, path, module, verdict):
    opspec.write(path, LATER)
    source = f"from {module} import later\ndef relu(x): return later(x)\n"
    outcome = run(opspec, source, env={"PYTHONPATH": str(opspec.folder / "venv/site-packages")})
    assert outcome.verdicts == [verdict]
    assert (f"  {path}:1, in later" in outcome.result["message"]) == (verdict == FAILS)


def test_compiled_code_cannot_decline_a_case(opspec):
    """It has no frame, so the traceback ends in the plug-in."""
    source = """
        import ctypes
        def relu(x):
            ctypes.pythonapi.PyErr_SetString(ctypes.py_object(NotImplementedError), b"no kernel")
    """
    assert run(opspec, source).verdicts == [FAILS]


def test_a_long_traceback_keeps_both_the_plugins_frame_and_the_last(opspec):
    source = """
        import copy
        def relu(x):
            nest = (each for each in x)
            for _ in range(20):
                nest = [nest]
            copy.deepcopy(nest)
    """
    message = run(opspec, source).result["message"]
    assert "mine.py:6, in relu\n    copy.deepcopy(nest)\n  ...\n" in message
    assert "copy.py:" in message and len(message.splitlines()) < 25


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("def relu(x): return x.clipped(0)", "fail"),
        ("def relu(x): return maximum(x, 0)", "fail"),
        ("def relu(x): return x.reshape(x.shape())", "fail"),
        ("def relu(x): return (lambda a: a)(x, low=0)", "fail"),
        ("def relu(data): return data", "fail"),
        ("def relu(x): return x", "xfail"),
        ("def relu(x): raise TypeError('only integers')", "xfail"),
    ],
)
def test_xfail_covers_a_fault_but_no_mistake_in_the_code(opspec, source, status):
    outcome = run(opspec, source, RELU[:-1] + ", xfail: the tail is wrong}")
    assert (outcome.result["status"], outcome.code) == (status, int(status == "fail"))
