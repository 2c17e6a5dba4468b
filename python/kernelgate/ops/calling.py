"""Gives a callable the values that it has parameters for."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .declarations import DeclarationError

Parameter = inspect.Parameter


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """A compiled function does not tell them, and takes any in order."""
    try:
        return list(inspect.signature(getattr(function, "forward", function)).parameters.values())
    except (TypeError, ValueError):
        return list(inspect.signature(lambda *arguments, **options: None).parameters.values())


class Binding:
    """A parameter takes the value of its own name. Any other takes the next of `in_order` that is left."""

    def __init__(
        self,
        function: Callable[..., Any],
        names: Collection[str],
        in_order: Sequence[str],
        keywords: Collection[str] = (),
        lacks_are_none: bool = False,
    ) -> None:
        self.function = function
        self.positional: list[str | None] = []
        self.keywords: dict[str, str | None] = {}
        parameters = parameters_of(function)
        own_names = {one.name for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)}
        left = [name for name in in_order if name not in own_names]
        has_skipped = False
        for parameter in parameters:
            if parameter.kind == Parameter.VAR_POSITIONAL:
                self.positional += [] if has_skipped else left
            elif parameter.kind == Parameter.VAR_KEYWORD:
                self.keywords |= {name: name for name in keywords if name not in own_names}
            elif (source := self.source_of(parameter, names, left)) or parameter.default is Parameter.empty:
                if source is None and not lacks_are_none:
                    raise DeclarationError(
                        f"nothing can be given for the parameter '{parameter.name}'; "
                        f"the names are {', '.join(names)}"
                    )
                if has_skipped or parameter.kind == Parameter.KEYWORD_ONLY:
                    self.keywords[parameter.name] = source
                else:
                    self.positional.append(source)
            else:
                has_skipped = True
        self.used = {name for name in [*self.positional, *self.keywords.values()] if name is not None}

    @staticmethod
    def source_of(parameter: Parameter, names: Collection[str], left: list[str]) -> str | None:
        if parameter.name in names:
            return parameter.name
        return left.pop(0) if left and parameter.kind != Parameter.KEYWORD_ONLY else None

    def __call__(self, values: Mapping[Any, Any]) -> Any:
        keywords = {keyword: values.get(name) for keyword, name in self.keywords.items()}
        return self.function(*map(values.get, self.positional), **keywords)
