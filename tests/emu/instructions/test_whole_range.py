"""Compiled division, square roots and conversions give the host's IEEE results, and ocml's functions come
near."""

import math
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from ..hip_module import launch
from .archs import ARCHS
from .inputs import pool
from .reals import FNUZ_FORMATS, OCP_FORMATS
from .rig import run_cleanly

BLOCK = 256
FORMATS = OCP_FORMATS | {f"{name}fnuz": FNUZ_FORMATS[name] for name in ("fp8", "bf8")}
HOST_TYPES = {f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "fiu" for bits in (16, 32, 64)}
INTEGERS = ["i16", "u16", "i32", "u32", "i64", "u64"]
PAIRS = [("f32", "f16"), ("f32", "bf16"), ("f64", "f16"), ("f64", "f32"), ("f16", "i16"), ("f16", "u16")]
PAIRS += [(real, integer) for real in ("f32", "f64") for integer in INTEGERS[2:]]
# On the other archs HIP converts in software, which itself rounds some values wrongly.
FP8_TYPES = {"gfx942": ["fp8fnuz", "bf8fnuz"], "gfx950": ["fp8", "bf8"], "gfx1201": ["fp8", "bf8"]}
# The errors that OpenCL allows, which ocml is written to meet, in units of the last place.
LIBRARY = {
    "exp": (np.exp, 3),
    "log": (np.log, 3),
    "sin": (np.sin, 4),
    "tanh": (np.tanh, 5),
    "erf": (np.vectorize(math.erf), 16),
    "pow": (np.power, 16),
}


@dataclass
class Operation:
    name: str
    a: np.ndarray  # These three are bits.
    b: np.ndarray
    expected: np.ndarray
    result_type: str
    ulps: int = 0


def width_of(type):
    return FORMATS[type].width if type in FORMATS else int(type[1:])


def values_of(bits, type):
    return bits.astype(f"u{width_of(type) // 8}").view(HOST_TYPES[type])


def bits_of(values):
    return values.view(f"u{values.itemsize}").astype("u8")


def random_bits(rng, type, count):
    """Half are from the pool of edges and ordinary numbers. An integer may have any number of digits."""
    width = width_of(type)
    bits = rng.integers(0, 1 << width, count, dtype="u8")
    if type in INTEGERS:
        bits >>= rng.integers(0, width, count, dtype="u8")
    return np.where(rng.random(count) < 0.5, bits, rng.choice(np.array(pool(type)[1], "u8"), count))


def conversion_inputs(rng, source, target, count):
    """Every value of 8 or 16 bits. Others include numbers at and beside the ties of the target."""
    if width_of(source) <= 16:
        return np.arange(1 << width_of(source), dtype="u8")
    bits = random_bits(rng, source, count)
    if target in FORMATS and source in FORMATS and width_of(target) < width_of(source):
        narrow, wide = FORMATS[target], FORMATS[source]
        lows = rng.integers(0, narrow.largest, count // 2).tolist()
        ties = [(float(narrow.decode(low)) + float(narrow.decode(low + 1))) / 2 for low in lows]
        nudges = rng.choice(
            np.array([0, 0, 1, -1, wide.sign - 2**64 * (wide.width == 64)]), len(ties)
        ).astype("u8")
        bits[: len(ties)] = bits_of(np.array(ties, HOST_TYPES[source])) + nudges
    return bits


def conversion(rng, source, target, count, saturate=False):
    a = conversion_inputs(rng, source, target, count)
    if source in HOST_TYPES and target in HOST_TYPES:
        values = values_of(a, source)
        if target in INTEGERS:  # C++ defines it only if the result is in range.
            limits, whole = np.iinfo(HOST_TYPES[target]), np.trunc(values.astype("f8"))
            a = np.where((whole >= limits.min) & (whole < float(limits.max + 1)), a, 0)
        expected = bits_of(values_of(a, source).astype(HOST_TYPES[target]))
    elif source == "bf16":  # The compiler makes this a shift, which leaves a signalling NaN as it is.
        expected = a << 16
    else:  # The host has no bf16 or fp8.
        if target.startswith(("fp8", "bf8")):  # HIP's software and AMD's instructions differ on an infinity.
            a = np.where(np.isinf(values_of(a, source)), 0, a)
        decode, encode = FORMATS[source].decode, FORMATS[target].encode
        expected = np.array([encode(decode(bits), saturate=saturate) for bits in a.tolist()], "u8")
    return Operation(f"{source}{'_saturated' * saturate}_to_{target}", a, a, expected, target)


def float_division(rng, type, count):
    a, b = random_bits(rng, type, count), random_bits(rng, type, count)
    # A quarter of the quotients lie near the smallest denormal or normal number, or near the largest number.
    limits, part = np.finfo(HOST_TYPES[type]), count // 4
    edges = rng.choice([limits.smallest_subnormal, limits.smallest_normal, limits.max / 4], part)
    factors = rng.choice([0.5, 1, 1.5, 2.5, 4, 1.1, 3.9], part).astype(edges.dtype)
    a[:part] = bits_of(values_of(b[:part], type) * edges * factors)
    yield Operation(f"divide_{type}", a, b, bits_of(values_of(a, type) / values_of(b, type)), type)
    a = conversion_inputs(rng, type, type, count)
    yield Operation(f"sqrt_{type}", a, a, bits_of(np.sqrt(values_of(a, type))), type)


def integer_division(rng, type, count):
    a, b = random_bits(rng, type, count), random_bits(rng, type, count)
    overflows = (type[0] == "i") & (a == 1 << width_of(type) - 1) & (b == (1 << width_of(type)) - 1)
    b = np.where((b == 0) | overflows, 3, b)
    x, y = values_of(a, type), values_of(b, type)
    yield Operation(f"remainder_{type}", a, b, bits_of(np.fmod(x, y)), type)
    yield Operation(f"divide_{type}", a, b, bits_of((x - np.fmod(x, y)) // y), type)


def library_functions(rng, type, count):
    for name, (function, ulps) in LIBRARY.items():
        a, b = random_bits(rng, type, count), random_bits(rng, type, count)
        # The host's signalling NaNs would be quiet by the time that pow saw them.
        a, b = (bits_of(values_of(bits, type) * 1) for bits in (a, b))
        arguments = [values_of(bits, type).astype("f8") for bits in (a, b)][: 1 + (name == "pow")]
        yield Operation(
            f"{name}_{type}", a, b, bits_of(function(*arguments).astype(HOST_TYPES[type])), type, ulps
        )


@cache
def common_operations(count):
    rng, found = np.random.default_rng(1), []
    for type in ("f16", "f32", "f64"):
        found += float_division(rng, type, 4 * count)
    for type in INTEGERS:
        found += integer_division(rng, type, count)
    for type in ("f32", "f64"):
        found += library_functions(rng, type, count // 2)
    return found + [conversion(rng, *order, count) for pair in PAIRS for order in (pair, pair[::-1])]


@cache
def fp8_operations(type, count):
    rng = np.random.default_rng(2)
    found = [conversion(rng, *order, count) for order in [("f32", type), ("f16", type), (type, "f32")]]
    return [*found, conversion(rng, "f32", type, count, saturate=True)]


def wrong_results(operation, actual):
    wrong = np.flatnonzero(actual != operation.expected).tolist()
    format = FORMATS.get(operation.result_type)
    for index in wrong:
        want, got = int(operation.expected[index]), int(actual[index])
        if format and format.close(want, got, operation.ulps):
            continue
        yield f"{operation.name}({operation.a[index]:#x}, {operation.b[index]:#x}) is {got:#x}, not {want:#x}"


def compile_for(rocm, arch, folder, flags):
    code = folder / "whole_range.hsaco"
    command = [
        rocm["compiler"],
        "-x",
        "hip",
        "-std=c++20",
        "-O2",
        f"--offload-arch={arch.name}",
        "--cuda-device-only",
    ]
    command += ["--no-gpu-bundle-output", f"--rocm-path={rocm['root']}", "-isystem", rocm["headers"], *flags]
    command += [f"--rocm-device-lib-path={rocm['device_libs']}", Path(__file__).with_name("whole_range.hip")]
    subprocess.run([*command, "-o", code], check=True)
    return code.read_bytes()


@pytest.mark.parametrize("count", [4096, pytest.param(1 << 18, marks=pytest.mark.long)])
@pytest.mark.parametrize("arch", ARCHS, ids=lambda arch: arch.name)
def test_compiled_arithmetic_agrees_with_the_host(emulator, program, rocm, tmp_path, arch, count):
    with np.errstate(all="ignore"):
        operations = list(common_operations(count))
        for type in FP8_TYPES.get(arch.name, []):
            operations += fp8_operations(type, count)
    launches = [launch(each.name, [len(each.a) // BLOCK], BLOCK, [each.a, each.b]) for each in operations]
    results = run_cleanly(program, arch, compile_for(rocm, arch, tmp_path, []), launches, tmp_path)
    reports = []
    for operation, result in zip(operations, results, strict=True):
        if wrong := list(wrong_results(operation, np.frombuffer(result, "u8"))):
            reports.append(f"{len(wrong)} such as {wrong[0]}")
    assert not reports, "\n".join(reports)
