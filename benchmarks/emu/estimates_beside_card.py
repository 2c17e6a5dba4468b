"""How often a card agrees where the emulator estimates one tuning candidate to be slower than another.

Usage: estimates_beside_card.py TUNING.csv COST.csv [TUNABLE...]

`kernelgate tune` writes the first on a card, and `kernelgate cost --configs all` the second on the emulator.
The two of a pair must agree in each tunable that is named.
"""

import csv
import sys
from collections import Counter, defaultdict
from itertools import permutations
from pathlib import Path

SLOWER = 1.1
Case = tuple[str, str, str]


def by_case_and_config(file: Path, column: str) -> dict[Case, dict[str, float]]:
    values: dict[Case, dict[str, float]] = defaultdict(dict)
    with file.open(newline="") as text:
        for row in csv.DictReader(text):
            if row[column]:
                values[row["op"], row["variant"], row["case"]][row["config"]] = float(row[column])
    return values


def main(tuning: Path, costs: Path, held: list[str]) -> None:
    times, estimates = by_case_and_config(tuning, "time_us"), by_case_and_config(costs, "estimate_cycles")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case, time in times.items():
        estimate = estimates[case]
        for worse, better in permutations(time.keys() & estimate.keys(), 2):
            if any(pair.partition("=")[0] in held for pair in set(worse.split()) - set(better.split())):
                continue
            is_estimated = estimate[worse] > SLOWER * estimate[better]
            is_measured = time[worse] > SLOWER * time[better]
            for name in (case[0], "all"):
                counts[name].update(
                    estimated=is_estimated,
                    confirmed=is_estimated and time[worse] > time[better],
                    measured=is_measured,
                    foreseen=is_measured and is_estimated,
                )
    print(f"{'op':<18} {'estimate 10% up':>16} {'card slower':>16} {'card 10% slower':>16} {'foreseen':>16}")
    for name, own in sorted(counts.items(), key=lambda entry: (entry[0] == "all", entry[0])):
        cells = (own[key] for key in ("estimated", "confirmed", "measured", "foreseen"))
        print(f"{name:<18}", *(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
