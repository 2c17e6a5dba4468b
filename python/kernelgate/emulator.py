"""The emulator in this process, which `kernelgate exec` has started."""

import ctypes
import functools
import os
import sys
import sysconfig
from dataclasses import dataclass
from enum import Enum
from types import FrameType
from typing import NoReturn

from .locations import root

DEVICE = os.environ.get("KERNELGATE_EMU_DEVICE", "")
JOURNAL = os.environ.get("KERNELGATE_EMU_JOURNAL", "")
ARCH = DEVICE.removeprefix("emu-")
IS_AMD = ARCH.startswith("gfx")


class Record(Enum):
    """As in <kernelgate/emu/journal.h>."""

    NAME = "K"
    STARTED = "S"
    ENDED = "E"
    FINDING = "F"
    UNSUPPORTED = "U"
    TOO_LARGE = "L"
    TESTED = "T"
    DEFINED = "D"
    SOURCE = "C"
    TEST_FILE = "P"


@dataclass(frozen=True)
class Report:
    """A finding, or the reason that something could not be run."""

    record: Record
    text: str


class NoVerdictError(RuntimeError):
    """The program has reached something that kernelgate cannot run."""


# A script's line is in none of these.
FRAMEWORKS = {"kernelgate", "torch", "triton", "tvm_ffi", "_pytest", "pluggy", "pytest"}
STANDARD_LIBRARY = sysconfig.get_path("stdlib")


def is_users(frame: FrameType) -> bool:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    file = frame.f_code.co_filename
    is_standard = package in sys.stdlib_module_names and file.startswith(STANDARD_LIBRARY)
    return package not in FRAMEWORKS and not is_standard and not file.startswith("<frozen")


def script_line() -> str:
    """The innermost line of the user's Python, and the outermost if that is another."""
    lines = []
    frame: FrameType | None = sys._getframe()
    while frame is not None and not str(frame.f_globals.get("__name__")).startswith(
        ("_pytest", "kernelgate.ops.worker")
    ):
        if is_users(frame):
            lines.append(f"{os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}")
        frame = frame.f_back
    return f"{lines[0]} (from {lines[-1]})" if len(lines) > 1 else "".join(lines)


@functools.cache
def kept_text(text: str) -> "ctypes.Array[ctypes.c_char]":
    return ctypes.create_string_buffer(os.fsencode(text))


SCRIPT_LINE_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_void_p)(lambda: ctypes.addressof(kept_text(script_line())))


def runtime_path() -> str:
    """The library that stands in for the vendor's runtime."""
    return str(root() / "lib/emu" / ("libamdhip64.so.7" if IS_AMD else "libcudart.so.13"))


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(runtime_path(), ctypes.RTLD_GLOBAL)
    loaded.kernelgate_set_script_line(SCRIPT_LINE_CALLBACK)
    return loaded


def note(record: Record, *fields: str, kernel: str = "") -> None:
    texts = [os.fsencode(text) for text in (kernel, *fields, "", "", "")[:5]]
    library().kernelgate_note(ctypes.c_char(record.value.encode()), *texts)


def refuse(reason: str) -> NoReturn:
    """Leaves the test, or the command, with no verdict. That holds even if the error is caught."""
    note(Record.UNSUPPORTED, script_line(), reason)
    raise NoVerdictError(reason)


def report_finding(kernel: str, kind: str, title: str, detail: str) -> bool:
    """Returns false if it is waived."""
    earlier = len(settle())
    texts = (kernel, kind, title, script_line().partition(" (from ")[0], detail)
    library().kernelgate_report(*map(os.fsencode, texts))
    return len(settle()) > earlier


class CurrentTest:
    name = ""
    journal_offset = 0  # The bytes before it have been read, or are from before the test.
    kernels: dict[str, str]  # By their ids in the journal.
    reports: list[Report]


def enter_test(name: str, budget: float) -> None:
    """The processes that it starts belong to it too."""
    library().kernelgate_enter_test(os.fsencode(name), ctypes.c_double(budget))
    os.environ["KERNELGATE_EMU_TEST"] = name
    CurrentTest.name = name.replace("\t", " ").replace("\n", " ")
    CurrentTest.journal_offset = os.path.getsize(JOURNAL)
    CurrentTest.kernels, CurrentTest.reports = {}, []


def settle() -> list[Report]:
    """Waits for the device, and returns what has been reported since the test began."""
    library().kernelgate_settle()
    with open(JOURNAL, "rb") as journal:
        journal.seek(CurrentTest.journal_offset)
        lines = journal.read().split(b"\n")[:-1]
    for line in lines:
        CurrentTest.journal_offset += len(line) + 1
        letter, subject, *fields = line.decode(errors="replace").split("\t")
        kernel = CurrentTest.kernels.get(subject)
        if letter == Record.NAME.value and fields[1] == CurrentTest.name:
            CurrentTest.kernels[subject] = fields[0] or "host code"
        elif kernel and letter == Record.FINDING.value:
            kind, title, where, _, detail = fields
            CurrentTest.reports.append(
                Report(Record.FINDING, f"{kernel}: {title} at {where} [{kind}]\n  {detail}")
            )
        elif kernel and letter in (Record.UNSUPPORTED.value, Record.TOO_LARGE.value):
            CurrentTest.reports.append(Report(Record(letter), fields[1]))
    return list(CurrentTest.reports)
