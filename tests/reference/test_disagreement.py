"""The other tests here mean something only if a wrong expectation fails."""

import numpy as np
import pytest

from reference.peers import Draw, by_torch, run_examples

CASES = {
    "relu": (lambda x: x.relu(), {"x": [5, 7]}),
    "softmax": (lambda x: x.softmax(-1), {"x": [5, 7]}),
    "matmul": (lambda a, b: a @ b, {"a": [5, 7], "b": [7, 3]}),
}


@pytest.mark.parametrize("op", CASES)
def test_one_element_off_in_the_tenth_digit_is_a_bad_expectation(opspec, op):
    function, shapes = CASES[op]
    draw = Draw(0)
    inputs = {name: draw.array(shape) for name, shape in shapes.items()}
    examples = list(by_torch(draw, op, function, inputs))
    for example in examples:
        last = list(example.outputs.values())[-1]
        last.flat[np.abs(last).argmax()] *= 1 + 1e-10
    assert run_examples(opspec, examples).verdicts == 2 * [("error", "bad_expectation")]
