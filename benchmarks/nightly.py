#!/usr/bin/env python3
"""Measures the harness itself on one plugin: what timing and checking cost, and how well they repeat.

    benchmarks/nightly.py timing --plugin cuda --filter 'rms_norm/*'
    benchmarks/nightly.py tuner --plugin cuda --filter 'rms_norm/*'
    benchmarks/nightly.py seeds --plugin cpu
    benchmarks/nightly.py full --plugin cuda --filter rope --filter softmax
    benchmarks/nightly.py huge --plugin cuda

Options after the first word go to kernelgate. `timing` reads stored tuning from --tuning, if given.
"""

import argparse
import csv
import json
import resource
import statistics
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Series = tuple[str, str, str]
Kernelgate = Callable[..., tuple[Any, float]]


def series(entry: dict[str, Any]) -> Series:
    return entry["op"], entry["variant"], entry["case"]


def times_in(folder: Path) -> dict[Series, list[float]]:
    times: dict[Series, list[float]] = defaultdict(list)
    for path in folder.glob("*/bench*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                times[series(row)].append(float(row["time_us"]))
    return times


def timing(kernelgate: Kernelgate, scratch: Path) -> None:
    timed = kernelgate("bench", "--runs", "10", "--out", scratch)[0]["timed"]
    deviations = sorted(
        100 * statistics.stdev(runs) / statistics.mean(runs) for runs in times_in(scratch).values()
    )
    short = [entry for entry in timed if entry["time_us"] < 500]
    print(f"{len(timed)} cases in 10 fresh processes")
    print(
        f"relative standard deviation: median {statistics.median(deviations):.2f}%, "
        f"at most 0.3% in {sum(d <= 0.3 for d in deviations)}, worst {deviations[-1]:.2f}%"
    )
    for key, name, limit in (
        ("sampling_ms", "timing", 50),
        ("total_ms", "with set-up and verification", 150),
    ):
        costs = [entry[key] for entry in short]
        print(
            f"{name}, over {len(costs)} cases under 500 us: median {statistics.median(costs):.0f} ms, "
            f"worst {max(costs):.0f} ms, {sum(cost > limit for cost in costs)} over {limit} ms"
        )


def tuner(kernelgate: Kernelgate, scratch: Path) -> None:
    for name, words in (("usual", []), ("exhaustive", ["--exhaustive"])):
        result, seconds = kernelgate("tune", *words, "--out", scratch / name)
        search, check = (
            sum(entry[key] for entry in result["tuned"]) / 1e3 for key in ("search_ms", "check_ms")
        )
        print(f"{name}: {seconds:.1f} s, with {search:.1f} s to search and {check:.1f} s to check winners")
    # Each choice is timed afresh: the search's own figure for its winner leans low.
    chosen = {}
    for name in ("usual", "exhaustive", "default"):
        timed = kernelgate("bench", "--runs", "2", "--out", scratch / name)[0]["timed"]
        chosen[name] = {series(entry): entry["time_us"] for entry in timed}
    for name in ("exhaustive", "default"):
        ratios = [chosen["usual"][key] / other for key, other in chosen[name].items()]
        print(
            f"tuned time over the {name} one, {len(ratios)} cases: geometric mean "
            f"{statistics.geometric_mean(ratios):.3f}, worst {max(ratios):.3f}"
        )


def seeds(kernelgate: Kernelgate, scratch: Path) -> None:
    cases = 0
    for seed in range(1, 101):
        cases += len(kernelgate("check", "--seed", seed, "--out", scratch)[0]["cases"])
        if seed % 10 == 0:
            print(f"{seed} seeds, {cases} cases, no failure", flush=True)


def level_line(result: Any, seconds: float) -> str:
    statuses = Counter(case["status"] for case in result["cases"])
    evidence = sum(case["evidence"] for case in result["cases"])
    return (
        f"{', '.join(f'{count} {status}' for status, count in statuses.most_common())}; "
        f"{evidence} with a result that is not all zeros; "
        f"{seconds:.1f} s, {statuses['pass'] / seconds:.0f} a second"
    )


def each_op(kernelgate: Kernelgate, scratch: Path, level: str) -> Iterator[Any]:
    """Each op in a process of its own, whose start counts towards its rate."""
    for entry in kernelgate("list")[0]["ops"]:
        result, seconds = kernelgate("check", "--level", level, "--out", scratch, op=entry["op"])
        print(f"{entry['op']}: {level_line(result, seconds)}", flush=True)
        yield result


def full(kernelgate: Kernelgate, scratch: Path) -> None:
    print(f"{sum(len(result['cases']) for result in each_op(kernelgate, scratch, 'full'))} cases in all")


def huge(kernelgate: Kernelgate, scratch: Path) -> None:
    for result in each_op(kernelgate, scratch, "huge"):
        for case in result["cases"]:
            if case["status"] != "pass":
                print(f"  {case['status']}: {'/'.join(series(case))}: {case['reason']}")
    peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024
    print(f"the largest process held {peak_bytes / 1e9:.2f} GB")


def main() -> None:
    measurements = {"timing": timing, "tuner": tuner, "seeds": seeds, "full": full, "huge": huge}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("what", choices=measurements)
    parser.add_argument("--program", default=Path(__file__).parent.parent / "build/bin/kernelgate")
    parser.add_argument("--filter", action="append", default=[], metavar="GLOB")
    options, passed_on = parser.parse_known_args()

    def kernelgate(*words: object, op: str = "") -> tuple[Any, float]:
        start = time.monotonic()
        filters = [f"--filter={pattern}" for pattern in ([op] if op else options.filter)]
        command = [options.program, *map(str, words), *filters, *passed_on, "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"{done.stderr}kernelgate exited with {done.returncode}")
        return json.loads(done.stdout), time.monotonic() - start

    with tempfile.TemporaryDirectory() as scratch:
        measurements[options.what](kernelgate, Path(scratch))


if __name__ == "__main__":
    main()
