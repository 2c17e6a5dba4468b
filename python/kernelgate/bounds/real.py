"""Tensors of exact values, each with a bound on how far an fp32 kernel may stray from it.

The rules are those of <kernelgate/real.hpp>. An infinite bound leaves an element open: the function does not
define it, or fp32 would overflow on the way there.
"""

import functools
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

ULP = 2.0**-23
LEAST_NORMAL = 2.0**-126  # Most libraries are built to flush what is smaller to zero, so any kernel may.
LARGEST = torch.finfo(torch.float32).max
MOST_WHOLE = 2.0**24  # fp32 holds every whole number up to here.
# A kernel may multiply in another order, so an error from underflow is never taken to shrink.
UNDERFLOW = 2.0**-110
ZERO = torch.zeros((), dtype=torch.float64)


@dataclass(frozen=True)
class Real:
    """The three broadcast against each other. The magnitude is the value had nothing cancelled."""

    value: Tensor
    error: Tensor
    magnitude: Tensor

    @staticmethod
    def exact(value: Tensor) -> "Real":
        return Real(value, ZERO, value.abs())

    @staticmethod
    def constant(number: float) -> "Real":
        held = torch.tensor(float(number), dtype=torch.float32).item()
        parts = (number, abs(held - number) if math.isfinite(number) else 0, abs(number))
        return Real(*torch.tensor([float(part) for part in parts], dtype=torch.float64))

    def expanded(self) -> "Real":
        return Real(*torch.broadcast_tensors(self.value, self.error, self.magnitude))

    def is_whole(self) -> Tensor:
        return (self.error == 0) & (self.value == self.value.round())

    def __neg__(self) -> "Real":
        return Real(-self.value, self.error, self.magnitude)

    def __add__(self, other: "Real") -> "Real":
        # Relative to the operands, so that a kernel may multiply the sum out.
        own = ULP * (self.value.abs() + other.value.abs()) + LEAST_NORMAL
        total = self.value + other.value
        return exact_if_whole(
            rounded(total, self.error + other.error + own, 0, self.magnitude + other.magnitude, self, other),
            self,
            other,
        )

    def __sub__(self, other: "Real") -> "Real":
        return self + -other

    def __mul__(self, other: "Real") -> "Real":
        a, b = self.value.abs(), other.value.abs()
        carried = self.error * (b + other.error) + other.error * a + underflow(self, a) + underflow(other, b)
        product = rounded(self.value * other.value, carried, 1, self.magnitude * other.magnitude, self, other)
        return exact_if_whole(product, self, other)

    def __truediv__(self, other: "Real") -> "Real":
        value, size = self.value / other.value, other.value.abs()
        carried = (self.error + value.abs() * other.error) / (size - other.error).clamp(min=0)
        return rounded(value, carried + underflow(self, 1 / size), 2.5, self.magnitude / size, self, other)


def underflow(factor: Real, size: Tensor) -> Tensor:
    """What a product may lose if it underflows before this factor scales it up."""
    return torch.add(factor.error.clamp(max=UNDERFLOW), size, alpha=LEAST_NORMAL)


def any_of(masks: "list[Tensor]") -> Tensor:
    return functools.reduce(operator.or_, masks)


def rounded(
    value: Tensor, carried: Tensor, ulps: "float | Tensor", magnitude: Tensor, *operands: Real
) -> Real:
    """A result that inherits `carried` from its operands, and is then off by `ulps` more."""
    size = value.abs()
    error = carried if isinstance(ulps, int) and ulps == 0 else carried + ulps * (ULP * size + LEAST_NORMAL)
    reach = size + error
    if reach.numel() == 0 or reach.max().item() <= LARGEST:
        return Real(value, error, magnitude)
    # Infinities and NaN that were given are exact, and so is what they absorb, such as x / inf.
    is_given = any_of([~one.value.isfinite() for one in operands])
    is_made_nan = value.isnan() & ~any_of([one.value.isnan() for one in operands])
    was_open = any_of([one.error.isinf() for one in operands])
    is_open = torch.where(is_given, is_made_nan | was_open, ~(reach <= LARGEST))
    error = torch.where(is_open, math.inf, error.nan_to_num(0, 0))
    return Real(value, error, torch.where(magnitude.isfinite(), magnitude, size))


def exact_if_whole(result: Real, *operands: Real) -> Real:
    """So masks of 0 and 1 stay exact, however large the factor that follows."""
    if any(one.error.numel() > 0 and one.error.min().item() > 0 for one in operands):
        return result
    is_exact = ~any_of([~one.is_whole() for one in operands]) & (result.magnitude <= MOST_WHOLE)
    return Real(result.value, torch.where(is_exact, 0, result.error), result.magnitude)


def monotonic(function: Callable[[Tensor], Tensor], a: Real, ulps: float, *, absolute: float = 0) -> Real:
    """function(a), for one that is monotonic within a's bound."""
    value = function(a.value)
    carried = torch.maximum(*((function(a.value + step) - value).abs() for step in (a.error, -a.error)))
    return rounded(value, carried + absolute, ulps, value.abs(), a)


def selected(function: Callable[..., Tensor], *operands: Real) -> Real:
    """For a function that does not round, and never falls as an operand rises: a maximum, or a sort."""
    value = function(*(one.value for one in operands))

    def spread(widths: "list[Tensor]") -> Tensor:
        def end(sign: float) -> Tensor:
            pairs = zip(operands, widths, strict=True)
            return function(*(torch.where(w.isinf(), sign * w, one.value + sign * w) for one, w in pairs))

        low, high = end(-1), end(1)
        distance = torch.maximum(high - value, value - low).nan_to_num(math.inf, math.inf)
        return torch.where((low == high) | high.isnan(), 0, distance)

    cancelled = [(one.magnitude - one.value.abs()).nan_to_num(0, 0).clamp(min=0) for one in operands]
    return Real(value, spread([one.error for one in operands]), value.abs() + spread(cancelled))


def total_of(
    value: Tensor, size: Tensor, carried: Tensor, terms: Tensor, magnitude: Tensor, is_whole: Tensor
) -> Real:
    """A sum whose bound holds in any order. An addition costs half a unit of the sum of the sizes."""
    total = rounded(
        value, carried + terms * (ULP / 2) * (size + carried), 1, magnitude, Real(size, carried, size)
    )
    return Real(value, torch.where(is_whole & (size <= MOST_WHOLE), 0, total.error), total.magnitude)


def summed(add_up: Callable[..., Tensor], *operands: Real) -> Real:
    """For a function that only adds elements of its operands."""
    expanded = [one.expanded() for one in operands]

    def of(part: Callable[[Real], Tensor]) -> Tensor:
        return add_up(*(part(one).double() for one in expanded))

    return total_of(
        of(lambda one: one.value),
        of(lambda one: one.value.abs()),
        of(lambda one: one.error),
        of(lambda one: (one.value != 0) | (one.error != 0)),
        of(lambda one: one.magnitude),
        of(lambda one: ~one.is_whole()) == 0,
    )


def bilinear(multiply: Callable[[Tensor, Tensor], Tensor], a: Real, b: Real) -> Real:
    """For a function that sums products of the two, as a matmul or a convolution does."""
    a, b = a.expanded(), b.expanded()
    size_a, size_b = a.value.abs(), b.value.abs()
    size = magnitude = multiply(size_a, size_b)
    terms = multiply((a.value != 0).double(), (b.value != 0).double())
    carried = ULP * size + terms * LEAST_NORMAL
    if a.error.any() or b.error.any():
        carried = carried + multiply(a.error, size_b + b.error) + multiply(size_a, b.error)
        magnitude = multiply(a.magnitude, b.magnitude)
    is_whole = a.is_whole().all() & b.is_whole().all()
    return total_of(multiply(a.value, b.value), size, carried, terms, magnitude, is_whole)


def nearest_in(dtype: torch.dtype, value: Tensor) -> Tensor:
    return value.to(dtype).double()


def stepped(function: Callable[[Tensor], Tensor], a: Real) -> Real:
    """For a staircase such as floor. It is exact, unless a's bound reaches across a step."""
    result = selected(function, Real(a.value, a.error, a.value.abs()))
    return Real(result.value, result.error, torch.maximum(a.magnitude, result.magnitude))


def round_to(dtype: torch.dtype, a: Real) -> Real:
    """A rounding that a kernel must make. Libraries differ on what overflows, so that is left open."""
    result = stepped(functools.partial(nearest_in, dtype), a)
    overflows = (a.value.abs() + a.error > torch.finfo(dtype).max) & ~a.value.isnan()
    return Real(result.value, torch.where(overflows, math.inf, result.error), result.magnitude)


def cost_of_rounding(dtype: torch.dtype, a: Real) -> Tensor:
    """What a kernel adds to a's bound if it rounds there, as PyTorch does. An overflow is not allowed for."""
    largest = torch.finfo(dtype).max
    value = a.value.clamp(-largest, largest)
    above, below = nearest_in(dtype, value + a.error) - value, value - nearest_in(dtype, value - a.error)
    cost = (torch.maximum(above, below) - a.error).clamp(min=0)
    return cost.nan_to_num(0, 0)
