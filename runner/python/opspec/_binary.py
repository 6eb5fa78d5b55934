"""Finds the opspec executable."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def binary() -> Path:
    """The executable inside this package. In a checkout, the one that OPSPEC names, or else
    build/opspec."""
    packaged = PACKAGE / "home" / "opspec"
    if packaged.is_file():
        return packaged
    built = Path(os.environ.get("OPSPEC") or PACKAGE.parents[2] / "build" / "opspec")
    if not built.is_file():
        raise FileNotFoundError(f"{built} does not exist: run ./dev build, or set OPSPEC")
    return built.absolute()
