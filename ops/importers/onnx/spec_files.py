"""Writes cases as a spec, with their tensors in a folder beside it."""

import hashlib
import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from onnx_tests import Array
from translation import Case, Tensors, dtype_name

# Operators for which ONNX has expected values that were pasted from a print-out, and how many of
# the decimals hold. The pool's inputs were pasted too, and their rounding costs one.
PASTED = {"grid_sample": 4, "average_pool": 3}
PRINTED_DECIMALS = 4

# A spec's last line. Its hash covers the lines above and the tensors that they name.
STAMP = "# `opspec import` may replace this file and its tensors until one is edited ({})\n"

Files = dict[Path, bytes]


def _flow(value: Any) -> str:
    """A value as YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, float):
        return re.sub("inf|nan", r".\g<0>", repr(value))
    if isinstance(value, str) and re.fullmatch(r"(?!(?i:true|false|null)$)[A-Za-z][\w./-]*", value):
        return value
    return json.dumps(value, ensure_ascii=False)


def _each(tensors: Tensors, describe: Callable[[str, Array], Any]) -> dict[str, Any]:
    return {
        name: [describe(f"{name}{index}", array) for index, array in enumerate(value)]
        if isinstance(value, list)
        else describe(name, value)
        for name, value in tensors.items()
    }


def _looks_pasted(case: Case) -> bool:
    """Whether the results have just four decimals. With fewer they are likelier to be exact."""
    y = case.outputs.get("y")
    if case.op not in PASTED or not isinstance(y, np.ndarray) or y.dtype != np.float32:
        return False

    def fits(decimals: int) -> bool:
        return np.array_equal(y.astype(np.float64).round(decimals).astype(y.dtype), y)

    return fits(PRINTED_DECIMALS) and not fits(PRINTED_DECIMALS - 1)


def _case_lines(case: Case, name: str, folder: Path, prefix: str, files: Files) -> list[str]:
    def save(stem: str, array: Array) -> dict[str, str]:
        if array.dtype.isbuiltin != 1:
            array = array.view(f"V{array.itemsize}")
        np.save(buffer := io.BytesIO(), array)
        files[folder / f"{prefix}{stem}.npy"] = buffer.getvalue()
        return {"file": f"{folder.name}/{prefix}{stem}.npy"}

    def describe(_: str, array: Array) -> dict[str, Any]:
        return {"shape": list(array.shape), "dtype": dtype_name(array.dtype)}

    sections = {
        "inputs": _each(case.inputs, lambda stem, array: describe(stem, array) | save(stem, array)),
        "outputs": _each(case.outputs, describe),
        "attrs": case.attrs,
        "expect": {"outputs": _each(case.outputs, save)}
        | ({"decimals": PASTED[case.op]} if _looks_pasted(case) else {}),
    }
    lines = [f"  - name: {_flow(name)}"]
    for heading, entries in sections.items():
        lines += [f"    {heading}:"] if entries else []
        lines += [f"      {key}: {_flow(value)}" for key, value in entries.items()]
    return lines


def spec_path(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.yaml")


def _stamp(text: bytes, tensors: Files) -> bytes:
    digest = hashlib.sha256(text)
    for path in sorted(tensors):
        digest.update(tensors[path])
    return STAMP.format(digest.hexdigest()[:16]).encode()


def spec_files(folder: Path, cases: list[Case]) -> Files:
    """The tensors in FOLDER, and then FOLDER.yaml."""
    tensors: Files = {}
    lines = ["opspec: 1", f"op: {cases[0].op}", f"description: {_flow(cases[0].source)}", "cases:"]
    for index, case in enumerate(cases):
        lines += _case_lines(case, f"data-{index}", folder, f"{index}-", tensors)
    text = "\n".join([*lines, ""]).encode("utf-8", "surrogateescape")
    return tensors | {spec_path(folder): text + _stamp(text, tensors)}


def _imported_earlier(folder: Path) -> list[Path]:
    """The files of an earlier import, if all are as it left them."""
    try:
        *lines, last = spec_path(folder).read_bytes().splitlines(keepends=True) or [b""]
        text = b"".join(lines)
        paths = [folder / name.decode() for name in re.findall(rb'/(\d+-\w+\.npy)"?}', text)]
        is_unedited = last == _stamp(text, {path: path.read_bytes() for path in paths})
    except OSError:
        return []
    return [*paths, spec_path(folder)] if is_unedited else []


def would_lose(folder: Path, files: Files) -> list[Path]:
    """The user's own files, among those that writing these would change."""
    own = _imported_earlier(folder)
    return [
        path
        for path, content in files.items()
        if path.is_file() and path not in own and path.read_bytes() not in (content, b"")
    ]


def remove_spec(folder: Path) -> None:
    """The folder stays, since it may hold other things."""
    for path in _imported_earlier(folder):
        path.unlink()


def write_spec(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
