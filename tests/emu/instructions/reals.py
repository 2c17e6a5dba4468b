"""Exact real numbers, and their rounding to each floating-point format. No arithmetic of the host is used."""

import math
from dataclasses import dataclass
from enum import Enum, IntEnum
from functools import lru_cache

# A quotient or root keeps this many bits, and one more that says whether it is exact.
PRECISION = 160


class Rounding(IntEnum):
    """Numbered as in the MODE register."""

    NEAREST_EVEN = 0
    UP = 1
    DOWN = 2
    TOWARD_ZERO = 3


class Real:
    """`m * 2**e`, an infinity or a NaN. One that was read from a format remembers that format and its
    bits."""

    __slots__ = ("bits", "cancelled", "e", "format", "infinite", "m", "nan", "negative", "signalling")

    def __init__(self, m, e=0, negative=False, infinite=False, nan=False):
        self.m, self.e, self.infinite, self.nan = m, e, infinite, nan
        self.negative = m < 0 if m else negative
        self.signalling = False
        self.cancelled = False  # The zero of x - x, whose sign depends on how it is rounded.
        self.format = self.bits = None

    @classmethod
    def of(cls, number):
        if not math.isfinite(number):
            return NAN if math.isnan(number) else cls(0, 0, number < 0, infinite=True)
        numerator, denominator = number.as_integer_ratio()
        return cls(numerator, 1 - denominator.bit_length(), math.copysign(1, number) < 0)

    @property
    def zero(self):
        return not (self.m or self.infinite or self.nan)

    def __float__(self):
        return math.ldexp(self.m, self.e)

    # The pseudocode also uses a float as the bits that hold it.
    def __int__(self):
        return self.bits

    def __and__(self, mask):
        return self.bits & mask

    def __rshift__(self, count):
        return self.bits >> count

    def __neg__(self):
        return Real(-self.m, self.e, not self.negative, self.infinite, self.nan)

    def __pos__(self):
        return self

    def __abs__(self):
        return -self if self.negative else self

    def __add__(self, other):
        if self.nan or other.nan or (self.infinite and other.infinite and self.negative != other.negative):
            return NAN
        if self.infinite or other.infinite:
            return self if self.infinite else other
        e = min(self.e, other.e)
        total = Real(
            (self.m << (self.e - e)) + (other.m << (other.e - e)), e, self.negative and other.negative
        )
        total.cancelled = not total.m and self.negative != other.negative
        return total

    def __sub__(self, other):
        return self + -other

    def __mul__(self, other):
        negative = self.negative != other.negative
        if self.nan or other.nan:
            return NAN
        if self.infinite or other.infinite:
            return NAN if self.zero or other.zero else Real(0, 0, negative, infinite=True)
        product = Real(self.m * other.m, self.e + other.e, negative)
        product.cancelled = (self.cancelled and other.m > 0) or (other.cancelled and self.m > 0)
        return product

    def __truediv__(self, other):
        negative = self.negative != other.negative
        if self.nan or other.nan or (self.zero and other.zero) or (self.infinite and other.infinite):
            return NAN
        if not self.m or not other.m:
            return Real(0, 0, negative, infinite=self.infinite or other.zero)
        shift = PRECISION + other.m.bit_length()
        quotient, rest = divmod(abs(self.m) << shift, abs(other.m))
        m = 2 * quotient + (rest != 0)
        return Real(-m if negative else m, self.e - other.e - shift - 1)

    def sqrt(self):
        if self.nan or (self.negative and not self.zero):
            return NAN
        if not self.m:
            return self
        shift = 2 * PRECISION + self.e % 2
        root = math.isqrt(self.m << shift)
        return Real(2 * root + (root * root != self.m << shift), (self.e - shift) // 2 - 1)

    def whole(self, rounding):
        """Rounded to an integer. A zero keeps the sign."""
        if self.nan:
            return NAN
        if self.infinite:
            return self
        magnitude = shift_right(abs(self.m), -self.e, rounding, self.negative)
        return Real(-magnitude if self.negative else magnitude, 0, self.negative)

    def order(self, other):
        """A number with the sign of `self - other`, or a NaN, which fails every comparison with 0."""
        if self.nan or other.nan:
            return math.nan
        if self.infinite or other.infinite:
            return self.infinite * (1 - 2 * self.negative) - other.infinite * (1 - 2 * other.negative)
        shift = self.e - other.e
        return (self.m << shift) - other.m if shift > 0 else self.m - (other.m << -shift)

    def __eq__(self, other):
        return self.order(other) == 0

    def __lt__(self, other):
        return self.order(other) < 0

    def __le__(self, other):
        return self.order(other) <= 0


NAN = Real(0, nan=True)
INF = Real(0, infinite=True)
ZERO = Real(0)
ONE = Real(1)


def shift_right(magnitude, count, rounding, negative):
    if count <= 0:
        return magnitude << -count
    count = min(count, magnitude.bit_length() + 2)
    kept = magnitude >> count
    rest = magnitude - (kept << count)
    if rounding == Rounding.NEAREST_EVEN:
        return kept + (rest + (kept & 1) > 1 << (count - 1))
    return kept + (rest != 0 and rounding == (Rounding.DOWN if negative else Rounding.UP))


class Specials(Enum):
    IEEE = "infinities and NaNs have the highest exponent"
    ONE_NAN = "no infinity, and only the highest magnitude is a NaN"
    FNUZ = "no infinity, and the bits of -0 are the only NaN"
    NONE = "every value is finite"


@dataclass(eq=False)
class Format:
    exponent_bits: int
    fraction_bits: int
    specials: Specials = Specials.IEEE

    def __post_init__(self):
        self.width = 1 + self.exponent_bits + self.fraction_bits
        self.sign = 1 << (self.width - 1)
        self.bias = (1 << (self.exponent_bits - 1)) - (self.specials != Specials.FNUZ)
        self.smallest_normal = 1 << self.fraction_bits
        self.quiet = self.smallest_normal >> 1
        infinity = self.sign - self.smallest_normal
        # `beyond` is what an infinity becomes.
        self.largest, self.beyond, self.nan = {
            Specials.IEEE: (infinity - 1, infinity, infinity | self.quiet),
            Specials.ONE_NAN: (self.sign - 2, self.sign - 1, self.sign - 1),
            Specials.FNUZ: (self.sign - 1, self.sign, self.sign),
            Specials.NONE: (self.sign - 1, self.sign - 1, self.sign - 1),
        }[self.specials]
        self.decode = lru_cache(1 << 14)(self.decode)

    def decode(self, bits):
        negative, magnitude = bits >= self.sign, bits & (self.sign - 1)
        if magnitude > self.largest or (self.specials == Specials.FNUZ and bits == self.sign):
            infinite = self.specials == Specials.IEEE and magnitude == self.beyond
            real = Real(0, 0, negative, infinite, not infinite)
            real.signalling = real.nan and self.specials == Specials.IEEE and not bits & self.quiet
        else:
            field = max(magnitude >> self.fraction_bits, 1)
            m = magnitude - ((field - 1) << self.fraction_bits)
            real = Real(-m if negative else m, field - self.bias - self.fraction_bits, negative)
        real.format, real.bits = self, bits
        return real

    def encode(self, real, rounding=Rounding.NEAREST_EVEN, flush=False, saturate=False):
        """With `flush`, a result that is below the normal range after rounding becomes zero."""
        if real.nan and self.specials == Specials.NONE:
            return self.largest | self.sign * real.negative
        if real.nan:
            return real.bits if real.format is self else self.nan
        negative = rounding == Rounding.DOWN if real.cancelled else real.negative
        magnitude = self.beyond if real.infinite else 0
        if m := abs(real.m):
            length = m.bit_length()
            field = real.e + length - 1 + self.bias
            excess = length - 1 - self.fraction_bits
            if field >= 1 or flush:
                magnitude = shift_right(m, excess, rounding, negative) + ((field - 1) << self.fraction_bits)
                magnitude *= magnitude >= self.smallest_normal
            else:
                magnitude = shift_right(m, excess + 1 - field, rounding, negative)
            if magnitude > self.largest:
                outward = rounding in (Rounding.NEAREST_EVEN, Rounding.DOWN if negative else Rounding.UP)
                magnitude = self.beyond if outward and not saturate else self.largest
        if self.specials == Specials.FNUZ and not magnitude:
            return 0
        return magnitude | self.sign * negative

    def close(self, expected, actual, ulps):
        """Any quiet NaN may stand for a NaN. With `ulps`, the two zeros are one number."""
        want, got = self.decode(expected), self.decode(actual)
        if want.nan or got.nan:
            return want.nan and got.nan and (want.signalling or not got.signalling)
        ranks = [self.sign - bits if bits >= self.sign else bits for bits in (expected, actual)]
        return expected == actual or (ulps > 0 and abs(ranks[0] - ranks[1]) <= ulps)


F16, BF16, F32, F64 = Format(5, 10), Format(8, 7), Format(8, 23), Format(11, 52)
FORMATS = {"f16": F16, "bf16": BF16, "f32": F32, "f64": F64, "fp4": Format(2, 1, Specials.NONE)}
FORMATS |= {"fp6": Format(2, 3, Specials.NONE), "bf6": Format(3, 2, Specials.NONE)}
OCP_FORMATS = FORMATS | {"fp8": Format(4, 3, Specials.ONE_NAN), "bf8": Format(5, 2)}
FNUZ_FORMATS = FORMATS | {"fp8": Format(4, 3, Specials.FNUZ), "bf8": Format(5, 2, Specials.FNUZ)}


def pi_to(bits):
    """By Machin's formula."""

    def arctangent_of_inverse(x):
        term, total, n = (1 << bits) // x, 0, 1
        while term:
            total += term // n if n % 4 == 1 else -(term // n)
            term, n = term // (x * x), n + 2
        return total

    return Real(16 * arctangent_of_inverse(5) - 4 * arctangent_of_inverse(239), -bits)


PI = pi_to(1400)
