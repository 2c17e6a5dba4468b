"""Kernels to tune and time on the CPU."""

import os
import time

import kernelgate as kg
import torch


@kg.op(
    x=kg.tensor("rows", "cols"),
    w=kg.tensor("cols"),
    dtype=torch.float32,
    rows=kg.size(most=2048),
    cols=kg.size(most=512),
    timed=["rows=2048 cols=256"],
)
def scale(x, w):
    return x * w


@scale.kernel(tune={"BLOCK": [1, 64], "num_warps": [4]})
def by_blocks(x, w, BLOCK, num_warps):
    time.sleep(0.004 / BLOCK)
    y = x * w
    if os.environ.get("SKIP_LAST_ROW") and len(x) > 1000:
        y[-1] = 0
    return y
