"""The inputs of the tests of matrix instructions, and the digests of their results.

An operand is filled with random elements of its type, so nothing here knows a layout.
"""

import csv
import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

DIGESTS = Path(__file__).resolve().parents[2] / "fixtures/matrix/digests.csv"

# The first register of each operand. EXTRA has the sparse indices, or the scales of A and then of B.
A, B, EXTRA, C, REGISTERS = 0, 8, 16, 20, 52

# The bits of a float's exponent and fraction, and its bias.
FLOATS = {
    "f64": (11, 52, 1023),
    "f32": (8, 23, 127),
    "f16": (5, 10, 15),
    "bf16": (8, 7, 127),
    "fp8": (4, 3, 7),
    "bf8": (5, 2, 15),
    "fp8fnuz": (4, 3, 8),
    "bf8fnuz": (5, 2, 16),
}
BITS = {name: 1 + exponent + fraction for name, (exponent, fraction, _) in FLOATS.items()}
BITS |= {"fp6": 6, "bf6": 6, "fp4": 4, "i32": 32, "i8": 8, "u8": 8, "i4": 4, "u4": 4}

# Sums of these are exact in any order, so they test the layout alone.
EXACT = [((0, 1), (0, 1))]
# The ranges of the exponents of the factors and of C, cut to each type's own. They give in turn: cancellation
# and ties, terms that are truncated, a C that dwarfs the products and one that they dwarf, subnormal factors,
# subnormal sums, tiny terms, overflow, and anything at all. The last two also have infinities and NaNs.
ROUNDED = [
    ((-1, 1), (-2, 3)),
    ((-15, 14), (-10, 30)),
    ((-6, 0), (0, 36)),
    ((0, 14), (-30, 4)),
    ((-18, -6), (-40, -10)),
    ((-76, -60), (-130, -120)),
    ((-130, 20), (-130, -90)),
    ((56, 64), (120, 127)),
    ((-1100, 1100), (-1100, 1100)),
]


@dataclass(frozen=True)
class Case:
    """A row of the fixture."""

    arch: str
    wave_size: int
    instruction: str
    a: str
    b: str
    d: str
    d_registers: int
    passes: str = ""
    exact_digest: str = ""
    rounded_digest: str = ""

    @property
    def mnemonic(self):
        return self.instruction.split()[0]


def read_cases():
    with DIGESTS.open() as file:
        return [
            Case(**row | {key: int(row[key]) for key in ("wave_size", "d_registers")})
            for row in csv.DictReader(file)
        ]


def random_words(seed, count):
    """Not NumPy's generator, whose stream may change with its version."""
    return np.frombuffer(hashlib.shake_128(seed.encode()).digest(8 * count), "<u8")


def random_floats(seed, kind, count, exponents, exact, specials):
    exponent_bits, fraction_bits, bias = FLOATS[kind]
    sign, field, fraction, kept, rare = random_words(seed, 5 * count).reshape(5, count)
    all_ones = (1 << exponent_bits) - 1
    low, high = (min(max(exponent + bias, 0), all_ones - 1) for exponent in exponents)
    field = low + field % (high - low + 1)
    # Fractions of few bits make ties.
    dropped = np.minimum(kept % (2 * fraction_bits), fraction_bits) * (kept >> 63)
    fraction = fraction % (1 if exact else 1 << fraction_bits) >> dropped << dropped
    if specials:
        field[rare % 97 == 1] = all_ones
    magnitude = (field << fraction_bits | fraction) * (exact | (rare % 8 != 0))
    if kind.endswith("fnuz"):
        sign = sign * ((magnitude != 0) | (specials & (rare % 97 == 1)))  # Its NaN is where -0 would be.
    return (sign & 1) << (exponent_bits + fraction_bits) | magnitude


def random_operand(seed, kind, registers, *float_options):
    bits = BITS[kind]
    slots = 32 * registers // bits
    if kind in FLOATS:
        codes = random_floats(seed, kind, 64 * slots, *float_options)
    elif kind == "i32":  # Near the ends of the range, where a sum wraps around or is clamped.
        codes = random_words(seed, 64 * slots) % (1 << 11) + (1 << 31) - (1 << 10)
    else:
        codes = random_words(seed, 64 * slots)
    stream = np.unpackbits(codes.view(np.uint8).reshape(64, slots, 8), axis=2, count=bits, bitorder="little")
    stream = np.pad(stream.reshape(64, -1), ((0, 0), (0, 32 * registers - slots * bits)))
    return np.packbits(stream, axis=1, bitorder="little").view("<u4").T


def inputs(case, ranges):
    """For each range of exponents, a wave's registers as [register, lane]."""
    waves = np.zeros((len(ranges), REGISTERS, 64), np.uint32)
    for index, (registers, (factors, sums)) in enumerate(zip(waves, ranges, strict=True)):
        seed = f"{case.instruction} {index}"
        options = (ranges is EXACT, sums[1] >= 127)
        registers[A:B] = random_operand(f"a {seed}", case.a, 8, factors, *options)
        registers[B:EXTRA] = random_operand(f"b {seed}", case.b, 8, factors, *options)
        registers[C : C + case.d_registers] = random_operand(
            f"c {seed}", case.d, case.d_registers, sums, *options
        )
        extra = random_words(f"extra {seed}", 64).view("<u4").reshape(2, 64)
        if "scale" in case.mnemonic:
            registers[EXTRA : EXTRA + 2] = (extra & 0x01010101) + 0x7F7F7F7F
        else:  # The first position of each pair must be less than the second.
            pairs = np.array([0x4, 0x8, 0xC, 0x9, 0xD, 0xE], np.uint32)
            registers[EXTRA] = sum(pairs[(extra[0] >> shift) % 6] << shift for shift in range(0, 32, 4))
        if case.arch == "gfx1100":  # Each 16 lanes need their own copy of A and B.
            registers[A:EXTRA] = np.tile(registers[A:EXTRA, :16], 4)
    return waves


def digest(case, waves):
    """Of C's registers and all after them. No source gives a NaN's payload, so all NaNs count as the same."""
    words = waves[:, C:, : case.wave_size].copy()
    if case.d == "f64":
        low, high = words[:, 0::2], words[:, 1::2]
        nan = ((high & 0x7FFFFFFF) | (low != 0)) > 0x7FF00000
        low[nan] = high[nan] = 0x7FFFFFFF
    elif case.d == "f32":
        words[(words & 0x7FFFFFFF) > 0x7F800000] = 0x7FFFFFFF
    return hashlib.sha256(words.tobytes()).hexdigest()[:12]
