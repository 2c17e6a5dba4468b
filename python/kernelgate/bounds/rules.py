"""The table of rules. Each takes the arguments of one of PyTorch's ops, and gives its results as Reals."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

Rule = TypeVar("Rule", bound=Callable[..., Any])

# By the op's name, without the underscore of its form in place.
RULES: dict[str, Callable[..., Any]] = {}


class Kernel(threading.local):
    """What the kernel that is now being checked has declared."""

    has_fast_math = False


KERNEL = Kernel()


def rule(*names: str) -> Callable[[Rule], Rule]:
    def add(function: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, function))
        return function

    return add
