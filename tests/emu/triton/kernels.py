"""Kernels in Triton, and their compilation for the emulated archs, which needs no GPU and no PyTorch."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for first in range(0, k, DEPTH):
        depth = first + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + depth[None, :], (rows < m) & (depth[None, :] < k), 0.0)
        right = tl.load(b + depth[:, None] * n + columns, (depth[:, None] < k) & (columns < n), 0.0)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows * n + columns, sums.to(c.dtype.element_ty), (rows < m) & (columns < n))


@triton.jit
def softmax(x, y, width, TILE: tl.constexpr):
    columns = tl.arange(0, TILE)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, columns < width, -float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row, 0))
    tl.store(y + offsets, weights / tl.sum(weights, 0), columns < width)


@triton.jit
def attention(q, k, v, out, length, scale, HEAD: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    """Causal, with the softmax computed online. Each tensor is [heads, length, HEAD]."""
    features = tl.program_id(1) * length * HEAD + tl.arange(0, HEAD)[None, :]
    rows = tl.program_id(0) * QUERIES + tl.arange(0, QUERIES)[:, None]
    queries = tl.load(q + rows * HEAD + features, rows < length, 0.0)
    peak = tl.full((QUERIES,), -float("inf"), tl.float32)
    total = tl.zeros((QUERIES,), tl.float32)
    sums = tl.zeros((QUERIES, HEAD), tl.float32)
    for first in range(0, tl.minimum((tl.program_id(0) + 1) * QUERIES, length), KEYS):
        positions = first + tl.arange(0, KEYS)
        offsets, present = positions[:, None] * HEAD + features, positions[:, None] < length
        scores = tl.dot(queries, tl.trans(tl.load(k + offsets, present, 0.0))) * scale
        scores = tl.where(positions[None, :] <= rows, scores, -float("inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp(scores - new_peak[:, None])
        decay = tl.exp(peak - new_peak)
        total = total * decay + tl.sum(weights, 1)
        values = tl.load(v + offsets, present, 0.0)
        sums = tl.dot(weights.to(values.dtype), values, sums * decay[:, None])
        peak = new_peak
    tl.store(out + rows * HEAD + features, sums / total[:, None], rows < length)


@triton.jit
def scaled_matmul(a, a_scales, b, b_scales, c, SIDE: tl.constexpr, A: tl.constexpr, B: tl.constexpr):
    """One tile of a times b transposed, in microscaling formats, with 128 elements in each row."""
    rows = tl.arange(0, SIDE)[:, None]
    a_bytes: tl.constexpr = 64 if A == "e2m1" else 128
    b_bytes: tl.constexpr = 64 if B == "e2m1" else 128
    left = tl.load(a + rows * a_bytes + tl.arange(0, a_bytes)[None, :])
    right = tl.load(b + rows * b_bytes + tl.arange(0, b_bytes)[None, :])
    blocks = rows * 4 + tl.arange(0, 4)[None, :]
    sums = tl.dot_scaled(left, tl.load(a_scales + blocks), A, tl.trans(right), tl.load(b_scales + blocks), B)
    tl.store(c + rows * SIDE + tl.arange(0, SIDE)[None, :], sums)


def compile_kernel(kernel, arch, types, constants, aligned, **options):
    """Specialises as a launch would. With `aligned`, each pointer and integer is known to be a multiple of
    16, and each tensor to be under 2 GiB, which lets Triton use wide accesses and buffer instructions."""
    signature = dict(zip(kernel.arg_names, [*types, *["constexpr"] * len(constants)], strict=True))
    is_amd = arch.startswith("gfx")
    attributes = {
        (index,): [["tt.divisibility", 16]] + [["tt.pointer_range", 32]] * (is_amd and kind.startswith("*"))
        for index, kind in enumerate(types)
        if aligned and kind != "fp32"
    }
    target = (
        GPUTarget("hip", arch, 64 if arch.startswith("gfx9") else 32)
        if is_amd
        else GPUTarget("cuda", int(arch[3:]), 32)
    )
    return triton.compile(ASTSource(kernel, signature, constants, attributes), target, options)
