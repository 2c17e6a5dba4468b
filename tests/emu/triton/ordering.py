"""Decides from a trace whether a kernel still orders its accesses when some waits or barriers are taken out.

These are the ISA manuals' rules, written apart from the emulator's checks. The kernels read global memory
that nobody writes, and write each element once, so only registers and LDS can be in conflict.
"""

import re
from collections import defaultdict

import numpy as np

from .tracing import registers_in

WAIT = re.compile(r"s_wait(cnt|_\w+cnt)\b")
QUEUES = {
    "vmcnt": ["vector"],
    "loadcnt": ["vector"],
    "lgkmcnt": ["lds", "scalar"],
    "dscnt": ["lds"],
    "kmcnt": ["scalar"],
}


def limits_of(wait):
    """For each queue that the instruction waits for, how many of its entries may stay in flight."""
    if wait.name == "s_wait_loadcnt_dscnt":
        return {"vector": int(wait.operands[0], 0) >> 8, "lds": int(wait.operands[0], 0) & 0xFF}
    counts = re.findall(r"(\w+cnt)[( ](\w+)", wait.text.removeprefix("s_waitcnt ").removeprefix("s_wait_"))
    return {queue: int(count, 0) for counter, count in counts for queue in QUEUES[counter]}


def queue_of(instruction, is_cdna):
    """Only CDNA counts its stores with its loads."""
    if re.match(r"(buffer|global)_load|global_inv", instruction.name) or (
        is_cdna and "_store" in instruction.name
    ):
        return "vector"
    return (
        "lds"
        if instruction.name.startswith("ds_")
        else "scalar"
        if instruction.name.startswith("s_load")
        else None
    )


def registers_used(instruction):
    """A packed instruction names pairs of registers, and op_sel may choose only one of a pair."""
    if not re.fullmatch(r"v_pk_\w+_f32", instruction.name):
        return set(registers_in(instruction.text))
    choices = {"op_sel": "0,0,0", "op_sel_hi": "1,1,1"} | dict(
        re.findall(r"(op_sel\w*):\[(.*?)\]", instruction.text)
    )
    result, *sources = map(registers_in, instruction.operands)
    return set(result) | {
        pair[int(half)]
        for halves in choices.values()
        for pair, half in zip(sources, halves.split(","), strict=False)
        if pair
    }


def removable(instructions):
    """The addresses of each wait, and of each barrier. RDNA 4's barrier is a signal and the wait that
    follows."""
    for number, instruction in enumerate(instructions):
        if WAIT.match(instruction.text) or instruction.name == "s_barrier":
            yield (instruction,)
        elif instruction.name == "s_barrier_signal":
            yield instruction, next(each for each in instructions[number:] if each.name == "s_barrier_wait")


class Ordering:
    def __init__(self, trace, wave_size, is_cdna):
        self.steps, accesses = [], []
        for instruction, access in trace:
            queue = queue_of(instruction, is_cdna)
            loads = (
                queue and not re.search("store|write|inv", instruction.name) and not instruction.copies_to_lds
            )
            loaded = set(registers_in(instruction.operands[0])) if loads else set()
            used = (
                set(registers_in(instruction.text.partition(",")[2]))
                if loads
                else registers_used(instruction)
            )
            limits = limits_of(instruction) if WAIT.match(instruction.text) else {}
            self.steps.append((instruction, instruction.name, queue, loaded, used, limits))
            if access:
                accesses.append((len(self.steps) - 1, *access))
        self.between_waves, self.within_wave = self.conflicts(accesses, wave_size)

    def conflicts(self, accesses, wave_size):
        """The pairs of steps that touch one byte, where at least one writes: by two waves, and by one wave
        through two queues."""
        touched = np.zeros((len(accesses), len(accesses[0][1]) // wave_size, 1 << 16), bool)
        for waves, (_, addresses, _) in zip(touched, accesses, strict=True):
            waves[np.arange(len(addresses))[:, None] // wave_size, addresses] = True
        own = np.packbits(touched[..., : max(addresses.max() for _, addresses, _ in accesses) + 1], axis=-1)
        others = np.stack(
            [np.bitwise_or.reduce(np.delete(own, wave, 1), 1) for wave in range(own.shape[1])], 1
        )
        between, within = [], []
        for first, (earlier, _, writes) in enumerate(accesses):
            meets_others, meets_own = ((own[first] & later).any(axis=(1, 2)) for later in (others, own))
            for second, (later, _, later_writes) in enumerate(accesses):
                if second > first and (writes or later_writes):
                    between += [(earlier, later)] * bool(meets_others[second])
                    if meets_own[second] and self.steps[earlier][2] != self.steps[later][2]:
                        within.append((earlier, later))
        return (np.array(pairs, int).reshape(-1, 2).T for pairs in (between, within))

    def executes(self, removed):
        return any(step[0] in removed for step in self.steps)

    def fault(self, removed=()):
        """What can go wrong without these instructions, or None if nothing can."""
        count, addresses = len(self.steps), {instruction.address for instruction in removed}
        completed = np.full(count, count)
        signals, waits = np.zeros(count + 1, int), np.zeros(count + 1, int)
        in_flight = defaultdict(list)
        for number, (instruction, name, queue, loaded, used, limits) in enumerate(self.steps):
            if instruction.address in addresses:
                continue
            signals[number] = name in ("s_barrier", "s_barrier_signal")
            waits[number] = name in ("s_barrier", "s_barrier_wait")
            for waited, most in limits.items():
                # Scalar loads return in any order.
                while len(in_flight[waited]) > most and (waited != "scalar" or most == 0):
                    completed[in_flight[waited].pop(0)] = number
            for other, entries in in_flight.items():
                at_risk = used if other == queue != "scalar" else used | loaded
                if any(self.steps[entry][3] & at_risk for entry in entries):
                    return f"{instruction.text} uses a register that is being loaded"
            if queue:
                in_flight[queue].append(number)

        # One wave's access must be complete at a barrier that the other has passed before its own.
        earlier, later = self.between_waves
        unordered = list(self.between_waves.T[signals.cumsum()[completed[earlier]] >= waits.cumsum()[later]])
        earlier, later = self.within_wave
        unordered += list(self.within_wave.T[completed[earlier] > later])
        return " races with ".join(self.steps[step][0].text for step in unordered[0]) if unordered else None
