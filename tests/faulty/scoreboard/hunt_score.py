"""Hunts for the faults of hunt/, and on their right twins. See docs/scoreboard.md."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import score

FOLDER = score.HERE / "hunt"


def exit_code(command, spec, *flags, is_wrong, cwd):
    sources = [FOLDER / f"{spec.stem}{ending}" for ending in (".c", ".py", "_baseline.py")]
    plugins = [word for path in sources if path.exists() for word in ("--plugin", path)]
    environment = {"OPSPEC_PYTHON": sys.executable, **os.environ, "HUNT_FAULT": str(int(is_wrong))}
    words = [score.BINARY, command, *flags, *plugins, "--max-memory", "1G", "-q"]
    done = subprocess.run(words, env=environment, cwd=cwd, capture_output=True, text=True)
    if done.returncode not in (0, 1) and "only on empty tensors" not in done.stdout:
        sys.exit(f"{spec.stem}: {done.stdout}{done.stderr}")
    return done.returncode % 3


def hunt(spec, options, *, is_wrong):
    """What the hunt wrote, if that fails by itself and, for a fault, passes without it."""
    with tempfile.TemporaryDirectory() as cwd:
        if exit_code("run", spec, spec, is_wrong=is_wrong, cwd=cwd):
            sys.exit(f"{spec.stem} fails a plain run")
        flags = ("--for", str(options.seconds), "--seed", str(options.seed), "--fail-fast")
        if not exit_code("hunt", spec, spec, *flags, is_wrong=is_wrong, cwd=cwd):
            return None
        text = "".join(path.read_text() for path in Path(cwd, "findings").iterdir())
        if not is_wrong:
            return text
        shows = [
            exit_code("run", spec, "findings", is_wrong=each, cwd=cwd) for each in (True, False)
        ]
        if shows != [1, 0]:
            print(f"this does not tell the fault from its twin:\n{text}")
        return text if shows == [1, 0] else None


def main():
    parser = argparse.ArgumentParser(prog="./dev score hunt", description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="of each hunt (default 60)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=["wrong", "right"], help="just these kernels")
    parser.add_argument("-k", default="", help="just the kernels whose name matches this")
    options = parser.parse_args()
    specs = [spec for spec in sorted(FOLDER.glob("*.yaml")) if re.search(options.k, spec.stem)]
    found = blamed = 0
    for spec in specs if options.only != "right" else ():
        start = time.monotonic()
        text = hunt(spec, options, is_wrong=True)
        found += bool(text)
        seconds = time.monotonic() - start
        print(f"{spec.stem}: {'found' if text else 'MISSED'} in {seconds:.0f} s", flush=True)
    for spec in specs if options.only != "wrong" else ():
        text = hunt(spec, options, is_wrong=False)
        blamed += bool(text)
        print(f"{spec.stem}'s twin: " + (f"BLAMED\n{text}" if text else "not blamed"), flush=True)
    if options.only != "right":
        print(f"found {found} of {len(specs)} faults")
    if options.only != "wrong":
        print(f"blamed {blamed} of {len(specs)} right twins")


if __name__ == "__main__":
    main()
