"""Timing one call of a function. The clock is the C worker's: see runner/worker/stopwatch.h."""

import ctypes
import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .arrays import Arrays
from .call import Call, Tensor
from .errors import Refusal, Status
from .results import accept, pair, store_results

SPOTS_AN_OUTPUT = 64

T = TypeVar("T")


class _Clock:
    start: Callable[[], None]
    stop: Callable[[], None]
    resume: Callable[[], None]
    restore: Callable[[], None]
    is_in_call = False


_clock = _Clock()


def use_clock(library: ctypes.CDLL) -> None:
    # These keep the interpreter's lock, so that no other Python thread gets a turn from them.
    _clock.start, _clock.stop, _clock.resume, _clock.restore = (
        ctypes.PYFUNCTYPE(None)((f"opspec_host_stopwatch_{step}", library))
        for step in ("start", "stop", "resume", "restore")
    )


def timed_part(part: Callable[[], T]) -> T:
    """For an adapter: runs `part`, which under --bench is all that counts of the current call."""
    if not _clock.is_in_call:
        return part()
    stop = _clock.stop
    _clock.start()
    result = part()
    stop()
    return result


def _plain(result: object, arrays: Arrays) -> object:
    """A subclass could put its work off until it is read."""
    if isinstance(result, tuple | list):
        return [_plain(item, arrays) for item in result]
    if isinstance(result, dict):
        return {key: _plain(item, arrays) for key, item in result.items()}
    return result if type(result) is arrays.plain_type else arrays.plain(result)


def _time(function: Callable[[], object], arrays: Arrays) -> object:
    stop, plain_type = _clock.stop, arrays.plain_type
    _clock.is_in_call = True
    try:
        _clock.start()
        result = function()
        if type(result) is not plain_type and result is not None:
            result = _plain(result, arrays)
        stop()
    finally:
        _clock.is_in_call = False
    return result


def _choose_spots(call: Call) -> dict[str, Any]:
    """The last element of each output, and others at random."""
    generator = np.random.default_rng()
    counts = {y.name: math.prod(y.shape) for y in call.outputs if y and y.size}
    return {
        name: np.append(count - 1, generator.integers(count, size=SPOTS_AN_OUTPUT - 1))
        for name, count in counts.items()
    }


def _time_work_left(array: Any, output: Tensor, call: Call, arrays: Arrays) -> None:
    """A view of an input, or a result in another layout, leaves work to whoever copies it."""
    target, address = arrays.view(output), arrays.address(array)

    def lies_in(tensor: Tensor | None) -> bool:
        return tensor is not None and 0 <= address - tensor.address < tensor.size

    if array.dtype != target.dtype or call.write_of(output) == "inplace" or lies_in(output):
        return
    if any(map(lies_in, call.inputs + call.dy)) or not arrays.is_laid_out_as(array, target):
        _clock.resume()
        arrays.copy(array, target)
        _clock.stop()


def run_timed(
    function: Callable[[], object],
    report: dict[str, Any],
    call: Call,
    extras: frozenset[str],
    arrays: Arrays,
) -> None:
    """Times the function, or else the part that it names, and stores what that has given."""
    spots = _choose_spots(call)
    result = _time(function, arrays)
    if "timed" in report:
        _clock.restore()
        result = _time(report["timed"], arrays)
    watched = []
    for output, item in pair(result, call):
        if item is None and "out" not in extras and call.write_of(output) != "inplace":
            continue
        array = arrays.view(output) if item is None else accept(item, output, call, arrays)
        if output.name in spots and list(array.shape) == output.shape:
            watched.append((output, array, arrays.sample(array, spots[output.name])))
    for output, array, _ in watched:
        _time_work_left(array, output, call, arrays)
    store_results(result, call, extras, arrays)
    for output, array, seen in watched:
        if arrays.sample(array, spots[output.name]) != seen:
            why = f"{output.name}: it was still being written after the call had returned"
            raise Refusal(Status.MISMATCH, why)
