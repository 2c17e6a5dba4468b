"""Rules for arithmetic, library functions and comparisons."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .real import LEAST_NORMAL, ULP, Real, any_of, monotonic, nearest_in, rounded, selected, stepped
from .rules import KERNEL, RULES, rule
from .shadow import Moved, planes_of, real

ONE = Real.constant(1)
MOST_REPEATED_PRODUCTS = 8


def scaled(operand: Any, alpha: float) -> Real:
    return real(operand) if alpha == 1 else real(operand) * real(alpha)


def quotient(a: Real, b: Real, rounding_mode: "str | None" = None) -> Real:
    if rounding_mode is None:
        return a / b
    result = a / b
    # A division of whole numbers is taken to be made as one.
    result = Real(result.value, torch.where(a.is_whole() & b.is_whole(), 0, result.error), result.magnitude)
    return stepped(getattr(torch, rounding_mode), result)


def approximate(allowance: float) -> float:
    return allowance if KERNEL.has_fast_math else 0


def exp(a: Real) -> Real:
    """Also covers __expf, which scales its argument in fp32 and flushes a subnormal result."""
    value = a.value.exp()
    highest = (a.value + a.error).exp()
    carried = torch.where(highest == 0, 0, highest - value + LEAST_NORMAL)
    return rounded(value, carried, torch.where(value == 0, 0, 4 + 1.25 * a.value.abs()), value, a)


def sigmoid(a: Real) -> Real:
    """Where exp(-a) nears overflow, a kernel gets zero."""
    least = -87.0
    usual = ONE / (ONE + exp(-Real(a.value.clamp(min=least), a.error, a.magnitude)))
    value, is_tiny = a.value.sigmoid(), a.value < least
    error = torch.where(
        is_tiny, (a.value + a.error).sigmoid().nan_to_num(math.inf) + LEAST_NORMAL, usual.error
    )
    return Real(value, error, value)


def periodic(function: Callable[[Tensor], Tensor], angle: Real) -> Real:
    value = function(angle.value)
    carried = angle.error + ULP / 2 + approximate(1) * (2.0**-20 + 2 * ULP * angle.value.abs())
    return rounded(value, carried, 4, value.abs(), angle)


def sqrt(a: Real) -> Real:
    return monotonic(lambda x: torch.where(a.value < 0, x, x.clamp(min=0)).sqrt(), a, 2)


def rsqrt(a: Real) -> Real:
    """Also covers 1 / sqrt(a)."""
    return monotonic(torch.rsqrt, a, 4)


def absolute(a: Real) -> Real:
    return Real(a.value.abs(), a.error, a.magnitude)


def power(base: Real, exponent: Any) -> Real:
    if not isinstance(exponent, Tensor):
        if exponent in (0.5, -0.5):
            return sqrt(base) if exponent > 0 else rsqrt(base)
        if float(exponent).is_integer() and 0 < abs(exponent) <= MOST_REPEATED_PRODUCTS:
            product = functools.reduce(Real.__mul__, [base] * abs(int(exponent)))
            return product if exponent > 0 else ONE / product
    p = real(exponent)
    value, size = base.value**p.value, base.value.abs()
    # A kernel may take exp2(p * log2(base)).
    logarithm = size.log().abs().nan_to_num(0, 0)
    of_base = torch.maximum(
        *((end**p.value - value.abs()).abs() for end in (size + base.error, (size - base.error).clamp(min=0)))
    )
    carried = of_base + value.abs() * (logarithm * p.error).expm1()
    return rounded(value, carried, 4 + 2.5 * logarithm * p.value.abs(), value.abs(), base, p)


def compared(relation: Callable[[Tensor, Tensor], Tensor], left: Tensor, right: Any) -> Real:
    """It is 0 or 1, and has a bound of 1 where rounding could turn it."""
    a, b = real(left), real(right)
    reach = a.error + b.error
    if not isinstance(right, Tensor) and left.is_floating_point():
        # PyTorch rounds the number to the tensor's type, and a kernel may not.
        reach = a.error + torch.maximum(
            b.error, (nearest_in(left.dtype, b.value) - b.value).abs().nan_to_num(0, 0)
        )
    is_close = (reach > 0) & ((a.value - b.value).abs() <= reach) | reach.isinf()
    value = relation(a.value, b.value).double()
    return Real(value, is_close.double(), value)


@rule("where")
def where(condition: Tensor, first: Any, second: Any) -> "Real | Moved":
    doubt = real(condition).error > 0
    are_alike = isinstance(first, Tensor) and isinstance(second, Tensor) and first.dtype == second.dtype
    if are_alike and not doubt.any():
        pairs = zip(planes_of(first), planes_of(second), strict=True)
        return Moved([torch.where(condition, one, other) for one, other in pairs])
    a, b = real(first), real(second)
    either = (torch.maximum(a.error, b.error) + (a.value - b.value).abs()).nan_to_num(math.inf, math.inf)
    error = torch.where(doubt, either, torch.where(condition, a.error, b.error))
    return Real(
        torch.where(condition, a.value, b.value), error, torch.where(condition, a.magnitude, b.magnitude)
    )


@rule("masked_fill")
def masked_fill(tensor: Tensor, mask: Tensor, number: Any) -> "Real | Moved":
    is_held = not isinstance(number, Tensor) and torch.tensor(number).to(tensor.dtype).item() == number
    return where(mask, torch.tensor(number).to(tensor.dtype) if is_held else number, tensor)


@rule("nan_to_num")
def nan_to_num(tensor: Tensor, nan: Any = None, posinf: Any = None, neginf: Any = None) -> Moved:
    planes, largest = planes_of(tensor), torch.finfo(tensor.dtype).max
    value = planes[0].nan_to_num(
        nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    )
    kept = [torch.where(planes[0].isfinite(), plane, 0) for plane in planes[1:]]
    return Moved([value, kept[0], torch.maximum(kept[1], value.abs()), kept[2]])


@rule("clamp")
def clamp(tensor: Tensor, min: Any = None, max: Any = None) -> Real:
    ends = [real(-math.inf if min is None else min), real(math.inf if max is None else max)]
    return selected(torch.clamp, real(tensor), *ends)


def of_whole_numbers(name: str) -> Callable[..., Real]:
    """For logic and bits, which have no near results."""

    def apply(*operands: Any) -> Real:
        result = getattr(torch.ops.aten, name)(*operands)
        doubt = any_of([real(one).error > 0 for one in operands if isinstance(one, Tensor)])
        width = 1.0 if result.dtype == torch.bool else math.inf
        return Real(result.double(), torch.where(doubt, width, 0.0).double(), result.double().abs())

    return apply


def of_reals(function: Callable[..., Real]) -> Callable[..., Real]:
    return lambda *operands, **options: function(*map(real, operands), **options)


def library_function(name: str, ulps: float = 4, fast_absolute: float = 0) -> Callable[[Real], Real]:
    """It gets what the CUDA and HIP manuals promise, rounded up."""
    return lambda a: monotonic(getattr(torch, name), a, ulps, absolute=approximate(fast_absolute))


FUNCTIONS: dict[str, Callable[..., Real]] = {
    "neg": Real.__neg__,
    "abs": absolute,
    "mul": Real.__mul__,
    "div": quotient,
    "floor_divide": lambda a, b: quotient(a, b, "floor"),
    "remainder": lambda a, b: a - b * quotient(a, b, "floor"),
    "fmod": lambda a, b: a - b * quotient(a, b, "trunc"),
    "hypot": lambda a, b: sqrt(a * a + b * b),
    "reciprocal": lambda a: ONE / a,
    "sqrt": sqrt,
    "rsqrt": rsqrt,
    "exp": exp,
    "exp2": lambda a: exp(a * Real.constant(math.log(2))),
    "sigmoid": sigmoid,
    "sin": functools.partial(periodic, torch.sin),
    "cos": functools.partial(periodic, torch.cos),
    "tan": lambda a: periodic(torch.sin, a) / periodic(torch.cos, a),
    "cosh": lambda a: monotonic(torch.cosh, absolute(a), 4),
    "tanh": lambda a: monotonic(torch.tanh, a, 4 + approximate(2.0**12), absolute=approximate(2.0**-21)),
    "relu": lambda a: selected(torch.relu, a),
    "isnan": lambda a: Real.exact(a.value.isnan().double()),
    "isinf": lambda a: Real.exact(a.value.isinf().double()),
    "clamp_min": functools.partial(selected, torch.maximum),
    "clamp_max": functools.partial(selected, torch.minimum),
    **{
        name: functools.partial(selected, getattr(torch, name))
        for name in ("maximum", "minimum", "fmax", "fmin")
    },
    **{
        name: functools.partial(stepped, getattr(torch, name))
        for name in ("floor", "ceil", "round", "trunc", "sign", "sgn")
    },
    **{
        name: library_function(name, 4, 2.0**-21)
        for name in ("log", "log2", "log10", "log1p", "expm1", "erf")
    },
    **{name: library_function(name) for name in ("atan", "asin", "acos", "sinh", "asinh", "acosh", "atanh")},
    **{name: library_function(name, 16) for name in ("erfc", "erfinv")},
}
LOGIC = [f"{kind}_{name}" for kind in ("logical", "bitwise") for name in ("and", "or", "xor", "not")]
SHIFTS = ["bitwise_left_shift", "bitwise_right_shift", "__lshift__", "__rshift__"]

RULES.update({name: of_reals(function) for name, function in FUNCTIONS.items()})
RULES.update({name: of_whole_numbers(name) for name in LOGIC + SHIFTS})
RULES.update(
    {name: functools.partial(compared, getattr(torch, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
)
RULES.update(
    add=lambda a, b, alpha=1: real(a) + scaled(b, alpha),
    sub=lambda a, b, alpha=1: real(a) - scaled(b, alpha),
    rsub=lambda a, b, alpha=1: real(b) - scaled(a, alpha),
    pow=lambda base, exponent: power(real(base), exponent),
)
