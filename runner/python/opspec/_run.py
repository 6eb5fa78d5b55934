"""Has the opspec executable run a check's spec, and turns its report into a verdict."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any, cast

from opspec._binary import binary
from opspec._errors import Failure, NotChecked
from opspec._server import environment

Report = dict[str, Any]

_WRITTEN_DATA = r", (values: \[[^]]*\]|fill: \{cycle: \[[^]]*\]\})"

# The runner speaks of specs and plug-ins.
_REWORDINGS = {
    r"write finite: true": "pass finite=True",
    r"the baseline, ref, gave no result: the baseline": "the reference",
    r"the baseline, ref,": "the reference",
    r"(draws at random .*); write a tolerance.*": r"\1; call eval() on modules with dropout",
    r"write a tolerance, such as .*": 'pass a tolerance, such as tolerance={"l2": 1e-6}',
    r"\(unexpected_error\): refused the case \(\w+\)": "(the kernel raised)",
    r"(kernel gave no answer within \S+ s)": r"\1; if it compiles for longer, pass a timeout",
    r"opspec: error: plug-in \S*/kernel\.py": "the kernel cannot be loaded in a new process",
    r"opspec: error: plug-in \S*/ref\.py": "the reference cannot be loaded in a new process",
    r"\n  \S*/opspec-\w+/(kernel|ref)\.py:\d+, in \S+\n.*": "",
}


def run_spec(folder: Path, seed: int) -> Report:
    return _opspec(folder, seed, "run", "-j", "1")


def hunt_spec(folder: Path, seed: int, seconds: float) -> Report:
    """The reference gives the shapes of the results, and each failure gets its case's inputs."""
    path, found = folder / "spec.yaml", folder / "found"
    spec = json.loads(path.read_text())
    for case in spec["cases"]:
        for output in case["outputs"].values():
            output.pop("shape", None)
    path.write_text(json.dumps(spec, indent=1))
    report = _opspec(folder, seed, "hunt", "--for", str(seconds), "--fail-fast", "-o", str(found))
    for result in report["results"]:
        written = found / Path(result["spec"]).name
        if written.exists():
            text = re.sub(_WRITTEN_DATA, "", written.read_text())
            kept = re.findall(r"^(?:name|inputs|attrs|after|  \w+):.*", text, re.MULTILINE)
            result["case"] = "backward" if "direction: backward" in text else "forward"
            result["message"] += "\n".join([f"\nfound/{written.name} has the case:", *kept])
    return report


def _opspec(folder: Path, seed: int, *words: str) -> Report:
    files = [folder / "spec.yaml", "--plugin", folder / "kernel.py", "--plugin", folder / "ref.py"]
    command = [str(word) for word in (binary(), *words, *files, "--seed", seed, "--json", "-")]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode not in (0, 1, 3):
        trouble = _reworded(done.stderr.decode(errors="replace").strip())
        raise NotChecked(trouble or f"opspec ended with status {done.returncode}")
    return cast(Report, json.loads(done.stdout))


def _reworded(text: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        text = re.sub(pattern, replacement, text)
    return text


def verdict(report: Report) -> Failure | NotChecked | None:
    results = report["results"]

    def describe(some: list[dict[str, Any]]) -> str:
        return _reworded("\n".join(f"{r['case']} ({r['reason']}): {r['message']}" for r in some))

    def blames_kernel(result: dict[str, Any]) -> bool:
        return result["status"] == "fail" or result["reason"] in ("crash", "timeout")

    if failed := [result for result in results if blames_kernel(result)]:
        is_repeated = len({result["message"].partition("\n")[0] for result in failed}) == 1
        return Failure(describe(failed[:1] if is_repeated else failed))
    unchecked = [result for result in results if result["status"] != "pass" or result["reason"]]
    if unchecked or not results:
        return NotChecked(describe(unchecked))
    return NotChecked(report["lapse"]) if report.get("lapse") else None
