"""`check` writes a spec and two plug-ins, and has the opspec executable run them."""

import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from opspec import _plugin
from opspec._binary import binary
from opspec._errors import Failure as Failure
from opspec._errors import NotChecked as NotChecked
from opspec._errors import observers as observers
from opspec._examples import Examples, Marked, dtype_of, is_float, mark
from opspec._pickling import packer
from opspec._reference import try_reference
from opspec._server import environment

T = TypeVar("T")

Report = dict[str, Any]

_FILES = ["spec.yaml", "--plugin", "kernel.py", "--plugin", "ref.py"]

# The runner speaks of specs and plug-ins.
_REWORDINGS = {
    r"write finite: true": "pass finite=True",
    r"the baseline, ref, gave no result: the baseline": "the reference",
    r"the baseline, ref,": "the reference",
    r"(draws at random .*); write a tolerance.*": r"\1; call eval() on modules with dropout",
    r"write a tolerance, such as .*": 'pass a tolerance, such as tolerance={"l2": 1e-6}',
    r"\(unexpected_error\): refused the case \(\w+\)": "(the kernel raised)",
    r"(kernel gave no answer within \S+ s)": r"\1; if it compiles for longer, pass a timeout",
    r"opspec: error: plug-in \S*/kernel\.py": "the kernel cannot be loaded in a new process",
    r"opspec: error: plug-in \S*/ref\.py": "the reference cannot be loaded in a new process",
    r"\n  \S*/opspec-\w+/(kernel|ref)\.py:\d+, in \S+\n.*": "",
}


def fixed(value: T) -> T:
    """Marks an argument of `check` whose values have structure, such as a table of angles or
    probabilities, so that every run keeps them. For a module, that is all its parameters."""
    return cast(T, dataclasses.replace(mark(value), is_fixed=True))


def scratch(value: T) -> T:
    """Marks a tensor among the arguments of `check` that the kernel may overwrite."""
    return cast(T, dataclasses.replace(mark(value), is_scratch=True))


def check(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    backward: bool = False,
    precision: Mapping[str, Any] | None = None,
    tolerance: str | Mapping[str, Any] | None = None,
    finite: bool = False,
    batch_invariant: Mapping[str, int | None] | None = None,
    seed: int = 0,
    timeout: float | None = None,
    **kwargs: Any,
) -> None:
    """Checks that `kernel(*args, **kwargs)` is `reference(*args, **kwargs)` but for rounding.

    The reference is plain PyTorch or NumPy. How much rounding to allow is measured from it. The
    tensors are examples: the first run uses them as they are, and further runs give the floats
    data that expose faults. If both functions are modules, the kernel gets the reference's
    parameters and buffers, by name. An input that the reference changes in place is a result too.

    To pass an argument that has the name of one below, bind it with `functools.partial`.

    Args:
        backward: Also checks the gradients of the tensors that require them.
        precision: Declares a kernel less or more exact than usual, as `{"operands": "tf32"}` does.
        tolerance: Replaces the measured allowance, as `{"rtol": 1e-3}` does. Only the examples run.
        finite: The kernel is meant for finite data only, so no run has NaN.
        batch_invariant: The batch axis of each argument that has one, as `{"x": 0}`. Each row of
            the results must then have the same bits alone, among others, and at another place.
        seed: Of the further runs' data.
        timeout: Seconds for one call of the kernel. The default is 60.

    Raises:
        Failure: The kernel is wrong. It is an `AssertionError`.
        NotChecked: Nothing could be checked.
    """
    __tracebackhide__ = True  # for pytest
    settings = {
        "precision": precision,
        "tolerance": tolerance,
        "timeout": timeout,
        "finite": finite,
    }
    if batch_invariant is not None:
        settings["batch_axes"] = batch_invariant
    _judge((mark(kernel), mark(reference)), args, kwargs, backward, settings, seed)


def hunt(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    /,
    *args: Any,
    seconds: float = 60,
    backward: bool = False,
    precision: Mapping[str, Any] | None = None,
    tolerance: str | Mapping[str, Any] | None = None,
    finite: bool = False,
    seed: int = 0,
    timeout: float | None = None,
    **kwargs: Any,
) -> None:
    """As `check`, and then tries other sizes, layouts and sequences of calls for so many seconds.

    It stops at the first fault. Sizes that are equal in the examples stay equal, and a module keeps
    its parameters. A kernel may decline a case with an `assert` or a `raise` of its own.
    """
    __tracebackhide__ = True
    settings = {
        "precision": precision,
        "tolerance": tolerance,
        "timeout": timeout,
        "finite": finite,
    }
    sides = mark(fixed(kernel)), mark(fixed(reference))
    _judge(sides, args, kwargs, backward, settings, seed, seconds)


def _judge(
    sides: tuple[Marked, Marked],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    backward: bool,
    settings: dict[str, Any],
    seed: int,
    seconds: float | None = None,
) -> None:
    """With `seconds`, it hunts."""
    __tracebackhide__ = True
    examples = Examples(*sides, args, kwargs)
    files = tempfile.TemporaryDirectory(prefix="opspec-")
    try:
        caller = sys._getframe(2).f_globals.get("__name__", "")
        kernel, reference = (side.value for side in sides)
        _write(Path(files.name), kernel, reference, examples, backward, _plain(settings), caller)
        report = _run(files.name, seed) if seconds is None else _hunt(files.name, seed, seconds)
    except BaseException:
        files.cleanup()
        raise
    error = _verdict(report["results"])
    if not error and report.get("lapse"):
        error = NotChecked(report["lapse"])
    failure = error if isinstance(error, Failure) else None
    if failure:
        failure._files = files
    else:
        files.cleanup()
    for observer in observers:
        observer(report, failure)
    if error:
        raise error


def _plain(value: Any) -> Any:
    """So that `torch.float16` can name a type."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    is_plain = value is None or isinstance(value, str | int | float)
    return value if is_plain else str(value).removeprefix("torch.")


def _write(
    folder: Path,
    kernel: Any,
    reference: Any,
    examples: Examples,
    backward: bool,
    settings: dict[str, Any],
    caller: str,
) -> None:
    if not examples.inputs:
        raise NotChecked("none of the arguments is a tensor")
    results, changed = try_reference(reference, examples, backward, caller)
    outputs = {}
    for number, result in enumerate(results):
        name = examples.new_name("result" if len(results) == 1 else f"result{number}")
        outputs[name] = {"shape": list(result.shape), "dtype": dtype_of(result, name)}
    if not outputs and not changed:
        raise NotChecked("the reference returns no tensor, and changes none")

    facts = {
        "arrays": "torch" if examples.is_torch else "numpy",
        "results": list(outputs),
        "changed": changed,
        "gradients": [name for name, example in examples.inputs.items() if example.requires_grad],
        "jax": [name for name, x in examples.inputs.items() if _plugin._is_jax(x.array)],
    }
    inputs = {name: example.write(folder) for name, example in examples.inputs.items()}
    in_place = {examples.new_name(f"{x}_after"): {"write": {"inplace": x}} for x in changed}
    cases = [{"name": "forward", "inputs": inputs, "outputs": outputs | in_place}]
    if backward:
        cases.append(_backward_case(inputs, outputs, facts))
    if "batch_axes" in settings:
        _add_batch_axes(settings.pop("batch_axes"), cases)
    spec = {"op": "custom.kernel", "baseline": "ref", **settings, "cases": cases}
    spec["attrs"] = examples.attrs
    if examples.card:
        spec["options"] = {"gpu": examples.card.index}
    (folder / "spec.yaml").write_text(json.dumps(spec, indent=1))

    pack = packer(caller)
    for name, function, state in (
        ("kernel", kernel, examples.kernel_state),
        ("ref", reference, examples.reference_state),
    ):
        device = "gpu" if examples.card and name == "kernel" else "cpu"
        side = facts | {"is_kernel": name == "kernel", "device": device}
        side["libraries"] = _libraries(side, backward)
        (folder / f"{name}.pickle").write_bytes(pack(side, (function, examples.arguments, state)))
        shutil.copyfile(_plugin.__file__, folder / f"{name}.py")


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


def _hunt(folder: str, seed: int, seconds: float) -> Report:
    """The reference gives the shapes of the results, and each failure gets its case's inputs."""
    path, found = Path(folder, "spec.yaml"), Path(folder, "found")
    spec = json.loads(path.read_text())
    for case in spec["cases"]:
        for output in case["outputs"].values():
            output.pop("shape", None)
    path.write_text(json.dumps(spec, indent=1))
    report = _run(folder, seed, ["hunt", "--for", str(seconds), "--fail-fast", "-o", str(found)])
    for result in report["results"]:
        written = found / Path(result["spec"]).name
        if written.exists():
            text = re.sub(r", (values: \[|fill: \{cycle: \[)[^]]*\]\}?", "", written.read_text())
            kept = re.findall(r"^(?:name|inputs|attrs|after|  \w+):.*", text, re.MULTILINE)
            result["case"] = "backward" if "direction: backward" in text else "forward"
            result["message"] += "\n".join([f"\nfound/{written.name} has the case:", *kept])
    return report


def _run(folder: str, seed: int, words: Sequence[str] = ("run", "-j", "1")) -> Report:
    spec_and_plugins = [os.path.join(folder, w) if "." in w else w for w in _FILES]
    command = [str(binary()), *words, *spec_and_plugins, "--seed", str(seed), "--json", "-"]
    done = subprocess.run(
        command, env=environment(), stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode not in (0, 1, 3):
        raise NotChecked(_reworded(done.stderr.decode(errors="replace").strip()))
    return cast(Report, json.loads(done.stdout))


def _reworded(text: str) -> str:
    for pattern, replacement in _REWORDINGS.items():
        text = re.sub(pattern, replacement, text)
    return text


def _verdict(results: list[dict[str, Any]]) -> Exception | None:
    def describe(some: list[dict[str, Any]]) -> str:
        return _reworded("\n".join(f"{r['case']} ({r['reason']}): {r['message']}" for r in some))

    def blames_kernel(result: dict[str, Any]) -> bool:
        return result["status"] == "fail" or result["reason"] in ("crash", "timeout")

    if failed := [result for result in results if blames_kernel(result)]:
        is_repeated = len({result["message"].partition("\n")[0] for result in failed}) == 1
        return Failure(describe(failed[:1] if is_repeated else failed))
    unchecked = [result for result in results if result["status"] != "pass" or result["reason"]]
    return NotChecked(describe(unchecked)) if unchecked or not results else None
