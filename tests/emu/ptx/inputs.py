"""The edge and random values that instructions are tried on. They are the same with every NumPy."""

import functools
import hashlib

import numpy as np

# The bits of the exponent and of the fraction.
FLOATS = {
    "f64": (11, 52),
    "f32": (8, 23),
    "tf32": (8, 23),
    "f16": (5, 10),
    "bf16": (8, 7),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}
EDGES = 32


def random_words(count, *seed):
    return np.frombuffer(hashlib.shake_128(repr(seed).encode()).digest(8 * count), np.uint64)


def parts_of(kind):
    """The kind of an element and how many there are, as in ("f16", 2) for "f16x2"."""
    element, _, count = kind.partition("x")
    return element, int(count or 1)


def width_of(kind):
    element, count = parts_of(kind)
    named = {"pred": 32, "small": 32, "angle": 32}
    return count * (1 + sum(FLOATS[element]) if element in FLOATS else named.get(element) or int(element[1:]))


def float_edges(exponent_bits, fraction_bits):
    unit, bias = 1 << fraction_bits, (1 << exponent_bits - 1) - 1
    one, infinity = bias * unit, (2 * bias + 1) * unit
    sizes = [0, 1, unit - 1, unit, one - unit, one - 1, one, one + 1, one + unit // 2]
    sizes += [
        one + unit + unit // 4,
        min(one + 31 * unit, infinity - unit),
        min(one + 63 * unit, infinity - 2),
    ]
    sizes += [infinity - 1, infinity, infinity + 1, infinity + unit // 2 + 1]
    return sizes + [size | 1 << exponent_bits + fraction_bits for size in sizes]


def integer_edges(bits):
    values = [0, 1, 2, 3, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF]
    values += [0x7FFFFF, 0x800000, 0x1000001, -1, -2, -128, -129, -32769]
    return [
        value % (1 << bits) for value in (*values, 1 << bits - 1, (1 << bits - 1) - 1, (1 << bits - 1) + 1)
    ]


def with_exponents(element, words, lowest, highest):
    """Floats with unbiased exponents in a range. Half have few bits, so that roundings meet ties."""
    exponent_bits, fraction_bits = FLOATS[element]
    bias = (1 << exponent_bits - 1) - 1
    lowest, highest = (min(max(bias + exponent, 0), 2 * bias) for exponent in (lowest, highest))
    exponents = lowest + (words >> 52 & 0x3FF) % (highest - lowest + 1)
    dropped = (words >> 62 & 1) * ((words >> 3) % fraction_bits)
    fractions = (words & (1 << fraction_bits) - 1) >> dropped << dropped
    return (words >> 63 << exponent_bits | exponents) << fraction_bits | fractions


def lane_elements(element, count, position, seed):
    """The first half pairs every edge of one operand with every edge of the next."""
    words, bits, index = random_words(count, element, position, seed), width_of(element), np.arange(count)
    if element in ("small", "pred"):
        return words % (70 if element == "small" else 2)
    if element == "angle":
        return (words % 100001 / 8000 - 6.25).astype(np.float32).view(np.uint32).astype(np.uint64)
    edges = float_edges(*FLOATS[element]) if element in FLOATS else integer_edges(bits)
    picks = (index // EDGES**position if position < 2 and seed == 0 else words >> 20) % EDGES
    values = words & (1 << bits) - 1
    if element in FLOATS:
        ranges = [(-2, 2), (-28, 18), (-152, -120), (0, 66)]
        choices = [values, *(with_exponents(element, words, *one) for one in ranges)]
        values = np.choose(index % len(choices), choices)
    else:
        values = np.where(index % 2 == 0, values, values >> (words >> 40) % bits)
    edge_count = EDGES**2 if count > EDGES**2 else EDGES
    return np.where(index < edge_count, np.array(edges, np.uint64)[picks], values)


def matrix_elements(element, count, position, seed):
    """Each eighth has values of another kind, so that a NaN in one leaves the other products finite."""
    words = random_words(count, element, position, seed)
    if element not in FLOATS:
        return words & (1 << width_of(element)) - 1
    moderate = with_exponents(element, words, -2, 2)
    edges = np.array(float_edges(*FLOATS[element]), np.uint64)[(words >> 20) % EDGES]
    rare = (words >> 30) % 48 == 0
    choices = [
        moderate,
        np.where(rare, edges, moderate),
        np.where(rare, moderate, words >> 63 << width_of(element) - 1),
    ]
    ranges = [(-12, 6), (-16, -11), (-75, -60), (-130, -124), (58, 65)]
    choices += [with_exponents(element, words, *one) for one in ranges]
    return np.choose(np.arange(count) * len(choices) // count, choices)


def padded_elements(element, count, position, seed):
    """As at the edges of a matrix: in the first six registers, all but a few lanes of a warp have zeros."""
    index = np.arange(count)
    is_kept = index % 32 < 4 * (random_words(count, position, seed)[index // 32] % 3)
    return np.where(is_kept | (position > 5), matrix_elements(element, count, position, seed), 0).astype(
        np.uint64
    )


@functools.cache
def values_of(kind, count, position, elements=lane_elements):
    """`count` values, each in 64 bits, for the operand at a position."""
    element, parts = parts_of(kind)
    packed = np.zeros(count, np.uint64)
    for part in range(parts):
        packed |= elements(element, count, position, part) << part * width_of(element)
    return packed
