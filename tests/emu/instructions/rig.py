"""Finds which cases an arch can encode, and runs them on the emulator."""

from collections import defaultdict

from ..hip_module import launch, run_on_emulator
from . import kernels
from .wave import HEADER_BYTES


def grouped(items, key):
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups.items()


def encodable(assembler, arch, cases):
    """Each with the first word of its encoding. A name that is only an alias on this arch does not count."""
    for lanes, group in grouped(cases, lambda case: case.kernel.lanes):
        verdicts = assembler.try_lines(arch.name, lanes, [case.tested_line() for case in group])
        for case, verdict in zip(group, verdicts, strict=True):
            if verdict.name == case.instruction or verdict.name.startswith("v_dual"):
                yield case, verdict.word


def run_cleanly(program, arch, code, launches, folder):
    """The first buffer of each launch. Any finding fails the test."""
    done, results = run_on_emulator(program, arch.name, code, launches, folder)
    assert done.returncode == 0, f"see {folder}\n{done.stdout}{done.stderr}"
    return [buffers[0] for _, buffers in results]


def numbered(state, number):
    return b"".join([state[: HEADER_BYTES - 8], number.to_bytes(8, "little"), state[HEADER_BYTES:]])


def run_trials(assembler, program, arch, trials, folder):
    """Yields each trial with the state that it leaves. A launch has a block for each trial of its kernel."""
    for lanes, group in grouped(trials, lambda trial: trial.case.kernel.lanes):
        code = assembler.link(arch.name, lanes, kernels.source(arch, [trial.case for trial in group]), folder)
        batches = grouped(enumerate(group), lambda entry: entry[1].case.kernel)
        launches = [
            launch(
                kernel.name, [len(batch)], lanes, [b"".join(numbered(trial.before, n) for n, trial in batch)]
            )
            for kernel, batch in batches
        ]
        for (kernel, batch), states in zip(
            batches, run_cleanly(program, arch, code, launches, folder), strict=True
        ):
            for block, (_, trial) in enumerate(batch):
                yield (
                    trial,
                    numbered(states[block * kernel.state_bytes : (block + 1) * kernel.state_bytes], 0),
                )
