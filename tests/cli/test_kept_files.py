"""No report and no -o takes the place of a user's file, and `-` is standard output."""

import json
import os
import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

from harness import ROOT

SPEC = "{op: relu, implementations: [cpu], inputs: {x: {shape: [2, 3]}}}\n"
REPORTS = ["--json", "--junit", "--html", "--markdown"]
USERS_FILES = {
    "other.yaml": SPEC.encode(),
    "rules.yml": b"- {when: {impl: cpu}, skip: later}\n",
    "kernel.c": b"#include <opspec/kernel.h>\n",
    "sizes.json": b'{"description": "has \\"opspec_report\\": in it"}',
    "schema.json": (ROOT / "schemas/report.schema.json").read_bytes(),
    "x.npy": b"\x93NUMPY\x01\x00",
    "NOTES.md": b"## opspec: how we use it\n",
    "page.html": b"<!doctype html><title>Ours</title>",
    "pytest.xml": b'<?xml version="1.0"?><testsuites name="pytest"/>',
}
ZEROS = """
    #include <opspec/kernel.h>
    OPSPEC_KERNEL(relu, .dtypes = OPSPEC_F32) {
        for (int64_t i = 0; i < call->out[0]->count; i++)
            ((float *)call->out[0]->data)[i] = 0;
        return OPSPEC_OK;
    }
"""


def contents(opspec):
    return {path: path.read_bytes() for path in opspec.folder.rglob("*") if path.is_file()}


def assert_refused(opspec, *arguments):
    before = contents(opspec)
    outcome = opspec(*arguments)
    assert (outcome.code, outcome.stdout) == (2, ""), outcome.output
    assert contents(opspec) == before
    return outcome.stderr


@pytest.mark.parametrize("flag", REPORTS)
def test_a_report_spares_files_that_the_command_does_not_read(opspec, flag):
    spec = opspec.write("spec.yaml", SPEC)
    opspec.run(spec)
    for name, content in USERS_FILES.items():
        opspec.write(name, content)
        assert f"{flag} would replace {name}" in assert_refused(opspec, "run", spec, flag, name)
        assert_refused(opspec, "merge", "report.json", flag, name)


@pytest.mark.parametrize("path", ["link", "new/../other.yaml", "/proc/self/cwd/other.yaml"])
def test_however_the_path_is_spelt(opspec, path):
    (opspec.folder / "link").symlink_to(opspec.write("other.yaml", SPEC))
    assert_refused(opspec, "run", opspec.write("spec.yaml", SPEC), "--json", path)


def test_an_input_is_spared_even_if_it_is_empty(opspec):
    opspec.write("specs/spec.yaml", SPEC)
    for name in opspec.write("specs/later.yaml", ""), opspec.write("rules.yaml", ""):
        flags = "--rules", opspec.write("rules.yaml", ""), "--json", name
        assert "also to be read" in assert_refused(opspec, "run", "specs", *flags)


@pytest.mark.parametrize("flag", REPORTS)
def test_a_report_replaces_an_empty_file_and_its_own_kind_only(opspec, flag):
    spec, out = opspec.write("spec.yaml", SPEC), opspec.write("out", "")
    for impl in "cpu", "cpu,reference":
        assert opspec("run", spec, flag, out, "--impl", impl).code == 0
    assert "reference" in (opspec.folder / out).read_text()
    for other in set(REPORTS) - {flag}:
        assert_refused(opspec, "run", spec, other, out)


def test_a_reformatted_report_is_still_one(opspec):
    report = opspec.run_spec(SPEC).report
    opspec.write("sorted.json", json.dumps(report, indent=2, sort_keys=True))
    assert opspec("run", "spec.yaml", "--json", "sorted.json").code == 0


def test_one_refusal_leaves_the_other_reports_alone(opspec):
    opspec.run_spec(SPEC)
    assert_refused(opspec, "run", "spec.yaml", "--json", "report.json", "--junit", "spec.yaml")


def test_a_file_is_no_folder_for_dumps(opspec):
    spec = opspec.write("spec.yaml", SPEC)
    assert_refused(opspec, "run", spec, "--dump", opspec.write("other.yaml", SPEC))


def test_shrink_replaces_only_what_it_wrote_and_nobody_changed(opspec):
    kernel = "--plugin", opspec.write("zeros.c", ZEROS)
    shrink = "shrink", opspec.write("spec.yaml", SPEC), *kernel, "-o"
    for name in "spec.yaml", "zeros.c", opspec.write("other.yaml", SPEC):
        assert_refused(opspec, *shrink, name)
    assert [opspec(*shrink, "bug.yaml").code for _ in range(2)] == [0, 0]
    assert_refused(opspec, "shrink", "bug.yaml", *kernel, "-o", "./bug.yaml")
    written = (opspec.folder / "bug.yaml").read_text()
    assert written.startswith(opspec(*shrink, "-").stdout)
    for edited in written + "tags: [bug]\n", "tags: [bug]\n" + written:
        assert_refused(opspec, *shrink, opspec.write("bug.yaml", edited))


@pytest.mark.parametrize("command", [("run", "spec.yaml"), ("merge", "report.json")])
def test_a_dash_is_standard_output_and_nothing_else_goes_there(opspec, command):
    opspec.run_spec(SPEC)
    outcome = opspec(*command, "--json", "-", "-v")
    assert json.loads(outcome.stdout)["summary"]["pass"] == 1
    assert outcome.code == 0 and outcome.stderr.splitlines()[-1].startswith("PASSED")
    assert ElementTree.fromstring(opspec(*command, "--junit", "-").stdout).get("tests") == "1"
    assert not (opspec.folder / "-").exists()
    for second in "-", "/dev/stdout":
        assert "the same file" in assert_refused(opspec, *command, "--json", "-", "--html", second)


def test_merge_replaces_only_an_earlier_merge_of_its_inputs(opspec):
    spec = opspec.write("spec.yaml", SPEC)
    for name in "a.json", "b.json", "c.json":
        opspec("run", spec, "--json", name)
    assert "not an earlier merge" in assert_refused(opspec, "merge", "--json", "a.json", "b.json")
    for inputs in ["a.json", "b.json"], ["a.json", "b.json"], ["b.json"]:
        assert opspec("merge", "--json", "all.json", *inputs).code == 0
    assert_refused(opspec, "merge", "--json", "all.json", "c.json")


def test_a_summary_with_notes_is_the_users(opspec):
    command = "run", opspec.write("spec.yaml", SPEC), "--markdown", "notes.md"
    opspec(*command)
    written = (opspec.folder / "notes.md").read_text()
    for edited in written + "Looks fine.\n", written.replace("\n", "\nLooks fine.\n", 1):
        opspec.write("notes.md", edited)
        assert_refused(opspec, *command)


@pytest.mark.parametrize("is_read", [True, False], ids=["read", "edited"])
def test_a_dump_spares_tensors_that_are_the_users(opspec, is_read):
    flags = "--plugin", opspec.write("zeros.c", ZEROS), "--dump", "dumps"
    for _ in range(2):
        opspec.run_spec(SPEC, *flags)
    (tensor,) = opspec.folder.glob("dumps/*/x.npy")
    np.save(tensor, np.array([0.1, 0.3]))
    kept, spec = tensor.read_bytes(), SPEC
    if is_read:
        tensor.parent.touch()
        spec = SPEC.replace("shape: [2, 3]", f"dtype: f32, file: '{tensor}'")
    else:  # file times are coarse
        os.utime(tensor, (tensor.parent.stat().st_mtime + 1,) * 2)
    message = opspec.run_spec(spec, *flags).results[1]["message"]
    assert tensor.read_bytes() == kept
    assert message.endswith(f"{tensor.parent.name}-2")
