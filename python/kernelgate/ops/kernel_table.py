"""A callable, as a kernel of the ABI."""

import ctypes
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from . import abi, device
from .abi import Needs, Trait
from .autotuners import Autotuners
from .declarations import DeclarationError
from .errors import Status, StatusError
from .kernels import Kernel, KernelOptions, listed
from .launching import Launcher, tuned_values
from .op import text_of
from .suite_table import SuiteTable

TRAITS = (
    "deterministic",
    "capturable",
    "may_alias",
    "host_function",
    "flushes_subnormals",
    "fast_math",
    "biased",
)


def by_subject(given: Any) -> Mapping[str | None, Any]:
    """What names no tensor holds for every one."""
    return given if isinstance(given, Mapping) else {None: given} if given else {}


def preconditions_of(options: KernelOptions) -> Iterator[Any]:
    def need(kind: Needs, subject: str | None, **fields: Any) -> Any:
        return abi.make(abi.Precondition, kind=kind, subject=subject, **fields)

    for kind, name in ((Needs.ONE_OF, "only"), (Needs.DTYPE, "dtypes")):
        for subject, values in by_subject(options.get(name)).items():
            yield need(kind, subject, text="|".join(map(text_of, listed(values))))
    amounts = {
        Needs.MULTIPLE: "multiple",
        Needs.AT_LEAST: "at_least",
        Needs.AT_MOST: "at_most",
        Needs.ALIGNMENT: "aligned",
        Needs.ELEMENTS: "max_elements",
    }
    for kind, name in amounts.items():
        for subject, amount in by_subject(options.get(name)).items():
            yield need(kind, subject, amount=amount)
    for subject, (low, high) in by_subject(options.get("between")).items():
        yield need(Needs.RANGE, subject, low=low, high=high)
    contiguous = options.get("contiguous") or []
    yield from (
        need(Needs.CONTIGUOUS, subject) for subject in ([None] if contiguous is True else listed(contiguous))
    )


def accuracy_of(options: KernelOptions) -> dict[str, Any]:
    roundings, rounding_reason, *dtype = options.get("extra_roundings", (0, ""))
    factor, factor_reason = options.get("looser_bound", (0, ""))
    reasons = [options.get("fast_math"), options.get("biased"), rounding_reason, factor_reason]
    return {
        "extra_roundings": roundings,
        "rounding_dtype": abi.dtype_of(dtype[0]) if dtype else abi.DType(),
        "error_factor": factor,
        "accuracy_reason": "; ".join(filter(None, reasons)),
    }


class KernelTable:
    def __init__(self, kernel: Kernel, suite: SuiteTable | None, fingerprint: str) -> None:
        self.kernel, self.suite = kernel, suite
        self.launchers: dict[int, Launcher] = {}  # By the call's state.
        self.states = itertools.count(1)
        options, own = kernel.options, kernel.options.get("tune", {})
        self.autotuners = Autotuners(
            None if kernel.is_baseline else kernel.function, math.prod(map(len, own.values()))
        )
        for name in own.keys() & self.autotuners.tunables.keys():
            raise DeclarationError(f"'{name}' is in `tune`, and also in the configurations of an autotuner")
        tunables = [
            abi.make(
                abi.Tunable, name=name, values=abi.array(ctypes.c_int64, values), value_count=len(values)
            )
            for name, values in {**own, **self.autotuners.tunables}.items()
        ]
        needs = list(preconditions_of(options))
        waivers = [
            abi.make(abi.Waiver, kind=kind, kernel=function, buffer=buffer, reason=reason)
            for kind, function, buffer, reason in options.get("waive", ())
        ]
        traits = sum(Trait[name.upper()] for name in TRAITS if options.get(name))
        self.table = abi.make(
            abi.Kernel,
            traits=traits | Trait.TAKES_VIEWS | (Trait.BASELINE if kernel.is_baseline else 0),
            op=kernel.op.name,
            variant=kernel.variant,
            fingerprint=fingerprint,
            archs="|".join(listed(options.get("archs", ()))),
            fallback_on="|".join(listed(options.get("fallback_on", ()))),
            tunables=abi.pointers(abi.Tunable, tunables),
            tunable_count=len(tunables),
            preconditions=abi.pointers(abi.Precondition, needs),
            precondition_count=len(needs),
            waivers=abi.pointers(abi.Waiver, waivers),
            waiver_count=len(waivers),
            supports=lambda _, call: self.autotuned(call[0]),
            prepare=self.prepare,
            release=self.release,
            launch=lambda _, call: self.launchers[call[0].state].launch(call[0]),
            deliver=lambda _, call: self.launchers[call[0].state].deliver(call[0]),
            conventions="|".join(
                f"{name}={value}" for name, value in options.get("conventions", {}).items()
            ).encode(),
            **accuracy_of(options),
        )

    def autotuned(self, call: Any) -> dict[Any, Any]:
        if (choices := self.autotuners.choices(tuned_values(call))) is None:
            raise StatusError(Status.UNSUPPORTED, "its autotuner lists no such configuration")
        return choices

    def prepare(self, table: int, call: Any, state: Any) -> None:
        try:
            launcher = Launcher(self.kernel, self.suite, call[0], self.autotuned(call[0]))
        except DeclarationError as error:
            raise StatusError(Status.ERROR, str(error)) from None
        state[0] = next(self.states)
        self.launchers[state[0]] = launcher

    def release(self, table: int, state: int) -> None:
        del self.launchers[state]
        device.give_back_memory()
