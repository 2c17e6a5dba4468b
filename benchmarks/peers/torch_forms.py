"""Each op as PyTorch's users would write it, in its fastest plain form.

A form takes the inputs by name and returns the outputs by name. It computes in the type that it is given, so
the same code is timed in bf16 and checks a reference in fp64.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as functional
from plugin_host import Problem, Spec
from torch_model_forms import MODEL_FORMS
from torch_model_forms import Form as Form
from torch_model_forms import Tensors as Tensors

DTYPES = {
    (0, 8): torch.int8, (0, 32): torch.int32, (0, 64): torch.int64,
    (1, 8): torch.uint8, (1, 16): torch.uint16, (1, 64): torch.uint64,
    (2, 16): torch.float16, (2, 32): torch.float32, (4, 16): torch.bfloat16,
    (10, 8): torch.float8_e4m3fn, (11, 8): torch.float8_e4m3fnuz, (12, 8): torch.float8_e5m2,
}  # fmt: skip


def dtype_of(spec: Spec) -> torch.dtype:
    return DTYPES[spec.dtype.code, spec.dtype.bits]


def with_tables(p: Problem, t: Tensors) -> Tensors:
    """Adds what a model would have ready, outside the timed part. Our kernels get none of it."""
    if p.op == "rope":
        angles = (t["positions"].float()[:, None, None] * t["inv_freq"]).double()
        return t | {"cos": angles.cos().to(t["q"].dtype), "sin": angles.sin().to(t["q"].dtype)}
    if p.op == "store":
        return t | {"idx": t["idx"].long()}
    if p.op == "hadamard":
        matrix = torch.ones(1, 1, dtype=torch.float64)
        for _ in range(7):
            matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]], dtype=torch.float64))
        return t | {"matrix": (matrix * p.real("scale") / 128**0.5).to(t["x"])}
    return t


def index(p: Problem) -> Form:
    start, length = int(p.real("start")), int(p.real("length"))

    def masked(t: Tensors) -> Tensors:
        rows = t["idx"] - start
        return {
            "out": t["table"][rows.clamp(0, length - 1)].masked_fill(
                ((rows < 0) | (rows >= length))[:, None], 0
            )
        }

    return masked if p.flag("masked") else lambda t: {"out": functional.embedding(t["idx"], t["table"])}


def store(p: Problem) -> Form:
    skip = p.flag("skip")

    def form(t: Tensors) -> Tensors:
        idx, k, v = (t[name][t["idx"] >= 0] if skip else t[name] for name in ("idx", "k", "v"))
        return {
            "k_cache": t["k_cache"].index_copy_(0, idx, k),
            "v_cache": t["v_cache"].index_copy_(0, idx, v),
        }

    return form


def norm_of(p: Problem) -> Callable[[torch.Tensor, Tensors], torch.Tensor]:
    eps, bias, scale = p.real("eps"), p.real("bias"), p.real("scale")

    def norm(x: torch.Tensor, t: Tensors) -> torch.Tensor:
        y = functional.rms_norm(x, x.shape[-1:], t["w"] + bias if bias else t.get("w"), eps)
        return y if scale == 1 else y * scale

    return norm


def rms_norm(p: Problem) -> Form:
    norm = norm_of(p)

    def with_residual(t: Tensors) -> Tensors:
        return {"r": t["r"].add_(t["x"]), "y": norm(t["r"].to(t["x"].dtype), t)}

    return with_residual if p.flag("residual") else lambda t: {"y": norm(t["x"], t)}


def gated_rms_norm(p: Problem) -> Form:
    norm = norm_of(p)
    if p.flag("gate_first"):
        return lambda t: {"y": norm(t["x"] * functional.silu(t["g"]), t)}
    return lambda t: {"y": norm(t["x"], t) * functional.silu(t["g"])}


def silu_mul(p: Problem) -> Form:
    limit = p.real("limit")
    if limit:
        return lambda t: {"z": functional.silu(t["x"]).clamp(max=limit) * t["y"].clamp(-limit, limit)}
    return lambda t: {"z": functional.silu(t["x"]) * t["y"]}


def rope(p: Problem) -> Form:
    rotary, eps, neox = int(p.real("rotary")), p.real("eps"), p.keys["style"] == "neox"

    def turned(name: str, t: Tensors) -> torch.Tensor:
        head = t[name]
        if f"{name}_weight" in t:
            head = functional.rms_norm(head, head.shape[-1:], t[f"{name}_weight"], eps)
        x, y = head[..., :rotary].chunk(2, -1) if neox else (head[..., 0:rotary:2], head[..., 1:rotary:2])
        pair = [x * t["cos"] - y * t["sin"], y * t["cos"] + x * t["sin"]]
        parts = pair if neox else [torch.stack(pair, -1).flatten(-2)]
        return torch.cat([*parts, head[..., rotary:]] if rotary < head.shape[-1] else parts, -1)

    return lambda t: {f"{name}_out": turned(name, t) for name in ("q", "k") if name in t}


def cast(p: Problem) -> Form:
    source, target = map(dtype_of, p.tensors)
    if target.itemsize > 1:
        return lambda t: {"y": t["x"].to(target)}
    # PyTorch does not saturate by itself, and has no clamp for fp8.
    largest, wide = torch.finfo(target).max, source if source.itemsize > 1 else torch.float32
    return lambda t: {"y": t["x"].to(wide).clamp(-largest, largest).to(target)}


def reduce(p: Problem) -> Form | None:
    forms: dict[str, Form] = {
        "sum": lambda t: {"y": t["x"].sum(0, keepdim=True, dtype=t["x"].dtype)},
        "min": lambda t: {"y": t["x"].amin(0, keepdim=True)},
        "max": lambda t: {"y": t["x"].amax(0, keepdim=True)},
    }
    return forms.get(p.keys["operation"])


def scan(p: Problem) -> Form:
    if p.flag("inclusive"):
        return lambda t: {"y": t["x"].cumsum(0, dtype=torch.int32)}
    return lambda t: {"y": t["x"].cumsum(0, dtype=torch.int32) - t["x"]}


def sort(p: Problem) -> Form | None:
    def form(t: Tensors) -> Tensors:
        keys, order = t["keys"].sort(stable=True)
        return {"sorted_keys": keys} | ({"sorted_values": t["values"][order]} if "values" in t else {})

    return form if p.keys["dtype"] in ("i32", "f32") else None


FORMS: dict[str, Callable[[Problem], Form | None]] = {
    **{make.__name__: make for make in (index, store, rms_norm, gated_rms_norm, silu_mul, rope, cast)},
    **{make.__name__: make for make in (reduce, scan, sort)},
    **MODEL_FORMS,
    "softmax": lambda _: lambda t: {"y": t["x"].softmax(-1)},
    "argmax": lambda _: lambda t: {"index": t["x"].argmax(-1)},
    "hadamard": lambda _: lambda t: {"y": t["x"].view(-1, 128) @ t["matrix"]},
    "gemv": lambda _: lambda t: {"y": functional.linear(t["x"], t["w"])},
    "gemm": lambda _: lambda t: {"y": functional.linear(t["x"], t["w"])},
}


def form_of(p: Problem) -> Form | None:
    return FORMS[p.op](p) if p.op in FORMS else None
