"""A wave's state, and a test case: some assembly, the state before it, and the state that should follow."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum

from .functions import Mode, insert
from .reals import Format

# A case may use v0 to v11 and s0 to s23, and its results are compared there. v12 to v19 are for its own
# set-up.
VGPRS, SGPRS = 12, 24
HEADER_BYTES = 128
LANE_BYTES = 4 * VGPRS
MEMORY_BYTES_PER_LANE, WIDE_BYTES_PER_LANE = 64, 256
MEMORY = "s[36:37]"  # The global address of the case's memory.


class Setting(Enum):
    """What a kernel does around a case."""

    REGISTERS = "registers"
    GLOBAL = "global"  # The case has memory.
    WIDE = "wide"  # It has more memory, and v40 to v103, for operands that fill many registers.
    LDS = "lds"  # That memory is copied to LDS and back.
    SCRATCH = "scratch"  # Each lane's part of it is copied to the lane's scratch memory and back.
    # The case runs once for each lane, on scalar registers that are taken from that lane and put back: see
    # SCALAR_LAYOUT. So one wave tries a scalar instruction on many inputs.
    SCALAR = "scalar"


# Where Setting.SCALAR keeps each scalar register: v0 to v5 are s0 to s5, and then these follow.
SCALAR_LAYOUT = {"EXEC": 6, "VCC": 8, "SCC": 10, "M0": 11}


@dataclass(frozen=True)
class Kernel:
    lanes: int
    setting: Setting = Setting.REGISTERS
    mode: Mode = field(default_factory=Mode)  # In its descriptor.

    @property
    def name(self):
        return f"{self.setting.value}_wave{self.lanes}_mode{self.mode.bits:x}"

    @property
    def memory_bytes(self):
        if self.setting == Setting.WIDE:
            return WIDE_BYTES_PER_LANE * self.lanes
        return (
            0 if self.setting in (Setting.REGISTERS, Setting.SCALAR) else MEMORY_BYTES_PER_LANE * self.lanes
        )

    @property
    def state_bytes(self):
        return HEADER_BYTES + LANE_BYTES * self.lanes + self.memory_bytes


class Wave:
    """`vgprs` has an integer for each lane. `sgprs` and `memory` are one integer each."""

    def __init__(self, kernel, rng, exec=None):
        self.kernel = kernel
        self.vgprs = [rng.getrandbits(32 * VGPRS) for _ in range(kernel.lanes)]
        self.sgprs = rng.getrandbits(32 * SGPRS)
        self.vcc = rng.getrandbits(kernel.lanes)
        self.exec = (1 << kernel.lanes) - 1 if exec is None else exec
        self.scc = rng.getrandbits(1)
        self.m0 = rng.getrandbits(32)
        self.memory = rng.getrandbits(8 * kernel.memory_bytes)

    def active(self):
        return [lane for lane in range(self.kernel.lanes) if self.exec >> lane & 1]

    def fill(self, register, bits, values):
        offset, kept = 32 * register, ~(((1 << bits) - 1) << 32 * register)
        self.vgprs = [lane & kept | value << offset for lane, value in zip(self.vgprs, values, strict=True)]

    def set_sgprs(self, register, bits, value):
        self.sgprs = insert(self.sgprs, 32 * register, bits, value)

    def to_bytes(self):
        """The last two words of the header are the kernel's own."""
        header = self.sgprs | (self.vcc | self.exec << 64 | self.scc << 128 | self.m0 << 160) << 32 * SGPRS
        parts = [lane.to_bytes(LANE_BYTES, "little") for lane in self.vgprs]
        memory = self.memory.to_bytes(self.kernel.memory_bytes, "little")
        return b"".join([header.to_bytes(HEADER_BYTES, "little"), *parts, memory])


def words(value, register, count=1):
    return value >> 32 * register & ((1 << 32 * count) - 1)


def register_range(file, first, count):
    return f"{file}{first}" if count == 1 else f"{file}[{first}:{first + count - 1}]"


@dataclass
class Case:
    """A candidate. Its states are worked out only if the assembler takes `line`, the instruction under
    test."""

    instruction: str
    feature: str  # What it tests beside the plain instruction.
    line: str
    kernel: Kernel
    # Given a random generator and the first word of the encoding, it yields the wave before, and then after.
    states: Callable
    before: str = ""
    after: str = ""
    # Any NaN may stand for another among results of this format, and numbers may be `ulps` apart.
    format: Format | None = None
    ulps: int = 0

    def tested_line(self):
        """A few cases need lines around it with no pause between."""
        return [line for line in self.line.split("\n") if self.instruction in line][-1]
