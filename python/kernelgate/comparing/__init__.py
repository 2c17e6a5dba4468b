"""Compares a test's calls on two devices. The run on the first records them for the run on the second."""

import functools
import os
import random
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .calls import CallWatcher

# The folder of the records, and in the second run the name of the first device.
FOLDER_VARIABLE, FIRST_DEVICE_VARIABLE = "KERNELGATE_CALLS", "KERNELGATE_COMPARE_WITH"
IS_ON = FOLDER_VARIABLE in os.environ
FIRST_DEVICE = os.environ.get(FIRST_DEVICE_VARIABLE, "")


class Current:
    test: str | None = None
    watcher: "CallWatcher | None" = None
    is_in_call = False
    compared = 0
    uncompared: Counter[str] = Counter()  # noqa: RUF012 - there are no instances


def seed_generators() -> None:
    """So that a test with no seed of its own has the same data on both devices."""
    random.seed(0)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


def begin_test(name: str, round_number: int) -> None:
    """Each configuration of the second device is compared with the first of the first."""
    if IS_ON:
        seed_generators()
        Current.test = name if FIRST_DEVICE or round_number == 0 else None
        Current.compared, Current.uncompared = 0, Counter()


def end_test() -> None:
    Current.test = Current.watcher = None


def watched(
    name: str,
    function: Callable[..., Any],
    parameters: Sequence[str] = (),
    uses_tf32: Callable[[Any], bool] = lambda result: False,
) -> Callable[..., Any]:
    """Of calls within calls, only the outermost is compared."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        if Current.test is None or Current.is_in_call:
            return function(*arguments, **options)
        from .calls import Call, Checker, Recorder

        Current.watcher = Current.watcher or (Checker if FIRST_DEVICE else Recorder)(Current.test)
        names = [
            *parameters,
            *(f"argument {number + 1}" for number in range(len(parameters), len(arguments))),
        ]
        Current.is_in_call = True
        try:
            named = dict(zip(names, arguments, strict=False)) | options
            return Current.watcher.watch(
                Call(name, lambda: function(*arguments, **options), named, uses_tf32)
            )
        finally:
            Current.is_in_call = False

    return call if IS_ON else function
