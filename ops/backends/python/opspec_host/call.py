"""One case as the C worker describes it. The fields stand in runner/worker/call_json.c's order."""

import enum
from typing import Any, NamedTuple


class Duty(enum.IntEnum):
    """As in runner/wire/messages.h."""

    KERNEL = 0
    BASELINE = 1
    CHECK = 2
    TIMED = 3
    MEASURE = 4
    SHAPES = 5
    INPUTS = 6


class Tensor(NamedTuple):
    name: str  # with its index, if it is one of a list: "x[1]"
    dtype: str
    shape: list[int]
    strides: list[int]  # in elements
    address: int  # of the lowest byte that it spans
    size: int  # bytes that it spans
    offset: int  # elements from `address` to the first one
    write_add: bool
    packing: str  # a packed layout, or a 4-bit type whose elements lie two to a byte, or ""
    sparse: list[Any] | None = None  # format, sorted, then rows, columns and values as tensors

    @property
    def port(self) -> str:
        return self.name.partition("[")[0]


def _tensors(items: list[Any]) -> list[Tensor | None]:
    return [Tensor(*fields) if fields else None for fields in items]


class Rounding(NamedTuple):
    """For Duty.MEASURE and Duty.SHAPES."""

    run: int  # 0 is exact
    seed: int
    is_random: bool
    intermediates: str  # the declared type, or ""

    # The case's own type of each tensor, by name.
    inputs: dict[str, str]  # dy and the operands of fused steps too
    outputs: dict[str, str]


class Call(NamedTuple):
    function: str
    is_invalid: bool
    attrs: dict[str, Any]
    options: dict[str, Any]
    inputs: list[Tensor | None]
    dy: list[Tensor | None]
    outputs: list[Tensor | None]
    post: list[tuple[str, dict[str, Any], list[Any] | None]]
    precision: list[float]  # as in opspec_precision

    # The Signature of runner/wire/messages.h.
    duty: int
    input_names: list[str]
    list_names: list[str]
    attr_names: list[str]
    flag_names: list[str]
    changed_attrs: list[str]
    optional_outputs: list[str]
    retyped_outputs: list[str]
    tries_inplace: bool

    rounding: Rounding

    @classmethod
    def parse(cls, fields: list[Any]) -> "Call":
        fields[4:7] = map(_tensors, fields[4:7])
        fields[-1] = Rounding(*fields[-1])
        return cls(*fields)

    def write_of(self, output: Tensor) -> str:
        """The spec's `write` for one of the outputs."""
        if output.write_add:
            return "add"
        shares = any(x and x.address == output.address for x in self.inputs + self.dy)
        return "inplace" if shares else "overwrite"
