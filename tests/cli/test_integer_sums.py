"""Adding to moved integers wraps if the case has one type, and otherwise saturates at the end."""

import pytest
import yaml

BIG = 2**62 + 1


@pytest.mark.parametrize("way", ["write", "post"])
@pytest.mark.parametrize(
    ("first", "second", "addend", "expected"),
    [
        (("i8", 100), ("i8", -100), ("i8", [100, -100]), [-56, 56]),
        (("i8", 100), ("i32", 300), ("i8", [100, -128]), [127, 127]),
        (("i32", 200), ("i8", -100), ("i8", [-100, -100]), [100, -128]),
        (("i16", -5), ("u8", 200), ("u8", [10, 200]), [5, 255]),
        (("i8", 100), ("f32", 200), ("i8", [100, -100]), [127, 100]),
        (("bool", 1), ("i64", BIG), ("i64", [BIG, 2]), [BIG + 1, BIG + 2]),
    ],
)
def test_concat(opspec, way, first, second, addend, expected):
    dtype, values = addend
    case = {
        "op": "concat",
        "inputs": {"x": [{"dtype": its, "values": [value]} for its, value in (first, second)]},
        "attrs": {"axis": 0},
        "outputs": {"y": {"dtype": dtype}},
        "expect": {"outputs": {"y": expected}},
    }
    if way == "write":
        case["outputs"]["y"] |= {"write": "add", "values": values}
    else:
        case["post"] = [{"op": "add", "b": {"dtype": dtype, "values": values}}]
    outcome = opspec.run_spec(yaml.safe_dump(case), "--impl", "cpu")
    assert outcome.verdicts == [("pass", None)], outcome.output


def test_the_type_of_indices_does_not_count(opspec):
    spec = """
        op: gather
        dtype: i8
        inputs: {x: {values: [100, 1]}, indices: {values: [0, 1]}}
        outputs: {y: {write: add, values: [100, 1]}}
        expect: {outputs: {y: [-56, 2]}}
    """
    outcome = opspec.run_spec(spec, "--impl", "reference")
    assert outcome.verdicts == [("pass", None)], outcome.output
