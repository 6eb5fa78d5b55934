"""What goes wrong in a plug-in, as the C worker wants to hear of it."""

import dis
import enum
import os
import re
import traceback
from types import FrameType, TracebackType


class Status(enum.IntEnum):
    """Those of opspec/kernel.h, then those of runner/worker/hosted.c."""

    OK = 0
    UNSUPPORTED = 1
    INVALID_ARGUMENT = 2
    OUT_OF_MEMORY = 3
    FAILED = 4
    MISUSE = 5  # the plug-in breaks the convention, which no expected error excuses
    MISMATCH = 6
    SLIP = 7  # a mistake in the code, which only a spec that quotes it can expect


class Refusal(Exception):
    """The host's own word on a case or a plug-in."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


# Python's words for code that no input could make right. Another TypeError may refuse a dtype.
WRONG_CALL = re.compile(
    r"(keyword|positional) argument|multiple values for|missing \d+ required"
    r"|object is not (callable|subscriptable|iterable)|'NoneType'"
)


def _is_plugins(frame: FrameType, plugin: str) -> bool:
    """Whether it runs the plug-in, or a module or package that lies beside it. A folder there that
    is on the path itself, as that of a virtual environment is, holds libraries."""
    path, plugin = frame.f_globals.get("__file__"), os.path.realpath(plugin)
    if not isinstance(path, str):
        return False
    if os.path.realpath(path) == plugin:
        return True
    head, _, rest = os.path.relpath(path, os.path.dirname(plugin)).partition(os.sep)
    return not rest or head == str(frame.f_globals.get("__name__")).partition(".")[0]


def _steps(error: BaseException) -> list[TracebackType]:
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    return steps


def _raising_frame(error: BaseException) -> FrameType | None:
    """Compiled code has no frame, so its caller's is the last, but stands at no `raise`."""
    last = _steps(error)[-1]
    opcode = last.tb_frame.f_code.co_code[last.tb_lasti : last.tb_lasti + 1]
    return last.tb_frame if opcode == bytes([dis.opmap["RAISE_VARARGS"]]) else None


def _is_raised_by_plugin(error: BaseException, plugin: str) -> bool:
    frame = _raising_frame(error)
    return frame is not None and _is_plugins(frame, plugin)


def is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` or an `assert` of the kernel's author stopped it, and no framework's."""
    frame = _raising_frame(error)
    package = str(frame.f_globals.get("__name__")).partition(".")[0] if frame else None
    return package not in (None, "numpy", "torch", "triton", "jax", "onnxruntime", "opspec_host")


def status_of(error: BaseException, plugin: str) -> Status:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, NotImplementedError):
        return Status.UNSUPPORTED if _is_raised_by_plugin(error, plugin) else Status.FAILED
    if isinstance(error, ValueError):
        return Status.INVALID_ARGUMENT
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return Status.OUT_OF_MEMORY
    if isinstance(error, NameError | AttributeError | ImportError | SyntaxError):
        return Status.SLIP
    if isinstance(error, TypeError) and WRONG_CALL.search(str(error)):
        return Status.SLIP
    return Status.FAILED


MOST_FRAMES = 8
HOST_FOLDER = os.path.dirname(os.path.realpath(__file__))


def _is_shown(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    return not path.startswith("<") and not os.path.realpath(path).startswith(HOST_FOLDER + os.sep)


def format_frames(error: BaseException, plugin: str) -> str:
    """The last frames of the traceback, and the plug-in's own last ones however deep they lie."""
    deeper = _steps(error.__cause__)[1:] if error.__cause__ else []  # as in Triton's interpreter
    steps = [step for step in _steps(error) + deeper if _is_shown(step.tb_frame)]
    own = [step for step in steps if _is_plugins(step.tb_frame, plugin)]
    kept = own[-MOST_FRAMES:] + steps[-MOST_FRAMES:]
    lines: list[str] = []
    for step in steps:
        if step in kept:
            [frame] = traceback.extract_tb(step, limit=1)
            lines.append(f"  {_shorten(frame.filename)}:{frame.lineno}, in {frame.name}")
            lines.append(f"    {frame.line}")
        elif lines[-1:] != ["  ..."]:
            lines.append("  ...")
    return "\n".join(lines)


def _shorten(path: str) -> str:
    return os.path.realpath(path).removeprefix(os.getcwd() + os.sep)


def describe(error: BaseException, plugin: str) -> str:
    """The exception as Python prints it, and then where it was raised."""
    if isinstance(error, Refusal):
        return str(error)
    headline = "".join(traceback.format_exception_only(error)).strip()
    return f"{headline}\n{format_frames(error, plugin)}".rstrip()
