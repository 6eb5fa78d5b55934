"""Wall time and peak memory of whole processes."""

import contextlib
import os
import re
import shlex
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


class BenchError(Exception):
    """A run did not do its work, so its time would mean nothing."""


@dataclass
class Command:
    arguments: list[str]
    folder: Path
    log: Path
    did_the_work: Callable[[str], bool]  # given its output
    env: dict[str, str] = field(default_factory=dict)

    def start(self) -> subprocess.Popen[bytes]:
        with self.log.open("wb") as log:
            return subprocess.Popen(
                self.arguments, cwd=self.folder, env=os.environ | self.env, stdout=log, stderr=log
            )

    def verify(self, code: int) -> None:
        output = self.log.read_text(errors="replace")
        if code or not self.did_the_work(output):
            command = shlex.join(self.arguments)
            raise BenchError(f"not every case passed (exit {code}): {command}\n{output[-2000:]}")

    def seconds(self) -> float:
        started = time.perf_counter()
        code = self.start().wait()
        elapsed = time.perf_counter() - started
        self.verify(code)
        return elapsed

    def peak_mib(self) -> float:
        """Every process's own peak, added up. Watching costs time, so this is a run apart."""
        peaks: dict[int, int] = {}
        process = self.start()
        while process.poll() is None:
            peaks |= peaks_kib(process.pid)
            time.sleep(0.002)
        self.verify(process.returncode)
        return sum(peaks.values()) / 1024


def peaks_kib(pid: int) -> dict[int, int]:
    """The most resident memory so far, of a process and of each of its descendants."""
    peaks = {}
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        if match := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(match[1])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                peaks |= peaks_kib(int(child))
    return peaks
