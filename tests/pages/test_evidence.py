"""What a failure carries for the page: the map of its errors, and its lines of the spec."""

import re

import numpy as np
import pytest

from flawed import FLAWED


def digits(wrong, axes, cells):
    """The map's digits by the schema's words, from every element's verdict."""
    indices = np.indices(wrong.shape)
    places = [indices[axis] * n // wrong.shape[axis] for axis, n in zip(axes, cells, strict=True)]
    counts, sizes = np.zeros(cells, int), np.zeros(cells, int)
    np.add.at(counts, tuple(places), wrong)
    np.add.at(sizes, tuple(places), 1)
    grid = np.atleast_2d(np.where(counts, 1 + 8 * counts // sizes, 0))
    return ["".join(map(str, row)) for row in grid]


@pytest.mark.parametrize(
    ("flaw", "shape", "plane"),
    [
        ("tail", [1003], None),
        ("tail", [1, 1, 13], None),
        ("tail", [45, 3, 203], (1, 2)),
        ("border", [2, 3, 50, 37], (2, 3)),
        ("middle", [2, 5, 1, 4, 1], (1, 3)),
        ("sparse", [300, 101], (0, 1)),
    ],
)
def test_the_map_agrees_with_every_elements_verdict(opspec, flaw, shape, plane):
    spec = f"{{op: relu, inputs: {{x: {{shape: {shape}}}}}, options: {{flaw: {flaw}}}}}"
    drawn = opspec.run_spec(spec, *FLAWED, "--dump", "dump").result["error_map"]
    [path] = opspec.folder.glob("dump/*/y.wrong.npy")
    wrong = np.load(path)
    assert (drawn["output"], drawn["shape"]) == ("y", shape)
    for axis, size in enumerate(shape):
        assert [drawn["axes"][axis]] == digits(wrong, [axis], [min(size, 80)])
    assert ("rows" in drawn) == bool(plane)
    if plane:
        assert (drawn["row_axis"], drawn["column_axis"]) == plane
        assert drawn["rows"] == digits(wrong, plane, [min(shape[axis], 32) for axis in plane])


SUITE = """\
op: relu
description: Not needed to see what ran.
cases:
  - name: right
    inputs: &shared
      x: {shape: [20]}
    seed: 3
  - name: wrong
    inputs: *shared
    # größe
    options: {flaw: tail}
  - {name: later, inputs: *shared}
timeout: 200
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_failure_has_its_own_lines_its_anchors_and_the_defaults(opspec, ending):
    right, wrong, _ = opspec.run_spec(SUITE.replace("\n", ending).encode(), *FLAWED).results
    assert "excerpt" not in right
    assert "error_map" not in right
    lines = dict(re.findall(r"^(\d+) \| (.*)$", wrong["excerpt"], re.M))
    assert set(lines) - {"5"} == {"1", "3", "6", "8", "9", "11", "13"}
    assert all(text == SUITE.splitlines()[int(number) - 1] for number, text in lines.items())


def test_a_long_case_is_cut_short(opspec):
    values = ",\n".join([", ".join(["1.5"] * 100)] * 100)
    spec = f"{{op: relu, options: {{flaw: double}}, inputs: {{x: {{values: [\n{values}]}}}}}}"
    lines = opspec.run_spec(spec, *FLAWED).result["excerpt"].splitlines()
    assert 2 < len(lines) <= 32
    assert all(line.endswith("...") and len(line) < 200 for line in lines[1:])
