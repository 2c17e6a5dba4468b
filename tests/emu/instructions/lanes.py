"""Which lane each lane reads under DPP and ds_swizzle_b32, from the prose of AMD's manuals."""

from collections.abc import Callable
from dataclasses import dataclass

from .manual import Family


@dataclass(frozen=True)
class Dpp:
    text: str
    source: Callable  # From a lane to the lane that it reads, or to None if there is none.
    row_mask: int = 15
    bank_mask: int = 15
    reads_zero: bool = True  # From a lane that is missing or inactive. Otherwise the lane is not written.
    fetches_inactive: bool = False

    def enabled(self, lane):
        return self.row_mask >> lane // 16 & 1 and self.bank_mask >> lane // 4 % 4 & 1


def in_row(function):
    def source(lane):
        position = function(lane % 16)
        return lane - lane % 16 + position if 0 <= position < 16 else None

    return source


def dpp16_controls(rng, family):
    n, quad = rng.randint(1, 15), rng.choices(range(4), k=4)
    controls = {
        f"quad_perm:{quad}": lambda lane: lane - lane % 4 + quad[lane % 4],
        f"row_shl:{n}": in_row(lambda position: position + n),
        f"row_shr:{n}": in_row(lambda position: position - n),
        f"row_ror:{n}": in_row(lambda position: (position - n) % 16),
        "row_mirror": lambda lane: lane ^ 15,
        "row_half_mirror": lambda lane: lane ^ 7,
    }
    if family != Family.CDNA:
        return controls | {f"row_share:{n}": in_row(lambda _: n), f"row_xmask:{n}": lambda lane: lane ^ n}
    return controls | {
        f"row_newbcast:{n}": in_row(lambda _: n),
        "wave_shl:1": lambda lane: lane + 1 if lane < 63 else None,
        "wave_shr:1": lambda lane: lane - 1 if lane > 0 else None,
        "wave_rol:1": lambda lane: (lane + 1) % 64,
        "wave_ror:1": lambda lane: (lane - 1) % 64,
        "row_bcast:15": lambda lane: lane - lane % 16 - 1 if lane >= 16 else None,
        "row_bcast:31": lambda lane: 31 if lane >= 32 else None,
    }


def dpp16(rng, family, wide):
    """An instruction with 64-bit operands has only one control."""
    controls = dpp16_controls(rng, family)
    text = rng.choice([text for text in controls if not wide or family != Family.CDNA or "newbcast" in text])
    rows, banks = (rng.choice([15, rng.getrandbits(4)]) for _ in range(2))
    zero, inactive = rng.random() < 0.5, family != Family.CDNA and rng.random() < 0.3
    flags = f"row_mask:{rows} bank_mask:{banks}" + " bound_ctrl:1" * zero + " fi:1" * inactive
    return Dpp(f"{text} {flags}", controls[text], rows, banks, zero, inactive)


def dpp8(rng):
    picks, inactive = rng.choices(range(8), k=8), rng.random() < 0.5
    text = f"dpp8:{picks}" + " fi:1" * inactive
    return Dpp(text, lambda lane: lane - lane % 8 + picks[lane % 8], fetches_inactive=inactive)


def swizzle_source(offset, lane):
    """It acts within each 32 lanes."""
    low, mask = lane % 32, offset & 31
    if offset >= 0xE000:  # For an FFT.
        low = int(f"{low:05b}"[::-1], 2) >> mask.bit_count() | low & mask
    elif offset >= 0xC000:  # A rotation.
        step = (offset >> 5 & 31) * (-1 if offset >> 10 & 1 else 1)
        low = low & mask | (low + step) & 31 & ~mask
    elif offset >= 0x8000:  # Within each four lanes.
        low = low & ~3 | offset >> 2 * (low & 3) & 3
    else:
        low = (low & mask | offset >> 5 & 31) ^ offset >> 10 & 31
    return lane & 32 | low
