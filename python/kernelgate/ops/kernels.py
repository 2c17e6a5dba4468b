"""What a kernel declares."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

import torch

from .declarations import DeclarationError
from .registry import files_on_stack

if TYPE_CHECKING:
    from .op import KernelOwner


class Unsupported(Exception):
    """A kernel raises this to decline a case. It counts as unsupported, never as a pass."""


class KernelOptions(TypedDict, total=False):
    """docs/python-reference.md says what each means."""

    variant: str
    tune: Mapping[str, Sequence[int]]
    # Limits.
    only: Mapping[str, Sequence[Any]]
    multiple: Mapping[str, int]
    at_least: Mapping[str, int]
    at_most: Mapping[str, int]
    dtypes: Mapping[str, Sequence[torch.dtype]]
    aligned: int | Mapping[str, int]
    contiguous: bool | Sequence[str]
    between: tuple[float, float] | Mapping[str, tuple[float, float]]
    max_elements: int
    refuses: type[Exception] | tuple[type[Exception], ...]
    archs: Sequence[str]
    fallback_on: Sequence[str]
    # For a bundled op.
    conventions: Mapping[str, str]
    # Traits.
    overwrites: Sequence[str]
    may_alias: bool
    deterministic: bool
    capturable: bool
    host_function: bool
    flushes_subnormals: bool
    # Each of these has a reason.
    fast_math: str
    biased: str
    extra_roundings: tuple[int, str] | tuple[int, str, torch.dtype]
    looser_bound: tuple[float, str]
    waive: Sequence[tuple[str, str, str, str]]


@dataclass
class Kernel:
    op: "KernelOwner"
    function: Callable[..., Any]
    variant: str
    options: KernelOptions
    is_baseline: bool = False
    files: set[str] = field(default_factory=files_on_stack)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise DeclarationError(
                f"a kernel of {self.op.name} must be callable, and {self.function!r} is not"
            )
        known = list(KernelOptions.__annotations__)
        for name in self.options.keys() - set(known):
            advice = [f"; did you mean '{close}'?" for close in difflib.get_close_matches(name, known, 1)]
            raise DeclarationError(f"a kernel has no option '{name}'{''.join(advice)}")
        for name, values in self.options.get("tune", {}).items():
            if (
                not isinstance(values, (Sequence, range))
                or not values
                or not all(isinstance(v, int) for v in values)
            ):
                raise DeclarationError(f"`tune` takes a list of whole numbers for '{name}', not {values!r}")
        for name in ("extra_roundings", "looser_bound"):
            given = self.options.get(name, (1, ""))
            if not isinstance(given, tuple) or len(given) < 2 or not isinstance(given[1], str):
                raise DeclarationError(
                    f'`{name}` takes a number and a reason, such as (2, "why"), not {given!r}'
                )
        for name in ("fast_math", "biased"):
            if not isinstance(self.options.get(name, ""), str):
                raise DeclarationError(f"`{name}` takes the reason, as a text")


def listed(given: Any) -> list[Any]:
    """A lone value stands for a list of it."""
    return list(given) if isinstance(given, (list, tuple, range, set)) else [given]
