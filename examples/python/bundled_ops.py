"""Nine of the bundled ops, written in PyTorch. Kernels in C++ can use them in place of the suites:

kernelgate check --plugin sim --suite bundled_ops.py
"""

from typing import TypeAlias

import kernelgate as kg
import torch
import torch.nn.functional as F
from torch import Tensor

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
FLOAT8S = [torch.float8_e4m3fn, torch.float8_e4m3fnuz, torch.float8_e5m2]
INDICES = [torch.int32, torch.int64]
ROWS = kg.tensor("rows", "cols")
Maybe: TypeAlias = Tensor | None


@kg.op(
    x=ROWS,
    w=kg.tensor("cols", mean=1, std=0.5, when="weight"),
    r=kg.tensor("rows", "cols", when="residual"),
    y=kg.output(may_alias="x"),
    weight=[True, False],
    residual=[False, True],
    bias=[0, 1],
    scale=[1, 3],
    where="weight or not bias",
)
def rms_norm(x: Tensor, w: Maybe, r: Maybe, bias: int, scale: int, eps: float = 1e-6) -> Tensor:
    h = (x if r is None else r.add_(x)).float()
    h = h * torch.rsqrt(h.pow(2).mean(-1, keepdim=True) + eps) * scale
    return (h if w is None else h * (w.float() + bias)).to(x.dtype)


@kg.op(x=kg.tensor("rows", "cols", std=2, also=["masked"]), y=kg.output(may_alias="x"))
def softmax(x: Tensor) -> Tensor:
    return x.softmax(-1).nan_to_num(0)


@kg.op(x=ROWS, y=kg.tensor("rows", "cols", may_fuse="x"), z=kg.output(may_alias=["x", "y"]), limit=[0, 3])
def silu_mul(x: Tensor, y: Tensor, limit: int) -> Tensor:
    gate, up = F.silu(x.float()), y.float()
    return (gate.clamp(max=limit) * up.clamp(-limit, limit) if limit else gate * up).to(x.dtype)


@kg.op(x=kg.tensor("rows", "cols", also=["special", "masked"]), index=kg.output())
def argmax(x: Tensor) -> Tensor:
    return x.argmax(-1)


@kg.op(
    table=kg.packed("table_rows", "cols", dtype="dtype"),
    idx=kg.lengths("rows", least="999 * masked", most="1001 * masked + table_rows - 1", dtype="index"),
    start=kg.derived("1000 * masked"),
    length=kg.derived("table_rows"),
    index=INDICES,
    masked=[False, True],
    name="index",
)
def rows_of_table(table: Tensor, idx: Tensor, start: int, length: int) -> Tensor:
    inside = (idx >= start) & (idx < start + length)
    return table[(idx - start) * inside].masked_fill(~inside[:, None], 0)


@kg.op(
    k=kg.packed("rows", "cols", dtype="dtype"),
    v=kg.packed("rows", "cols", dtype="dtype"),
    idx=kg.indices("rows", below="rows + spare", distinct=True, padding=-1, dtype="index"),
    k_cache=kg.packed("rows + spare", "cols", dtype="dtype"),
    v_cache=kg.packed("rows + spare", "cols", dtype="dtype"),
    index=INDICES,
)
def store(k: Tensor, v: Tensor, idx: Tensor, k_cache: Tensor, v_cache: Tensor) -> None:
    kept = idx >= 0
    k_cache[idx[kept]] = k[kept]
    v_cache[idx[kept]] = v[kept]


@kg.op(x=kg.tensor("n"), y=kg.output(may_alias="x"), dtype=torch.int32, inclusive=[False, True])
def scan(x: Tensor, inclusive: bool) -> Tensor:
    return x.cumsum(0, dtype=torch.int32) - (0 if inclusive else x)


@kg.op(
    keys=kg.tensor("n"),
    values=kg.packed("n", when="pairs"),
    sorted_keys=kg.output(),
    sorted_values=kg.output(when="pairs"),
    dtype=[torch.int32, torch.float32],
    pairs=[False, True],
)
def sort(keys: Tensor, values: Maybe) -> tuple[Tensor, Maybe]:
    ascending, order = keys.sort(stable=True)
    return ascending, None if values is None else values[order]


@kg.op(x=ROWS, y=kg.output(), dtype=FLOATS + FLOAT8S, to=FLOATS + FLOAT8S)
def cast(x: Tensor, to: torch.dtype) -> Tensor:
    largest = torch.finfo(to).max if to in FLOAT8S else torch.inf
    return x.float().clamp(-largest, largest).to(to)
