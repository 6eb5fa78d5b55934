"""The fused batch as specs."""

from pathlib import Path

import fused_kit

HERE = Path(__file__).resolve().parent
FOLDER = HERE / "fused"
BASELINE = HERE / "fused_baseline.py"


def operators():
    return fused_kit.load(FOLDER)


def describe(operator, shapes, *, backward, by_baseline, fill=None):
    """The keys that say what is computed. With `fill`, no float is left to opspec."""
    inputs = {
        name: given if isinstance(given, dict) else {"shape": given}
        for name, given in shapes.items()
    }
    if fill:
        inputs = {name: {"fill": fill} | t if "dtype" not in t else t for name, t in inputs.items()}
    keys = {
        "op": f"custom.{operator.name}",
        "inputs": inputs,
        "attrs": operator.attrs,
        "outputs": {name: {} for name in operator.outputs},
    }
    keys |= {"baseline": BASELINE.stem} if by_baseline else {"formula": operator.formula}
    return keys | ({"direction": "backward", "gradients": operator.gradients} if backward else {})
