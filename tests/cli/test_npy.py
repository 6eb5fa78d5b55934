"""Files that NumPy wrote give the same data as the values written out."""

import json

import numpy as np
import pytest
from ml_dtypes import bfloat16

VALUES = np.array([[1, 0, 3], [40, 5, 100]])


def run_identity(opspec, dtype, expected):
    spec = f"""
        op: identity
        dtype: {dtype}
        inputs: {{x: {{file: x.npy}}}}
        expect: {{outputs: {{y: {expected}}}}}
    """
    return opspec.run_spec(spec, "--impl", "cpu")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    ("stored", "order", "dtype"),
    [
        ("<f4", "C", "f32"),
        (">f8", "F", "f64"),
        (">c8", "F", "c64"),
        ("<f2", "C", "c128"),
        (">i2", "C", "f16"),
        ("u1", "F", "i64"),
        ("<f8", "C", "i8"),
        (bfloat16, "F", "bf16"),
    ],
)
def test_every_version_and_order_loads(opspec, version, stored, order, dtype):
    with open(opspec.folder / "x.npy", "wb") as file:
        np.lib.format.write_array(file, VALUES.astype(stored, order=order), version=version)
    assert run_identity(opspec, dtype, VALUES.tolist()).verdicts == [("pass", None)]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("ends", ["<", ">"])
def test_every_type_loads_in_three_axes(opspec, ends, order):
    cases = []
    for code in ["f2", "f4", "f8", "c8", "c16", *(k + n for k in "iu" for n in "1248")]:
        values = np.arange(24).reshape(2, 3, 4)
        np.save(opspec.folder / f"{code}.npy", values.astype(ends + code, order=order))
        dtype = np.dtype(code).name
        cases.append({"dtype": dtype, "inputs": {"x": {"file": f"{code}.npy"}}})
    spec = {"op": "identity", "expect": {"outputs": {"y": values.tolist()}}, "cases": cases}
    assert opspec.run_spec(json.dumps(spec), "--impl", "cpu").verdicts == [("pass", None)] * 13


@pytest.mark.parametrize(
    ("array", "dtype"),
    [
        (np.float32(2.5), "f32"),
        (np.zeros((3, 0), order="F"), "f64"),
        (np.array([0, 1, 2, 255], "u1").view(bool), "u8"),
    ],
    ids=["scalar", "empty", "loose-bools"],
)
def test_unusual_arrays_load(opspec, array, dtype):
    np.save(opspec.folder / "x.npy", array)
    expected = np.asarray(array).astype(float).tolist()
    assert run_identity(opspec, dtype, expected).result["status"] == "pass"


def test_wide_integers_stay_exact(opspec):
    np.save(opspec.folder / "x.npy", np.array([2**63 - 1, 7], dtype=np.uint64))
    assert run_identity(opspec, "i64", [2**63 - 1, 7]).verdicts == [("pass", None)]
    assert run_identity(opspec, "i64", [2**63 - 2, 7]).verdicts == [("error", "bad_expectation")]


@pytest.mark.parametrize("values", [[-1], [256], [0.5], [np.nan]])
def test_a_value_that_does_not_fit_is_never_read_as_another(opspec, values):
    np.save(opspec.folder / "x.npy", np.array(values))
    outcome = run_identity(opspec, "u8", [0])
    assert outcome.code != 0
    assert "u8 cannot hold its element 0" in outcome.output


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-1], "promises 48 bytes"),
        (lambda data: data[:20], "cut short"),
        (lambda data: b"PK" + data[2:], "not a .npy, .npz or .safetensors file"),
        (lambda data: b"PK\3\4" + data, "zip archive is damaged"),
        (lambda data: b"version 1\noid sha256:0\n", "git lfs pull"),
        (lambda data: data.replace(b"<i8", b"<U2"), "not plain numbers"),
        (lambda data: data.replace(b"(2, 3)", b"(2,-3)"), "malformed"),
    ],
)
def test_a_spoilt_file_is_a_spec_error(opspec, spoil, words):
    path = opspec.folder / "x.npy"
    np.save(path, VALUES)
    path.write_bytes(spoil(path.read_bytes()))
    outcome = run_identity(opspec, "i64", VALUES.tolist())
    assert outcome.code == 2
    assert words in outcome.stderr
