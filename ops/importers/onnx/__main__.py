"""`opspec import onnx` runs this folder with: the opspec program, the source, the destination."""

import sys
from pathlib import Path

try:
    import importer
except ImportError as error:
    hint = "install onnx for it, or set OPSPEC_PYTHON"
    print(f"opspec: error: {sys.executable}: {error}; {hint}", file=sys.stderr)
    sys.exit(2)

sys.exit(importer.main(*map(Path, sys.argv[1:])))
