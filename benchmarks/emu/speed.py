"""Measures the emulator with every check on, and exits with 1 if it misses a target.

    build/venv/bin/python benchmarks/emu/speed.py

It needs two idle cores, and a build that has the plugins for gfx942 and sm_90. Times are by the wall clock.
Triton's matmul is measured too where Triton is installed.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LEAST_GFLOPS = 2.0
LEAST_SPEEDUP = 1.7
# Each front end with its bundled matrix-core gemm.
MATMULS = [("gfx942", "hip", "mfma"), ("sm_90", "cuda", "mma"), ("sm_90", "cuda", "wgmma")]


def run(cores: list[int], *command: object) -> str:
    """Runs the command on those cores alone, and returns its output."""
    done = subprocess.run(
        ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": str(ROOT / "benchmarks/peers"), "OMP_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(done.args)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def judged(figure: str, target: str, is_met: bool) -> bool:
    print(f"{figure} (target: {target}){'' if is_met else ': MISSED'}", flush=True)
    return is_met


def measure_catalogue(program: Path, cores: list[int], folder: Path, rounds: int) -> bool:
    """The devices take turns, and the quickest round of each counts."""
    seconds: dict[str, list[float]] = {"wave64": [], "emu-gfx942": [], "emu-sm_90": []}
    for device in [*seconds] * rounds:
        plugin = "emu" if device.startswith("emu-") else "sim"
        start = time.perf_counter()
        options = ["--plugin", plugin, "--device", device, "--level", "quick", "--out", folder / device]
        output = run(cores, program, "check", *options, "--json")
        seconds[device].append(time.perf_counter() - start)
        passed = sum(case["status"] == "pass" for case in json.loads(output)["cases"])
        print(f"quick level on {device}: {passed} cases in {seconds[device][-1]:.1f} s", flush=True)
    simulated, amd, nvidia = map(min, seconds.values())
    is_quick = judged(
        f"emu-gfx942: {amd / simulated:.2f} of the simulator's time", "at most 1", amd <= simulated
    )
    return (
        judged(f"emu-sm_90: {nvidia / amd:.2f} of emu-gfx942's time", "at most 1.5", nvidia <= 1.5 * amd)
        and is_quick
    )


def measure_matmul(title: str, side: int, cores: list[int], rounds: int, *command: object) -> bool:
    """The command prints the seconds of a launch on its first line. One core and two take turns."""
    seconds = [float(run(cores[:count], *command).splitlines()[0]) for count in (1, 2) * rounds]
    one, two = (2e-9 * side**3 / min(seconds[first::2]) for first in (0, 1))
    is_quick = judged(
        f"{title}, one core: {one:.2f} GFLOP/s", f"at least {LEAST_GFLOPS}", one >= LEAST_GFLOPS
    )
    figure = f"{title}, two cores: {two:.2f} GFLOP/s, {two / one:.2f} times one core"
    return judged(figure, f"at least {LEAST_SPEEDUP}", two / one >= LEAST_SPEEDUP) and is_quick


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--side", type=int, default=1024, help="m, n and k of the fp16 matmul")
    parser.add_argument("--times", type=int, default=5, help="the launches of which the quickest counts")
    parser.add_argument("--rounds", type=int, default=3, help="how often each figure is measured")
    options = parser.parse_args()
    build, side, times = options.build.resolve(), options.side, options.times
    program, cores = build / "bin/kernelgate", sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        parser.error("this process may use only one core, and needs two")

    with tempfile.TemporaryDirectory() as folder:
        met = [measure_catalogue(program, cores, Path(folder), options.rounds)]
        for arch, backend, variant in MATMULS:
            emulated = [program, "exec", "--device", f"emu-{arch}", "--out", folder, "--", sys.executable]
            bundled = [*emulated, "benchmarks/emu/bundled_matmul.py", build, side, times, backend, variant]
            met.append(
                measure_matmul(f"bundled fp16 {variant} matmul", side, cores, options.rounds, *bundled)
            )
        for arch in ("gfx942", "sm_80", "sm_90") if importlib.util.find_spec("triton") else ():
            triton = [
                sys.executable,
                "-m",
                "tests.emu.triton.time_matmul",
                program,
                folder,
                side,
                times,
                arch,
            ]
            met.append(
                measure_matmul(f"Triton's fp16 matmul on {arch}", side, cores, options.rounds, *triton)
            )
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
