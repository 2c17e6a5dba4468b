"""Runs a suite's reference on arrays, and returns what it expects."""

import ctypes as c
from dataclasses import dataclass
from typing import Any

import numpy as np
import plugin_abi as abi
from numpy.typing import NDArray
from plugin_host import Bytes, Problem, Spec

Numbers = NDArray[np.float64]
INT, UINT, FLOAT, BFLOAT = 0, 1, 2, 4
# By DLPack's code: fraction bits, exponent bias, and the magnitudes or codes that are not finite.
FLOAT8 = {10: (3, 7, [0x7F, 0xFF]), 11: (3, 8, [0x80]), 12: (2, 15, [0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF])}


def float8_values(code: int) -> Numbers:
    bits, bias, nans = FLOAT8[code]
    codes = np.arange(256)
    exponent, fraction = (codes & 0x7F) >> bits, codes % (1 << bits) / (1 << bits)
    values: Numbers = (
        np.where(codes < 128, 1.0, -1.0)
        * (fraction + (exponent > 0))
        * 2.0 ** (np.maximum(exponent, 1) - bias)
    )
    values[exponent == 31] *= np.inf
    values[nans] = np.nan
    return values


def numbers(spec: Spec, data: Bytes) -> Numbers:
    if spec.dtype.code in FLOAT8:
        return float8_values(spec.dtype.code)[data]
    with np.errstate(invalid="ignore"):
        if spec.dtype.code == BFLOAT:
            return (data.view(np.uint16).astype(np.uint32) << 16).view(np.float32).astype(np.float64)
        return data.view(f"{'iuf'[spec.dtype.code]}{spec.width}").astype(np.float64)


@dataclass
class Expected:
    """A run of elements of one output: bits, or else values with their sizes before any cancellation."""

    spec: Spec
    span: slice
    values: Numbers
    magnitudes: Numbers | None = None
    bits: Bytes | None = None


def expectations(problem: Problem, inputs: dict[str, Bytes], results: dict[str, Bytes]) -> list[Expected]:
    """Some references read the results, where more than one is right."""
    found: list[Expected] = []

    def elements(tensor: int, result: int, first: int, count: int) -> Bytes:
        spec = problem.tensors[tensor]
        return (results if result else inputs)[spec.name][first * spec.width : (first + count) * spec.width]

    def give(to: int, data: NDArray[Any]) -> None:
        c.memmove(to, data.tobytes(), data.nbytes)

    def read_values(_: int, tensor: int, result: int, first: int, count: int, to: int) -> None:
        give(to, numbers(problem.tensors[tensor], elements(tensor, result, first, count)))

    def read_bits(_: int, tensor: int, result: int, first: int, count: int, to: int) -> None:
        give(to, elements(tensor, result, first, count))

    def expect_values(_: int, tensor: int, first: int, count: int, wanted: int | None) -> None:
        if wanted is not None:
            reals = np.frombuffer(c.string_at(wanted, 24 * count), np.float64).reshape(count, 3)
            found.append(
                Expected(problem.tensors[tensor], slice(first, first + count), reals[:, 0], reals[:, 2])
            )

    def expect_bits(_: int, tensor: int, first: int, count: int, wanted: int) -> None:
        spec = problem.tensors[tensor]
        bits = np.frombuffer(c.string_at(wanted, count * spec.width), np.uint8)
        found.append(Expected(spec, slice(first, first + count), numbers(spec, bits), bits=bits))

    def judged(_: int, tensor: int, first: int, count: int, wrong: int | None) -> None:
        if wrong is not None:
            found.append(Expected(problem.tensors[tensor], slice(first, first + 1), np.array([np.nan])))

    readers = map(abi.Read, (read_values, read_bits))
    io = abi.ReferenceIo(
        c.sizeof(abi.ReferenceIo), 0, None, *readers, *map(abi.Expect, (expect_values, expect_bits, judged))
    )
    for item in range(problem.items):
        abi.call(problem.suite.reference, problem.handle, item, c.byref(io))
    return found
