"""Specs as people save them, and the files that a spec may read."""

import json
import re
import textwrap

import numpy as np
import pytest
import yaml

from harness import ROOT

SPEC = """\
name: größe
op: relu
implementations: [cpu]
matrix:
  n: [1, 2]
inputs:
  x: {shape: [$n]}
"""


def refusal(opspec, *arguments):
    outcome = opspec("check", *arguments)
    assert outcome.code == 2, outcome.output
    return outcome.stderr


@pytest.mark.parametrize(
    "content",
    [
        SPEC.replace("\n", "\r\n").encode(),
        SPEC.replace("\n", "  \n\n").encode(),
        SPEC.replace("\n", "\r").encode(),
        SPEC.replace("\n", "\t\n\t\n \t\n").encode() + b"\t",
        SPEC.rstrip().encode(),
        textwrap.indent(SPEC, "    ").encode(),
        f"%YAML 1.2\n---\n{SPEC}...\n".encode(),
        SPEC.replace("relu", "ReLU").replace("cpu", "CPU").encode(),
        SPEC.replace("\n", "\r\n").encode("utf-16"),
        SPEC.encode("utf-8-sig"),
        SPEC.encode("utf-16"),
        SPEC.encode("utf-16-be"),
        SPEC.encode("utf-32"),
        SPEC.replace("[1, 2]", "['1', \"2\"]").encode(),
        json.dumps(yaml.safe_load(SPEC), indent="\t").encode(),
    ],
    ids=[
        "crlf",
        "blanks",
        "cr",
        "tabs",
        "unended",
        "indented",
        "directive",
        "capitals",
        "notepad",
        "bom",
        "utf-16",
        "utf-16-be",
        "utf-32",
        "quoted",
        "json",
    ],
)
def test_a_spec_reads_the_same_however_it_was_saved(opspec, content):
    outcome = opspec("list", opspec.write("s.yaml", content))
    assert outcome.output == "s.yaml::größe[n=1]@cpu\ns.yaml::größe[n=2]@cpu\n"


@pytest.mark.parametrize("flag", ["True", "TRUE", "'true'", '"True"', "1"])
def test_flags_and_numbers_mean_the_same_in_any_spelling(opspec, flag):
    spec = f"""
        opspec: "1"
        op: allclose
        inputs: {{a: {{shape: ["2"], values: [".nan", '1.5']}}, b: {{values: [NaN, "15e-1"]}}}}
        attrs: {{equal_nan: {flag}, atol: "0"}}
        timeout: "60"
        expect: {{outputs: {{y: {flag}}}, repeatable: "2"}}
    """
    assert opspec.run_spec(spec, "--impl", "cpu").verdicts == [("pass", None)]


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_and_paths_may_be_in_any_script(opspec, locale):
    opspec.write("données/尺寸.yaml", "\ufeff- {name: 小, 形: [2]}\r\n")
    np.save(opspec.folder / "données/вход.npy", np.array([-1, 2]))
    opspec.write("données/ядро.py", "def relu(x):\n    return x.clip(0)\n")
    spec = """
        name: δοκιμή
        op: relu
        matrix: {größe: {file: 尺寸.yaml}}
        where: größe == "小"
        inputs: {x: {file: вход.npy, shape: $größe.形}}
        expect: {outputs: {y: [0, 2]}}
    """
    opspec.write("données/בדיקה ראשונה.yaml", spec)
    wanted = "données/בדיקה ראשונה.yaml::δοκιμή[größe=小]@ядро"
    outcome = opspec.run(wanted, "--plugin", "données/ядро.py", env={"LC_ALL": locale})
    assert (outcome.result["id"], outcome.result["status"]) == (wanted, "pass")


def test_json_may_escape_any_character(opspec):
    text = "𠮷 \U0001f600 \\ud83d\\ude00 \\\U0001f600"
    spec = json.dumps(yaml.safe_load(SPEC) | {"description": text})
    assert {result["description"] for result in opspec.run_spec(spec).results} == {text}


def test_an_error_in_utf16_is_quoted_as_text(opspec):
    opspec.write("s.yaml", (SPEC + "größe: 1\n").encode("utf-16"))
    assert 's.yaml:8:1: error: unknown key "größe"\n  8 | größe: 1\n' in refusal(opspec, "s.yaml")


def test_another_encoding_is_named_with_its_line(opspec):
    message = refusal(opspec, opspec.write("s.yaml", ("\n" + SPEC).encode("latin-1")))
    assert message.startswith("s.yaml:2:")
    assert "UTF-8" in message


@pytest.mark.parametrize("path", ["../outside.yaml", "link.yaml", "../work-too/outside.yaml"])
def test_a_spec_reads_nothing_outside_its_folders(opspec, path):
    opspec.write("outside.yaml", "[1]")
    opspec.write("work-too/outside.yaml", "[1]")
    opspec.write("work/s.yaml", SPEC.replace("[1, 2]", f"{{file: {path}}}"))
    (opspec.folder / "work/link.yaml").symlink_to("../outside.yaml")
    assert opspec("check", "work/s.yaml").code == 0
    assert "lies outside" in opspec("check", "s.yaml", cwd=opspec.folder / "work").stderr


def test_errors_quote_only_yaml_and_json(opspec):
    opspec.write("private.txt", "hidden: [hidden]")
    (opspec.folder / "link.yaml").symlink_to("private.txt")
    opspec.write("axis.yaml", SPEC.replace("[1, 2]", "{file: link.yaml}"))
    opspec.write("data.yaml", "{op: relu, inputs: {x: {file: private.txt}}}")
    message = refusal(opspec, "link.yaml", "axis.yaml", "data.yaml")
    assert message.count(": error: ") == 3
    assert "hidden" not in message


def test_an_error_in_an_axis_file_is_reported_there_once(opspec):
    opspec.write("sizes.yaml", "[1, 2")
    cases = "cases: [{name: a}, {name: b}]"
    message = refusal(
        opspec, opspec.write("s.yaml", SPEC.replace("[1, 2]", "{file: sizes.yaml}") + cases)
    )
    assert message.startswith("sizes.yaml:")
    assert message.count(": error: ") == 1


def test_a_npy_file_gives_the_shape(opspec):
    np.save(opspec.folder / "x.npy", np.zeros((2, 3)))
    opspec.write("s.yaml", "{op: relu, inputs: {x: {file: x.npy}}, expect: {outputs: {y: [0]}}}")
    assert "y has the shape [2, 3]" in refusal(opspec, "s.yaml")


def test_the_manuals_examples_pass(opspec):
    examples = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/specs.md").read_text(), re.M | re.S)
    examples = [example for example in examples if "{file:" not in example]
    assert examples
    for number, example in enumerate(examples):
        opspec.write(f"examples/{number}.yaml", example)
    outcome = opspec("run", "examples", "--impl", "cpu")
    assert outcome.code == 0, outcome.output


def test_a_kernel_among_the_specs_is_pointed_to_its_flag(opspec):
    message = refusal(opspec, opspec.write("mine.py", "def relu(x):\n    return x\n"))
    assert "mine.py is not a spec" in message
    assert "--plugin" in message
