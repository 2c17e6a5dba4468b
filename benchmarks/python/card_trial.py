#!/usr/bin/env python3
"""Tries kernels in Python on an NVIDIA GPU. It needs PyTorch, Triton and nvcc.

build     compiles the extension and the plugins, which the other steps need
run       checks, tunes and times a Triton kernel and an extension
ab        compares them with themselves, and with builds that do 3% more arithmetic
do_bench  times 30 cases beside triton.testing.do_bench, in several processes each
cpp       times one kernel from Python and from C++
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
STEPS = {"base": 400, "slower": 412, "bare": 0}


class Trial:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.folder = options, options.folder.resolve()
        self.program = options.program.resolve()
        self.folder.mkdir(parents=True, exist_ok=True)
        os.environ["KERNELGATE_PYTHON"] = sys.executable
        os.environ["STEPS_EXTENSION"] = str(self.folder / "steps.so")
        os.environ["PYTHONPATH"] = f"{HERE}:{ROOT / 'python'}"

    def output_of(self, *command: Any) -> Any:
        done = subprocess.run(list(map(str, command)), cwd=self.folder, stdout=subprocess.PIPE, check=False)
        return json.loads(done.stdout)

    def kernelgate(self, *words: Any) -> Any:
        return self.output_of(self.program, *words, "--json")

    def build(self) -> None:
        from torch.utils import cpp_extension

        nvcc: list[Any] = [
            "nvcc",
            "-std=c++20",
            "-O3",
            "-arch=native",
            "-shared",
            "-Xcompiler=-fPIC",
            HERE / "../ab/steps.cu",
        ]
        nvcc.append(f"-I{self.program.parents[1] / 'include'}")
        jobs = [
            subprocess.Popen([*nvcc, f"-DSTEPS={STEPS[name]}", "-o", self.folder / f"{name}.so"])
            for name in ("base", "bare")
        ]
        for name, steps in STEPS.items():
            (self.folder / f"{name}.py").write_text(f"import stepped\nstepped.declare({steps})\n")
        cpp_extension.load(
            "steps", [str(HERE / "extension.cu")], build_directory=str(self.folder), is_python_module=False
        )
        if any(job.wait() for job in jobs):
            raise SystemExit("nvcc failed")

    def run(self) -> None:
        print(
            "run:",
            self.kernelgate("run", "base.py", "--level", "quick", "--runs", "1", "--baseline")["verdict"],
        )

    def ab(self) -> None:
        def compare(head: str) -> None:
            result = self.kernelgate("ab", "base.py", f"{head}.py")
            ratios = " ".join(f"{case['variant']} {case['ratio']:.4f}" for case in result["cases"])
            print(f"ab with {head}: {result['verdict']}; {ratios}", flush=True)

        # They take turns on the GPU, and import PyTorch side by side.
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(compare, ["slower"] + ["base"] * self.options.identical))

    def do_bench(self) -> None:
        runs: dict[str, list[Any]] = {"kernelgate": [], "do_bench": []}
        for _ in range(self.options.processes):
            runs["kernelgate"].append(self.kernelgate("bench", HERE / "norm_op.py", "--runs", "1")["timed"])
            runs["do_bench"].append(self.output_of(sys.executable, HERE / "norm_op.py"))
        for name, processes in runs.items():
            times = [[case["time_us"] for case in same] for same in zip(*processes, strict=True)]
            spreads = [100 * statistics.stdev(same) / statistics.mean(same) for same in times]
            costs = [case["total_ms"] for process in processes for case in process]
            print(
                f"{name}: {len(times)} cases; "
                f"a case costs {statistics.median(costs):.1f} ms, mean {statistics.mean(costs):.1f}; "
                f"RSD between processes {statistics.median(spreads):.2f}%, "
                f"mean {statistics.mean(spreads):.2f}%",
                flush=True,
            )

    def cpp(self) -> None:
        (self.folder / "shapes.csv").write_text(
            "dtype,rows,cols\n" + "".join(f"f32,{rows},4096\n" for rows in (128, 1024, 8192))
        )
        shapes = ["--shapes", "silu_mul=shapes.csv", "--only-shapes", "--runs", "1", "--configs", "default"]
        for name in ("base", "bare"):
            in_python = self.kernelgate("bench", f"{name}.py", "--variant", "extension", *shapes)["timed"]
            in_cpp = self.kernelgate("bench", "--plugin", f"./{name}.so", *shapes)["timed"]
            for one, other in zip(in_python, in_cpp, strict=True):
                print(
                    f"{STEPS[name]} steps, {one['case']}: {one['time_us']:.2f} us from Python, "
                    f"{other['time_us']:.2f} from C++, "
                    f"a ratio of {one['time_us'] / other['time_us']:.4f}",
                    flush=True,
                )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("steps", nargs="+", choices=["build", "run", "ab", "do_bench", "cpp"])
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/kernelgate")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/python-trial")
    parser.add_argument("--identical", type=int, default=10, help="comparisons between identical builds")
    parser.add_argument("--processes", type=int, default=5, help="of each timer, for do_bench")
    options = parser.parse_args()
    trial = Trial(options)
    for step in options.steps:
        getattr(trial, step)()


if __name__ == "__main__":
    main()
