"""What goes wrong in a plug-in, as the C worker wants to hear of it."""

import enum
import os
import traceback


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


def status_of(error: BaseException) -> Status:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, NotImplementedError):
        return Status.UNSUPPORTED
    if isinstance(error, ValueError):
        return Status.INVALID_ARGUMENT
    if isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError":
        return Status.OUT_OF_MEMORY
    if isinstance(error, NameError | AttributeError | ImportError | SyntaxError):
        return Status.SLIP
    return Status.FAILED


MOST_FRAMES = 8
HOST_FOLDER = os.path.dirname(os.path.realpath(__file__))


def _is_users(frame: traceback.FrameSummary, plugin: str) -> bool:
    path = os.path.realpath(frame.filename)
    if path == plugin:
        return True
    is_library = os.path.dirname(path) == HOST_FOLDER or "-packages/" in path
    return not is_library and not path.startswith(os.path.dirname(os.__file__) + os.sep)


def users_frames(error: BaseException, plugin: str) -> str:
    """The last frames of the traceback that lie neither in this host nor in a library."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith("<") and _is_users(frame, os.path.realpath(plugin))
    ]
    return "\n".join(
        f"  {_shorten(frame.filename)}:{frame.lineno}, in {frame.name}\n    {frame.line}"
        for frame in frames[-MOST_FRAMES:]
    )


def _shorten(path: str) -> str:
    return os.path.realpath(path).removeprefix(os.getcwd() + os.sep)


def describe(error: BaseException, plugin: str) -> str:
    """The exception as Python prints it, and then where it was raised."""
    if isinstance(error, Refusal):
        return str(error)
    headline = "".join(traceback.format_exception_only(error)).strip()
    return f"{headline}\n{users_frames(error, plugin)}".rstrip()
