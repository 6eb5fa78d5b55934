"""Specs as pytest's test items: one for each result, run many at a time."""

import fcntl
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pytest

from opspec._binary import binary
from opspec._server import environment

# Each is a flag of `opspec run`, an option --opspec-NAME, and a setting opspec_NAME.
FLAGS = {
    "plugin": "a .c, .cu, .py or .so file with your own kernels",
    "impl": "use these implementations instead of each spec's",
    "optional": "a plug-in that may go unchecked",
    "require": "an implementation that must be checked, as plug-ins must",
    "rules": "a file of rules for every case",
    "set": "NAME=VALUE, an option for every case",
    "seed": "the seed of generated data",
    "seeds": "try this many seeds",
}
PATHS = ("specs", "plugin", "rules")
SELECTING = ("plugin", "impl", "optional", "rules")
RUNNING = (*SELECTING, "set", "seed", "seeds")

BATCH_ITEMS = 1000
BATCH_BYTES = 100_000  # of ids, on one command line
BATCHES_A_PROCESS = 4  # under xdist, which first deals each process a quarter of its share


def setting(config: pytest.Config, name: str) -> list[str]:
    """The command line replaces the configuration. Paths are from where pytest was started."""
    if given := config.getoption(f"opspec_{name}"):
        return list(given)
    values, here = config.getini(f"opspec_{name}"), config.invocation_params.dir
    return [os.path.relpath(value, here) if name in PATHS else value for value in values]


def flags(config: pytest.Config, *names: str) -> list[str]:
    return [f"--{name}={value}" for name in names for value in setting(config, name)]


def opspec(
    config: pytest.Config, *arguments: str, cwd: Path | None = None
) -> subprocess.CompletedProcess[str]:
    has_own_python = os.environ.get("OPSPEC_PYTHON") not in (None, "", sys.executable)
    return subprocess.run(
        ["opspec", *arguments],
        executable=binary(),
        cwd=cwd or config.invocation_params.dir,
        env=None if has_own_python or arguments[0] == "merge" else environment(),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def _is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def _looks_like_spec(path: Path) -> bool:
    """Other plug-ins collect YAML files too."""
    if not _is_yaml(path) or not path.is_file():
        return False
    return bool(re.search(rb"""\bop["']?\s*:""", path.read_bytes().replace(b"\0", b"")))


class Specs:
    """The specs that one test run is about, and the ids of their results."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.errors_shown = False
        self.failed_before: dict[str, bool] = {}  # under --lf
        self.places: dict[str, tuple[list[str], int]] = {}  # an id's batch, and its place in that
        self.order: dict[str, int] = {}
        self.last_batch: tuple[list[str], dict[str, Any]] | None = None
        here = config.invocation_params.dir
        roots = [(here / root).resolve() for root in setting(config, "specs")]
        for root in roots:
            if not root.exists():
                raise pytest.UsageError(f"opspec's specs {root} do not exist")

        def arguments() -> list[Path]:
            return [(here / argument.partition("::")[0]).resolve() for argument in config.args]

        if config.getoption("opspec_specs") or config.args_source != config.ArgsSource.ARGS:
            missed = [r for r in roots if not any(map(r.is_relative_to, arguments()))]
            config.args += map(str, missed)
        self.targets: list[Path] = []
        for path in arguments():
            is_spec = path.is_dir() or _is_yaml(path)
            if (is_spec and any(map(path.is_relative_to, roots))) or _looks_like_spec(path):
                self.targets.append(path)
            else:
                self.targets += [root for root in roots if root.is_relative_to(path)]

    def includes(self, path: Path) -> bool:
        return _is_yaml(path) and any(map(path.resolve().is_relative_to, self.targets))

    @functools.cached_property
    def listing(self) -> dict[Path, list[str]] | str:
        """The ids of each file, or the errors. A plug-in is checked against all specs together."""
        done = opspec(self.config, "list", *flags(self.config, *SELECTING), *map(str, self.targets))
        if done.returncode:
            return done.stderr.strip() or f"opspec ended with status {done.returncode}"
        if done.stderr:
            warnings.warn(pytest.PytestCollectionWarning(done.stderr.strip()), stacklevel=1)
        by_name: dict[str, list[str]] = {}
        for result_id in done.stdout.splitlines():
            by_name.setdefault(result_id.rpartition("::")[0], []).append(result_id)
        return {self.file_of(name): ids for name, ids in by_name.items()}

    def file_of(self, name: str) -> Path:
        path = self.config.invocation_params.dir / name
        if not path.exists():
            path = self.config.invocation_params.dir / unquote(name, errors="surrogateescape")
        return path.resolve()

    def divide(self, ids: list[str]) -> None:
        """Every process of xdist makes the same batches."""
        self.order = {result_id: place for place, result_id in enumerate(ids)}
        processes = getattr(self.config, "workerinput", {}).get("workercount")
        share = len(ids) // (BATCHES_A_PROCESS * processes) if processes else len(ids)
        most = min(max(share, 16), BATCH_ITEMS)
        batch: list[str] = []
        size = 0
        for result_id in ids:
            if len(batch) == most or size > BATCH_BYTES:
                batch, size = [], 0
            self.places[result_id] = batch, len(batch)
            batch.append(result_id)
            size += len(result_id)

    def report_for(self, result_id: str, folder: Path) -> dict[str, Any]:
        """A report with that result alone."""
        batch, place = self.places.get(result_id, ([result_id], 0))
        if not self.last_batch or self.last_batch[0] is not batch:
            self.last_batch = batch, self.run(batch, folder)
        if result_id not in self.last_batch[1]["results"]:  # --fail-fast stopped before it
            self.last_batch = batch, self.run(batch[place:], folder)
        report = self.last_batch[1]
        if result_id not in report["results"]:
            report = self.run([result_id], folder, stops_early=False)
        return report | {"results": [report["results"][result_id]]}

    def run(self, ids: list[str], folder: Path, stops_early: bool = True) -> dict[str, Any]:
        """Of xdist's processes, the first that needs a batch runs it."""
        arguments = flags(self.config, *RUNNING)
        if processes := getattr(self.config, "workerinput", {}).get("workercount"):
            arguments.append(f"--jobs={max(1, len(os.sched_getaffinity(0)) // processes)}")
        if stops_early and self.config.getoption("maxfail") == 1:
            arguments.append("--fail-fast")
        has_ids = any("::" in argument for argument in self.config.args)
        if not (has_ids or self.config.getoption("keyword") or self.failed_before):
            arguments.append("--as-suite")
        name = hashlib.sha256("\n".join(arguments + ids).encode()).hexdigest()
        folder.mkdir(exist_ok=True)
        with (folder / name).open("a+") as kept:
            fcntl.flock(kept, fcntl.LOCK_EX)
            kept.seek(0)
            if not (text := kept.read()):
                done = opspec(self.config, "run", "-q", "--json=-", *arguments, "--", *ids)
                is_whole = done.returncode in (0, 1, 3)
                trouble = done.stderr.strip() or f"opspec ended with status {done.returncode}"
                text = json.dumps(json.loads(done.stdout) if is_whole else trouble)
                kept.write(text)
        report: dict[str, Any] | str = json.loads(text)
        if isinstance(report, str):
            pytest.fail(report, pytrace=False)
        report["seconds"] /= max(1, len(report["results"]))
        return report | {"results": {result["id"]: result for result in report["results"]}}


SPECS = pytest.StashKey[Specs]()
FOLDER = pytest.StashKey[Path]()


class SpecFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        specs = self.config.stash[SPECS]
        if not isinstance(specs.listing, str):
            for result_id in specs.listing.get(self.path.resolve(), ()):
                name = result_id.rpartition("::")[2]
                yield SpecItem.from_parent(self, name=name, result_id=result_id)
        elif not specs.errors_shown:
            specs.errors_shown = True
            raise self.CollectError(specs.listing)


class SpecItem(pytest.Item):
    def __init__(self, *, result_id: str, **options: Any) -> None:
        super().__init__(**options)
        self.result_id = result_id
        self.report: dict[str, Any] | None = None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def runtest(self) -> None:
        stash = self.config.stash
        self.report = stash[SPECS].report_for(self.result_id, stash[FOLDER])
        [result] = self.report["results"]
        status, text = result["status"], f"{result['reason']}: {result['message']}"
        is_required = result["impl"] in self.report.get("required_plugins", ())
        if status == "xfail":
            pytest.xfail(text)
        # That would also be exit code 3 where the plug-in has started for another batch.
        if status == "skip" and not (is_required and result["reason"] == "unavailable"):
            raise pytest.skip.Exception(text, _use_item_location=True)
        if status != "pass":
            place = f"{result['spec']}:{result['line']}:{result['column']}"
            pytest.fail(f"{text}\n{place}\nrerun: {result['rerun']}", pytrace=False)
