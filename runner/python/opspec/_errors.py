"""What `check` raises."""

import os
import shutil
import tempfile
from pathlib import Path


class Failure(AssertionError):
    """The kernel is wrong: its values, its use of memory, or because it raised, crashed or hung."""

    __module__ = "opspec"
    _files: "tempfile.TemporaryDirectory[str] | None" = None

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Writes the spec, its data and its plug-ins into a new folder, and gives that.

        In it, `opspec run spec.yaml --plugin kernel.py --plugin ref.py` repeats the check.
        """
        if not self._files:
            raise ValueError("only the Failure that `check` raised has files to save")
        return Path(shutil.copytree(self._files.name, folder))

    def __reduce__(self) -> tuple[type["Failure"], tuple[object, ...]]:
        return Failure, self.args


class NotChecked(RuntimeError):
    """Nothing can be said of the kernel, as when the reference has a step of unknown rounding."""

    __module__ = "opspec"
