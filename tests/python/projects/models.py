"""Kernels for the bundled ops of a model, written as libraries write them. They run on the CPU."""

from itertools import pairwise

import kernelgate as kg
import torch

PLAIN = {"dtype": [torch.float16], "dim": [16], "kv_heads": [1], "group": [1]} | {
    option: [0] for option in ("window", "softcap", "has_sinks", "has_lse", "causal")
}
SHORT = {"queries": 40, "keys": 40, "batch": 9}


def skips_empty(q, k, v, q_offsets, k_offsets, out, scale):
    for (a, b), (c, d) in zip(pairwise(q_offsets.tolist()), pairwise(k_offsets.tolist()), strict=True):
        if c < d:
            weights = (q[a:b, 0].float() @ k[c:d, 0].float().T * scale).softmax(-1)
            out[a:b, 0] = weights @ v[c:d, 0].float()


attention = kg.bundled("attention")
attention.kernel(skips_empty, only=PLAIN, at_most=SHORT)
attention.kernel(skips_empty, variant="declared", only=PLAIN, at_most=SHORT, conventions={"no_key": "any"})
attention.kernel(
    lambda q, k, v, q_offsets, k_offsets, out, scale: skips_empty(q, k, v, q_offsets, q_offsets, out, scale),
    variant="one_table",
    only=PLAIN | {"same_lengths": [1]},
    at_most=SHORT,
)
attention.kernel(skips_empty, variant="impossible", only={"dim": [88]}, between={"k_offsets": (1, 9)})


@kg.bundled("causal_conv1d").kernel(
    only={"dtype": [torch.float32], "channels_last": [0], "has_state": [0], "silu": [0]},
    at_least={"batch": 1, "channels": 1, "steps": 1},
    at_most={"batch": 9, "channels": 9, "steps": 40},
)
def optional_bias(x, w, bias, width):
    return torch.conv1d(torch.nn.functional.pad(x, (width - 1, 0)), w[:, None], bias, groups=len(w))


@kg.bundled("gemm_fp8").kernel(only={"scales": ["row"]}, at_most={"m": 9, "k": 64, "n": 9})
def typed_output(x, w, x_scale, w_scale, out):
    return ((x.float() * x_scale) @ (w.float() * w_scale).T).to(out)


@kg.bundled("quantize").kernel(
    only={"to": ["e4m3fnuz"], "dtype": [torch.float32], "groups": [1], "size": [1]}
)
def up_to_224(x):
    scales = x.abs().clamp(min=1e-10) / 224
    return (x / scales).to(torch.float8_e4m3fnuz), scales
