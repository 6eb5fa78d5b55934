"""What `opspec.check` demands of results and arguments, besides their values."""

import dataclasses
import types

import numpy as np
import pytest
import torch

from opspec import Failure, NotChecked, check, hunt, scratch

X = np.random.default_rng(0).standard_normal((3, 7)).astype(np.float32)
T = torch.from_numpy(X)


@dataclasses.dataclass
class Output:
    y: object
    rest: object = None


def nested(x):
    return {"out": Output(x + 1), 0: (None, x * 2)}


def test_results_are_matched_and_named_by_where_they_stand():
    check(lambda x: {0: [None, x * 2], "out": Output(x + 1), "unused": None}, nested, X)
    with pytest.raises(Failure, match="result_out_y: 21 of 21"):
        check(lambda x: nested(x) | {"out": Output(x + 2)}, nested, X)


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (lambda x: {"a": -x, "c": x * 2}, lambda x: {"a": -x, "b": x * 2}),
        (lambda x: (-x, x * 2), lambda x: {"a": -x, "b": x * 2}),
        (lambda x: (None, -x), lambda x: (-x, None)),
        (lambda x: (-x,), lambda x: -x),
        (lambda x: ((-x, x + 1), x * 2), lambda x: (-x, (x + 1, x * 2))),
    ],
)
def test_right_values_in_the_wrong_place(kernel, reference):
    with pytest.raises(Failure, match=r"\(mismatch\): the kernel returned result.*reference res"):
        check(kernel, reference, X)


def test_a_hunt_does_not_take_a_lost_result_for_a_declined_case():
    with pytest.raises(Failure, match="the kernel returned no tensor"):
        hunt(lambda x: -x if x.shape == (3, 7) else None, lambda x: -x, X, seconds=20)


def test_a_number_is_no_tensor():
    with pytest.raises(Failure, match="result is a Python float"):
        check(lambda x: x.sum().item(), lambda x: x.sum(), T)


def test_a_view_is_no_copy():
    with pytest.raises(Failure, match=r"result shares memory with x.*opspec.scratch\(x\)"):
        check(lambda x: x.t(), lambda x: x.t().contiguous(), T)
    with pytest.raises(Failure, match=r"result\[0\] shares memory with result\[1\]"):
        check(lambda x: [-x] * 2, lambda x: (-x, -x), X)


def test_views_that_do_no_harm():
    check(lambda x: x.T, lambda x: x.T.copy(), scratch(X))
    check(lambda x: (x.T, x[1:].copy()), lambda x: (x.T, x[1:]), X)
    check(lambda x: np.split(-x, [3], 1), lambda x: (-x[:, :3], -x[:, 3:]), X)

    def transposed(x):  # a view, if x has one row
        return np.ascontiguousarray(x.T)

    check(transposed, transposed, X, batch_invariant={"x": 0, "result": 1})


@pytest.mark.parametrize("change", [torch.Tensor.t_, lambda x: setattr(x, "data", x.data + 1)])
def test_an_input_that_changes_while_its_memory_does_not(change):
    with pytest.raises(Failure, match="x: this input was given another shape, strides or memory"):
        check(lambda x: (-x, change(x))[0], lambda x: -x, T)


@pytest.mark.parametrize(
    ("state", "update"),
    [
        ({"m": X + 1}, lambda state, x: state.update(m=state["m"] + x)),
        ([], list.append),
        (types.SimpleNamespace(keys=X + 1), lambda state, x: setattr(state, "keys", -x)),
    ],
)
def test_state_that_the_reference_replaces_is_not_left_out(state, update):
    with pytest.raises(NotChecked, match="adds, removes or replaces a tensor"):
        check(lambda x, state: -x, lambda x, state: (-x, update(state, -x))[0], X, state)


def test_an_argument_that_makes_arrays_as_it_is_pickled_has_not_changed():
    class Table(list):
        def __reduce__(self):
            return list, (np.array(self),)

    check(lambda x, table: -x, lambda x, table: -x, X, Table([1, 2]))


def test_an_output_argument_that_holds_the_answer_already():
    def reference(x, out):
        np.negative(x, out=out)
        return x * 2

    check(reference, reference, X, -X)
    with pytest.raises(Failure, match="out_after"):
        check(lambda x, out: x * 2, reference, X, -X)


def test_empty_results_can_fail_and_cannot_pass():
    with pytest.raises(NotChecked, match="every result is empty"):
        check(lambda x: x * 3, lambda x: x * 2, X[:0])
    with pytest.raises(Failure, match="shape"):
        check(lambda x: x.ravel() * 2, lambda x: x * 2, X[:0])
