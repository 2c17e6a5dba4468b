"""The functions and constants that AMD's pseudocode uses and does not define."""

import math
from dataclasses import dataclass

from .reals import F16, F32, F64, INF, NAN, ONE, PI, ZERO, Real, Rounding


def signed(value, width):
    half = 1 << (width - 1)
    return ((value & (2 * half - 1)) ^ half) - half


def insert(whole, offset, width, part):
    mask = (1 << width) - 1
    return int(whole) & ~(mask << offset) | (part & mask) << offset


def reverse_bits(value, width):
    return int(f"{value % (1 << width):0{width}b}"[::-1], 2)


def power(base, exponent):
    assert base == Real(2)
    if isinstance(exponent, int):
        return Real(1, exponent)
    if exponent.nan:
        return NAN
    if abs(exponent) > Real(2000):
        return ZERO if exponent.negative else INF
    whole = exponent.whole(Rounding.DOWN).m
    return Real.of(2 ** (float(exponent) - whole)) * Real(1, whole)


def log2(x):
    if x.nan or x < ZERO:
        return NAN
    return -INF if x.zero else INF if x.infinite else Real.of(math.log2(float(x)))


def sine(angle, quarter_turns=0):
    """The angle is reduced exactly, so the host's sine is needed only between -pi/2 and pi/2."""
    if angle.nan or angle.infinite:
        return NAN
    half_turns = angle / PI + Real(quarter_turns, -1)
    nearest = half_turns.whole(Rounding.NEAREST_EVEN)
    rest = F64.decode(F64.encode(half_turns - nearest))
    return Real.of(math.sin(math.pi * float(rest)) * (-1 if nearest.m % 2 else 1))


def normalised_exponent(x):
    return x.e + x.m.bit_length() if x.m else 0


def stochastic(x, random, fraction_bits, bias, source_bits=23):
    """Adds the top of `random` below the last place of the result, as far as the source has digits, and
    truncates."""
    if not x.m:
        return x
    last_place = max(normalised_exponent(x) - 1, 1 - bias) - fraction_bits
    dropped = source_bits - fraction_bits
    noise = Real(random >> 32 - dropped, -dropped)
    rounded = (abs(x) * Real(1, -last_place) + noise).whole(Rounding.DOWN) * Real(1, last_place)
    return -rounded if x.negative else rounded


def scaled(x, scale, to):
    """The scale is a biased power of two. It multiplies what is widened, and divides what is narrowed."""
    if x.nan or scale == 255:
        return Real(0, negative=x.negative, nan=True)
    return x * Real(1, scale - 127 if to.width > 8 else 127 - scale)


LIBRARY = {
    "signed": signed,
    "insert": insert,
    "reverse_bits": reverse_bits,
    "less_or_greater": lambda a, b: a < b or a > b,
    "divide": lambda a, b: a // b if isinstance(a, int) else a / b,
    "pow": power,
    "log2": log2,
    "sin": sine,
    "cos": lambda x: sine(x, 1),
    "sqrt": Real.sqrt,
    "fma": lambda a, b, c: a * b + c,
    "ldexp": lambda x, n: x * Real(1, n),
    "trunc": lambda x: x.whole(Rounding.TOWARD_ZERO),
    "floor": lambda x: x.whole(Rounding.DOWN),
    "fract": lambda x: x - x.whole(Rounding.DOWN),
    "isEven": lambda x: x.m % 2 == 0,
    "sign": lambda x: x.negative,
    "exponent": lambda x: (x.bits & ~x.format.sign) >> x.format.fraction_bits,
    "mantissa": lambda x: Real(x.m, -x.m.bit_length(), x.negative),
    "isNAN": lambda x: x.nan,
    "isSignalNAN": lambda x: x.signalling,
    "isQuietNAN": lambda x: x.nan and not x.signalling,
    "cvtToQuietNAN": lambda x: NAN,
    "signext": lambda value: value,
    "signext_from_bit": lambda value, width: signed(value, width) if width else 0,
    "nop": lambda: None,
    "PI": PI,
    "INF": INF,
    "NAN": NAN,
    "MAX_FLOAT_F32": F32.decode(F32.largest),
    # These are stored at once, and so become what the rounding mode makes of an underflow or an overflow.
    **dict.fromkeys(["UNDERFLOW_F32", "UNDERFLOW_F64"], Real(1, -2000)),
    **dict.fromkeys(["OVERFLOW_F16", "OVERFLOW_F32", "OVERFLOW_F64"], Real(1, 2000)),
    "ROUND_NEAREST_EVEN": Rounding.NEAREST_EVEN,
    "ROUND_TOWARD_ZERO": Rounding.TOWARD_ZERO,
    # Only the corrections use the rest.
    "real": Real,
    "stochastic": stochastic,
    "normalised_exponent": normalised_exponent,
    "TWO_OVER_PI": (2 << (1201 - PI.e)) // PI.m,
}


@dataclass(frozen=True)
class Mode:
    """The MODE register. Its pairs are for f32, and for f16 and f64."""

    rounding: tuple = (Rounding.NEAREST_EVEN, Rounding.NEAREST_EVEN)
    denormals: tuple = (3, 3)  # Bit 0 keeps denormal inputs, and bit 1 denormal results.
    dx10_clamp: bool = True
    ieee: bool = True
    saturates: bool = False  # FP16_OVFL. It is not among `bits`.

    @property
    def bits(self):
        fields = [*self.rounding, *self.denormals]
        return sum(field << 2 * n for n, field in enumerate(fields)) | self.dx10_clamp << 8 | self.ieee << 9


class Alu:
    """Rounds, flushes and saturates for one instruction, as its arch, the mode and its clamp bit say."""

    def __init__(self, manual, formats, mode, saturate=False):
        self.manual, self.formats, self.mode, self.saturate = manual, formats, mode, saturate
        self.forced_rounding = None
        self.rounding = {F32: mode.rounding[0], F16: mode.rounding[1], F64: mode.rounding[1]}
        self.denormals = {F32: mode.denormals[0], F16: mode.denormals[1], F64: mode.denormals[1]}

    def view(self, type, value):
        format = self.formats[type]
        if isinstance(value, Real):
            return value if value.format is format else format.decode(self.encode(type, value))
        bits = value & (2 * format.sign - 1)
        if not self.denormals.get(format, 3) & 1 and bits & ~format.sign < format.smallest_normal:
            bits &= format.sign
        return format.decode(bits)

    def cast(self, type, value):
        return value if isinstance(value, Real) else self.view(type, value)

    def encode(self, type, value):
        format = self.formats[type]
        rounding = self.forced_rounding
        if rounding is None:
            rounding = self.rounding.get(format, Rounding.NEAREST_EVEN)
        saturate = self.mode.saturates and format.width <= 16
        return format.encode(value, rounding, not self.denormals.get(format, 3) & 2, saturate)

    def limit(self, value, width, is_signed):
        return clamped(value, width, is_signed) if self.saturate else value

    def convert_stochastically(self, to, value, random, scale=127):
        """As from_float_sr does in HIP's amd_hip_ocp_host.hpp."""
        format, source_bits = self.formats[to], value.format.fraction_bits
        value = stochastic(
            scaled(value, scale, format), random, format.fraction_bits, format.bias, source_bits
        )
        return self.convert(to, value)

    def convert(self, to, value, scale=None):
        if to in self.formats:
            value = scaled(
                Real(value) if isinstance(value, int) else value,
                127 if scale is None else scale,
                self.formats[to],
            )
            return self.formats[to].decode(self.encode(to, value))
        if to in ("snorm", "unorm"):
            low, steps = (-ONE, 32767) if to == "snorm" else (ZERO, 65535)
            return (
                0 if value.nan else (min(max(value, low), ONE) * Real(steps)).whole(Rounding.NEAREST_EVEN).m
            )
        if isinstance(value, Real):
            rounding = self.rounding[F32] if to == "u8" else Rounding.TOWARD_ZERO
            value = 0 if value.nan else min(max(value, Real(-1, 64)), Real(1, 64)).whole(rounding).m
        return clamped(value, int(to[1:]), to[0] == "i")

    def instruction(self, name, *sources):
        called = self.manual.find(name)
        bound = {f"S{n}": source for n, source in enumerate(sources)}
        result = called.run(self, WAVE_MODE_IEEE=self.mode.ieee, **bound)["D0"]
        if called.result_type in self.formats:
            return self.view(called.result_type, result)
        return signed(result, int(called.result_type[1:])) if called.result_type[0] == "i" else result


def clamped(value, width, is_signed):
    low = -(1 << (width - 1)) if is_signed else 0
    return min(max(value, low), low + (1 << width) - 1)
