"""Rules for ops that make, convert, copy or scatter elements."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from .real import ULP, Real, nearest_in, stepped, summed
from .rules import RULES, rule
from .shadow import ERROR, MAGNITUDE, VALUE, Moved, NoRuleError, is_exact, planes_of, real

aten = torch.ops.aten

# The names that PyTorch gives to the arguments whose elements an op moves. Its other tensors select them.
DATA = {"self", "input", "tensors", "src", "source", "values", "weight", "grad_output", "grad_in"}
GATHERS = {"index", "_unsafe_index", "index_select", "gather", "embedding", "take"}
MOVES = GATHERS | {
    *("clone", "cat", "stack", "flip", "roll", "repeat", "tril", "triu", "constant_pad_nd", "masked_select"),
    *("slice_scatter", "select_scatter", "diagonal_scatter", "as_strided_scatter", "masked_scatter"),
    *(
        "slice_backward",
        "select_backward",
        "index_put",
        "_index_put_impl",
        "index_copy",
        "index_fill",
        "scatter",
    ),
}
ADDS = {"index_add", "scatter_add", "embedding_dense_backward", "unfold_backward"}


class Movement:
    """One call of such an op, which can be made again on any plane of its data."""

    def __init__(self, name: str, op: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        self.name = name
        self.given = dict(zip((one.name for one in op._schema.arguments), arguments, strict=False)) | options
        self.given.pop("out", None)
        self.data_names = [key for key in self.given if key in DATA]
        self.data: list[Tensor] = tree_leaves([self.given[key] for key in self.data_names])
        others = tree_leaves([value for key, value in self.given.items() if key not in DATA])
        self.has_doubtful_choice = any(isinstance(one, Tensor) and not is_exact(one) for one in others)

    def on(self, *planes: Tensor, **changes: Any) -> Tensor:
        queue = iter(
            plane.expand(tensor.shape).contiguous() for plane, tensor in zip(planes, self.data, strict=True)
        )
        data = {key: tree_map_only(Tensor, lambda _: next(queue), self.given[key]) for key in self.data_names}
        return getattr(aten, self.name)(**(self.given | data | changes))

    def doubtful_elements(self) -> Tensor:
        """Those that would come from elsewhere if rounding had chosen other indices."""
        if self.name not in GATHERS:
            return torch.tensor(True)

        def other_choice(index: Tensor) -> Tensor:
            if index.dtype == torch.bool:
                raise NoRuleError("a mask that rounding could change, as an index")
            return torch.where(real(index).error > 0, (index == 0).to(index.dtype), index)

        places = torch.arange(self.data[0].numel(), dtype=torch.float64).view(self.data[0].shape)
        changes = {
            key: tree_map_only(Tensor, other_choice, value)
            for key, value in self.given.items()
            if key not in DATA
        }
        return self.on(places) != self.on(places, **changes)

    def moved(self) -> "Real | Moved":
        fill = self.given.get("value")
        has_one_type = len({tensor.dtype for tensor in self.data}) == 1
        keeps_rounding = has_one_type and (
            fill is None or (not isinstance(fill, Tensor) and fill in (0, -math.inf))
        )
        parts = [
            planes_of(tensor) if keeps_rounding else list(vars(real(tensor)).values()) for tensor in self.data
        ]
        fills = (
            [{}] * 4
            if fill is None
            else [{"value": part.item()} for part in vars(real(fill)).values()] + [{"value": 0}]
        )
        planes = [
            self.on(*own, **changes) for own, changes in zip(zip(*parts, strict=True), fills, strict=False)
        ]
        if self.has_doubtful_choice:
            planes[ERROR] = torch.where(self.doubtful_elements(), math.inf, planes[ERROR])
        return Moved(planes) if keeps_rounding else Real(planes[VALUE], planes[ERROR], planes[MAGNITUDE])

    def result(self) -> "Real | Moved":
        if self.given.get("reduce") not in (None, "add") or self.given.get("alpha", 1) != 1:
            raise NoRuleError(f"aten.{self.name} with these options")
        if self.name not in ADDS and not self.given.get("accumulate") and not self.given.get("reduce"):
            return self.moved()
        total = summed(self.on, *map(real, self.data))
        return Real(total.value, total.error + (math.inf if self.has_doubtful_choice else 0), total.magnitude)


def converted(source: Tensor, dtype: torch.dtype) -> "Real | Moved":
    if dtype == source.dtype:
        return Moved(planes_of(source))
    a = real(source)
    if dtype == torch.bool:
        return RULES["ne"](source, 0)  # type: ignore[no-any-return]
    if dtype.is_floating_point:
        is_held = source.itemsize < 4 or source.dtype == torch.float32
        return a if is_held else in_fp32(a)
    whole, limits = stepped(torch.trunc, a), torch.iinfo(dtype)
    fits = (whole.value - whole.error >= limits.min) & (whole.value + whole.error <= limits.max)
    # An integer wraps, but a float that does not fit gives anything.
    is_defined = fits if source.is_floating_point() else fits | (whole.error == 0)
    return Real(whole.value, torch.where(is_defined, whole.error, math.inf), whole.magnitude)


def in_fp32(a: Real) -> Real:
    is_held = (nearest_in(torch.float32, a.value) == a.value) | a.value.isnan()
    return Real(a.value, a.error + torch.where(is_held, 0, ULP * a.value.abs()), a.magnitude)


@rule("_to_copy")
def to_copy(source: Tensor, dtype: Any = None, **others: Any) -> "Real | Moved":
    return converted(source, dtype or source.dtype)


@rule("copy", "fill")
def copy(target: Tensor, source: Any, non_blocking: bool = False) -> "Real | Moved":
    return converted(source, target.dtype) if isinstance(source, Tensor) else real(source)


def series(name: str) -> Callable[..., Real]:
    def make(*arguments: Any, **options: Any) -> Real:
        value = getattr(aten, name)(*arguments, dtype=torch.float64)
        if all(float(argument).is_integer() for argument in arguments) and name == "arange":
            return in_fp32(Real.exact(value))
        return Real(value, 2 * ULP * (value.abs() + abs(arguments[0])), value.abs())

    return make


def filled_with(choose: Callable[..., Real]) -> Callable[..., Real]:
    return lambda *arguments, **options: choose(*arguments)


UNWRITTEN = Real(*torch.tensor([0, math.inf, 0], dtype=torch.float64))
for forms, fill in {
    ("empty", "empty_like", "new_empty", "empty_strided", "new_empty_strided"): lambda *_: UNWRITTEN,
    ("zeros", "zeros_like", "new_zeros", "zero"): lambda *_: real(0),
    ("ones", "ones_like", "new_ones"): lambda *_: real(1),
    ("full", "full_like", "new_full", "scalar_tensor"): lambda *arguments: real(arguments[-1]),
}.items():
    RULES.update(dict.fromkeys(forms, filled_with(fill)))
RULES.update(
    arange=series("arange"),
    linspace=series("linspace"),
    eye=lambda *sizes, **options: Real.exact(torch.eye(*sizes, dtype=torch.float64)),
)
