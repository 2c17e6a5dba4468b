"""Makes the configurations of a kernel's `triton.autotune` into tunables.

The harness then checks each and chooses among them, so no process tunes by itself and differs from the last.
"""

import functools
import inspect
import math
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, ModuleType
from typing import Any

from ..emulator import FRAMEWORKS

MOST_COMBINATIONS = 5000
LAUNCH_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg")


def names_in(code: CodeType) -> list[str]:
    inner = [name for one in code.co_consts if isinstance(one, CodeType) for name in names_in(one)]
    return [*code.co_names, *inner]


def is_users(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
    return module.partition(".")[0] not in FRAMEWORKS | sys.stdlib_module_names


def reachable_from(value: Any) -> Iterator[Any]:
    """What calling it may call in turn, as far as its code names that."""
    if isinstance(value, functools.partial):
        yield value.func
    for link in ("__wrapped__", "__func__", "__self__", "differentiated", "_init_fn", "fn"):
        if not isinstance(value, ModuleType) and inspect.getattr_static(value, link, None) is not None:
            yield getattr(value, link)
    if inspect.isfunction(value) and is_users(value):
        names = names_in(value.__code__)
        found = [value.__globals__[name] for name in names if name in value.__globals__]
        found += inspect.getclosurevars(value).nonlocals.values()
        for one in found:
            yield one
            if isinstance(one, ModuleType) and is_users(one):
                found += [
                    vars(one)[name]
                    for name in names
                    if name in vars(one) and not any(vars(one)[name] is seen for seen in found)
                ]
    elif inspect.isclass(value) and is_users(value):
        yield from (vars(value)[name] for name in ("forward", "backward", "__call__") if name in vars(value))
    elif callable(value) and is_users(type(value)):
        yield type(value)


def autotuners_of(function: Any) -> list[Any]:
    if "triton" not in sys.modules:
        return []
    seen, queue = {id(function)}, [function]
    for value in queue:
        for other in reachable_from(value):
            if id(other) not in seen:
                seen.add(id(other))
                queue.append(other)
    return [
        one
        for one in queue
        if isinstance(one, sys.modules["triton"].runtime.Autotuner) and len(one.configs) > 1
    ]


def values_of(config: Any) -> dict[str, Any]:
    options = {
        name: getattr(config, name) for name in LAUNCH_OPTIONS if getattr(config, name, None) is not None
    }
    return dict(config.kwargs) | options


class Autotuners:
    """Those of one kernel. One whose configurations are not all the same whole numbers is left to Triton."""

    def __init__(self, function: Any, own_combinations: int) -> None:
        found = autotuners_of(function)
        self.tunables: dict[str, list[int]] = {}
        self.prefixes: dict[Any, str] = {}
        for autotuner in found:
            configs = list(map(values_of, autotuner.configs))
            if any(
                one.keys() != configs[0].keys() or not all(isinstance(v, int) for v in one.values())
                for one in configs
            ):
                continue
            prefix = f"{autotuner.base_fn.__name__}." if len(found) > 1 else ""
            more = {
                prefix + name: list(dict.fromkeys(int(one[name]) for one in configs)) for name in configs[0]
            }
            if own_combinations * math.prod(map(len, (self.tunables | more).values())) <= MOST_COMBINATIONS:
                self.tunables |= more
                self.prefixes[autotuner] = prefix

    def choices(self, tuned: Mapping[str, int]) -> dict[Any, Any] | None:
        """A configuration for each autotuner, or None if one lists no such combination."""
        chosen = {}
        for autotuner, prefix in self.prefixes.items():
            matches = (
                one
                for one in autotuner.configs
                if all(tuned[prefix + name] == value for name, value in values_of(one).items())
            )
            chosen[autotuner] = next(matches, None)
        return None if any(config is None for config in chosen.values()) else chosen
