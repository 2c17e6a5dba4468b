"""One case of an op: its tensors, its work, and what the reference makes of its data."""

import math
from dataclasses import dataclass
from typing import Any

import torch

from ..bounds.modes import bounding, tensors_in
from ..bounds.real import UNDERFLOW, Real
from ..bounds.shadow import before_last_rounding, real, shadow_of
from .abi import Peak, Role
from .declarations import Case, DeclarationError, Expression, TensorSpec, evaluate
from .inputs import dtype_in
from .op import Op
from .probing import Signature


@dataclass
class Slot:
    """A tensor of the call."""

    name: str
    role: Role
    dtype: torch.dtype
    dims: tuple[Expression, ...]
    spec: TensorSpec
    position: int | None = None  # Among the tensors that the reference returns.

    def shape(self, case: Case) -> list[int]:
        return [max(int(evaluate(dim, case)), 0) for dim in self.dims]


@dataclass
class Expected:
    real: Real
    whole_numbers: torch.Tensor | None  # If they are exact. fp64 does not hold every one.


def allow_residue_in_zeros(gradients: dict[str, Expected]) -> None:
    """Where autograd gives exactly 0, a kernel may subtract two equal sums, and keep their roundings."""
    errors = {
        name: one.real.error[one.real.error.isfinite() & (one.real.error > UNDERFLOW)]
        for name, one in gradients.items()
    }
    typical = {name: float(error.median()) for name, error in errors.items() if error.numel() > 0}
    for name, one in gradients.items():
        allowed = typical.get(name, min(typical.values(), default=0.0))
        error = torch.where(one.real.value == 0, one.real.error.clamp(min=allowed), one.real.error)
        one.real = Real(one.real.value, error, one.real.magnitude)


class Problem:
    def __init__(self, op: Op[..., Any], case: Case, signature: Signature) -> None:
        self.op, self.case, self.signature = op, case, signature
        self.slots = [
            Slot(name, self.role_of(name, spec), dtype_in(spec, case), spec.dims or (), spec)
            for name, spec in op.tensors_of(case).items()
        ] + [
            Slot(one.name, Role.OUTPUT, one.dtype, one.dims, one.spec, one.position)
            for one in signature.returned
        ]
        self.written = [slot for slot in self.slots if slot.role != Role.INPUT]

    def role_of(self, name: str, spec: TensorSpec) -> Role:
        return Role.OUTPUT if spec.is_output else Role.INOUT if name in self.signature.updated else Role.INPUT

    def largest_tensor(self, case: Case) -> float:
        """In elements, of those that the reference is given or makes."""
        given = max(math.prod(slot.shape(case)) for slot in self.slots)
        return max(given, float(self.signature.elements.at(case).max()))

    def flops(self) -> tuple[float, Peak]:
        """Those of its matrix products. A kernel may skip the half that a mask hides."""
        is_wide = all(slot.dtype.itemsize > 2 or not slot.dtype.is_floating_point for slot in self.slots)
        counted = float(self.signature.flops.at(self.case).sum()) / (2 if self.signature.has_mask else 1)
        stated = self.op.settings.flops
        # fp32 products may still use the matrix cores, as tf32.
        return (
            evaluate(stated, self.case) if stated else counted
        ), Peak.FMA if is_wide and not counted else Peak.MATRIX

    def bytes(self) -> float:
        """Of a table, only the rows that its indices can name count."""
        if self.op.settings.bytes:
            return float(evaluate(self.op.settings.bytes, self.case))
        named = {
            slot.spec.rows_of: math.prod(slot.shape(self.case)) for slot in self.slots if slot.spec.rows_of
        }
        total = 0.0
        for slot in self.slots:
            sizes = zip(slot.dims, slot.shape(self.case), strict=True)
            is_table = any(str(dim) in named for dim in slot.dims)
            count = math.prod(min(size, named.get(str(dim), size)) for dim, size in sizes)
            total += count * slot.dtype.itemsize * (2 if slot.role == Role.INOUT and not is_table else 1)
        return total

    def evaluate(
        self, inputs: dict[str, torch.Tensor], case: Case, has_fast_math: bool = False
    ) -> dict[str, Expected]:
        """Runs the reference, on all of the data or on a part that has the sizes of `case`."""
        with bounding(has_fast_math):
            blanks = {
                slot.name: torch.empty(slot.shape(case), dtype=slot.dtype)
                for slot in self.written
                if slot.role == Role.OUTPUT and slot.position is None
            }
            tensors = inputs | blanks
            results = tensors_in(self.op.call_reference(self.op.arguments(tensors, case)))
        expected = {}
        for slot in self.written:
            tensor = tensors[slot.name] if slot.position is None else results[slot.position].detach()
            if list(tensor.shape) != slot.shape(case):
                raise DeclarationError(
                    f"the reference gave {slot.name} the shape {list(tensor.shape)}, "
                    f"and not {slot.shape(case)}; declare its shape, as in {slot.name}=kg.output(...)"
                )
            wanted = before_last_rounding(tensor) if tensor.dtype == slot.dtype else real(tensor)
            is_whole = not tensor.is_floating_point() and not slot.dtype.is_floating_point
            is_exact = is_whole and (shadow_of(tensor) is None or not wanted.error.any())
            expected[slot.name] = Expected(wanted.expanded(), tensor.to(slot.dtype) if is_exact else None)
        if self.op.forward is not None:
            allow_residue_in_zeros(expected)
        return expected
