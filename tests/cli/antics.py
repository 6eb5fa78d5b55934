"""Specs for plugins/antics.c, a relu that misbehaves on request."""

from pathlib import Path

import yaml

PLUGIN = Path(__file__).parent / "plugins" / "antics.c"
FLAGS = ("--plugin", PLUGIN, "--impl", "antics")
PASS = ("pass", None)


def case(antic="none", **keys):
    return {"op": "relu", "inputs": {"x": {"shape": [4, 5]}}, "options": {"antic": antic}} | keys


def spec(*cases):
    return yaml.safe_dump({"cases": list(cases)})


def run(opspec, *cases, flags=()):
    """Runs the cases in one worker, in order."""
    return opspec.run_spec(spec(*cases), *FLAGS, "-j", "1", *flags)
