"""Text from a spec or a kernel stays text in a terminal, a CI log, XML, `rerun` and a dump."""

import json
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest

from flawed import FLAWED, HOSTILE, hostile_spec

NAMES = ["::error::a.yaml", "##vso[task.complete]\n::warning::\u202e.yaml"]
REORDERING = {"LRE", "RLE", "PDF", "LRO", "RLO", "LRI", "RLI", "FSI", "PDI"}


def assert_harmless(log):
    for character in set(log) - {"\n", "\t"}:
        assert unicodedata.category(character) not in ("Cc", "Cf", "Zl", "Zp"), ascii(character)
        assert unicodedata.bidirectional(character) not in REORDERING
    for line in log.splitlines():
        assert not line.lstrip().startswith("::"), line
        assert not re.search(r"##(vso|teamcity)?\[", line), line


@pytest.mark.parametrize("flaw", ["refuse", "crash", "decline"])
@pytest.mark.parametrize(("name", "flags"), [(NAMES[0], []), (NAMES[1], ["-v"])])
def test_the_console_commands_neither_a_terminal_nor_a_ci_service(opspec, flaw, name, flags):
    spec = opspec.write(name, hostile_spec(flaw))
    outcome = opspec("run", spec, *FLAWED, *flags, "--junit", "junit.xml", "--markdown", "a.md")
    assert outcome.code == (3 if flaw == "decline" else 1), outcome.output
    assert "alert(1)" in outcome.stdout
    assert_harmless(outcome.output)
    assert_harmless((opspec.folder / "a.md").read_text())
    tags = {node.tag for node in ElementTree.parse(opspec.folder / "junit.xml").iter()}
    assert tags <= {"testsuites", "testsuite", "testcase", "failure", "error", "skipped"}


@pytest.mark.parametrize("name", NAMES)
def test_nor_do_the_errors_of_a_spec(opspec, name):
    cases = [{"op": text, text: 1} for text in HOSTILE] + [{"op": text} for text in HOSTILE]
    spec = json.dumps({"cases": cases}, indent=1) + "\n---\nop: \u202eevil ##[error] ::a\n"
    outcome = opspec("check", opspec.write(name, spec))
    assert outcome.code == 2
    assert outcome.stderr.count(": error: ") > len(HOSTILE)
    assert_harmless(outcome.output)
    errors = [line for line in outcome.stderr.splitlines() if ": error: " in line]
    assert len({line.split(".yaml")[0] for line in errors}) == 1
    assert all(re.match(r".*\.yaml:\d+:\d+: error: |[ \d]+ \| ", line) for line in errors)


def test_nor_does_a_shrunk_spec(opspec):
    spec = opspec.write("spec.yaml", hostile_spec("refuse"))
    for name in opspec("list", spec, *FLAWED, "-k", "n=16").stdout.split()[3:6]:
        outcome = opspec("shrink", name, *FLAWED)
        assert outcome.code == 0, outcome.output
        assert_harmless(outcome.output)


def test_rerun_as_the_console_shows_it_runs_that_result_and_nothing_else(opspec):
    spec = opspec.write("a ##vso[b] $(touch planted) '\u202e.yaml", hostile_spec("refuse"))
    words = f"words={HOSTILE[4]}{HOSTILE[5]}{HOSTILE[6]}"
    first = opspec.run(spec, *FLAWED, "-k", "n=16", "--set", words, "-v")
    commands = re.findall(r"^    rerun: (.*)$", first.stdout, re.M)
    assert commands == [result["rerun"] for result in first.results]
    for command, result in zip(commands, first.results, strict=True):
        shell = ["bash", "-c", f"{command} -q --json again.json"]
        subprocess.run(shell, cwd=opspec.folder, env=opspec.env, capture_output=True)
        [again] = json.loads((opspec.folder / "again.json").read_text())["results"]
        assert (again["id"], again["message"]) == (result["id"], result["message"])
    assert not (opspec.folder / "planted").exists()


def test_no_name_picks_a_dumps_path(opspec):
    names = ["..", "../..", "/", ".", "a/b", "a_b", "形", "größe", "x" * 300, *HOSTILE]
    cases = [{"name": name} for name in names]
    spec = {"op": "relu", "inputs": {"x": {"shape": [9]}}, "options": {"flaw": "tail"}}
    opspec.run_spec(json.dumps(spec | {"cases": cases}), *FLAWED, "--dump", "a/b/dump")
    files = [path.relative_to(opspec.folder) for path in opspec.folder.rglob("*.npy")]
    assert all(re.fullmatch(r"a/b/dump/\w+-\w{16}/[a-z.]+\.npy", str(path), re.A) for path in files)
    assert len({path.parent for path in files}) == len(names)
