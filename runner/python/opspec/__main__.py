"""The `opspec` command: runs the executable, with this interpreter for Python plug-ins."""

import os
import shutil
import signal
import sys

from opspec._binary import binary


def name_of_command() -> str:
    """What `rerun` commands in reports begin with."""
    script = sys.argv[0]
    return "opspec" if script in (__file__, shutil.which("opspec")) else script


def main() -> None:
    if not os.environ.get("OPSPEC_PYTHON"):
        os.environ["OPSPEC_PYTHON"] = sys.executable
    # Python ignores these, and the executable would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(binary(), [name_of_command(), *sys.argv[1:]])
    except OSError as error:
        print(f"opspec: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
