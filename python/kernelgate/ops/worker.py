"""The harness's worker, inside Python. It turns each Python file that the job names into a plugin."""

import ctypes
import functools
import gc
import os
import sys
from pathlib import Path
from typing import Any

from .. import emulator
from ..building import Progress
from ..locations import root
from . import project
from .errors import Message, Status, StatusError, guarded, summary
from .mutant import use_edited_file

Load = ctypes.CFUNCTYPE(
    ctypes.c_int32, ctypes.c_char_p, ctypes.POINTER(ctypes.c_void_p), ctypes.POINTER(Message)
)


@functools.cache
def plugin_of(file: Path) -> Any:
    project.use_library_around(file)
    module = project.import_file(file)
    # These import PyTorch, which had to wait for the project's extensions to be known.
    from .fingerprints import loaded_files
    from .plugin_table import PluginTable

    # The base's results would then excuse what the change breaks.
    for borrowed in filter(project.in_base, map(Path.resolve, loaded_files())):
        raise emulator.NoVerdictError(f"it imported {borrowed}, which is the head's")
    table = PluginTable(module)
    gc.freeze()  # A collection of all that has been imported would take as long as timing several cases.
    return table


def load(path: bytes, table: Any) -> None:
    try:
        table[0] = ctypes.addressof(plugin_of(Path(os.fsdecode(path)).resolve()).table)
    except emulator.NoVerdictError as error:
        raise StatusError(Status.UNAVAILABLE, str(error)) from None
    except ModuleNotFoundError as error:
        advice = f"install it for {sys.executable}, or name another Python in KERNELGATE_PYTHON"
        raise StatusError(Status.UNAVAILABLE, f"{summary(error)}; {advice}") from None


def main() -> None:
    harness = ctypes.CDLL(str(root() / "lib/libkernelgateworker.so"))
    Progress.pause = staticmethod(lambda is_paused: harness.kernelgate_announce_compiler(is_paused))
    if emulator.DEVICE:
        emulator.library().kernelgate_leave_findings_to_harness()
    use_edited_file()
    harness.kernelgate_serve(Load(guarded(load)))
