"""Collects specs as tests, and writes opspec's reports for a test run."""

import shutil
import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from opspec._errors import Failure, observers
from opspec._pytest_reports import Joined, Report, as_part_of, save
from opspec._pytest_specs import (
    FLAGS,
    FOLDER,
    PATHS,
    SPECS,
    SpecFile,
    SpecItem,
    Specs,
    flags,
    opspec,
    setting,
)

FORMATS = ("json", "html")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("opspec")
    for name, text in {"specs": "a spec, or a folder of them, to collect", **FLAGS}.items():
        group.addoption(f"--opspec-{name}", action="append", metavar="VALUE", help=text)
        parser.addini(f"opspec_{name}", text, type="paths" if name in PATHS else "args")
    for name in FORMATS:
        text = f"write opspec's {name.upper()} report of all specs and checks"
        group.addoption(f"--opspec-{name}", metavar="FILE", help=text)
    group.addoption("--opspec-save", metavar="DIR", help="save each failed check in this folder")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[SPECS] = Specs(config)
    if config.stash[SPECS].targets or any(
        config.getoption(f"opspec_{name}") for name in (*FLAGS, *FORMATS, "save")
    ):
        config.pluginmanager.register(Runner(config), "opspec-runner")
        if not hasattr(config, "workerinput"):
            config.pluginmanager.register(Judge(config), "opspec-judge")


class Runner:
    """Acts in each process that runs tests."""

    def __init__(self, config: pytest.Config) -> None:
        self.config, self.specs = config, config.stash[SPECS]
        self.item: pytest.Item | None = None
        self.check_count = 0  # of that item
        self.checks: list[Report] = []  # since its last report
        if hasattr(config, "workerinput"):
            config.stash[FOLDER] = Path(config.workerinput["opspec_folder"])
        observers.append(self.observe)
        config.add_cleanup(lambda: observers.remove(self.observe))

    def pytest_sessionstart(self) -> None:
        if self.config.getoption("lf", False):
            self.specs.failed_before = self.config.cache.get("cache/lastfailed", {})

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> SpecFile | None:
        is_spec = self.specs.includes(file_path)
        return SpecFile.from_parent(parent, path=file_path) if is_spec else None

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.specs.divide([item.result_id for item in session.items if isinstance(item, SpecItem)])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.item, self.check_count = item, 0
        try:
            return (yield)
        finally:
            self.item = None

    def observe(self, report: Report, failure: Failure | None) -> None:
        if not self.item:
            return
        self.check_count += 1
        self.checks.append(as_part_of(self.item, self.check_count, report))
        if failure and (parent := self.config.getoption("opspec_save")):
            folder = save(failure, self.item, self.config.invocation_params.dir / parent)
            self.item.add_report_section("call", "opspec", f"saved in {folder}")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        report.opspec_checks, self.checks = self.checks, []
        if isinstance(item, SpecItem):
            report.opspec_spec, item.report = item.report, None
            report.opspec_place = self.specs.order.get(item.result_id, 0)
        return report


class Judge:
    """Acts in the one process that hears of all tests."""

    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.specs, self.checks = Joined(), Joined()
        self.order: dict[str, int] = {}
        self.folder = config.stash[FOLDER] = Path(tempfile.mkdtemp(prefix="opspec-"))
        config.add_cleanup(lambda: shutil.rmtree(self.folder, ignore_errors=True))
        self.repeats_results = all("@" in argument.partition("::")[2] for argument in config.args)
        self.has_run_all = False

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["opspec_folder"] = str(self.folder)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.repeats_results |= report.nodeid in self.config.stash[SPECS].failed_before
        for check in vars(report).pop("opspec_checks", ()):
            self.checks.add(check)
        if spec := vars(report).pop("opspec_spec", None):
            self.specs.add(spec)
            self.order[spec["results"][0]["id"]] = vars(report)["opspec_place"]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        self.has_run_all = not (session.shouldfail or session.shouldstop)
        if self.has_specs_to_judge(session):
            self.judge_specs()
        return result

    def has_specs_to_judge(self, session: pytest.Session) -> bool:
        """Plug-ins in the configuration do not concern a run of other tests alone."""
        option = self.config.getoption
        if session.testsfailed or option("collectonly") or option("setuponly", False):
            return False
        if self.specs.results:
            return True
        is_asked_for = option("opspec_plugin") or option("opspec_require") or option("opspec_specs")
        is_narrowed = any(map(option, ("keyword", "markexpr", "deselect", "ignore", "ignore_glob")))
        has_specs = self.config.stash[SPECS].targets and not is_narrowed
        return bool(is_asked_for or has_specs) and not self.repeats_results

    def judge_specs(self) -> None:
        """What `opspec run` tells by exit code 3 becomes one more failed test."""
        if not self.repeats_results:
            self.specs.required_plugins |= {Path(p).stem for p in setting(self.config, "plugin")}
        required = () if self.repeats_results else ("require",)
        path = self.specs.write(self.folder / "specs.json", self.order, True)
        done = opspec(self.config, "merge", path, *flags(self.config, "optional", *required))
        if done.returncode:
            name, text = "checked", (done.stdout + done.stderr).strip()
            hooks, location = self.config.hook, ("opspec", None, name)
            for when in "setup", "call", "teardown":
                report = pytest.TestReport(f"opspec::{name}", location, {}, "passed", None, when)
                if when == "call":
                    report.outcome, report.longrepr = "failed", text
                hooks.pytest_runtest_logreport(report=report)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        paths = {name: self.config.getoption(f"opspec_{name}") for name in FORMATS}
        here = self.config.invocation_params.dir
        outputs = [f"--{name}={here / path}" for name, path in paths.items() if path]
        if not outputs or self.config.getoption("collectonly"):
            return
        # A merge replaces only one that read reports of the same names, so these are not paths.
        parts = {"pytest-specs.json": self.specs, "pytest-checks.json": self.checks}
        inputs = sorted(parts, key=lambda name: not parts[name].results)  # the first gives the seed
        for name, part in parts.items():
            part.write(self.folder / name, self.order, self.has_run_all)
        required = ("require",) if self.specs.results and not self.repeats_results else ()
        arguments = [*inputs, *outputs, *flags(self.config, "optional", *required)]
        done = opspec(self.config, "merge", "-q", *arguments, cwd=self.folder)
        if done.returncode not in (0, 1, 3):
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
            self.config.get_terminal_writer().line(f"\n{done.stderr.strip()}", red=True)
