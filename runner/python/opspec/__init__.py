"""opspec tests tensor kernels, and tells rounding from bugs. See `check`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from opspec._check import Failure, NotChecked, check, fixed, hunt, scratch

__all__ = ["Failure", "NotChecked", "check", "fixed", "hunt", "scratch"]


def __getattr__(name: str) -> Any:
    """The `opspec` command imports this file at every start, and needs none of these."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from opspec import _check

    return getattr(_check, name)
