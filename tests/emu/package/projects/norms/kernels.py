"""Triton kernels, right and faulty."""

import torch
import triton
import triton.language as tl


@triton.jit
def double(x, y, count, BLOCK: tl.constexpr, IS_MASKED: tl.constexpr = True):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + at, at < count)
    tl.store(y + at, 2 * value, (at < count) | (not IS_MASKED))  # The store of double.


@triton.jit
def replace_first(x, y, BLOCK: tl.constexpr):
    """Every wave needs the old value, and one overwrites it."""
    first = tl.load(x)
    tl.store(x, first + 1)
    tl.store(y + tl.arange(0, BLOCK), first)


@triton.jit
def subtract_last(x, BLOCK: tl.constexpr):
    """Every lane needs the old value, and one overwrites it."""
    last = tl.load(x + BLOCK - 1)
    tl.store(x + tl.arange(0, BLOCK), tl.load(x + tl.arange(0, BLOCK)) - last)


@triton.jit
def rms_norm(x, y, columns, BLOCK: tl.constexpr, ERROR: tl.constexpr):
    at = tl.program_id(0) * columns + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < columns
    row = tl.load(x + at, inside, 0).to(tl.float32)
    tl.store(y + at, row * tl.rsqrt(tl.sum(row * row) / columns) * (1 + ERROR), inside)


@triton.jit
def product(a, b, c, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))


@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 128, 64)], key=[])
@triton.jit
def negate_in_one_block(x, y, count, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    tl.store(y + at, -tl.load(x + at, at < count), at < count)


@triton.jit
def forgotten(x):
    tl.store(x, 0)


def doubled(x, y=None, **options):
    y = torch.empty_like(x) if y is None else y
    double[(triton.cdiv(x.numel(), 256),)](x, y, x.numel(), 256, **options)  # The launch of double.
    return y


def normalised(x, error=0.0):
    y = torch.empty_like(x)
    rms_norm[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]), error)
    return y
