"""Times `kernelgate report` on a year of nights. The results that it draws are made up.

The peak memory is that of the program and all its children together, sampled ten times a second.
"""

import argparse
import csv
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

Row = dict[str, object]
CASES_PER_OP = 15
PEAK_GB_PER_S, PEAK_GFLOP_PER_S = 3000, 50000


def write(path: Path, rows: Iterable[Row]) -> None:
    table = list(rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table[0])
        writer.writerows(row.values() for row in table)


class Device:
    """Its cases have 0.15% of noise, and one in thirty slows by 5% on some night."""

    def __init__(self, number: int, cases: int, nights: int) -> None:
        self.arch = f"arch_{number}"
        self.random = random.Random(number)
        self.sizes = [4 ** (case % 5) * 2 ** (16 + case % CASES_PER_OP // 5 * 2) for case in range(cases)]
        shares = [self.random.uniform(0.5, 0.98) for _ in range(cases // CASES_PER_OP + 1)]
        self.times = [
            1.5 + size / PEAK_GB_PER_S / 1e3 / shares[case // CASES_PER_OP]
            for case, size in enumerate(self.sizes)
        ]
        self.slows_on = [self.random.randrange(30 * nights) for _ in range(cases)]

    def common(self, night: int, run: int) -> Iterator[Row]:
        date = datetime(2025, 1, 1, 2, run, tzinfo=UTC) + timedelta(days=night)
        label = f"{date:%Y%m%dT%H%M%S}000-{self.random.getrandbits(48):012x}"
        commit = random.Random(night).randbytes(20).hex()
        for case, size in enumerate(self.sizes):
            yield {
                "format": 1,
                "run": label,
                "date": f"{date:%Y-%m-%dT%H:%M:%SZ}",
                "commit": commit,
                "backend": "made_up",
                "device": f"Device {self.arch}",
                "device_id": f"card-{self.arch}",
                "arch": self.arch,
                "op": f"op_{case // CASES_PER_OP}",
                "variant": "default",
                "case": f"dtype=bf16 rows={size >> 14} cols={4096 + case % CASES_PER_OP}",
                "fallback": 0,
                "shard": "",
            }

    def timings(self, night: int, run: int) -> Iterator[Row]:
        for case, row in enumerate(self.common(night, run)):
            time_us = self.times[case] * self.random.gauss(
                1.05 if night >= self.slows_on[case] else 1, 0.0015
            )
            size = self.sizes[case]
            flops, rate = size * 1.3 ** (case // CASES_PER_OP % 20) / 16, size / time_us / 1e3
            yield row | {
                "config": "threads=256 items=4",
                "timer": "graph",
                "time_us": f"{time_us:.4f}",
                "spread_pct": 0.1,
                "samples": 9,
                "bytes": size,
                "flops": round(flops),
                "gb_per_s": f"{rate:.2f}",
                "gflop_per_s": f"{flops / time_us / 1e3:.2f}",
                "roofline_pct": f"{100 * rate / PEAK_GB_PER_S:.2f}",
                "peak_gb_per_s": PEAK_GB_PER_S,
                "peak_gflop_per_s": PEAK_GFLOP_PER_S,
                "cache": "cold",
                "driver": "1.0",
                "runtime": "1.0",
                "compiler": "cc 1.0",
                "clock_mhz": 2000,
                "plugin_hash": "0123456789abcdef",
                "note": "",
            }

    def checks(self, night: int) -> Iterator[Row]:
        for row in self.common(night, 0):
            yield row | {
                "level": "full",
                "seed": 1,
                "status": "pass",
                "reason": "",
                "replay": "",
                "bound_used": 0.4,
            }

    def tuning(self) -> Iterator[Row]:
        configs = [(threads, items) for threads in (64, 128, 256, 512) for items in (1, 2, 4, 8)]
        for case, row in enumerate(self.common(0, 0)):
            best = self.random.choice(configs)
            for config in configs:
                distance = abs(config[0] - best[0]) / 1000 + abs(config[1] - best[1]) / 25
                yield row | {
                    "config": "threads={} items={}".format(*config),
                    "timer": "graph",
                    "status": "timed",
                    "time_us": self.times[case] * (1 + distance),
                    "default": int(config == (256, 4)),
                    "chosen": int(config == best),
                }


def memory_mb(process: int) -> float:
    """Pages that processes share count once."""
    try:
        lines = Path(f"/proc/{process}/smaps_rollup").read_text().splitlines()
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 1024
    return own + sum(memory_mb(int(child)) for child in children)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path(__file__).parent.parent / "build/bin/kernelgate")
    parser.add_argument(
        "--folder", type=Path, help="keep the results and the site here, and reuse the results"
    )
    for name, default in (("nights", 365), ("cases", 300), ("archs", 4), ("runs", 5)):
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        for number in range(options.archs):
            device = Device(number, options.cases, options.nights)
            out = folder / "results" / device.arch
            if out.exists():
                continue
            write(out / "tuning.csv", device.tuning())
            for night in range(options.nights):
                write(out / f"check-{night}.csv", device.checks(night))
                for run in range(1, options.runs + 1):
                    write(out / f"bench-{night}-{run}.csv", device.timings(night, run))

        start, peak = time.monotonic(), 0.0
        with subprocess.Popen(
            [options.program, "report", folder / "results", "--out", folder / "site"]
        ) as report:
            while report.poll() is None:
                peak = max(peak, memory_mb(report.pid))
                time.sleep(0.1)
        seconds, used = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if report.returncode != 0:
            raise SystemExit(report.returncode)
        print(
            f"{options.nights * options.cases * options.archs * options.runs:,} timings: {seconds:.1f} s, "
            f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {peak:.0f} MB at the peak"
        )


if __name__ == "__main__":
    main()
