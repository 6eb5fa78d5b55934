"""The opspec commands in examples/ci run, and give the verdict that they are there for."""

import re
import subprocess

import pytest

from harness import BINARY, ROOT

SPEC = """
    op: relu
    implementations: [cpu]
    matrix: {n: {from: 1, to: 8}}
    inputs: {x: {shape: [$n]}}
"""


@pytest.mark.parametrize(
    ("example", "verdict"),
    [
        ("github.yml", "NOT CHECKED: nothing was checked on cuda, which --require names; 8 pass"),
        ("gitlab.yml", "NOT CHECKED: nothing was checked on cuda, which --require names; 8 pass"),
        ("Jenkinsfile", "NOT CHECKED: nothing was checked on cuda, which --require names; 8 pass"),
        ("github-shards.yml", "PASSED: 8 pass"),
    ],
)
def test_the_commands_of_a_pipeline(opspec, example, verdict):
    opspec.write("specs/relu.yaml", SPEC)
    text = (ROOT / "examples" / "ci" / example).read_text()
    script = "\n".join(
        f"for SHARD in 1 2 3 4; do CI_NODE_INDEX=$SHARD; {command}; done"
        if "--shard" in command
        else command
        for command in re.findall(r"opspec (?:run|merge) [^'\n]*", text)
    )
    env = opspec.env | {"GITHUB_STEP_SUMMARY": "summary.md"}
    script = f'opspec() {{ "$0" "$@"; }}\n{script}'
    done = subprocess.run(
        ["bash", "-c", script, BINARY], cwd=opspec.folder, env=env, capture_output=True, text=True
    )
    assert done.stderr == "" and done.stdout.splitlines()[-1].startswith(verdict)
