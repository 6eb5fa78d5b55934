"""Joins what the checks and spec items of a test run have found, for `opspec merge` to judge.

It travels on pytest's own reports, which xdist brings to its first process.
"""

import collections
import hashlib
import itertools
import json
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest

from opspec._errors import Failure

Report = dict[str, Any]


class Joined:
    def __init__(self) -> None:
        self.heading: Report = {"opspec_report": 1, "seed": "0"}
        self.results: dict[str, Report] = {}
        self.implementations: dict[str, Report] = {}
        self.plugins: set[str] = set()
        self.required_plugins: set[str] = set()
        self.lapse: str | None = None
        self.seconds = 0.0

    def add(self, report: Report) -> None:
        if not self.results:
            self.heading = report
        self.results |= {result["id"]: result for result in report["results"]}
        for each in report["environment"]["implementations"]:
            self.implementations.setdefault(each["name"], each)
        self.plugins.update(report.get("plugins", ()))
        self.required_plugins.update(report.get("required_plugins", ()))
        self.lapse = self.lapse or report.get("lapse")
        self.seconds += report["seconds"]

    def write(self, path: Path, order: dict[str, int], is_complete: bool) -> str:
        """`order` has the place of each id that is to keep one."""
        results = sorted(self.results.values(), key=lambda r: (order.get(r["id"], 0), r["id"]))
        counts = collections.Counter(result["status"] for result in results)
        implementations = {"implementations": list(self.implementations.values())}
        report = self.heading | {
            "complete": is_complete,
            "environment": self.heading.get("environment", {}) | implementations,
            "plugins": sorted(self.plugins),
            "required_plugins": sorted(self.required_plugins),
            "lapse": self.lapse,
            "seconds": self.seconds,
            "summary": {key: counts[key] for key in ("pass", "fail", "error", "skip", "xfail")},
        }
        report.pop("results", None)
        path.write_text(json.dumps(report | {"results": results}))
        return str(path)


def as_part_of(item: pytest.Item, number: int, report: Report) -> Report:
    """Names the results of a test's check after that test. Their own spec is gone."""
    file, _, test = item.nodeid.partition("::")
    results = []
    for result in report["results"]:
        case = f"{test}{f'~{number}' if number > 1 else ''}/{result['case']}"
        names = {
            "id": f"{file}::{quote(case, safe='+()/')}@{result['impl']}",
            "spec": file,
            "case": case,
            "line": (item.location[1] or 0) + 1,
            "column": 1,
            "rerun": f"pytest {shlex.quote(item.config.cwd_relative_nodeid(item.nodeid))}",
        }
        results.append({key: result[key] for key in result if key != "excerpt"} | names)
    return report | {"results": results}


def save(failure: Failure, item: pytest.Item, parent: Path) -> Path:
    """Into a new folder, so that nothing saved earlier is lost."""
    digest = hashlib.sha256(item.nodeid.encode(errors="replace")).hexdigest()[:8]
    name = f"{re.sub('[^A-Za-z0-9]+', '_', item.name)[:80].strip('_')}-{digest}"
    folders = (parent / (f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
    return failure.save(next(folder for folder in folders if not folder.exists()))
