"""Rules for sums, products of matrices, and orderings."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .pointwise import FUNCTIONS, scaled, sqrt
from .real import Real, bilinear, rounded, selected, summed
from .rules import RULES, rule
from .shadow import real

aten = torch.ops.aten


def count_of(tensor: Tensor, dim: Any) -> int:
    return math.prod(tensor.shape[d] for d in dim) if dim and tensor.dim() else int(tensor.numel())


def sum_of(a: Real, dim: Any, keepdim: bool) -> Real:
    return summed(lambda plane: plane.sum(dim or None, keepdim), a)


@rule("sum")
def total(tensor: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Real:
    return sum_of(real(tensor), dim, keepdim)


@rule("mean")
def mean(tensor: Tensor, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Real:
    return total(tensor, dim, keepdim) / real(count_of(tensor, dim))


@rule("var_mean")
def variance_and_mean(
    tensor: Tensor, dim: Any = None, correction: Any = None, keepdim: bool = False
) -> tuple[Real, Real]:
    centred = real(tensor) - mean(tensor, dim, True)
    freedom = max(count_of(tensor, dim) - (1 if correction is None else correction), 0)
    return sum_of(centred * centred, dim, keepdim) / real(freedom), mean(tensor, dim, keepdim)


def product(multiply: Callable[[Tensor], Tensor], tensor: Tensor, factors: int) -> Real:
    a = real(tensor).expanded()
    value = multiply(a.value)
    carried = multiply(a.value.abs() + a.error) - value.abs()
    return rounded(value, carried, float(factors), multiply(a.magnitude), Real(value, carried, value))


@rule("prod")
def whole_product(tensor: Tensor, dim: "int | None" = None, keepdim: bool = False, dtype: Any = None) -> Real:
    if dim is None:
        return product(torch.prod, tensor, tensor.numel())
    return product(lambda plane: plane.prod(dim, keepdim), tensor, tensor.shape[dim])


def factor(tensor: Tensor) -> Real:
    """A kernel may scale a factor before it rounds it, as fused attention does, so that rounding counts."""
    a = real(tensor)
    if tensor.itemsize != 2 or not a.error.any():
        return a
    rounding = torch.where(a.error > 0, torch.finfo(tensor.dtype).eps / 2 * a.value.abs(), 0)
    return Real(a.value, a.error + rounding, a.magnitude)


def matmul(a: Tensor, b: Tensor, out_dtype: Any = None) -> Real:
    return bilinear(torch.matmul, factor(a), factor(b))


@rule("addmm", "baddbmm", "addmv")
def matmul_and_add(bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Real:
    products = matmul(a, b) if alpha == 1 else matmul(a, b) * real(alpha)
    return products if beta == 0 else products + scaled(bias, beta)


@rule("convolution")
def convolution(data: Tensor, weight: Tensor, bias: "Tensor | None", *geometry: Any) -> Real:
    result = bilinear(lambda x, w: aten.convolution(x, w, None, *geometry), factor(data), factor(weight))
    return result if bias is None else result + real(bias.view(-1, *[1] * (data.dim() - 2)))


@rule("convolution_backward")
def convolution_backward(
    grad: Tensor, data: Tensor, weight: Tensor, bias_sizes: Any, *rest: Any
) -> list["Real | None"]:
    *geometry, wanted = rest

    def part(index: int, g: Tensor, x: Tensor, w: Tensor) -> Tensor:
        return aten.convolution_backward(g, x, w, None, *geometry, [index == 0, index == 1, False])[index]

    makers: list[Callable[[], Real]] = [
        lambda: bilinear(lambda g, w: part(0, g, data.double(), w), factor(grad), factor(weight)),
        lambda: bilinear(lambda g, x: part(1, g, x, weight.double()), factor(grad), factor(data)),
        lambda: total(grad, [0, *range(2, grad.dim())]),
    ]
    return [make() if is_wanted else None for make, is_wanted in zip(makers, wanted, strict=True)]


def places_in_order(a: Real, dim: int, descending: bool, is_stable: bool) -> Real:
    """A place is open if rounding could swap its element with another, or a tie is not settled."""
    a = a.expanded()
    places = a.value.sort(dim=dim, descending=descending, stable=True).indices
    value, error = (-a.value if descending else a.value).gather(dim, places), a.error.gather(dim, places)
    if value.numel() == 0 or value.dim() == 0:
        return Real.exact(places.double())
    # At each seam, the highest that an earlier element may be, and the lowest that a later one may.
    seams = value.shape[dim] - 1
    high = torch.where(error.isinf(), error, (value + error).nan_to_num(-math.inf, math.inf, -math.inf))
    low = torch.where(error.isinf(), -error, (value - error).nan_to_num(math.inf, math.inf, -math.inf))
    high = high.cummax(dim).values.narrow(dim, 0, seams)
    low = low.flip(dim).cummin(dim).values.flip(dim).narrow(dim, 1, seams)
    overlaps = high > low if is_stable else high >= low
    none = torch.zeros_like(value.narrow(dim, 0, 1), dtype=torch.bool)
    is_open = torch.cat([none, overlaps], dim) | torch.cat([overlaps, none], dim)
    return Real(places.double(), torch.where(is_open, math.inf, 0.0).double(), places.double())


def each_part(function: Callable[[Tensor], Tensor], a: Real) -> Real:
    return Real(function(a.value), function(a.error), function(a.magnitude))


@rule("sort")
def sort(tensor: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> tuple[Real, Real]:
    a = real(tensor).expanded()
    values = selected(lambda plane: plane.sort(dim, descending).values, a)
    return values, places_in_order(a, dim, descending, bool(stable))


@rule("topk")
def top(tensor: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> list[Real]:
    return [
        each_part(lambda plane: plane.narrow(dim, 0, k), part.expanded())
        for part in sort(tensor, dim, largest)
    ]


def place_of_extreme(
    is_largest: bool, tensor: Tensor, dim: "int | None" = None, keepdim: bool = False
) -> Real:
    """The first wins a tie, and NaN wins over any number."""
    a = real(tensor).expanded()
    a = a if is_largest else -a
    if dim is None:
        shape = [1] * tensor.dim() * keepdim
        places = places_in_order(each_part(torch.flatten, a), 0, True, True).expanded()
        return each_part(lambda plane: plane[0].reshape(shape), places)
    first = each_part(lambda plane: plane.narrow(dim, 0, 1), places_in_order(a, dim, True, True).expanded())
    return first if keepdim else each_part(lambda plane: plane.squeeze(dim), first)


def extreme(is_largest: bool, tensor: Tensor, dim: Any = (), keepdim: bool = False) -> Real:
    choose = torch.amax if is_largest else torch.amin
    return selected(lambda plane: choose(plane, () if dim is None else dim, keepdim), real(tensor).expanded())


def extreme_and_place(is_largest: bool, tensor: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
    if isinstance(dim, Tensor):
        return FUNCTIONS["maximum" if is_largest else "minimum"](real(tensor), real(dim))
    value = extreme(is_largest, tensor, dim, keepdim)
    return value if dim is None else (value, place_of_extreme(is_largest, tensor, dim, keepdim))


def any_or_all(is_any: bool, tensor: Tensor, dim: Any = None, keepdim: bool = False) -> Real:
    truth = RULES["ne"](tensor, 0) if tensor.dtype != torch.bool else real(tensor)
    choose = torch.any if is_any else torch.all
    return selected(lambda plane: choose(plane > 0.5, dim, keepdim).double(), truth.expanded())


RULES.update(dict.fromkeys(["mm", "bmm", "mv", "dot"], matmul))
RULES.update(
    var=lambda *arguments, **options: variance_and_mean(*arguments, **options)[0],
    std=lambda *arguments, **options: sqrt(variance_and_mean(*arguments, **options)[0]),
    cumsum=lambda tensor, dim, dtype=None: summed(lambda plane: plane.cumsum(dim), real(tensor)),
    cumprod=lambda tensor, dim, dtype=None: product(
        lambda plane: plane.cumprod(dim), tensor, tensor.shape[dim]
    ),
    any=functools.partial(any_or_all, True),
    all=functools.partial(any_or_all, False),
)
for end in ("max", "min"):
    RULES[end] = functools.partial(extreme_and_place, end == "max")
    RULES[f"a{end}"] = functools.partial(extreme, end == "max")
    RULES[f"arg{end}"] = functools.partial(place_of_extreme, end == "max")
