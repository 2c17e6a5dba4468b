"""Prints a table of what the emulator and compute-sanitizer find in the same faulty and right kernels.

    python -m benchmarks.emu.sanitizer build/bin/kernelgate

It needs a Hopper card.
"""

import json
import marshal
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.emu import cuda_module
from tests.emu.ptx.faults import FAULTS

TOOLS = ["memcheck", "racecheck", "initcheck", "synccheck"]
SECONDS = 25


def emulator_finds(program: Path, launch: object, folder: Path) -> str:
    done, _ = cuda_module.run_on_emulator(program, "sm_90", [launch], folder)
    kernels = json.loads(done.stdout)["kernels"]
    return (
        ", ".join(sorted({found["check"] for kernel in kernels for found in kernel["findings"]})) or "nothing"
    )


def sanitizer_finds(launch: object, folder: Path) -> str:
    """The tools that report an error or a warning."""
    (folder / "request").write_bytes(marshal.dumps([launch]))
    found = []
    for tool in TOOLS:
        command = [
            "timeout",
            "-s",
            "KILL",
            str(SECONDS),
            "compute-sanitizer",
            "--tool",
            tool,
            sys.executable,
            cuda_module.__file__,
        ]
        done = subprocess.run(
            [*command, "request", "answer"], cwd=folder, capture_output=True, text=True, check=False
        )
        if "SUMMARY" not in done.stdout:
            return "hangs" if done.returncode in (-9, 137) else f"did not run: {done.stdout}{done.stderr}"
        if not re.search(r"SUMMARY: 0 (errors|hazards)", done.stdout):
            found.append(tool)
    return ", ".join(found) or "nothing"


def row_of(title: str) -> str:
    cells = [title]
    for is_faulty in (True, False):
        launch = FAULTS[title].launch(is_faulty)
        with tempfile.TemporaryDirectory() as folder:
            cells += [
                emulator_finds(Path(sys.argv[1]).resolve(), launch, Path(folder)),
                sanitizer_finds(launch, Path(folder)),
            ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    print("| Fault | Emulator | compute-sanitizer | Its twin: emulator | Its twin: compute-sanitizer |")
    print("|---|---|---|---|---|")
    with ThreadPoolExecutor(8) as pool:
        for row in pool.map(row_of, FAULTS):
            print(row, flush=True)
