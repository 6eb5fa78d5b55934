"""`opspec.check` on functions, arrays and tensors as people have them."""

import ctypes
import functools
import importlib
import os
import subprocess
import sys
import time
import types

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from harness import BINARY
from opspec import Failure, NotChecked, check, fixed, scratch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def draw(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def rms_norm(x, weight, eps=1e-6):
    return x * ((x * x).mean(-1, keepdim=True) + eps).rsqrt() * weight


def fused_norm(x, weight, eps=1e-6):
    return F.rms_norm(x.float(), weight.shape, weight.float(), eps).to(x.dtype)


def test_a_failure_names_the_run_and_the_values_and_can_be_replayed(tmp_path):
    x, weight = draw(8, 67, dtype=ml_dtypes.bfloat16), draw(67, dtype=ml_dtypes.bfloat16)

    def reference(x, weight, eps):
        wide = x.astype(np.float32)
        return (wide / np.sqrt((wide**2).mean(-1, keepdims=True) + eps) * weight).astype(x.dtype)

    def kernel(x, weight, eps, slip=1):
        return reference(x, weight, eps * slip)

    check(kernel, reference, x, weight, eps=1e-6)
    with pytest.raises(Failure) as raised:
        check(functools.partial(kernel, slip=10), reference, x, weight, eps=1e-6)
    message = str(raised.value)
    for part in "worst at [", "expected", "actual", "allowed", "scaled by row", "small values":
        assert part in message

    folder = raised.value.save(tmp_path / "saved")
    command = [BINARY, "run", "spec.yaml", "--plugin", "kernel.py", "--plugin", "ref.py"]
    replay = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert replay.returncode == 1
    assert message.splitlines()[1].strip() in replay.stdout


def test_the_first_run_has_the_examples_with_their_strides():
    x = draw(6, 10)[::-1, 1::2]
    x[2, 3] = 777

    def kernel(given):
        assert given.strides == (-40, 8)
        return np.where(given == 777, 0, given * 2)

    with pytest.raises(Failure, match=r"1 of 30 elements wrong, worst at \[2, 3\]"):
        check(kernel, lambda x: x * 2, x)


def test_integers_and_fixed_floats_stay():
    table, index, signs = draw(9, 5), np.array([8, 0, 8]), np.float32([1, -1, 1, 1, -1])

    def kernel(table, index, signs):
        return np.where(signs < 0, -table[index], table[index])

    def reference(table, index, signs):
        return table[index] * signs

    check(kernel, reference, table, index, fixed(signs))
    with pytest.raises(Failure, match="found by a further run"):
        check(kernel, reference, table, index, signs)


def test_a_whole_float_stays_a_float():
    check(lambda x, by: x * float.fromhex(by.hex()), lambda x, by: x * by, draw(9), 2.0)


def test_inputs_that_change():
    def add_in_place(x, y):
        x += y

    def spoils(x, y):
        x += y
        y[0] = 1

    x, y = draw(33), draw(1, 33)[0]
    check(add_in_place, add_in_place, x, y)
    check(spoils, add_in_place, x, scratch(y))
    with pytest.raises(Failure, match="y: this input was changed"):
        check(spoils, add_in_place, x, y)
    with pytest.raises(Failure, match="x_after: 33 of 33 elements wrong"):
        check(lambda x, y: None, add_in_place, x, y)
    assert (x == draw(33)).all()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda x: ctypes.string_at(0), "SIGSEGV"),
        (lambda x: time.sleep(600), "no answer within 2 s"),
        (lambda x: x[99], "IndexError"),
        (lambda x: np.float64(x * 2), "returned float64, not float32"),
        (lambda x: (x * 2, x), r"returned result\[0\], result\[1\], and the reference result$"),
        (lambda x: x * 2 + np.empty_like(x) * 0, "wrong"),
    ],
)
def test_what_else_fails(kernel, message):
    with pytest.raises(Failure, match=message):
        check(kernel, lambda x: x * 2, draw(5, 7), timeout=2 if "within" in message else None)


def test_what_checks_nothing_is_no_pass_and_no_failure():
    def centred_mean(x):
        return (x - x.mean(-1, keepdims=True)).mean(-1)

    x = draw(5, 5)
    with pytest.raises(NotChecked, match="zeros would have passed"):
        check(centred_mean, centred_mean, x)
    with pytest.raises(NotChecked, match="linalg.inv"):
        check(np.linalg.inv, lambda x: np.linalg.inv(x), x)
    check(np.linalg.inv, lambda x: np.linalg.inv(x), x, tolerance={"l2": 1e-4})
    with pytest.raises(NotChecked, match="requires a gradient"):
        check(np.exp, np.exp, x, backward=True)
    with pytest.raises(NotChecked, match="nothing but NaN"):
        check(lambda x: x * 3, lambda x: x * 2, fixed(x * np.nan))
    with pytest.raises(NotChecked, match="none of the arguments"):
        check(lambda: x, lambda: x)


def test_a_kernel_need_not_take_data_that_the_reference_refuses():
    def root(x):
        assert (x >= 0).all()
        return np.sqrt(x)

    check(root, root, abs(draw(4, 9)))


def test_finite_and_precision():
    x = draw(16, 40)
    with pytest.raises(Failure, match="pass finite=True"):
        check(lambda x: np.fmax(x, 0), lambda x: np.maximum(x, 0), x)
    check(lambda x: np.fmax(x, 0), lambda x: np.maximum(x, 0), x, finite=True)

    def narrow(x):
        return np.float32((x * 3).astype(ml_dtypes.bfloat16)) + 1

    with pytest.raises(Failure):
        check(narrow, lambda x: x * 3 + 1, x)
    check(narrow, lambda x: x * 3 + 1, x, precision={"intermediates": torch.bfloat16})


def test_no_check_sees_what_an_earlier_one_left():
    def second_time_right(x):
        was_called = hasattr(os, "was_called")
        os.was_called = True
        return x * (2 if was_called else 3)

    for _ in range(2):
        with pytest.raises(Failure):
            check(second_time_right, lambda x: x * 2, draw(9))


def test_a_module_of_the_project_with_a_patch_and_a_library(tmp_path, monkeypatch):
    (tmp_path / "project.py").write_text(
        "import ctypes\nFACTOR = 2\nlibc = ctypes.CDLL(None)\n"
        "def scale(x): return x * libc.abs(-FACTOR)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    from project import libc, scale

    check(lambda x: scale(x) * libc.abs(-1), lambda x: x * 2, draw(9))
    monkeypatch.setattr("project.FACTOR", 3)
    with pytest.raises(Failure, match="1.5 times"):
        check(scale, lambda x: x * 2, draw(9))


SWITCHES = """
import dataclasses, enum, numpy
class Path(enum.Enum): RIGHT, WRONG = 1, 2
@dataclasses.dataclass
class Config: factor: int = 2
class Kernel: offset = 0
_path, config, table, _is_loaded = Path.RIGHT, Config(), {}, False
def choose(name):
    global _path
    _path = Path[name]
def negate(x): return -x
def same(x): return x
step = same
def double(x):
    global _is_loaded
    if not _is_loaded:
        numpy.loaded_one = 1
        _is_loaded = True
    y = step(x) * config.factor * table.get("gain", numpy.loaded_one) + Kernel.offset
    return y * _path.value
"""


@pytest.mark.parametrize(
    "change",
    [
        "choose('WRONG')",
        "config.factor = 3",
        "table['gain'] = 1.5",
        "Kernel.offset = 1",
        "step = negate",
    ],
)
def test_what_a_test_has_set_in_a_module_reaches_the_kernel(change, tmp_path, monkeypatch):
    (tmp_path / "switches.py").write_text(SWITCHES)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(np, "loaded_one", 0, raising=False)
    switches = importlib.import_module("switches")

    def imports_late(x):
        return importlib.import_module("switches").double(x)

    try:
        switches.double(draw(9))
        check(switches.double, lambda x: x * 2, draw(9))
        exec(change, vars(switches))
        for kernel in switches.double, imports_late:
            with pytest.raises(Failure, match="elements wrong"):
                check(kernel, lambda x: x * 2, draw(9))
        switches.step = functools.partial(np.multiply, 3)
        with pytest.raises(NotChecked, match="switches.step has been set to a partial"):
            check(switches.double, lambda x: x * 2, draw(9))
    finally:
        del sys.modules["switches"]


def test_pytorchs_switches_reach_the_kernel(monkeypatch):
    def kernel(x):
        assert torch.backends.cuda.matmul.fp32_precision == "tf32"
        assert not torch.backends.cuda.flash_sdp_enabled()
        return x * 2

    monkeypatch.setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32")
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.MATH):
        check(kernel, lambda x: x * 2, torch.randn(9))


def test_a_loss_may_store_its_gradient_before_it_knows_dy():
    class Loss(torch.autograd.Function):
        @staticmethod
        def forward(context, x, weight):
            context.stored = (2 * x.float() * weight).to(x.dtype)
            return (x.float().square() * weight).sum()

        @staticmethod
        def backward(context, dy):
            return context.stored.float() * dy, None

    x, weight = torch.randn(2, 300).bfloat16()
    arguments = x.requires_grad_(), weight
    check(Loss.apply, lambda x, w: (x.float().square() * w).sum(), *arguments, backward=True)


def test_messages_quote_the_users_line_and_none_of_opspecs():
    with pytest.raises(Failure, match=r"raised\): index 99.*\n.*\n.*test_check.py.*\n.*x\[99\]"):
        check(lambda x: x[99], lambda x: x, draw(9))
    with pytest.raises(NotChecked, match=r"the reference draws.*call eval.*\n.*F.dropout"):
        check(torch.clone, lambda x: F.dropout(x), torch.randn(9))


class Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight, rows):
        context.save_for_backward(x, weight)
        context.rows = rows
        return x * weight

    @staticmethod
    def backward(context, dy):
        x, weight = context.saved_tensors
        return dy * weight, (dy * x)[: context.rows].sum(0), None


def test_gradients():
    x, weight = torch.randn(9, 20).requires_grad_(), torch.randn(20).requires_grad_()

    def reference(x, weight, rows):
        return x * weight

    check(Scale.apply, reference, x, weight, 9, backward=True)
    with pytest.raises(Failure, match=r"^backward \(mismatch\): dweight: 20 of 20"):
        check(Scale.apply, reference, x, weight, 8, backward=True)
    check(Scale.apply, reference, x, weight.detach(), 8, backward=True)


def test_a_captured_tensor_is_not_left_out_in_silence():
    x, weight = torch.randn(9, 20).requires_grad_(), torch.randn(20).requires_grad_()
    with pytest.raises(NotChecked, match="requires a gradient and is no argument"):
        check(lambda x: Scale.apply(x, weight, 8), lambda x: x * weight, x, backward=True)
    cache = types.SimpleNamespace(keys=torch.zeros(9, 20))
    with pytest.raises(NotChecked, match=r"changes a tensor of the shape \[9, 20\]"):
        check(lambda x, cache: x + 0, lambda x, cache: cache.keys.copy_(x) + 0, x, cache)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_kernel_takes_the_path_that_it_would_take_in_the_test(mode):
    def kernel(x):
        return x * (2 if torch.is_grad_enabled() else 3)

    with mode():
        with pytest.raises(Failure, match="1.5 times"):
            check(kernel, lambda x: x * 2, torch.randn(9))
        check(kernel, lambda x: x * 3, torch.randn(9))


class Block(nn.Module):
    def __init__(self, eps=1e-5):
        super().__init__()
        self.linear, self.norm = nn.Linear(24, 16), nn.BatchNorm1d(16, eps)

    def forward(self, x):
        return {"y": F.gelu(self.norm(self.linear(x)))}


class Folded(Block):
    """It forgets the running mean, which is 0 in a new module."""

    def forward(self, x):
        factor = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        return {"y": F.gelu(self.linear(x) * factor + self.norm.bias)}


def test_modules_share_parameters_and_running_statistics():
    x, reference = torch.randn(12, 24), Block()
    check(Block(), reference, x, backward=True)
    assert reference.norm.num_batches_tracked == 0
    with pytest.raises(Failure, match="found by a further run"):
        check(Folded().eval(), reference.eval(), x)
    check(Folded().eval(), fixed(reference), x)
    with pytest.raises(NotChecked, match="only one of the two has weight, bias, linear.weight"):
        check(nn.Linear(24, 16), reference, x)


def test_a_compiled_function_is_compiled_in_the_worker_too():
    def doubling_backend(graph, inputs):
        return lambda *inputs: [2 * y for y in graph(*inputs)]

    x, weight = torch.randn(8, 40).bfloat16(), torch.randn(40).bfloat16()
    check(torch.compile(fused_norm, backend="aot_eager"), rms_norm, x, weight)
    with pytest.raises(Failure, match="2 times"):
        check(torch.compile(fused_norm, backend=doubling_backend), rms_norm, x, weight)
    compiled = torch.compile(nn.Linear(40, 4), backend="eager")
    check(compiled, nn.Linear(40, 4), x.float())


def test_an_operator_that_some_import_has_registered(tmp_path, monkeypatch):
    (tmp_path / "registers.py").write_text(
        "import torch\ntorch.library.define('checked::twice', '(Tensor x) -> Tensor')\n"
        "torch.library.impl('checked::twice', 'cpu', lambda x: x * 2)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("registers")
    check(lambda x: torch.ops.checked.twice(x), lambda x: x + x, torch.randn(9))
    with pytest.raises(Failure, match="2 times"):
        check(torch.ops.checked.twice.default, torch.clone, torch.randn(9))
