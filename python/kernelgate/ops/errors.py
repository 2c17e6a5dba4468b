"""Turns an exception into the ABI's status and reason. It needs no PyTorch, whose lack may be the error."""

import ctypes
import enum
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from ..locations import PACKAGE

Status = enum.IntEnum("Status", "OK UNSUPPORTED ERROR DEVICE_LOST OUT_OF_MEMORY UNAVAILABLE", start=0)


class Message(ctypes.Structure):
    _fields_ = (("text", ctypes.c_void_p), ("capacity", ctypes.c_size_t))


class StatusError(Exception):
    """Ends a call from the host with a status and a reason."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def write(message: Any, text: str) -> None:
    """A text that is too long keeps its first line and its end, which is where a traceback has the cause."""
    data, room = text.encode(errors="backslashreplace"), message[0].capacity - 1
    if len(data) > room:
        head = data[: room // 4].partition(b"\n")[0] + b"\n...\n"
        data = head + data[len(head) - room :].decode(errors="ignore").encode()
    ctypes.memmove(message[0].text, data + b"\0", len(data) + 1)


def summary(error: BaseException) -> str:
    """An error with no message, such as a bare `assert`, is told by the line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = str(error).strip().splitlines() or [frame.line for frame in frames[-1:] if frame.line]
    return f"{type(error).__name__}: {lines[0]}" if lines else type(error).__name__


def is_framework(file: str) -> bool:
    folders = [
        os.path.dirname(str(sys.modules[name].__file__))
        for name in ("torch", "triton")
        if name in sys.modules
    ]
    return file.startswith(("<frozen", *(f"{folder}/" for folder in [PACKAGE, *folders])))


def with_traceback(error: BaseException) -> str:
    """What went wrong, and then the frames that are the user's."""
    shown = traceback.TracebackException.from_exception(error)
    own = [frame for frame in shown.stack if not is_framework(frame.filename)]
    shown.stack[:] = own or shown.stack
    return f"{summary(error)}\n{''.join(shown.format()).rstrip()}"


def guarded(function: Callable[..., object]) -> Callable[..., int]:
    """No exception crosses the ABI. The function is not given the last argument, which takes the reason."""

    def call(*arguments: Any) -> int:
        try:
            function(*arguments[:-1])
        except StatusError as error:
            write(arguments[-1], str(error))
            return error.status
        except BaseException as error:
            write(arguments[-1], with_traceback(error))
            return Status.ERROR
        return Status.OK

    return call
