"""The ways in which a vector memory instruction forms its addresses, from the prose of AMD's manuals.

A lane's target is the offset in the case's memory that it should reach. v4 holds what is left of the target
when the other parts of the address have been taken away.
"""

from dataclasses import dataclass

from .manual import Family
from .wave import MEMORY_BYTES_PER_LANE, Setting

BELOW = 4096  # A global base lies this far below the memory, since the offset in a register is unsigned.
LOWERED_BASE = f"s_sub_u32 s48, s36, {BELOW}\ns_subb_u32 s49, s37, 0\ns_cmp_eq_u32 0, 0"


@dataclass
class Addressing:
    name: str
    setting: Setting
    vector: str  # The operand.
    rest: str  # The operands that follow the data, and the modifiers.
    added: int  # By all but v4.
    before: str = ""
    scalar: int = 0  # What s4 holds.
    uniform: bool = False  # No register holds a lane's own offset.
    stride: int = 0  # If it is not 0, then v4 is an index and v5 an offset.
    limit: int | None = None  # The first byte that is out of a buffer's range.

    def registers(self, lane, target):
        """v[4:5]."""
        if self.setting == Setting.SCRATCH:
            target -= lane * MEMORY_BYTES_PER_LANE
        if self.stride:
            index, offset = divmod(target - self.added, self.stride)
            return index | offset << 32
        return (target - self.added) % 2**32


def wide_address(arch):
    """Leaves s[48:49] + v4 in v[12:13]."""
    carry = "s[50:51]" if arch.lanes == 64 else "s50"
    add = "v_addc_co_u32" if arch.family == Family.CDNA else "v_add_co_ci_u32"
    return (
        f"{LOWERED_BASE}\nv_mov_b32 v13, s49\nv_add_co_u32 v12, {carry}, s48, v4\ns_nop 7\n"
        f"{add} v13, {carry}, 0, v13, {carry}"
    )


def global_addressings(arch, rng):
    offset = 16 * rng.randint(-128, 127)
    yield Addressing(
        "vector", Setting.GLOBAL, "v[12:13]", f", off offset:{offset}", offset - BELOW, wide_address(arch)
    )
    yield Addressing(
        "scalar_base", Setting.GLOBAL, "v4", f", s[48:49] offset:{offset}", offset - BELOW, LOWERED_BASE
    )


def flat_addressings(arch, rng):
    offset = 16 * rng.randint(0, 127)
    yield Addressing(
        "vector", Setting.GLOBAL, "v[12:13]", f" offset:{offset}", offset - BELOW, wide_address(arch)
    )
    for setting, aperture in ((Setting.LDS, "src_shared_base"), (Setting.SCRATCH, "src_private_base")):
        before = f"s_mov_b64 s[48:49], {aperture}\nv_mov_b32 v12, v4\nv_mov_b32 v13, s49"
        yield Addressing(f"{setting.value}_aperture", setting, "v[12:13]", " offset:8", 8, before)


def scratch_addressings(arch, rng):
    yield Addressing("vector", Setting.SCRATCH, "v4", ", off offset:8", 8)
    yield Addressing("scalar", Setting.SCRATCH, "off", ", s4 offset:4", 16, scalar=12, uniform=True)
    yield Addressing("scalar_and_vector", Setting.SCRATCH, "v4", ", s4 offset:4", 12, scalar=8)
    yield Addressing("constant", Setting.SCRATCH, "off", ", off offset:32", 32, uniform=True)


def buffer_descriptor(arch, records, stride=0):
    """In s[48:51]. It has a 32-bit data format, and on RDNA the range check that suits its kind."""
    flags = 0x20000 if arch.family == Family.CDNA else 0x01014000 | (1 if stride else 3) << 28
    return (
        f"s_mov_b32 s48, s36\ns_or_b32 s49, s37, {stride << 16}\n"
        f"s_mov_b32 s50, {records}\ns_mov_b32 s51, {flags}\ns_cmp_eq_u32 0, 0"
    )


def buffer_addressings(arch, rng, whole):
    """The scalar offset counts in the range check, as rocjitsu's authors measured on gfx950.

    The range of an access that is not `whole` is checked word by word.
    """
    lane, slot = rng.randrange(8, arch.lanes - 8), MEMORY_BYTES_PER_LANE
    limit = lane * slot + (0 if whole else rng.choice([20, 24, 36, 40]))
    no_offset = "null" if arch.family == Family.RDNA4 else "0"
    rest = f", s[48:51], {no_offset}"
    yield Addressing(
        "range_check",
        Setting.GLOBAL,
        "v4",
        f"{rest} offen offset:8",
        8,
        buffer_descriptor(arch, limit),
        limit=limit,
    )
    yield Addressing(
        "scalar_offset",
        Setting.GLOBAL,
        "v4",
        ", s[48:51], s4 offen offset:4",
        12,
        buffer_descriptor(arch, limit),
        8,
        limit=limit,
    )
    structured = buffer_descriptor(arch, lane, slot)
    yield Addressing(
        "index",
        Setting.GLOBAL,
        "v[4:5]",
        f"{rest} idxen offen offset:8",
        8,
        structured,
        stride=slot,
        limit=lane * slot,
    )


def scratch_buffer_addressing():
    """gfx90a's stack is a swizzled buffer."""
    return Addressing("scratch_buffer", Setting.SCRATCH, "v4", ", s[44:47], 0 offen offset:8", 8)
