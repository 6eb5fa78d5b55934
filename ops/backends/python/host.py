"""Turns this interpreter into one of opspec's workers. Lanes run it as: host.py WORKER_LIBRARY."""

import os
import sys

CANNOT_START = 127  # the lane then reports what was printed as the reason for `unavailable`

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        print(sys.executable + " is older than Python 3.10; set OPSPEC_PYTHON")
        sys.exit(CANNOT_START)

    sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))  # despite PYTHONSAFEPATH
    from opspec_host.worker import serve

    # Nothing is left to save, and a plug-in's threads must not hold the process.
    os._exit(serve(sys.argv.pop()))
