"""Inline constants and literals: their text, and the bits that an operand of each type reads.

The sources are the manuals' tables of operands, and the notes on packed operands in LLVM's
AMDGPUBaseInfo.cpp.
"""

from .functions import signed
from .inputs import draw
from .reals import F16, F32, F64, Real

FLOATS = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"]
INVERSE_OF_TWO_PI = {
    F16: ("0.15915494", 0x3118),
    F32: ("0.15915494", 0x3E22F983),
    F64: ("0.15915494309189532", 0x3FC45F306DC9C882),
}


def inline_constant(rng, operand):
    """A packed operand has it in the low half alone."""
    wide = operand.bits == 64 and operand.count == 1
    format = F64 if wide else F16 if operand.type == "f16" else F32
    if rng.random() < 0.5 or (operand.bits // operand.count < 32 and operand.type != "f16"):
        value = rng.choice([-16, -1, 0, 1, 64, rng.randint(-16, 64)])
        return str(value), value % (1 << (64 if wide else 32))
    text = rng.choice([*FLOATS, None])
    return (text, format.encode(Real.of(float(text)))) if text else INVERSE_OF_TWO_PI[format]


def literal(rng, operand):
    """Its 32 bits are the high half of an f64, and are extended for a 64-bit integer as its type says."""
    bits = min(operand.bits, 32)
    word = (
        rng.getrandbits(bits) | 0x101
    )  # No inline constant has both these bits, other than small negatives.
    if operand.type in ("f16", "f32"):
        word = draw(rng, operand.type, 1, bits // int(operand.type[1:]))[0] | 0x101
    word &= ~0x200
    if operand.type == "f64":
        return hex(word), word << 32
    if operand.type == "i64":
        return str(signed(word, 32)), signed(word, 32) % (1 << 64)
    return hex(word), word
