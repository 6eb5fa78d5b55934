"""Each input that once failed a fuzz target is kept in finds/TARGET, and must now pass it."""

import subprocess
from pathlib import Path

import pytest

from harness import BINARY, HANG_SECONDS

FINDS = Path(__file__).parent / "finds"


@pytest.mark.parametrize("folder", sorted(FINDS.iterdir()), ids=lambda folder: folder.name)
def test_what_the_fuzzer_found_stays_mended(folder, tmp_path):
    inputs = sorted(map(str, folder.iterdir()))
    done = subprocess.run(
        [BINARY.parent / "tests/fuzz" / folder.name, *inputs],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=HANG_SECONDS,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines() == inputs
