"""The forms of attention, of mixtures of experts and of quantised ops. See torch_forms.py."""

import math
from collections.abc import Callable
from itertools import pairwise

import torch
import torch.nn.functional as functional
from plugin_host import Problem

Tensors = dict[str, torch.Tensor]
Form = Callable[[Tensors], Tensors]

NARROW = {"i8": torch.int8, "e4m3fn": torch.float8_e4m3fn, "e4m3fnuz": torch.float8_e4m3fnuz}


def size(p: Problem, key: str) -> int:
    return int(p.real(key))


def attend(
    p: Problem, t: Tensors, q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, causal: bool
) -> Tensors:
    """One sequence, as [tokens, heads, dim]."""
    k, v = (one.to(q.dtype).repeat_interleave(size(p, "group"), 1) for one in (k, v))
    scores = torch.einsum("qhd,khd->hqk", q, k) * p.real("scale")
    if cap := p.real("softcap"):
        scores = cap * (scores / cap).tanh()
    ahead = (
        torch.arange(len(k), device=q.device)
        - torch.arange(len(k) - len(q), len(k), device=q.device)[:, None]
    )
    window = size(p, "window") or math.inf
    scores = scores.masked_fill((ahead < -window) | (ahead > (0 if causal else window)), -math.inf)
    if "sinks" in t:
        scores = torch.cat([scores, t["sinks"].to(q.dtype)[:, None, None].expand(-1, len(q), 1)], -1)
    weights = scores.softmax(-1)[..., : len(k)].nan_to_num(0)
    return {"out": torch.einsum("hqk,khd->qhd", weights, v), "lse": scores.logsumexp(-1)}


def joined(sequences: list[Tensors]) -> Tensors:
    return {name: torch.cat([one[name] for one in sequences], dim) for name, dim in (("out", 0), ("lse", 1))}


def attention(p: Problem) -> Form:
    batch, causal, scale = size(p, "batch"), p.flag("causal"), p.real("scale")

    def fused(t: Tensors) -> Tensors:
        q, k, v = (t[name].unflatten(0, (batch, -1)).transpose(1, 2) for name in "qkv")
        out = functional.scaled_dot_product_attention(q, k, v, is_causal=causal, scale=scale, enable_gqa=True)
        return {"out": out.transpose(1, 2)}

    def by_sequence(t: Tensors) -> Tensors:
        spans = zip(pairwise(t["q_offsets"].tolist()), pairwise(t["k_offsets"].tolist()), strict=True)
        return joined(
            [attend(p, t, t["q"][a:b], t["k"][c:d], t["v"][c:d], causal) for (a, b), (c, d) in spans]
        )

    is_plain = not any(map(p.real, ("ragged", "window", "softcap", "has_sinks", "has_lse")))
    return fused if is_plain and (not causal or p.real("queries") == p.real("keys")) else by_sequence


def paged_attention(p: Problem) -> Form:
    def gathered(t: Tensors, name: str) -> torch.Tensor:
        """As [sequences, keys, heads, dim]."""
        cache = t[f"{name}_cache"] if p.keys["layout"] == "nhd" else t[f"{name}_cache"].transpose(1, 2)
        rows = cache[t["page_table"]].flatten(1, 2)[:, : size(p, "keys")].to(t["q"].dtype)
        return rows if p.keys["cache"] == "same" else rows * p.real(f"{name}_scale")

    def fused(t: Tensors) -> Tensors:
        k, v = (gathered(t, name).transpose(1, 2) for name in "kv")
        q = t["q"].unflatten(1, (k.shape[1], -1))
        return {"out": functional.scaled_dot_product_attention(q, k, v, scale=p.real("scale"))}

    def by_sequence(t: Tensors) -> Tensors:
        parts = zip(t["q"], gathered(t, "k"), gathered(t, "v"), t["lengths"].tolist(), strict=True)
        return joined([attend(p, t, q[None], k[:length], v[:length], True) for q, k, v, length in parts])

    return (
        fused
        if p.flag("filled") and not any(map(p.real, ("window", "softcap", "has_sinks", "has_lse")))
        else by_sequence
    )


def gemm_w4a16(p: Problem) -> Form:
    is_awq, group, k = p.keys["packing"] == "awq", size(p, "group_rows"), size(p, "k")

    def unpacked(words: torch.Tensor) -> torch.Tensor:
        nibbles = words[..., None] >> torch.arange(0, 32, 4, device=words.device, dtype=words.dtype) & 15
        return (nibbles.unflatten(-1, (2, 4)).transpose(-1, -2) if is_awq else nibbles).flatten(1)

    def form(t: Tensors) -> Tensors:
        q = unpacked(t["qweight"]) if is_awq else unpacked(t["qweight"].T).T
        zeros = (unpacked(t["qzeros"]) + (not is_awq)).repeat_interleave(group, 0)[:k] if "qzeros" in t else 8
        return {"y": t["x"] @ ((q - zeros) * t["scales"].repeat_interleave(group, 0)[:k])}

    return form


def gemm_fp8(p: Problem) -> Form:
    n, k = size(p, "n"), size(p, "k")
    out = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}[p.keys["out"]]

    def form(t: Tensors) -> Tensors:
        x, w, x_scale, w_scale = (t[name] for name in ("x", "w", "x_scale", "w_scale"))
        if x.is_cuda and p.keys["scales"] != "block":
            return {"y": torch._scaled_mm(x, w.T, x_scale, w_scale.T, out_dtype=out)}
        if p.keys["scales"] == "block":
            x_scale = x_scale.repeat_interleave(128, 1)[:, :k]
            w_scale = w_scale.repeat_interleave(128, 0).repeat_interleave(128, 1)[:n, :k]
        wide = x.dtype if x.itemsize > 1 else out
        return {"y": (x.to(wide) * x_scale.to(wide)) @ (w.to(wide) * w_scale.to(wide)).T}

    return form


def quantize(p: Problem) -> Form:
    def groups_of(x: torch.Tensor, count: int) -> torch.Tensor:
        return x.unflatten(1, (count, -1)).to(torch.promote_types(x.dtype, torch.float32))

    def to_mxfp4(t: Tensors) -> Tensors:
        x = groups_of(t["x"], t["x"].shape[1] // 32)
        exponent = (x.abs().amax(-1, keepdim=True).log2().floor() - 2).clamp(-127, 127)
        sizes = x.abs() / exponent.exp2()
        codes = torch.where(sizes < 2, 2 * sizes, torch.where(sizes < 4, sizes + 2, sizes / 2 + 4))
        nibbles = (codes.round().clamp(max=7) + 8 * (x < 0)).to(torch.uint8).flatten(1)
        return {"q": nibbles[:, ::2] | nibbles[:, 1::2] << 4, "scales": (exponent + 127).to(torch.uint8)}

    def to_bytes(t: Tensors) -> Tensors:
        to = NARROW[p.keys["to"]]
        x, most = groups_of(t["x"], size(p, "groups")), 127 if to == torch.int8 else torch.finfo(to).max
        scales = (
            x.abs().amax(-1, keepdim=True).clamp(min=float.fromhex("0x1.b7cdfep-34")) / most
        )  # 1e-10 in fp32
        q = x / scales
        if x.dtype != torch.float64:  # The reference is compared before its rounding.
            q = (q.round() if to == torch.int8 else q).to(to)
        return {"q": q, "scales": scales}

    return to_mxfp4 if p.keys["to"] == "mxfp4" else to_bytes


def moe_route(p: Problem) -> Form:
    k, is_softmax, renormalizes = size(p, "k"), p.keys["scoring"] == "softmax", p.flag("renormalize")

    def form(t: Tensors) -> Tensors:
        logits = t["logits"].to(torch.promote_types(t["logits"].dtype, torch.float32))
        scores = logits.softmax(-1) if is_softmax else logits.sigmoid()
        ranks = scores + t["bias"] if "bias" in t else scores
        # topk is faster, but leaves ties open.
        ids = (
            ranks.topk(k)[1] if ranks.is_cuda else ranks.argsort(dim=-1, descending=True, stable=True)[:, :k]
        )
        weights = scores.gather(1, ids)
        return {
            "ids": ids.int(),
            "weights": weights / weights.sum(-1, keepdim=True) if renormalizes else weights,
        }

    return form


def moe_align(p: Problem) -> Form:
    experts, block = size(p, "experts"), size(p, "block")

    def form(t: Tensors) -> Tensors:
        ids = t["ids"].flatten().long() % (
            experts + 1
        )  # Those to skip get one more expert, and one spare place.
        room = len(ids) + experts * (block - 1)
        counts = ids.new_zeros(experts + 1).scatter_add(0, ids, torch.ones_like(ids))
        padded = (counts + block - 1) // block * block
        ends = padded.cumsum(0)
        keys, order = ids.sort(stable=True)
        places = torch.arange(len(ids), device=ids.device) + (ends - padded - counts.cumsum(0) + counts)[keys]
        listed = ids.new_full((room + 1,), len(ids)).scatter(
            0, places.masked_fill(keys == experts, room), order
        )
        owners = torch.searchsorted(ends, torch.arange(0, room, block, device=ids.device), right=True)
        return {"sorted": listed[:room].int(), "block_experts": owners.int(), "padded": ends[-2:-1].int()}

    return form


def causal_conv1d(p: Problem) -> Form:
    kept, is_last, has_silu = size(p, "width") - 1, p.flag("channels_last"), p.flag("silu")

    def form(t: Tensors) -> Tensors:
        x = t["x"].transpose(1, 2) if is_last else t["x"]
        x = torch.cat([t["state"], x], -1) if "state" in t else functional.pad(x, (kept, 0))
        y = functional.conv1d(x, t["w"][:, None], t.get("bias"), groups=len(t["w"]))
        y = functional.silu(y) if has_silu else y
        results = {"y": y.transpose(1, 2) if is_last else y}
        return results | ({"state": t["state"].copy_(x[..., -kept:])} if "state" in t else {})

    return form


MODEL_FORMS = {
    make.__name__: make
    for make in (
        attention,
        paged_attention,
        gemm_w4a16,
        gemm_fp8,
        quantize,
        moe_route,
        moe_align,
        causal_conv1d,
    )
}
