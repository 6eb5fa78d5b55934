"""What a function returned: checked, and copied into the worker's outputs."""

from typing import Any

from .arrays import Arrays
from .call import Call, Duty, Tensor
from .errors import Refusal, Status


def flatten(result: object) -> list[object]:
    if isinstance(result, tuple | list):
        return [item for part in result for item in flatten(part)]
    return [result]


def _gradients_by_name(result: dict[Any, object], call: Call) -> list[object]:
    """The key of a gradient is `dx` or `x`. Others are not wanted."""
    results = []
    for x, output in zip(call.inputs, call.outputs, strict=False):
        item = result.get(output.port, result.get(x.port)) if x and output else None
        if x and isinstance(item, list | tuple):
            index = int(x.name.partition("[")[2].rstrip("]") or 0)
            item = item[index] if index < len(item) else None
        results.append(item)
    return results


def _gradients_in_place(results: list[object], call: Call) -> list[object]:
    """A function may give gradients that are not wanted, leave out the inputs that can have none,
    or end with a None for each attribute, as a torch.autograd.Function does."""
    kinds = ("f", "bf", "c")
    floats = [slot for slot, x in enumerate(call.inputs) if x and x.dtype.startswith(kinds)]
    fits_inputs = all(item is None or slot in floats for slot, item in enumerate(results))
    if len(results) == len(floats) and not fits_inputs:
        by_slot = dict(zip(floats, results, strict=True))
        return [by_slot.get(slot) for slot in range(len(call.outputs))]
    while len(results) > len(call.outputs) and results[-1] is None:
        results = results[:-1]
    return results


def pair(result: object, call: Call) -> list[tuple[Tensor, object]]:
    """Results stand either for just the wanted outputs, or each in its output's place."""
    wanted = [output for output in call.outputs if output]
    if result is None:
        return [(output, None) for output in wanted]
    is_backward = any(call.dy)
    if is_backward and isinstance(result, dict):
        result = _gradients_by_name(result, call)
    results = flatten(result)
    if len(results) == len(wanted) and all(item is not None for item in results):
        return list(zip(wanted, results, strict=True))
    count = f"{len(results)} result{'' if len(results) == 1 else 's'}"
    results = _gradients_in_place(results, call) if is_backward else results
    left_out = [output for output in call.outputs[len(results) :] if output]
    if len(results) > len(call.outputs) or any(
        output.name not in call.optional_outputs for output in left_out
    ):
        names = ", ".join(output.name for output in wanted)
        raise Refusal(Status.MISMATCH, f"{call.function} returned {count} for {names}")
    results += [None] * (len(call.outputs) - len(results))
    return [(output, item) for output, item in zip(call.outputs, results, strict=True) if output]


def check_absent(output: Tensor, call: Call, extras: frozenset[str]) -> None:
    if "out" in extras or call.write_of(output) == "inplace":
        return
    if output.name in call.optional_outputs and "outputs" not in extras:
        raise Refusal(Status.UNSUPPORTED, f"{call.function} does not give {output.name}")
    raise Refusal(Status.MISMATCH, f"{output.name}: {call.function} returned None for it")


def _check_form(array: Any, target: Any, output: Tensor, call: Call, is_told: bool) -> None:
    if array.dtype != target.dtype:
        if output.name in call.retyped_outputs and not is_told:
            why = f"the case wants {output.name} in {output.dtype}"
            raise Refusal(Status.UNSUPPORTED, f'{why}, and {call.function} does not name "outputs"')
        message = f"{call.function} returned {array.dtype}, not {target.dtype}"
        raise Refusal(Status.MISMATCH, f"{output.name}: {message}, the type that the case gives it")
    if array.shape != target.shape:
        message = f"{call.function} returned the shape {list(array.shape)}, not {output.shape}"
        raise Refusal(Status.MISMATCH, f"{output.name}: {message}")


def accept(item: object, output: Tensor, call: Call, arrays: Arrays) -> Any:
    array = arrays.accept(item, arrays.dtype(output.dtype))
    if array is None:
        message = f"{call.function} returned a {type(item).__name__}, not {arrays.noun}"
        raise Refusal(Status.MISMATCH, f"{output.name}: {message}")
    return array


def store_values(results: list[tuple[Tensor, Any]], call: Call, arrays: Arrays) -> None:
    """For a baseline, whose results may be of any type that their output holds exactly."""
    # All are copied first, since one may be a view of an input that another is to overwrite.
    copies = [arrays.convert(array, arrays.dtype(output.dtype)) for output, array in results]
    for (output, array), copy in zip(results, copies, strict=True):
        target = arrays.view(output)
        back = arrays.convert(copy, array.dtype)
        is_kept = array.dtype == copy.dtype or ((back == array) | (array != array)).all()
        _check_form(copy if is_kept else array, target, output, call, is_told=True)
        arrays.copy(target + copy if output.write_add else copy, target)


def store_results(result: object, call: Call, extras: frozenset[str], arrays: Arrays) -> None:
    """`extras` are those of `out`, `outputs` and their like that the function names."""
    results = []
    for output, item in pair(result, call):
        if item is None:
            check_absent(output, call, extras)
        else:
            results.append((output, accept(item, output, call, arrays)))
    if call.duty == Duty.BASELINE and "out" not in extras:
        store_values(results, call, arrays)
        return
    for output, array in results:
        target = arrays.view(output)
        _check_form(array, target, output, call, "out" in extras or "outputs" in extras)
        # Copying would make it pass for a kernel that works in place.
        is_inplace = output.size and call.write_of(output) == "inplace"
        if is_inplace and arrays.address(array) != arrays.address(target):
            message = f"{output.name} is to be written in place, but {call.function} made a new one"
            raise Refusal(Status.UNSUPPORTED, message)
        arrays.copy(array, target)
