"""The Markdown summary, as GitHub's own parser reads it."""

import subprocess
from xml.etree import ElementTree

import pytest

from flawed import FLAWED, HOSTILE, hostile_spec

EXTENSIONS = ["table", "strikethrough", "autolink", "tasklist"]


def render(opspec):
    flags = [word for name in EXTENSIONS for word in ["-e", name]]
    command = ["cmark-gfm", "-t", "xml", *flags, opspec.folder / "summary.md"]
    root = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    for node in root.iter():
        node.tag = node.tag.split("}")[1]
    return root


def words(node):
    return "".join(leaf.text or "" for leaf in node.iter() if leaf.tag in ("text", "code"))


def test_it_has_the_verdict_the_counts_and_each_kind_once(opspec):
    spec = """
        op: relu
        matrix: {flaw: [size, none, tail], n: [65, 66, 67]}
        exclude: [{flaw: size, n: [66, 67]}]
        inputs: {x: {shape: [40, $n]}}
        options: {flaw: $flaw}
    """
    outcome = opspec.run_spec(spec, *FLAWED, "--markdown", "summary.md")
    page = render(opspec)
    assert [words(heading) for heading in page.iter("heading")] == [
        "opspec: FAILED",
        "3 × mismatch: relu on flawed",
        "1 × unexpected_error: relu on flawed",
    ]
    assert [[words(cell) for cell in row] for row in page.find("table")] == [
        ["Implementation", "pass", "fail", "error", "skip", "xfail"],
        ["flawed", "3", "4", "", "", ""],
    ]
    blocks = [block.text for block in page.iter("code_block")]
    assert "FAILED: " + blocks[0] == outcome.stdout.splitlines(keepends=True)[-1]
    assert "only with flaw=tail; passes have flaw=none\n" in blocks[1]
    first = outcome.results[4]
    assert blocks[2:4] == [first["message"] + "\n", first["rerun"] + "\n"]


def test_a_run_that_checked_nothing_says_so_and_why(opspec):
    spec = "{op: relu, inputs: {x: {shape: [4]}}, options: {flaw: decline, words: 'a|b`c'}}"
    assert opspec.run_spec(spec, *FLAWED, "--markdown", "summary.md").code == 3
    page = render(opspec)
    assert words(page[0]) == "opspec: NOT CHECKED"
    cells = [words(cell) for cell in page.find("table")[1]]
    assert cells == ["flawed checked nothing: a\\x7cb\\x60c", "", "", "", "1", ""]


@pytest.mark.parametrize("flaw", ["refuse", "crash"])
def test_users_text_is_never_markup(opspec, flaw):
    spec = opspec.write("`a|b`\n<i>@all.yaml", hostile_spec(flaw))
    copy = opspec.write("copy.yaml", hostile_spec(flaw))
    opspec.run(spec, copy, *FLAWED, "--markdown", "summary.md")
    page = render(opspec)
    ours = {"document", "heading", "paragraph", "text", "strong", "code", "code_block", "list"}
    ours |= {"item", "table", "table_header", "table_row", "table_cell"}
    assert {node.tag for node in page.iter()} <= ours
    outside_code = "".join(text.text for text in page.iter("text"))
    assert not set(outside_code) & set("@#<>`|[]*&")
    kinds = [node for node in page.iter() if node.tag in ("heading", "item") and "×" in words(node)]
    assert sum(int(words(kind).split()[0]) for kind in kinds) == 4 * len(HOSTILE)
    blocks = "".join(block.text for block in page.iter("code_block"))
    assert HOSTILE[0] in blocks
    assert HOSTILE[1] in blocks
