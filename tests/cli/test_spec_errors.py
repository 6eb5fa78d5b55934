"""Each spec in errors/ gives exactly the messages in the .txt file beside it.

After a deliberate change, run with OPSPEC_REWRITE=1 and read the difference.
"""

import os
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "errors"


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.stem)
def test_messages(opspec, path):
    outcome = opspec("check", opspec.write(path.name, path.read_bytes()))
    assert (outcome.code, outcome.stdout) == (2, "")
    if os.environ.get("OPSPEC_REWRITE"):
        path.with_suffix(".txt").write_bytes(outcome.stderr.encode())
    assert outcome.stderr == path.with_suffix(".txt").read_bytes().decode()
