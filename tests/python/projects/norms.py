"""Triton's kernels, for the emulator."""

import kernelgate as kg
import torch
import triton
import triton.language as tl


@kg.op(
    x=kg.tensor("rows", "cols"),
    w=kg.tensor("cols"),
    dtype=torch.float16,
    rows=kg.size(most=40),
    cols=kg.size(most=300),
)
def rms_norm(x, w, eps=1e-6):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps) * w


@triton.jit(
    do_not_specialize=["row_stride", "col_stride", "cols"], do_not_specialize_on_alignment=["x_ptr", "w_ptr"]
)
def norm(x_ptr, w_ptr, y_ptr, row_stride, col_stride, cols, eps, MISTAKE: tl.constexpr, BLOCK: tl.constexpr):
    x_ptr += tl.program_id(0) * row_stride
    squares = tl.zeros([BLOCK], tl.float32)
    for start in range(0, cols, BLOCK):
        at = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + at * col_stride, at < cols, 0)
        if MISTAKE != "squares_in_f16":
            x = x.to(tl.float32)
        squares += x * x
    factor = tl.rsqrt(tl.sum(squares) / cols + eps)
    for start in range(0, cols, BLOCK):
        at = start + tl.arange(0, BLOCK)
        step = 1 if MISTAKE == "stride_in_one_pass" else col_stride
        y = tl.load(x_ptr + at * step, at < cols) * factor * tl.load(w_ptr + at, at < cols)
        last = (
            cols + 1
            if MISTAKE == "stores_too_far"
            else 128
            if MISTAKE == "one_block" and BLOCK == 128
            else cols
        )
        tl.store(y_ptr + tl.program_id(0) * cols + at, y, (at < last) & (at <= cols))


tuned_norm = triton.autotune(
    [triton.Config({"BLOCK": 64}, 1), triton.Config({"BLOCK": 128}, 2)], key=["cols"]
)(norm)


def launcher(mistake):
    def launch(x, w, eps):
        y = torch.empty(x.shape, dtype=x.dtype, device=x.device)
        norm[(len(x),)](x, w.contiguous(), y, *x.stride(), x.shape[1], eps, mistake, 64, num_warps=1)
        return y

    return launch


for mistake in ("none", "stride_in_one_pass", "squares_in_f16", "stores_too_far"):
    rms_norm.kernel(launcher(mistake), variant=mistake)


@rms_norm.kernel(at_least={"cols": 129})
def autotuned(x, w, eps):
    y = torch.empty(x.shape, dtype=x.dtype, device=x.device)
    tuned_norm[(len(x),)](x, w.contiguous(), y, *x.stride(), x.shape[1], eps, "one_block")
    return y


@rms_norm.kernel
def hides_what_is_not_emulated(x, w, eps):
    try:
        torch.cuda.CUDAGraph()
    finally:
        return rms_norm(x.float(), w.float(), eps).half()  # noqa: B012


@kg.op(x=kg.tensor("n", values=[], dense=True), dtype=torch.float32, n=kg.size(least=2, most=2))
def increment(x):
    x += 1


@triton.jit
def add_one(x_ptr):
    tl.store(x_ptr + tl.program_id(0), tl.load(x_ptr + tl.program_id(0)) + 1)


def incrementing(**options):
    tuned = triton.autotune([triton.Config({}, 1), triton.Config({}, 1, 1)], key=[], **options)(add_one)
    return lambda x: tuned[(len(x),)](x)


increment.kernel(incrementing(restore_value=["x_ptr"]), variant="restored")
increment.kernel(incrementing(), variant="not_restored")
