"""Makes a test of each kernel that a test module declares. The test runs `kernelgate check` on it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import pytest

from .. import emulator
from ..locations import program, root
from . import registry
from .kernels import Kernel

NO_VERDICT = 3


def environment_outside_exec() -> dict[str, str]:
    """The harness chooses its own device, and writes its own results."""
    ours = str(root() / "lib/emu")
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("KERNELGATE_EMU_", "PYTEST_"))
    }
    for name in own.keys() & {"LD_AUDIT", "LD_LIBRARY_PATH"}:
        own[name] = ":".join(entry for entry in own[name].split(":") if not entry.startswith(ours))
    # With what conftest.py and pytest's `pythonpath` have added.
    return own | {"KERNELGATE_PYTHON": sys.executable, "PYTHONPATH": ":".join(filter(None, sys.path))}


class KernelTest(pytest.Item):
    def __init__(self, *, kernel: Kernel, **others: Any) -> None:
        super().__init__(**others)
        self.kernel = kernel

    def runtest(self) -> None:
        from ..building import compiling

        command = [str(program()), "check", str(self.path), "--json"]
        command += [f"--filter={self.kernel.op.name}", f"--variant={self.kernel.variant}"]
        if emulator.DEVICE:
            command.append(f"--device={emulator.DEVICE}")
        if config := self.config.getoption("kernelgate_config"):
            command.append(f"--config={config}")
        # The harness has a watchdog of its own.
        with compiling(), tempfile.TemporaryDirectory(prefix="kernelgate-") as out:
            done = subprocess.run(
                [*command, f"--out={out}"],
                env=environment_outside_exec(),
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        if emulator.JOURNAL and done.stdout:
            self.tell_exec(json.loads(done.stdout), done.returncode)
        if done.returncode != 0:
            pytest.fail(done.stderr, pytrace=False)

    def tell_exec(self, summary: dict[str, Any], code: int) -> None:
        if any(case["status"] in ("pass", "fail") for case in summary["cases"]):
            for record in (emulator.Record.STARTED, emulator.Record.ENDED):
                emulator.note(record, kernel=self.name)
        if code == NO_VERDICT:
            emulator.refuse("; ".join(summary["no_verdict"]))

    def reportinfo(self) -> tuple[os.PathLike[str], int, str]:
        return self.path, 0, self.name


def tests_of(module: pytest.Module) -> Iterator[KernelTest]:
    for kernel in registry.declared_by(module.obj)[1]:
        yield KernelTest.from_parent(module, name=f"{kernel.op.name}[{kernel.variant}]", kernel=kernel)
