"""An RMS norm in Triton. It knows nothing of kernelgate."""

import torch
import triton
import triton.language as tl


@triton.jit
def rms_norm_kernel(
    x: tl.tensor, w: tl.tensor, y: tl.tensor, cols: int, eps: float, BLOCK: tl.constexpr
) -> None:
    col = tl.arange(0, BLOCK)
    at = tl.program_id(0) * cols + col
    row = tl.load(x + at, col < cols, other=0).to(tl.float32)
    weight = tl.load(w + col, col < cols)
    tl.store(y + at, row * tl.rsqrt(tl.sum(row * row) / cols + eps) * weight, col < cols)


def rms_norm(x: torch.Tensor, w: torch.Tensor, eps: float = 1e-6) -> torch.Tensor:
    rows, cols = x.shape
    y = torch.empty_like(x)
    warps = 2 if torch.version.hip else 4  # AMD's waves are twice as wide.
    rms_norm_kernel[(rows,)](x, w, y, cols, eps, triton.next_power_of_2(cols), num_warps=warps)
    return y
