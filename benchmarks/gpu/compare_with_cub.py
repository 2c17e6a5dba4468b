"""Times the primitives through the harness and by calling CUB directly, and prints the ratios.

Needs an NVIDIA GPU, and the target cub_direct_benchmark, which the default build leaves out.
"""

import argparse
import csv
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

Case = tuple[str, str]


def direct_times(build: Path) -> dict[Case, float]:
    done = subprocess.run([build / "bin/cub_direct_benchmark"], check=True, stdout=subprocess.PIPE, text=True)
    return {
        (row["op"], row["case"]): float(row["time_us"]) for row in csv.DictReader(done.stdout.splitlines())
    }


def run_harness(build: Path, ops: Iterable[str], out: Path) -> None:
    filters = [word for op in ops for word in ("--filter", f"{op}/*")]
    for command in ("tune", "bench"):
        words = [command, "--plugin", "cuda", "--out", str(out), *filters]
        subprocess.run([build / "bin/kernelgate", *words], check=True, stdout=subprocess.DEVNULL)


def harness_times(results: Path) -> dict[tuple[Case, str], float]:
    times = defaultdict(list)
    for file in results.rglob("bench*.csv"):
        with file.open(newline="") as text:
            for row in csv.DictReader(text):
                if row["backend"] == "cuda":
                    times[(row["op"], row["case"]), row["variant"]].append(float(row["time_us"]))
    return {key: statistics.median(runs) for key, runs in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument(
        "--results", type=Path, help="timings of this card to use, instead of making new ones"
    )
    options = parser.parse_args()

    direct = direct_times(options.build)
    with tempfile.TemporaryDirectory() as scratch:
        if options.results is None:
            run_harness(options.build, sorted({op for op, _ in direct}), Path(scratch))
        ours = harness_times(options.results or Path(scratch))

    print("| Op | Case | CUB directly, us | `cub` / direct | `portable` / direct |\n|---|---|--:|--:|--:|")
    for case, time in sorted(direct.items()):
        ratios = [
            f"{ours[case, name] / time:.2f}" if (case, name) in ours else "none"
            for name in ("cub", "portable")
        ]
        print(f"| `{case[0]}` | `{case[1]}` | {time:.1f} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
