"""The data of an op's inputs: what the harness is to generate, and what Python makes itself."""

import math
import zlib
from typing import TYPE_CHECKING, Any

import torch

from . import abi
from .abi import Fill
from .calling import Binding
from .declarations import Case, DeclarationError, TensorSpec, evaluate

if TYPE_CHECKING:
    from .op import Op

PADDING_SHARE = 0.25
# Far past where exp overflows, and small enough for products of a few in fp32.
LARGE = 65504.0


def dtype_in(spec: TensorSpec, case: Case) -> torch.dtype:
    dtype = evaluate(spec.dtype or "dtype", case)
    if not isinstance(dtype, torch.dtype) or dtype not in abi.DTYPES:
        raise DeclarationError(f"{dtype!r} is not one of the types {', '.join(map(str, abi.DTYPES))}")
    return dtype


def whole_range(spec: TensorSpec, case: Case) -> tuple[int, int]:
    return int(evaluate(spec.low, case)), int(evaluate(spec.high, case))


def reason_against(op: "Op[..., Any]", case: Case) -> str:
    """Why the sizes and options do not go together, if they do not."""
    specs = op.tensors_of(case)
    try:
        for condition in [op.settings.where, *(spec.requires for spec in specs.values())]:
            if condition is not None and not evaluate(condition, case):
                return f"it needs {condition}"
        shapes = {name: spec.shape(case) for name, spec in specs.items()}
    except ZeroDivisionError:
        return "a size divides by zero"
    for name, spec in specs.items():
        if min(shapes[name], default=0) < 0:
            return f"{name} would have a negative size"
        if spec.fill in (Fill.INTEGERS, Fill.DISTINCT):
            (first, last), dtype = whole_range(spec, case), dtype_in(spec, case)
            needed = math.prod(shapes[name]) if spec.fill == Fill.DISTINCT else 1
            if last - first + 1 < max(needed, 1):
                return f"there are too few values for {name}"
            if not dtype.is_floating_point and last > torch.iinfo(dtype).max:
                return f"the type of {name} cannot hold {last}"
    return ""


def fill_of(spec: TensorSpec, case: Case) -> Any:
    dtype = dtype_in(spec, case)
    fill = abi.make(abi.FillSpec, version=abi.FILL_VERSION, kind=spec.fill, values=spec.values or 0)
    if spec.fill in (Fill.INTEGERS, Fill.DISTINCT):
        fill.first, fill.last = whole_range(spec, case)
    elif spec.fill == Fill.UNIFORM and not dtype.is_floating_point:
        fill.kind, (fill.first, fill.last) = Fill.INTEGERS, whole_range(spec, case)
    elif spec.fill == Fill.NORMAL and not dtype.is_floating_point:
        fill.kind = Fill.BITS
    else:
        fill.low, fill.high = evaluate(spec.low, case), evaluate(spec.high, case)
    if dtype.is_floating_point:
        # The sum of a few such values must fit the type.
        fill.limit = spec.limit or min(LARGE, torch.finfo(dtype).max / 4)
    if spec.padding is not None:
        fill.hole_share, fill.hole = PADDING_SHARE, spec.padding
    return fill


def made_by_user(name: str, spec: TensorSpec, case: Case, key: int) -> torch.Tensor:
    assert spec.make is not None
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(key ^ zlib.crc32(name.encode()))
        made = torch.as_tensor(Binding(spec.make, case.keys(), [], case.keys())(case))
    if list(made.shape) != spec.shape(case):
        raise DeclarationError(f"`make` gave {name} the shape {list(made.shape)}, and not {spec.shape(case)}")
    return made.detach().to("cpu", dtype_in(spec, case)).contiguous()


def trial_input(name: str, spec: TensorSpec, case: Case, dice: torch.Generator) -> torch.Tensor:
    if spec.make is not None:
        return made_by_user(name, spec, case, 0)
    shape, dtype, fill = spec.shape(case), dtype_in(spec, case), fill_of(spec, case)
    if fill.kind == Fill.DISTINCT:
        chosen = torch.randperm(fill.last + 1, generator=dice)[: math.prod(shape)]
        return chosen.reshape(shape).to(dtype).clone()
    if fill.kind == Fill.INTEGERS:
        return torch.randint(fill.first, fill.last + 1, shape, generator=dice).to(dtype)
    low, high = (0, 2 if dtype == torch.bool else 100) if fill.kind == Fill.BITS else (fill.low, fill.high)
    drawn = low + (high - low) * torch.rand(shape, generator=dice)
    return (drawn if dtype.is_floating_point else drawn.floor()).to(dtype)


def trial_inputs(op: "Op[..., Any]", case: Case) -> dict[str, torch.Tensor]:
    """Valid data, on which to learn how the reference behaves. No kernel is given it."""
    dice = torch.Generator().manual_seed(0)
    return {name: trial_input(name, spec, case, dice) for name, spec in op.tensors_of(case).items()}
