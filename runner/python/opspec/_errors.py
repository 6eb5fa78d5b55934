"""What `check` raises, and who hears of it. The pytest plug-in needs these without NumPy."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Failure(AssertionError):
    """The kernel is wrong: its values, its use of memory, or because it raised, crashed or hung."""

    __module__ = "opspec"
    _folder: Path | None = None

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the spec, its data and its plug-ins into a new folder, and gives that.

        In it, `opspec run spec.yaml --plugin kernel.py --plugin ref.py` repeats the check.
        """
        if not self._folder:
            raise ValueError("only the Failure that `check` raised has files to save")
        return Path(shutil.copytree(self._folder, folder))

    def __reduce__(self) -> tuple[type["Failure"], tuple[object, ...]]:
        return Failure, self.args


class NotChecked(RuntimeError):
    """Nothing can be said of the kernel, as when the reference has a step of unknown rounding."""

    __module__ = "opspec"


# Each is called after every check that got as far as a report, with that report.
observers: list[Callable[[dict[str, Any], Failure | None], None]] = []
