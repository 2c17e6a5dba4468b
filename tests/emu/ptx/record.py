"""Runs every trial on a Hopper card, and writes the files of tests/fixtures/ptx.

python -m tests.emu.ptx.record FOLDER [FAMILY...]

FOLDER also gets results.xz, with the buffers themselves, for tracing a digest that differs.
"""

import lzma
import marshal
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ..cuda_module import Driver
from .families import FAMILIES, trials_of

TRIALS_PER_PROCESS = 100


def is_valid(trial):
    command = ["ptxas", "-arch=sm_90a", "-O0", "-o", "/dev/null", "-ias", trial.ptx()]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def run_some(trials):
    """A fault ends the context, so the trials after it are returned to be run in another process."""
    driver, results = Driver(), {}
    for done, trial in enumerate(trials, 1):
        try:
            results[trial.name] = driver.run(*trial.launch())[1] if is_valid(trial) else None
        except RuntimeError as error:
            print(f"{trial.name}: {error}", flush=True)
            return results, trials[done:]
    return results, []


def run_all(trials):
    results = {}
    batches = [
        trials[first : first + TRIALS_PER_PROCESS] for first in range(0, len(trials), TRIALS_PER_PROCESS)
    ]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        while batches:
            outcomes = list(pool.map(run_some, batches))
            results.update(pair for done, _ in outcomes for pair in done.items())
            batches = [rest for _, rest in outcomes if rest]
    return results


def main(folder, families):
    trials = {family: list(trials_of(family).values()) for family in families}
    results = run_all([trial for some in trials.values() for trial in some])
    for family, some in trials.items():
        lines = [
            f"{trial.name}\t{trial.outcome(results[trial.name])}\n"
            for trial in some
            if results.get(trial.name)
        ]
        (folder / f"{family}.tsv").write_text("".join(lines))
        print(f"{family}: {len(lines)} of {len(some)} spellings are valid")
    outputs = {name: buffers[1:] for name, buffers in results.items() if buffers}
    (folder / "results.xz").write_bytes(lzma.compress(marshal.dumps(outputs), preset=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or FAMILIES)
