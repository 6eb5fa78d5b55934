"""`opspec.check` with `batch_invariant`."""

import numpy as np
import pytest

from opspec import Failure, NotChecked, check

X, W = np.random.default_rng(0).standard_normal((2, 12, 12)).astype(np.float32)


def scale(x, w):
    return x * w[0]


def test_a_kernel_that_rounds_small_batches_differently_fails_only_if_asked():
    def kernel(x, w):
        return x * w[0] if len(x) > 2 else np.nextafter(x * w[0], np.float32(0))

    check(kernel, scale, X, W)
    with pytest.raises(Failure, match="result: row 0 has other bits alone"):
        check(kernel, scale, X, W, batch_invariant={"x": 0})


def test_another_order_of_summing_shows_in_half_precision():
    def product(x, w, step=1):
        terms = x.astype("f")[:, :, None] * w.astype("f")
        return np.cumsum(terms[:, ::step], 1)[:, -1].astype(x.dtype)

    def kernel(x, w):
        return product(x, w, -1 if len(x) == 1 else 1)

    x, w = np.ones((20, 100), np.float16), np.ones((100, 24), np.float16)
    with pytest.raises(Failure, match=r"other bits alone(.|\n)*drawn anew"):
        check(kernel, lambda x, w: x @ w, x, w, batch_invariant={"x": 0})


def test_results_may_have_another_axis_or_none_and_a_changed_input_keeps_its_own():
    def several(x, w):
        x *= 2
        return x.T * 3, w * 5

    check(several, several, X, W, batch_invariant={"x": 0, "result0": 1, "result1": None})


@pytest.mark.parametrize(
    ("axes", "why"), [({"w": 0}, "cannot hold"), ({"z": 0}, 'no tensor "z"'), ({}, "no input")]
)
def test_wrong_axes_do_not_blame_the_kernel(axes, why):
    with pytest.raises(NotChecked, match=why):
        check(scale, scale, X, W, batch_invariant=axes)
