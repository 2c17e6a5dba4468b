"""silu_mul behind some multiplications by one, as a Triton kernel and as an extension."""

import os

import kernelgate as kg
import torch
import triton
import triton.language as tl
from torch import Tensor

TIMED = [f"rows={rows} cols=4096" for rows in (128, 256, 1024)]


@kg.op(x=kg.tensor("rows", "cols"), y=kg.tensor("rows", "cols"), dtype=torch.float32, timed=TIMED)
def silu_mul(x: Tensor, y: Tensor) -> Tensor:
    return torch.nn.functional.silu(x) * y


@triton.jit
def kernel(x_ptr: tl.tensor, y_ptr: tl.tensor, z_ptr: tl.tensor, count: int, one: float, steps: int) -> None:
    at = tl.program_id(0) * 512 + tl.arange(0, 512)
    x, up = tl.load(x_ptr + at, at < count), tl.load(y_ptr + at, at < count)
    for _ in range(steps // 4):
        up = up * one * one * one * one
    tl.store(z_ptr + at, x * tl.sigmoid(x) * up, at < count)


def declare(steps: int) -> None:
    def in_triton(x: Tensor, y: Tensor) -> Tensor:
        z = torch.empty(x.shape, device=x.device)
        kernel[(x.numel() // 512 + 1,)](x.contiguous(), y.contiguous(), z, x.numel(), 1.0, steps)
        return z

    torch.ops.load_library(os.environ["STEPS_EXTENSION"])
    silu_mul.kernel(in_triton)
    silu_mul.kernel(lambda x, y: torch.ops.steps.silu_mul(x, y, steps), variant="extension")
