"""Turns a folder of ONNX tests into specs, and says what it left out."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from onnx_tests import LeftOut, read_test
from spec_files import Files, remove_spec, spec_files, spec_path, would_lose, write_spec
from translation import Catalogue, translate

BAD_INPUT, NOTHING_IMPORTED = 2, 3
CHECKED_AT_ONCE = 64


def _printable(text: str) -> str:
    """Names come from other people's files, so control characters must not reach a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _say(text: str) -> None:
    print(_printable(text))


def _translate_test(folder: Path, catalogue: Catalogue, target: Path) -> Files:
    return spec_files(target, [translate(node, catalogue) for node in read_test(folder)])


def _in_the_way(tests: dict[Path, Path], catalogue: Catalogue, destination: Path) -> list[Path]:
    found = []
    for name, folder in tests.items():
        target = destination / name
        if target.exists() or spec_path(target).exists():
            with suppress(LeftOut):
                found += would_lose(target, _translate_test(folder, catalogue, target))
    return found


def _import_test(folder: Path, name: Path, catalogue: Catalogue, destination: Path) -> bool:
    try:
        files = _translate_test(folder, catalogue, destination / name)
    except LeftOut as reason:
        _say(f"left out {name}: {reason}")
        return False
    write_spec(destination / name, files)
    return True


def _refusals(opspec: Path, destination: Path, names: list[Path]) -> Iterator[tuple[Path, str]]:
    """The specs that `opspec check` refuses, since one would keep all the others from running."""
    specs = [spec_path(destination / name).resolve() for name in names]
    check = subprocess.run([opspec, "check", *specs], capture_output=True, errors="replace")
    if check.returncode == 0:
        return
    if len(names) == 1:
        yield names[0], check.stderr.partition("error: ")[2].partition("\n")[0]
    else:
        yield from _refusals(opspec, destination, names[: len(names) // 2])
        yield from _refusals(opspec, destination, names[len(names) // 2 :])


def _import_all(opspec: Path, tests: dict[Path, Path], destination: Path) -> int:
    catalogue = Catalogue(json.loads(subprocess.check_output([opspec, "ops", "--json"])))
    if kept := _in_the_way(tests, catalogue, destination):
        more = f" and {len(kept) - 1} more" if kept[1:] else ""
        return _refuse(
            f"-o would replace {kept[0]}{more}, which is not as `opspec import` left it; "
            "give -o another folder, or remove what is in the way"
        )
    written = [name for name in tests if _import_test(tests[name], name, catalogue, destination)]
    count = len(written)
    for first in range(0, len(written), CHECKED_AT_ONCE):
        for name, why in _refusals(opspec, destination, written[first : first + CHECKED_AT_ONCE]):
            _say(f"left out {name}: opspec refuses its spec: {why}")
            remove_spec(destination / name)
            count -= 1
    _say(f"{count} imported into {destination}, {len(tests) - count} left out")
    return 0 if count else NOTHING_IMPORTED


def _refuse(reason: str) -> int:
    print(f"opspec: error: {_printable(reason)}", file=sys.stderr)
    return BAD_INPUT


def main(opspec: Path, source: Path, destination: Path) -> int:
    if not source.is_dir():
        return _refuse(f"{source} is not a folder")
    folders = sorted(model.parent for model in source.rglob("model.onnx"))
    if not folders:
        return _refuse(f"there is no model.onnx in or under {source}")
    tests = {
        Path(source.resolve().name) if folder == source else folder.relative_to(source): folder
        for folder in folders
    }
    try:
        return _import_all(opspec, tests, destination)
    except OSError as error:
        return _refuse(f"{error.filename or 'the output'}: {error.strerror}")
