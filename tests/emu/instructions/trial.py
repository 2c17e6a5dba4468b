"""A case with its inputs, and the comparison of what the emulator leaves with what AMD's sources say."""

import random
import re

from .wave import HEADER_BYTES, LANE_BYTES, SGPRS

HEADER_NAMES = [f"s{n}" for n in range(SGPRS)] + ["vcc_lo", "vcc_hi", "exec_lo", "exec_hi", "scc", "m0"]
# What these do differs between the archs of a family.
PARTICULAR = re.compile(r"[bf][fp]8|atomic_add_f32")


class Trial:
    def __init__(self, arch, case, encoding, seed, known):
        """`known` keeps the states for other archs of the family."""
        self.case = case
        key = f"{seed} {case.kernel.name} {case.before} {case.line} {case.feature}"
        key += arch.name * bool(PARTICULAR.search(case.instruction))
        if key not in known:
            try:
                known[key] = [wave.to_bytes() for wave in case.states(random.Random(key), encoding)]
            except Exception as error:
                error.add_note(f"in the case {case.line}")
                raise
        self.before, self.expected = known[key]

    def acceptable(self, old, expected, actual):
        """What the instruction leaves alone has no tolerance."""
        format = self.case.format
        return (
            format
            and format.width >= 8
            and format.close(expected, actual, self.case.ulps * (expected != old))
        )

    def disagreement(self, actual):
        """A description of the first wrong word, or None."""
        if actual == self.expected:
            return None
        size = max(self.case.format.width // 8, 1) if self.case.format else 4
        for chunk in range(0, len(actual), 64):
            if actual[chunk : chunk + 64] == self.expected[chunk : chunk + 64]:
                continue
            for offset in range(chunk, chunk + 64, size):
                old, want, got = (
                    int.from_bytes(state[offset : offset + size], "little")
                    for state in (self.before, self.expected, actual)
                )
                if want != got and not self.acceptable(old, want, got):
                    return f"{self.title()}: {self.place(offset, want ^ got)} is {got:#x}, not {want:#x}"
        return None

    def title(self):
        return "; ".join(filter(None, [self.case.kernel.name, self.case.before, self.case.line])).replace(
            "\n", "; "
        )

    def place(self, offset, difference):
        lane, rest = divmod(offset - HEADER_BYTES, LANE_BYTES)
        if lane < 0:
            lowest = (difference & -difference).bit_length() - 1
            return f"{self.given(lowest % self.case.kernel.lanes)}, {HEADER_NAMES[offset // 4]}"
        if lane < self.case.kernel.lanes:
            return f"{self.given(lane)}, v{rest // 4}" + f" at byte {rest % 4}" * (rest % 4 != 0)
        return f"byte {offset - HEADER_BYTES - LANE_BYTES * self.case.kernel.lanes} of memory"

    def given(self, lane):
        registers = memoryview(self.before)[HEADER_BYTES + LANE_BYTES * lane :][:LANE_BYTES].cast("I")
        return f"given [{' '.join(f'{word:x}' for word in registers)}] in lane {lane}"
