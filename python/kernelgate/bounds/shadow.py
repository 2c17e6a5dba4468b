"""Keeps a Real beside each of PyTorch's tensors.

It hangs on the tensor's storage, so views and writes in place need no rule. A storage with none is exact.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .real import LEAST_NORMAL, ZERO, Real, cost_of_rounding, round_to

ATTRIBUTE = "kernelgate_planes"
VALUE, ERROR, MAGNITUDE, ROUNDING = range(4)


class NoRuleError(Exception):
    """The function does something for which no bound can be derived."""


@dataclass(frozen=True)
class Moved:
    """Elements that were only copied, as their four planes.

    The last is the cost of the rounding to the tensor's own type. It is kept apart since the harness
    allows for that of an output by itself.
    """

    planes: "list[Tensor]"


def shadow_of(tensor: Tensor) -> Any:
    return getattr(tensor.untyped_storage(), ATTRIBUTE, None)


def in_layout_of(tensor: Tensor, shadow: Tensor) -> Tensor:
    return shadow.as_strided(
        (4, *tensor.shape), (shadow.stride(0), *tensor.stride()), tensor.storage_offset()
    )


def planes_of(tensor: Tensor) -> "list[Tensor]":
    if (shadow := shadow_of(tensor)) is None:
        value = tensor.detach().double()
        return [value, ZERO, value.abs(), ZERO]
    planes = list(in_layout_of(tensor, shadow).unbind())
    return (
        planes
        if tensor.is_floating_point()
        else [tensor.double(), planes[ERROR], tensor.double().abs(), ZERO]
    )


def real(operand: Any) -> Real:
    if not isinstance(operand, Tensor):
        return Real.constant(operand)
    value, error, magnitude, rounding = planes_of(operand)
    if operand.itemsize == 2:
        error = error + rounding
    if operand.dtype in (torch.float32, torch.bfloat16) and operand.numel() > 0:
        size = value.abs()
        error = (
            error if size.min().item() >= LEAST_NORMAL else error + torch.where(size < LEAST_NORMAL, size, 0)
        )
    return Real(value, error, magnitude)


def before_last_rounding(tensor: Tensor) -> Real:
    return Real(*planes_of(tensor)[:ROUNDING])


def is_exact(tensor: Tensor) -> bool:
    return (shadow := shadow_of(tensor)) is None or not in_layout_of(tensor, shadow)[ERROR::2].any()


def as_planes(result: "Real | Moved", dtype: torch.dtype) -> "list[Tensor]":
    if isinstance(result, Moved):
        return result.planes
    if dtype.is_floating_point and dtype.itemsize == 1:
        result = round_to(dtype, result)
    is_half = dtype.is_floating_point and dtype.itemsize == 2
    return [
        result.value,
        result.error,
        result.magnitude,
        cost_of_rounding(dtype, result) if is_half else ZERO,
    ]


def store(tensor: Tensor, result: "Real | Moved") -> None:
    """Gives a tensor its exact values. Those of whole numbers replace PyTorch's own."""
    if tensor.is_complex():
        raise NoRuleError("complex numbers")
    planes = as_planes(result, tensor.dtype)
    stacked = torch.stack([plane.expand(tensor.shape) for plane in planes])
    storage, shadow = tensor.untyped_storage(), shadow_of(tensor)
    if not tensor.is_floating_point():
        # fp64 does not hold every 64-bit integer.
        differs = (tensor.double() != stacked[VALUE]) & stacked[VALUE].isfinite()
        tensor.copy_(torch.where(differs, stacked[VALUE].long().to(tensor.dtype), tensor))
        if shadow is None and not stacked[ERROR].any():
            return
    count = storage.nbytes() // tensor.itemsize
    if tensor.is_contiguous() and tensor.numel() == count:
        setattr(storage, ATTRIBUTE, stacked.reshape(4, count))
        return
    if shadow is None:
        whole = tensor.detach().as_strided((count,), (1,), 0)
        shadow = torch.stack(torch.broadcast_tensors(*planes_of(whole)))
        setattr(storage, ATTRIBUTE, shadow)
    in_layout_of(tensor, shadow).copy_(stacked)
