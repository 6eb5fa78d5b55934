"""Entries of files that the safetensors package and NumPy wrote, whole and damaged."""

import json
import resource
import struct
import zipfile

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch
import yaml
from ml_dtypes import bfloat16

from harness import ROOT, SANITIZED

PASS = [("pass", None)]
VALUES = np.array([[1, 2, 4], [32, 8, 64]], np.float32)


def save_safetensors(path, **entries):
    safetensors.numpy.save_file(entries, path, metadata={"format": "np"})


SAVERS = {
    "a.safetensors": save_safetensors,
    "stored.npz": np.savez,
    "deflated.npz": np.savez_compressed,
}


@pytest.fixture(params=SAVERS)
def save(request, opspec):
    """Writes its keyword arguments in one of the formats, and gives the file's name."""

    def write(**entries):
        SAVERS[request.param](opspec.folder / request.param, **entries)
        return request.param

    return write


def copy_case(source, expected, dtype="f32"):
    return {"dtype": dtype, "inputs": {"x": source}, "expect": {"outputs": {"y": expected}}}


def run_cases(opspec, *cases, **options):
    spec = json.dumps({"op": "identity", "cases": cases})
    return opspec.run_spec(spec, "--impl", "reference", **options)


def refusal(opspec, source):
    outcome = run_cases(opspec, {"inputs": {"x": source}})
    assert outcome.code == 2, outcome.output
    return outcome.stderr


def test_the_entry_is_the_key_or_the_only_one_or_the_tensor_s_own(opspec, save):
    name = save(**{"h.0/größe": VALUES})
    assert run_cases(opspec, copy_case({"file": name}, VALUES.tolist())).verdicts == PASS
    save(**{"x": VALUES, "y": -VALUES, "h.0/größe": -VALUES, "0": VALUES})
    outcome = run_cases(
        opspec,
        copy_case({"file": name}, VALUES.tolist()),
        copy_case({"file": name, "key": "h.0/größe"}, (-VALUES).tolist()),
        copy_case({"values": (-VALUES).tolist()}, {"file": name}),
        copy_case({"values": VALUES.tolist()}, {"file": name, "key": 0}),
        copy_case({"file": name}, {"file": name}),
    )
    assert outcome.verdicts == PASS * 4 + [("error", "bad_expectation")]


def test_a_key_may_come_from_the_matrix(opspec, save):
    name = save(a=VALUES, b=-VALUES)
    case = copy_case({"file": name, "key": "$k"}, VALUES.tolist()) | {"matrix": {"k": ["a", "b"]}}
    assert run_cases(opspec, case).verdicts == PASS + [("error", "bad_expectation")]


def test_scalars_and_empty_arrays(opspec, save):
    name = save(scalar=np.array(2.5), empty=np.zeros((3, 0)))
    scalar = copy_case({"file": name, "key": "scalar"}, 2.5)
    empty = copy_case({"file": name, "key": "empty"}, [[], [], []])
    assert run_cases(opspec, scalar, empty).verdicts == PASS * 2


def test_every_type_of_safetensors_is_read_as_pytorch_reads_it(opspec):
    names = "float64 float32 float16 bfloat16 float8_e4m3fn float8_e5m2 float8_e8m0fnu bool"
    names = names.split() + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    values = torch.tensor([[1.3, -2.6, 0], [100, -90, 7]])
    entries = {
        name: (values.abs() if "uint" in name else values).to(getattr(torch, name))
        for name in names
    }
    cases = [
        copy_case({"file": "a.safetensors", "key": name}, entry.double().tolist(), "f64")
        for name, entry in entries.items()
    ]
    entries["complex"] = torch.tensor([1 + 2j, 4 - 3j])
    cases.append(copy_case({"file": "a.safetensors", "key": "complex"}, ["1+2j", "4-3j"], "c64"))
    packed = torch.tensor([[0x21, 0xF3], [0x70, 0x9C]], dtype=torch.uint8)
    entries["f4"] = packed.view(torch.float4_e2m1fn_x2)
    unpacked = [[0.5, 1, 1.5, -6], [0, 6, -2, -0.5]]
    cases.append(copy_case({"file": "a.safetensors", "key": "f4"}, unpacked))
    safetensors.torch.save_file(entries, opspec.folder / "a.safetensors")
    assert run_cases(opspec, *cases).verdicts == PASS * 18


def test_npz_entries_of_any_order_and_of_void_types(opspec):
    big = np.random.default_rng(0).normal(size=(300, 300))
    np.save(opspec.folder / "big.npy", big)
    entries = {"f64": VALUES.astype(">f8", order="F"), "bf16": VALUES.astype(bfloat16)}
    np.savez_compressed(opspec.folder / "a.npz", big=big, **entries)
    cases = [copy_case({"file": "a.npz", "key": key}, VALUES.tolist(), key) for key in entries]
    cases.append(copy_case({"file": "a.npz", "key": "big"}, {"file": "big.npy"}, "f64"))
    assert run_cases(opspec, *cases).verdicts == PASS * 3


@pytest.mark.parametrize("saver", [np.savez, np.savez_compressed])
def test_zip64(opspec, monkeypatch, saver):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    saver(opspec.folder / "a.npz", first=-VALUES, x=VALUES)
    assert b"PK\6\6" in (opspec.folder / "a.npz").read_bytes()
    assert run_cases(opspec, copy_case({"file": "a.npz"}, VALUES.tolist())).verdicts == PASS


def with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(shape=(2,), offsets=(0, 8), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def test_only_the_wanted_entry_is_read(opspec):
    size = 10 << 30
    header = {"huge": entry([size], [0, size], "U8"), "x": entry([2, 3], [size, size + 24])}
    with open(opspec.folder / "a.safetensors", "wb") as file:
        file.seek(file.write(with_header(header)) + size)
        file.write(VALUES.tobytes())
    with safetensors.safe_open(opspec.folder / "a.safetensors", "np") as file:
        case = copy_case({"file": "a.safetensors"}, file.get_tensor("x").tolist())

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    outcome = run_cases(opspec, case, preexec_fn=None if SANITIZED else limit_memory)
    (opspec.folder / "a.safetensors").unlink()
    assert outcome.verdicts == PASS


def test_an_error_lists_the_entries(opspec, save):
    name = save(bias=VALUES, weight=VALUES)
    said = refusal(opspec, {"file": name})
    assert 'no entry "x", so choose one with "key"' in said and 'it has "bias", "weight"' in said
    save(weight=VALUES)
    assert 'it has "weight"' in refusal(opspec, {"file": name, "key": "wieght"})
    save(**{f"model.layers.{n}.self_attn.q_proj.weight": VALUES for n in range(100)})
    said = refusal(opspec, {"file": name, "key": "model.layers.57.q_proj"})
    assert 'it has "model.layers.57.self_attn.q_proj.weight", ' in said and " more\n" in said
    save(**{"\x1b[31m": VALUES, "b": VALUES})
    assert "\x1b" not in refusal(opspec, {"file": name})


def test_a_key_is_never_ignored(opspec):
    np.save(opspec.folder / "a.npy", VALUES)
    assert "one array has no key" in refusal(opspec, {"file": "a.npy", "key": "x"})
    assert '"key" needs a "file"' in refusal(opspec, {"shape": [2], "key": "x"})


def test_an_unusable_entry_leaves_the_others_readable(opspec):
    np.savez(opspec.folder / "a.npz", odd=np.array([{}]), x=VALUES)
    odd = torch.ones(2).to(torch.float8_e4m3fnuz)
    entries = {"odd": odd, "x": torch.tensor(VALUES)}
    safetensors.torch.save_file(entries, opspec.folder / "a.safetensors")
    for name in "a.npz", "a.safetensors":
        assert run_cases(opspec, copy_case({"file": name}, VALUES.tolist())).verdicts == PASS
        assert f'cannot read "odd" of "{name}": its elements' in refusal(
            opspec, {"file": name, "key": "odd"}
        )


def test_a_file_that_is_cut_short_or_empty(opspec, save):
    path = opspec.folder / save(x=VALUES, z=VALUES)
    whole = path.read_bytes()
    for length in 0, 5, 20, len(whole) // 2, len(whole) - 4:
        path.write_bytes(whole[:length])
        assert f'cannot read "{path.name}": ' in refusal(opspec, {"file": path.name})
    assert "it is empty" in refusal(opspec, {"file": save()})


TWICE = b'{"x": %s, "x": %s}' % tuple(json.dumps(entry([1], [n, n + 4])).encode() for n in (0, 4))
SPOILT_HEADERS = {
    "not valid JSON": b'{"x": ' + b"[" * 5000,
    "2 million values": b'{"x": [' + b"0," * 2_000_000 + b"0]}",
    "no valid data_offsets": {"x": entry(offsets=[8, 0])},
    "promises 4503599627370496 bytes": {"x": entry(offsets=[0, 2**52])},
    "promises 4398046511104 bytes": {"x": entry([2**40])},
    "limit of 2^48": {"x": entry([2**40, 2**40])},
    "shape in its header is malformed": {"x": entry([2.5])},
    "more than 8 axes": {"x": entry([1] * 8 + [2])},
    "overlap": {"x": entry(), "y": entry()},
    "two entries with that key": TWICE,
}


@pytest.mark.parametrize("words", SPOILT_HEADERS)
def test_a_spoilt_safetensors_header(opspec, words):
    name = opspec.write("a.safetensors", with_header(SPOILT_HEADERS[words], bytes(8)))
    assert words in refusal(opspec, {"file": name})


def test_a_header_longer_than_its_file(opspec):
    for length, words in (2**63, "limit of 100 MB"), (99_000_000, "cut short"):
        name = opspec.write("a.safetensors", struct.pack("<Q", length) + b"{}")
        assert words in refusal(opspec, {"file": name})


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_an_npz_entry_that_claims_a_terabyte(opspec, method):
    with zipfile.ZipFile(opspec.folder / "a.npz", "w", method) as archive:
        with archive.open("x.npy", "w", force_zip64=True) as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": (2**40,)}
            np.lib.format.write_array_header_1_0(file, header)
        archive.getinfo("x.npy").file_size += 2**40
    assert "claims more data than it can hold" in refusal(opspec, {"file": "a.npz"})


@pytest.mark.parametrize("saver", [np.savez, np.savez_compressed])
def test_a_flipped_bit_in_an_npz_is_never_read_as_data(opspec, saver):
    path = opspec.folder / "a.npz"
    saver(path, x=np.random.default_rng(0).normal(size=9000))
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 1
    path.write_bytes(data)
    outcome = run_cases(opspec, copy_case({"file": "a.npz"}, {"file": "a.npz"}, "f64"))
    assert outcome.code != 0 and "zip archive is damaged" in outcome.output


def test_other_zip_archives(opspec):
    torch.save({"x": torch.ones(2)}, opspec.folder / "a.pt")
    assert "as a .pt file is; save the tensors as" in refusal(opspec, {"file": "a.pt"})
    with zipfile.ZipFile(opspec.folder / "a.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", b"")
    assert "not with deflate" in refusal(opspec, {"file": "a.npz"})


def test_shrink_writes_values_and_nothing_replaces_the_file(opspec, save):
    name = save(w=np.array([[1, 2, 9.25], [0, 1, 2]], np.float32), other=VALUES)
    before = (opspec.folder / name).read_bytes()
    inputs = {"x": {"file": name, "key": "w"}}
    spec = {"op": "identity", "inputs": inputs, "options": {"pattern": "large"}}
    plugin = ROOT / "tests/failures/patterns.c"
    flags = opspec.write("spec.yaml", json.dumps(spec)), "--plugin", plugin, "--impl", "patterns"
    shrunk = yaml.safe_load(opspec("shrink", *flags).stdout)["inputs"]["x"]
    assert shrunk["values"] == [9] and "key" not in shrunk
    for command, flag in ("shrink", "-o"), ("run", "--json"), ("run", "--junit"):
        assert opspec(command, *flags, flag, name).code == 2
    assert (opspec.folder / name).read_bytes() == before
