"""The words in which an op describes its tensors and sizes."""

import ast
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any, Literal, TypeAlias

import torch

from .abi import Fill, Values

# The values of an op's sizes and options, by their names.
Case = Mapping[str, Any]
# A number, a name, or an expression over names, such as "2 * cols".
Expression = int | str
# A type, or an expression that gives one: usually the name of an option.
DType: TypeAlias = torch.dtype | str
ValueSet = Literal["zeros", "tiny", "large", "wide", "spikes", "ties", "special", "masked", "exact", "codes"]

FINITE_VALUES: tuple[ValueSet, ...] = ("zeros", "tiny", "large", "wide", "spikes", "ties")
FUNCTIONS: dict[str, Any] = {"min": min, "max": max, "cdiv": lambda a, b: -(-a // b), "torch": torch}


class DeclarationError(TypeError):
    """An op or a kernel is declared wrongly."""


@functools.cache
def compiled(expression: str) -> CodeType:
    try:
        return compile(expression.strip(), "<an expression of the op>", "eval")
    except SyntaxError:
        raise DeclarationError(f"{expression!r} is neither a name nor an expression over names") from None


@functools.cache
def names_in(expression: object) -> tuple[str, ...]:
    if not isinstance(expression, str):
        return ()
    compiled(expression)
    nodes = [node for node in ast.walk(ast.parse(expression.strip())) if isinstance(node, ast.Name)]
    return tuple(
        node.id for node in sorted(nodes, key=lambda node: node.col_offset) if node.id not in FUNCTIONS
    )


def evaluate(expression: Any, case: Case) -> Any:
    if not isinstance(expression, str):
        return expression
    return case[expression] if expression in case else eval(compiled(expression), dict(FUNCTIONS), case)


@dataclass(frozen=True)
class Size:
    least: int | None = None
    most: int | None = None
    multiple: int = 1
    typical: int = 0
    also: Sequence[int] = ()


@dataclass(frozen=True)
class Derived:
    expression: str


@dataclass(frozen=True)
class TensorSpec:
    dims: tuple[Expression, ...] | None  # None if the reference's result tells them.
    dtype: DType | None
    fill: Fill = Fill.NORMAL
    low: float | Expression = 0
    high: float | Expression = 0
    values: Values | None = None  # None leaves the choice to the op.
    limit: float | None = None
    padding: int | None = None
    make: Callable[..., torch.Tensor] | None = None
    requires: str | None = None  # Of a case, for the data to exist.
    rows_of: str | None = None  # The size that its elements index.
    when: str | None = None
    is_optional: bool = False
    is_output: bool = False
    is_dense: bool = False
    has_gradient: bool = True
    may_alias: tuple[str, ...] = ()
    may_fuse: str = ""
    unordered: bool | str = False

    def __post_init__(self) -> None:
        for dim in self.dims or ():
            if not isinstance(dim, (int, str)):
                raise DeclarationError(f"a dimension is a number, a name or an expression, not {dim!r}")

    def shape(self, case: Case) -> list[int]:
        return [int(evaluate(dim, case)) for dim in self.dims or ()]

    def expressions(self) -> list[object]:
        return [*(self.dims or ()), self.low, self.high]


def size(
    *,
    least: int | None = None,
    most: int | None = None,
    multiple: int = 1,
    typical: int = 0,
    also: Sequence[int] = (),
) -> Size:
    """A size's values. `typical` is the one it has while another varies, and `also` are worth trying."""
    return Size(least, most, multiple, typical, tuple(also))


def derived(expression: str) -> Derived:
    """An argument that follows from the sizes and options, such as "dim ** -0.5"."""
    return Derived(expression)


def value_sets(names: Sequence[ValueSet]) -> Values:
    known = [str(one.name).lower() for one in Values]
    if isinstance(names, str) or any(name not in known for name in names):
        raise DeclarationError(f"`values` is a list of some of {', '.join(known)}, not {names!r}")
    return Values(sum(Values[name.upper()] for name in set(names)))


def tensor(
    *dims: Expression,
    dtype: DType = "dtype",
    mean: float = 0,
    std: float = 1,
    between: tuple[float, float] | None = None,
    values: Sequence[ValueSet] | None = None,
    also: Sequence[ValueSet] = (),
    limit: float | None = None,
    optional: bool = False,
    when: str | None = None,
    dense: bool = False,
    gradient: bool = True,
    may_fuse: str = "",
) -> TensorSpec:
    """An input of normal values, or of uniform ones `between` two. `values` replaces its hard values."""
    spread = math.sqrt(12) * std
    low, high = between or (mean - spread, mean + spread)
    if values is None and (between or also or mean != 0 or std != 1):
        values = FINITE_VALUES if also else ()
    return TensorSpec(
        dims,
        dtype,
        Fill.UNIFORM if between else Fill.NORMAL,
        low,
        high,
        None if values is None else value_sets(values) | value_sets(also),
        limit,
        when=when,
        is_optional=optional,
        is_dense=dense,
        has_gradient=gradient,
        may_fuse=may_fuse,
    )


def output(
    *dims: Expression,
    dtype: DType | None = None,
    may_alias: str | Sequence[str] = (),
    unordered: bool | str = False,
    when: str | None = None,
) -> TensorSpec:
    """A result: a parameter that the reference fills, or else the next tensor that it returns."""
    aliases = (may_alias,) if isinstance(may_alias, str) else tuple(may_alias)
    return TensorSpec(dims or None, dtype, when=when, is_output=True, may_alias=aliases, unordered=unordered)


def indices(
    *dims: Expression,
    below: Expression,
    distinct: bool = False,
    padding: int | None = None,
    dtype: DType = torch.int64,
    optional: bool = False,
) -> TensorSpec:
    """Whole numbers from 0 up to `below`. About a quarter are `padding` instead, if that is given."""
    return TensorSpec(
        dims,
        dtype,
        Fill.DISTINCT if distinct else Fill.INTEGERS,
        0,
        f"({below}) - 1",
        padding=padding,
        rows_of=str(below),
        is_optional=optional,
    )


def page_table(*dims: Expression, pages: Expression, dtype: DType = torch.int32) -> TensorSpec:
    """Numbers of pages, shuffled, and none of them twice."""
    return indices(*dims, below=pages, distinct=True, dtype=dtype)


def lengths(
    *dims: Expression, most: Expression, least: Expression = 1, dtype: DType = torch.int32
) -> TensorSpec:
    """Whole numbers from `least` to `most`, both of which occur."""
    return TensorSpec(dims, dtype, Fill.INTEGERS, least, most)


def packed(*dims: Expression, dtype: DType = torch.int32, when: str | None = None) -> TensorSpec:
    """Any bits: packed weights, or data that is only moved."""
    return TensorSpec(dims, dtype, Fill.BITS, values=Values(0), when=when)


def generated(*dims: Expression, make: Callable[..., torch.Tensor], dtype: DType = "dtype") -> TensorSpec:
    """What `make` returns. It gets the sizes and options that it names, with PyTorch's generator seeded."""
    return TensorSpec(dims, dtype, Fill.SUITE, values=Values(0), make=make)


def offsets(
    segments: Expression, *, total: Expression, least: int = 1, dtype: DType = torch.int32
) -> TensorSpec:
    """The starts of so many segments of uneven length, and then `total`, as in `cu_seqlens`."""

    def make(**case: Any) -> torch.Tensor:
        count = evaluate(segments, case)
        spare = evaluate(total, case) - count * least
        cuts = torch.randint(spare + 1, (count + 1,)).sort().values
        cuts[0], cuts[-1] = 0, spare
        return cuts + least * torch.arange(count + 1)

    requires = f"({total}) >= ({segments}) * {least} and ({segments}) >= 1"
    return TensorSpec(
        (f"({segments}) + 1",), dtype, Fill.SUITE, 0, total, Values(0), make=make, requires=requires
    )
