"""Tells `exec` what the tests have imported."""

import inspect
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

from .. import emulator
from ..emulator import Record


def is_helper_of_tests(file: Path, project: Path) -> bool:
    folders = file.relative_to(project).parts[:-1] if file.is_relative_to(project) else ()
    return file.name == "conftest.py" or not {"test", "tests", "testing"}.isdisjoint(folders)


def note_what_was_loaded(config: pytest.Config, items: Sequence[pytest.Item]) -> None:
    if backend := sys.modules.get("kernelgate.triton_backend"):
        backend.note_kernels()
    # `pr` sets this for the base.
    if not (head := os.environ.get("KERNELGATE_HEAD")):
        return
    project = config.invocation_params.dir
    files = [
        Path(file)
        for module in list(sys.modules.values())
        if isinstance(file := inspect.getattr_static(module, "__file__", None), str)
    ]
    for file in {item.path for item in items} | {file for file in files if is_helper_of_tests(file, project)}:
        emulator.note(Record.TEST_FILE, str(file))
    # The base's results would then excuse what the change breaks.
    for name in (file.relative_to(head) for file in files if file.is_relative_to(head)):
        if (project / name).exists():
            emulator.note(Record.UNSUPPORTED, "", f"it imported the working tree's {name}")
