"""Writes a check as a spec, its data and two plug-ins."""

import json
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from opspec import _plugin
from opspec._errors import NotChecked
from opspec._examples import Examples, dtype_of, is_float
from opspec._pickling import packer
from opspec._reference import try_reference


def _plain(value: Any) -> Any:
    """So that `torch.float16` can name a type."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    is_plain = value is None or isinstance(value, str | int | float)
    return value if is_plain else str(value).removeprefix("torch.")


def write_spec(
    folder: Path,
    examples: Examples,
    backward: bool,
    settings: dict[str, Any],
    batch_axes: Mapping[str, int | None] | None,
    caller: str,
) -> bool:
    """Tells whether there is any element to judge."""
    if not examples.inputs:
        raise NotChecked("none of the arguments is a tensor")
    results, changed, layouts, overlaps = try_reference(
        examples.reference, examples, backward, caller
    )
    outputs = {}
    for path, result in results.items():
        name = examples.new_name(re.sub(r"^result\[(?=\d)", "result", path))
        outputs[name] = {"shape": list(result.shape), "dtype": dtype_of(result, name)}
    if not outputs and not changed:
        raise NotChecked("the reference returns no tensor, and changes none")

    facts = {
        "arrays": "torch" if examples.is_torch else "numpy",
        "results": list(outputs),
        "paths": list(results),
        "changed": changed,
        "scratch": [name for name, example in examples.inputs.items() if example.is_scratch],
        "layouts": layouts,
        "overlaps": overlaps,
        "gradients": [name for name, example in examples.inputs.items() if example.requires_grad],
        "jax": [name for name, x in examples.inputs.items() if _plugin._is_jax(x.array)],
    }
    inputs = {name: example.write(folder) for name, example in examples.inputs.items()}
    in_place = {examples.new_name(f"{x}_after"): {"write": {"inplace": x}} for x in changed}
    cases = [{"name": "forward", "inputs": inputs, "outputs": outputs | in_place}]
    if backward:
        cases.append(_backward_case(inputs, outputs, facts))
    if batch_axes is not None:
        _add_batch_axes(_plain(batch_axes), cases)
    spec = {"op": "custom.kernel", "baseline": "ref", **_plain(settings), "cases": cases}
    spec["attrs"] = examples.attrs
    if examples.card:
        spec["options"] = {"gpu": examples.card.index}
    (folder / "spec.yaml").write_text(json.dumps(spec, indent=1))

    pack = packer(caller)
    for name, function, state in (
        ("kernel", examples.kernel, examples.kernel_state),
        ("ref", examples.reference, examples.reference_state),
    ):
        device = "gpu" if examples.card and name == "kernel" else "cpu"
        side = facts | {"is_kernel": name == "kernel", "device": device}
        side["libraries"] = _libraries(side, backward)
        (folder / f"{name}.pickle").write_bytes(pack(side, (function, examples.arguments, state)))
        shutil.copyfile(_plugin.__file__, folder / f"{name}.py")
    judged = [*results.values(), *(examples.inputs[name].array for name in changed)]
    return any(0 not in array.shape for array in judged)


def _add_batch_axes(given: dict[str, int | None], cases: list[dict[str, Any]]) -> None:
    """Unless named, a result has the first axis that is given, and a changed input its own."""
    for case in cases:
        axes = {
            name: given.get(output["write"]["inplace"])
            if "write" in output
            else next(iter(given.values()), None)
            for name, output in case["outputs"].items()
        }
        case["expect"] = {"batch_invariant": axes | given}


def _libraries(side: dict[str, Any], backward: bool) -> list[str]:
    """A worker inherits what it imports as it loads, and only from one that had the same order."""
    wanted = {
        "torch": side["arrays"] == "torch",
        "torch.fx.experimental.symbolic_shapes": backward,  # which autograd needs
        "jax": side["is_kernel"] and side["jax"],
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def _backward_case(
    inputs: dict[str, Any], outputs: dict[str, Any], facts: dict[str, Any]
) -> dict[str, Any]:
    """A kernel may overwrite the gradients that it is given, as many do to save memory."""
    dy = {f"d{name}": {"scratch": True} for name, y in outputs.items() if is_float(y["dtype"])}
    if not facts["gradients"] or not dy:
        raise NotChecked(
            "backward=True needs a PyTorch tensor that requires a gradient, and a float as a result"
        )
    changed = {name: inputs[name] | {"scratch": True} for name in facts["changed"]}
    return {
        "name": "backward",
        "direction": "backward",
        "gradients": facts["gradients"],
        "inputs": inputs | changed | dy,
        "outputs": outputs,
    }
