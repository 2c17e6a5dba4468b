"""An op: a reference, and the tensors, sizes and options that its cases are made of."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

import torch

from . import registry
from .abi import DTYPES, Fill, Values
from .declarations import (
    FINITE_VALUES,
    Case,
    DeclarationError,
    Derived,
    Size,
    TensorSpec,
    evaluate,
    names_in,
    value_sets,
)
from .kernels import Kernel, KernelOptions

if TYPE_CHECKING:
    import os
    from contextlib import AbstractContextManager

    from typing_extensions import Unpack

    from .backward import Backward

P = ParamSpec("P")
R = TypeVar("R")
Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_DTYPES = (torch.float32, torch.float16, torch.bfloat16)
HARNESS_KEYS = ("values", "pad", "offset", "alias", "fused")


def text_of(value: Any) -> str:
    """An option's value, as a case's name shows it."""
    if isinstance(value, torch.dtype) and value in DTYPES:
        return DTYPES[value][0]
    if isinstance(value, bool):
        return str(int(value))
    return (
        "none"
        if value is None
        else re.sub(r"[\s=/|*?]+", "_", getattr(value, "__name__", None) or str(value))
    )


class KernelOwner:
    """An op that kernels can be declared for."""

    forward: KernelOwner | None = None  # Of a backward op.

    def __init__(self, name: str) -> None:
        if not name or re.search(r"[\s=/|*?<>]", name):
            raise DeclarationError(f"{name!r} cannot name an op; give it one with name=")
        self.name = name

    @overload
    def kernel(self, function: Function, /, **options: Unpack[KernelOptions]) -> Function: ...
    @overload
    def kernel(self, /, **options: Unpack[KernelOptions]) -> Callable[[Function], Function]: ...
    def kernel(self, function: Any = None, /, **options: Unpack[KernelOptions]) -> Any:
        """Declares a kernel: any callable on tensors. With no callable, this is a decorator."""
        if function is None:
            return functools.partial(self.kernel, **options)
        taken = {one.variant for one in registry.KERNELS if one.op.name == self.name}
        own_name = getattr(getattr(function, "func", function), "__name__", "")
        variant = options.get("variant") or (own_name if own_name.isidentifier() else "python")
        if variant in taken:
            raise DeclarationError(
                f"{self.name} has a kernel called '{variant}'; name this one with variant="
            )
        registry.KERNELS.append(Kernel(self, function, variant, options))
        return function


class Op(KernelOwner, Generic[P, R]):
    """Calling it calls the reference."""

    def __init__(self, function: Callable[P, R], declared: dict[str, Any], settings: Settings) -> None:
        super().__init__(settings.name or getattr(function, "__name__", ""))
        self.function, self.declared, self.settings = function, declared, settings
        self.summary = (inspect.getdoc(function) or "").partition("\n")[0]
        self.files = registry.files_on_stack()
        self.parameters = self.read_parameters()
        specs = {name: one for name, one in declared.items() if isinstance(one, TensorSpec)}
        # The tensors that the reference is given, and the declarations for those that it returns.
        self.tensors = with_hard_values({name: specs[name] for name in self.parameters if name in specs})
        self.returned = {name: spec for name, spec in specs.items() if name not in self.parameters}
        self.options = self.read_options()
        self.sizes = self.read_sizes()
        # The arguments that are the same in every case.
        self.constants = {
            name: declared.get(name, default)
            for name, default in self.parameters.items()
            if name not in self.tensors and name not in self.options and name not in self.sizes
        }
        self.check_names()
        registry.OPS.append(self)

    def __call__(self, *arguments: P.args, **options: P.kwargs) -> R:
        return self.function(*arguments, **options)

    def read_parameters(self) -> dict[str, Any]:
        """With their defaults. A function that does not tell them takes what is declared, in that order."""
        try:
            own = inspect.signature(self.function).parameters.values()
        except ValueError:
            own = inspect.signature(lambda *arguments: None).parameters.values()
        named = {
            one.name: one.default for one in own if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        }
        return named or {
            name: inspect.Parameter.empty
            for name, one in self.declared.items()
            if name != "dtype" and not isinstance(one, Size) and not getattr(one, "is_output", False)
        }

    def read_options(self) -> dict[str, list[Any]]:
        lists = {name: list(one) for name, one in self.declared.items() if isinstance(one, (list, range))}
        if "dtype" not in lists and (
            "dtype" in self.declared or any("dtype" in names_in(one.dtype) for one in self.tensors.values())
        ):
            given = self.declared.get("dtype", DEFAULT_DTYPES)
            lists["dtype"] = list(given) if isinstance(given, tuple) else [given]
        flags = {f"has_{name}": [True, False] for name, spec in self.tensors.items() if spec.is_optional}
        for name, values in lists.items():
            if not values or len(set(map(text_of, values))) != len(values):
                raise DeclarationError(f"the option '{name}' of {self.name} needs a list of different values")
        return dict(sorted((lists | flags).items(), key=lambda option: option[0] != "dtype"))

    def read_sizes(self) -> dict[str, Size]:
        specs = [*self.tensors.values(), *self.returned.values()]
        used = [name for spec in specs for one in spec.expressions() for name in names_in(one)]
        stated = {name: one for name, one in self.declared.items() if isinstance(one, Size)}
        fixed = (
            self.options.keys()
            | self.declared.keys()
            | {name for name, default in self.parameters.items() if default is not inspect.Parameter.empty}
        )
        return {
            name: stated.get(name, Size()) for name in [*used, *stated] if name in stated or name not in fixed
        }

    def check_names(self) -> None:
        def refuse(what: str) -> None:
            raise DeclarationError(f"{self.name}: {what}; its parameters are {', '.join(self.parameters)}")

        for name, value in self.constants.items():
            if value is inspect.Parameter.empty:
                refuse(f"the parameter '{name}' has no default, so declare it, as in {name}=kg.tensor(...)")
        specs = [*self.tensors.values(), *self.returned.values()]
        conditions = [
            self.settings.where,
            self.settings.flops,
            self.settings.bytes,
            *(one.expression for one in self.declared.values() if isinstance(one, Derived)),
            *(one for spec in specs for one in (spec.when, spec.dtype)),
        ]
        used = {
            name
            for one in [*conditions, *(e for spec in specs for e in spec.expressions())]
            for name in names_in(one)
        }
        for name, one in self.declared.items():
            is_result = isinstance(one, TensorSpec) and one.is_output
            if name not in self.parameters and name not in used and name != "dtype" and not is_result:
                refuse(f"'{name}' is declared, but is no parameter and no part of a shape")
        for name in used - self.sizes.keys() - self.options.keys() - self.fixed_values().keys():
            refuse(f"'{name}' is neither a size nor an option")
        for name, spec in self.tensors.items():
            if spec.is_output and spec.dims is None:
                refuse(f"the output '{name}' is a parameter, so it needs its dimensions")
        for name in [*self.sizes, *self.options]:
            if name in HARNESS_KEYS or name.startswith("kg_"):
                raise DeclarationError(
                    f"{self.name}: a size or an option cannot be called '{name}', which is kernelgate's"
                )

    def fixed_values(self) -> dict[str, Any]:
        plain = {name: one for name, one in self.declared.items() if not isinstance(one, (TensorSpec, Size))}
        return {name: one for name, one in (plain | self.constants).items() if name not in self.options}

    def tensors_of(self, case: Case) -> dict[str, TensorSpec]:
        """Those that the case has."""
        return {
            name: spec
            for name, spec in self.tensors.items()
            if (not spec.is_optional or case[f"has_{name}"])
            and (spec.when is None or evaluate(spec.when, case))
        }

    def arguments(self, tensors: dict[str, torch.Tensor], case: Case) -> dict[str, Any]:
        """Those of the reference. A tensor that is not among `tensors` is None."""
        plain = {name: case[name] for name in self.parameters if name not in self.tensors}
        derived = {
            name: evaluate(one.expression, case) for name, one in plain.items() if isinstance(one, Derived)
        }
        return {name: tensors.get(name) for name in self.parameters} | plain | derived

    @functools.cached_property
    def call_reference(self) -> Callable[[dict[str, Any]], Any]:
        from .calling import Binding

        return Binding(self.function, list(self.parameters), list(self.parameters))

    @functools.cached_property
    def backward(self) -> Backward:
        """The op that gives this one's gradients. Its reference is autograd of this one's."""
        from .backward import Backward

        return Backward(self)

    def record(self, file: str | os.PathLike[str], *watched: Any) -> AbstractContextManager[None]:
        """Adds to a shapes file the cases with which a model calls some functions or modules."""
        from .recording import recording

        return recording(self, file, watched)


@dataclasses.dataclass(frozen=True)
class Settings:
    name: str | None = None
    where: str | None = None
    cases: Sequence[str] = ()
    timed: Sequence[str] = ()
    flops: str | None = None
    bytes: str | None = None


def with_hard_values(tensors: dict[str, TensorSpec]) -> dict[str, TensorSpec]:
    """By default the inputs of the highest rank get them, and weights such as a norm's do not."""
    open_choices = {
        name: spec for name, spec in tensors.items() if spec.values is None and spec.fill == Fill.NORMAL
    }
    rank = max(
        (
            len(spec.dims or ())
            for spec in tensors.values()
            if spec.fill == Fill.NORMAL and not spec.is_output
        ),
        default=0,
    )
    hard = value_sets(FINITE_VALUES) | Values.EXACT
    return tensors | {
        name: dataclasses.replace(spec, values=hard)
        for name, spec in open_choices.items()
        if len(spec.dims or ()) == rank
    }


def op(
    *,
    name: str | None = None,
    where: str | None = None,
    cases: Sequence[str] = (),
    timed: Sequence[str] = (),
    flops: str | None = None,
    bytes: str | None = None,
    **declared: Any,
) -> Callable[[Callable[P, R]], Op[P, R]]:
    """Makes an op of a PyTorch function. Other keywords are tensors, sizes, lists of options or values."""
    return lambda function: Op(function, declared, Settings(name, where, cases, timed, flops, bytes))


@functools.cache
def bundled(name: str) -> KernelOwner:
    """An op whose suite is in C++: one of those that `kernelgate list` shows, or the project's own."""
    return KernelOwner(name)
