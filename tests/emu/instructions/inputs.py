"""The values that instructions are given: each type's edges, and random bits."""

import random
from functools import cache

from .reals import OCP_FORMATS, Real

NUMBERS = [
    0.25,
    0.5,
    1,
    1.5,
    2,
    2.5,
    3,
    3.5,
    6,
    127.5,
    240,
    248,
    255.5,
    448,
    464,
    32767.5,
    57344,
    65504,
    65520,
]
POWERS = [-149, -126, -25, -24, -14, -10, -9, 15, 16, 23, 24, 31, 32, 52, 63, 64, 127, 128]


def float_edges(format):
    one = format.encode(Real(1))
    edges = [0, 1, format.smallest_normal - 1, format.smallest_normal, format.largest, format.beyond, one]
    edges += [
        format.nan,
        min(format.beyond + 1, format.sign - 1),
        one - 1,
        one + 1,
        format.encode(Real(1, -1)) - 1,
    ]
    return [bits | sign for bits in edges for sign in (0, format.sign)]


def float_values(format, rng):
    values = [format.encode(Real.of(number)) for number in NUMBERS]
    values += [max(format.encode(Real(1, power)) + step, 0) for power in POWERS for step in (-1, 0)]
    # Numbers of like size, whose sums cancel and whose products need rounding, and then denormals.
    values += [format.encode(Real(rng.getrandbits(60), rng.randint(-64, -50))) for _ in range(250)]
    values += [format.encode(Real(rng.getrandbits(12), rng.randint(-14, 0))) for _ in range(100)]
    values += [rng.getrandbits(format.fraction_bits + 1) for _ in range(30)]
    return [bits | format.sign * rng.getrandbits(1) for bits in values]


def integer_edges(width):
    edges = [0, 1, 2, -1, -2]
    edges += [(1 << bit) + step for bit in (width - 1, width // 2) for step in (-1, 0)] + [
        (1 << width - 1) + 1
    ]
    return [value % (1 << width) for value in edges]


def integer_values(width, rng):
    values = [rng.randint(-40, 70) for _ in range(100)]
    values += [rng.choice([1, -1]) * rng.getrandbits(rng.randint(1, width)) for _ in range(150)]
    values += [rng.getrandbits(4) << rng.randrange(width) for _ in range(50)]
    # Small bytes are the selectors of v_perm_b32, and the fields of s_bfe.
    values += [rng.getrandbits(width) & 0x0F0F0F0F0F0F0F0F for _ in range(80)]
    return [value % (1 << width) for value in values]


@cache
def pool(type):
    """About a third of it is edges."""
    rng = random.Random(type)
    if format := OCP_FORMATS.get(type):
        width, edges, values = format.width, float_edges(format), float_values(format, rng)
    else:
        width = int(type.lstrip("iubm"))
        edges, values = integer_edges(width), integer_values(width, rng)
    values += [rng.getrandbits(width) for _ in range(200)]
    return width, edges * (len(values) // 2 // len(edges)) + values


@cache
def exact_pool(type):
    """Small numbers, whose products and sums need no rounding in any order."""
    format = OCP_FORMATS[type]
    return format.width, [format.encode(Real(n, -1)) for n in range(-7, 8) if n] * 4 + [
        format.nan,
        format.beyond,
    ]


def scales(rng, count):
    """Most leave some elements of a microscaling format in range."""
    near = [rng.randint(120, 138) << 23 | rng.getrandbits(23) for _ in range(count)]
    return [
        rng.choice([each] * 3 + [other]) for each, other in zip(near, draw(rng, "f32", count), strict=True)
    ]


def draw(rng, type, count, elements=1, source=pool):
    width, values = source(type)
    drawn = rng.choices(values, k=count)
    for position in range(1, elements):
        drawn = [
            low | high << position * width
            for low, high in zip(drawn, rng.choices(values, k=count), strict=True)
        ]
    return drawn
