"""Each Triton kernel with its inputs, and the result that NumPy computes from them in double precision."""

from dataclasses import dataclass

import numpy as np
from triton import cdiv

from .. import cuda_module, hip_module
from . import kernels


@dataclass
class Workload:
    """The last tensor among the arguments is the output. An element may be wrong by its `bound`."""

    compiled: object
    grid: tuple
    arguments: list
    expected: np.ndarray
    bound: np.ndarray

    @property
    def threads(self):
        return self.compiled.metadata.num_warps * self.compiled.metadata.warp_size

    def run(self, program, folder, code=None, times=1):
        """The finished `exec`, the seconds of each launch, and the output if there is one."""
        about = self.compiled.metadata
        arguments = [*self.arguments, None, None]  # Triton adds two pointers to scratch memory.
        shape = about.name, self.grid, self.threads, arguments, about.shared
        if about.target.backend == "cuda":
            launches = [cuda_module.launch(code or self.compiled.asm["ptx"], *shape)] * times
            done, results = cuda_module.run_on_emulator(program, f"sm_{about.target.arch}", launches, folder)
        else:
            launches = [hip_module.launch(*shape)] * times
            code = code or self.compiled.asm["hsaco"]
            done, results = hip_module.run_on_emulator(program, about.arch, code, launches, folder)
        kind = [value for value in self.arguments if isinstance(value, np.ndarray)][-1].dtype
        output = np.frombuffer(results[-1][1][-1], kind).reshape(self.expected.shape) if results else None
        return done, [seconds for seconds, _ in results], output

    def is_right(self, output):
        return output is not None and bool(np.all(np.abs(output - self.expected) <= self.bound))


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float16)


def unwritten(*shape, kind=np.float16):
    return np.full(shape, np.nan, kind)


def are_aligned(*sizes):
    return all(size % 16 == 0 for size in sizes)


def as_bf16(values):
    """The bits, and their values."""
    bits = values.astype(np.float32).view(np.uint32) & 0xFFFF0000
    return (bits >> 16).astype(np.uint16), bits.view(np.float32)


def matmul(arch, m, n, k, kind="fp16", tile=64, depth=32, **options):
    """Only a product of fp16 is rounded to its own type."""
    (a, a_values), (b, b_values) = (
        {
            "fp16": (values, values),
            "bf16": as_bf16(values),
            "fp32": (values.astype(np.float32), values),
        }[kind]
        for values in (normal(1, m, k), normal(2, k, n))
    )
    a_values, b_values = a_values.astype(float), b_values.astype(float)
    c = unwritten(m, n, kind=np.float16 if kind == "fp16" else np.float32)
    types = [f"*{kind}", f"*{kind}", f"*fp{8 * c.itemsize}", "i32", "i32", "i32"]
    constants = {"TILE": tile, "DEPTH": depth}
    compiled = kernels.compile_kernel(kernels.matmul, arch, types, constants, are_aligned(m, n, k), **options)
    expected = a_values @ b_values
    bound = np.finfo(c.dtype).eps * np.abs(expected) + 2.0**-20 * (np.abs(a_values) @ np.abs(b_values))
    return Workload(compiled, (cdiv(m, tile), cdiv(n, tile)), [a, b, c, m, n, k], expected, bound)


def softmax_of(scores):
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def softmax(arch, rows, width):
    x = normal(3, rows, width)
    types = ["*fp16", "*fp16", "i32"]
    compiled = kernels.compile_kernel(kernels.softmax, arch, types, {"TILE": 2048}, are_aligned(width))
    expected = softmax_of(x.astype(float))
    return Workload(
        compiled, (rows,), [x, unwritten(rows, width), width], expected, 2.0**-10 * expected + 2.0**-24
    )


def attention(arch, heads, length):
    constants = {"HEAD": 64, "QUERIES": 64, "KEYS": 32}
    q, k, v = (normal(seed, heads, length, 64) for seed in (4, 5, 6))
    types = [*["*fp16"] * 4, "i32", "fp32"]
    compiled = kernels.compile_kernel(kernels.attention, arch, types, constants, are_aligned(length))
    scores = q.astype(float) @ k.astype(float).transpose(0, 2, 1) / 8
    weights = softmax_of(np.where(np.tri(length, dtype=bool), scores, -np.inf))
    arguments = [q, k, v, unwritten(heads, length, 64), length, 1 / 8]
    # Both the weights and the result are rounded to fp16.
    bound = 2.0**-10 * (weights @ np.abs(v)) + 2.0**-24
    return Workload(compiled, (cdiv(length, 64), heads), arguments, weights @ v, bound)


def microscaled(seed, rows, kind):
    """The bytes of rows of 128 elements, their scales, and their values. Every sum of their products is
    exact."""
    random = np.random.default_rng(seed)
    signs, scales = random.integers(2, size=(rows, 128)), random.integers(126, 129, (rows, 4), np.uint8)
    fields, halves = random.integers(1, 4, (rows, 128)), random.integers(2, size=(rows, 128))
    values = (
        (-1.0) ** signs
        * 2.0 ** (fields - 1)
        * (1 + halves / 2)
        * np.repeat(2.0 ** (scales - 127.0), 32, axis=1)
    )
    exponent_bits, fraction_bits = int(kind[1]), int(kind[3])
    codes = (signs << exponent_bits | fields + 2 ** (exponent_bits - 1) - 2) << fraction_bits
    codes |= halves << fraction_bits - 1
    if kind == "e2m1":
        codes = codes[:, 0::2] | codes[:, 1::2] << 4
    return codes.astype(np.uint8), scales, values


def scaled_matmul(arch, side, a_kind, b_kind):
    """`side` is that of the matrix instruction. The tile is twice as wide."""
    *a, a_values = microscaled(7, 2 * side, a_kind)
    *b, b_values = microscaled(8, 2 * side, b_kind)
    constants = {"SIDE": 2 * side, "A": a_kind, "B": b_kind}
    types = [*["*u8"] * 4, "*fp32"]
    compiled = kernels.compile_kernel(
        kernels.scaled_matmul, arch, types, constants, True, matrix_instr_nonkdim=side
    )
    c = unwritten(2 * side, 2 * side, kind=np.float32)
    return Workload(compiled, (1,), [*a, *b, c], a_values @ b_values.T, 0)
