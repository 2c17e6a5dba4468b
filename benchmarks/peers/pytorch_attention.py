"""PyTorch's fused attention as kernels of the bundled op, to show that its bound admits them.

Usage: kernelgate check benchmarks/peers/pytorch_attention.py
"""

from collections.abc import Callable

import kernelgate as kg
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def kernel_of(backend: SDPBackend) -> Callable[..., None]:
    def attend(
        q: torch.Tensor,
        k: torch.Tensor,
        v: torch.Tensor,
        q_offsets: torch.Tensor,
        k_offsets: torch.Tensor,
        out: torch.Tensor,
        batch: int,
        causal: int,
        scale: float,
    ) -> None:
        if backend == SDPBackend.CUDNN_ATTENTION and not q.is_cuda:
            raise kg.Unsupported("cuDNN needs a card")
        if backend == SDPBackend.FLASH_ATTENTION and q.is_cuda and causal and len(q) != len(k):
            raise kg.Unsupported("on a card, this backend takes a causal mask only for equal lengths")
        q, k, v = (one.unflatten(0, (batch, -1)).transpose(1, 2) for one in (q, k, v))
        with sdpa_kernel(backend):
            result = torch.nn.functional.scaled_dot_product_attention(
                q, k, v, is_causal=bool(causal), scale=scale, enable_gqa=True
            )
        out.copy_(result.transpose(1, 2).flatten(0, 1))

    return attend


for name, backend, limits in [
    ("flash", SDPBackend.FLASH_ATTENTION, {}),
    ("cudnn", SDPBackend.CUDNN_ATTENTION, {"dim": [64, 128]}),
]:
    kg.bundled("attention").kernel(
        kernel_of(backend),
        variant=name,
        only={option: [0] for option in ("ragged", "window", "softcap", "has_sinks", "has_lse")} | limits,
        at_least={"queries": 1, "keys": 2},
        conventions={"causal_corner": "top_left"},
    )
