"""An RMS norm in Triton, with 30 cases to time. As a program, this times them with Triton's do_bench."""

import itertools
import json
import time

import kernelgate as kg
import torch
import triton
import triton.language as tl
from torch import Tensor

SHAPES = list(itertools.product((1, 16, 128, 512, 2048, 8192), (1024, 2048, 4096, 5120, 8192)))
NAMES = [f"dtype=bf16 rows={rows} cols={cols}" for rows, cols in SHAPES]


@kg.op(x=kg.tensor("rows", "cols"), w=kg.tensor("cols"), timed=NAMES)
def rms_norm(x: Tensor, w: Tensor, eps: float = 1e-6) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * w


@triton.jit
def kernel(
    x_ptr: tl.tensor, w_ptr: tl.tensor, y_ptr: tl.tensor, cols: int, eps: float, BLOCK: tl.constexpr
) -> None:
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0).to(tl.int64) * cols + col
    x = tl.load(x_ptr + at, col < cols, 0).to(tl.float32)
    tl.store(
        y_ptr + at, x * tl.rsqrt(tl.sum(x * x) / cols + eps) * tl.load(w_ptr + col, col < cols), col < cols
    )


def in_triton(x: Tensor, w: Tensor, eps: float = 1e-6) -> Tensor:
    y = torch.empty_like(x)
    kernel[(len(x),)](x, w, y, len(w), eps, triton.next_power_of_2(len(w)), num_warps=8)
    return y


def time_with_do_bench(rows: int, cols: int) -> dict[str, float]:
    start = time.monotonic()
    x, w = (torch.randn(shape, device="cuda", dtype=torch.bfloat16) for shape in ((rows, cols), (cols,)))
    milliseconds = triton.testing.do_bench(lambda: in_triton(x, w), return_mode="median")
    return {"time_us": 1e3 * milliseconds, "total_ms": 1e3 * (time.monotonic() - start)}


rms_norm.kernel(in_triton, contiguous=True)
if __name__ == "__main__":
    print(
        json.dumps(
            [{"case": name} | time_with_do_bench(*shape) for name, shape in zip(NAMES, SHAPES, strict=True)]
        )
    )
