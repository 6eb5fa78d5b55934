"""Runs the opspec binary as a user would, and reads what it wrote."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = Path(os.environ.get("OPSPEC", ROOT / "build" / "opspec")).resolve()
SCHEMAS = BINARY.parent / "schemas"
SANITIZED = "ASAN_OPTIONS" in os.environ

# Only a guard against hangs: sanitized builds on a busy machine are slow.
HANG_SECONDS = 300


def on_one_core():
    """For `preexec_fn`."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


@dataclass
class Outcome:
    """What one command did. `report` is the parsed JSON report, if it wrote one."""

    code: int
    stdout: str
    stderr: str
    report: dict | None = None

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def results(self):
        assert self.report is not None, f"no report; exit {self.code}\n{self.output}"
        return self.report["results"]

    @property
    def result(self):
        """The result of a run that has just one."""
        assert len(self.results) == 1, self.output
        return self.results[0]

    @property
    def verdicts(self):
        """The (status, reason) of every result, in order."""
        return [(result["status"], result["reason"]) for result in self.results]


class Opspec:
    """The binary, with a folder of its own as the current one."""

    def __init__(self, folder, cache):
        self.folder = folder
        self.env = {"OPSPEC_PYTHON": sys.executable, **os.environ, "XDG_CACHE_HOME": str(cache)}

    def write(self, name, content):
        """Writes bytes as they are, or text without its indentation, and gives `name` back."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return name

    def start(self, *arguments, env=None, **options):
        """Starts any command without waiting. `options` are those of subprocess.Popen."""
        defaults = {
            "cwd": self.folder,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        }
        command = [BINARY, *map(str, arguments)]
        return subprocess.Popen(command, env=self.env | (env or {}), **defaults | options)

    def __call__(self, *arguments, stdin="", **options):
        """Runs any command. Its output must be valid UTF-8."""
        with self.start(*arguments, stdin=subprocess.PIPE, **options) as process:
            try:
                stdout, stderr = process.communicate(stdin.encode(), timeout=HANG_SECONDS)
            finally:
                process.kill()
        return Outcome(process.returncode, (stdout or b"").decode(), (stderr or b"").decode())

    def run(self, *arguments, **options):
        """`opspec run` with a JSON report."""
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        outcome = self("run", *arguments, "--json", path, **options)
        if path.exists():
            outcome.report = json.loads(path.read_bytes().decode())
        return outcome

    def run_spec(self, spec, *arguments, **options):
        """Writes `spec` to spec.yaml and runs it."""
        return self.run(self.write("spec.yaml", spec), *arguments, **options)
