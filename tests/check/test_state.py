"""State that `opspec.check` must carry, judge or refuse, and never leave out in silence."""

import gc
import importlib
import sys
import tempfile
import warnings

import numpy as np
import pytest
import torch

from opspec import Failure, NotChecked, check

X = np.linspace(-2, 3, 9, dtype=np.float32)

BACKENDS = """
import functools
def times(x, by): return x * by
def make(by):
    calls = 0
    def scale(x):
        nonlocal calls
        calls += 1
        return x * by
    return scale
class Right:
    def run(self, x): return x
class Wrong:
    def run(self, x): return -x
ways = [lambda x: x * 1, lambda x: x * 3]
way, closure, bound, backend = ways[0], make(1), functools.partial(times, by=2), Right()
hook = plan = None
limit = 0
def keep(x): return x
@functools.cache
def factor(): return 1
def double(x):
    global plan
    if plan is None:
        plan = make(factor())
    x = plan(keep(hook(x) if hook else x)) + (limit > 0)
    return backend.run(bound(closure(way(x))))
"""


@pytest.fixture
def backends(tmp_path, monkeypatch):
    (tmp_path / "backends.py").write_text(BACKENDS)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("backends")
    del sys.modules["backends"]


def test_a_module_that_has_only_been_used_is_checked(backends):
    backends.double(X)
    check(backends.double, lambda x: x * 2, X)


@pytest.mark.parametrize(
    "change",
    [
        "way = ways[1]",
        "closure = make(3)",
        "bound = functools.partial(times, by=3)",
        "backend = Wrong()",
        "hook = make(3)",
        "keep = functools.wraps(keep)(make(3))",
    ],
)
def test_the_default_is_not_checked_in_place_of_what_a_test_has_chosen(change, backends):
    exec(change, vars(backends))
    with pytest.raises(NotChecked, match=f"backends.{change.split()[0]} has been set to"):
        check(backends.double, lambda x: x * 2, X)


def test_a_large_number_reaches_the_worker(backends):
    backends.limit = 2**40
    with pytest.raises(Failure):
        check(backends.double, lambda x: x * 2, X)


def test_a_captured_numpy_array_that_the_reference_changes():
    counts = np.zeros(3, np.int32)

    def reference(x):
        counts[0] += 1
        return x * 2

    with pytest.raises(NotChecked, match=r"changes a tensor of the shape \[3\]"):
        check(lambda x: x * 2, reference, X)


def test_a_buffer_that_the_reference_replaces():
    class Forgets(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(9))

        def forward(self, x):
            return x * 2

    class Sums(Forgets):
        def forward(self, x):
            self.total = self.total + x
            return x * 2

    with pytest.raises(NotChecked, match="assigns a new tensor to total"):
        check(Forgets(), Sums(), torch.from_numpy(X))


def test_the_files_of_a_failure_go_with_it_and_without_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ResourceWarning)
        try:
            check(lambda x: x * 3, lambda x: x * 2, X)
        except Failure:
            assert list(tmp_path.glob("*/spec.yaml"))
        else:
            pytest.fail("it passed")
        gc.collect()
    assert not list(tmp_path.glob("*/spec.yaml"))
    assert not [each for each in caught if "opspec-" in str(each.message)]
