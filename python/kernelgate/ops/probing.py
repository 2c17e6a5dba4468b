"""Learns what a reference returns and what it costs, from a few small calls.

The harness describes thousands of cases, some of them huge, so the reference cannot be run for each.
"""

import functools
import itertools
import math
import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy
import torch

from ..bounds.modes import OnHost, OpMode, tensors_in
from ..bounds.shadow import NoRuleError
from .abi import DTYPES
from .declarations import Case, DeclarationError, Expression, TensorSpec, evaluate, output
from .inputs import reason_against, trial_inputs

if TYPE_CHECKING:
    from .op import Op

MOST_DRAWS, MOST_ERRORS = 2000, 12
MASKING_OPS = {"where", "masked_fill", "masked_fill_", "tril", "triu"}


class Trace(OpMode):
    """What a call did, op by op."""

    def __init__(self) -> None:
        super().__init__()
        self.names: list[str] = []
        self.scalars: list[str] = []
        self.elements: list[int] = []
        self.flops: list[int] = []

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        result = op(*arguments, **(options or {}))
        name, made = op.overloadpacket.__name__, tensors_in(result)
        self.names.append(name)
        self.scalars.append(repr([one for one in arguments if isinstance(one, (int, float, str))]))
        self.elements.append(0 if op.is_view else max((tensor.numel() for tensor in made), default=0))
        depth = 0
        if name in ("mm", "bmm", "mv", "dot", "addmm", "baddbmm", "addmv"):
            depth = arguments[1 if "add" in name else 0].shape[-1]
        elif name == "convolution":
            depth = math.prod(arguments[1].shape[1:])
        self.flops.append(2 * depth * self.elements[-1])
        return result


@dataclass
class Sample:
    case: Case
    trace: Trace
    results: list[torch.Tensor | None]  # None for one that is a tensor of the call.
    updated: set[str]


def sample(op: "Op[..., Any]", case: Case) -> Sample:
    tensors = trial_inputs(op, case)
    versions = {name: tensor._version for name, tensor in tensors.items()}
    with warnings.catch_warnings(), OnHost(), Trace() as trace:
        warnings.simplefilter("ignore")  # They would be about cases that the user never sees.
        results = tensors_in(op.call_reference(op.arguments(tensors, case)))
    updated = {name for name, tensor in tensors.items() if tensor._version != versions[name]}
    written = [tensors[name].untyped_storage() for name in updated]
    is_own = [not any(one.untyped_storage() is storage for storage in written) for one in results]
    return Sample(
        case, trace, [one if own else None for one, own in zip(results, is_own, strict=True)], updated
    )


def small_cases(op: "Op[..., Any]", options: Case) -> Iterator[Case]:
    """Cases with those options, and sizes at random."""
    dice = random.Random(0)
    for turn in range(MOST_DRAWS):
        sizes = {}
        for name, size in op.sizes.items():
            # If the sizes must relate, small ones seldom do.
            steps = dice.randint(2, 12) * (1 if turn < MOST_DRAWS / 10 else 2 ** dice.randint(0, 5))
            least = -(-(size.least or 0) // size.multiple)
            most = size.most // size.multiple if size.most else least + steps
            sizes[name] = size.multiple * (least + steps % (most - least + 1))
        if not reason_against(op, case := {**options, **sizes}):
            yield case


def fitted_dim(op: "Op[..., Any]", cases: Sequence[Case], seen: Sequence[int]) -> Expression | None:
    """The simplest expression that gives what was seen in each case."""

    def candidates() -> Iterator[Expression]:
        declared = [dim for spec in op.tensors.values() for dim in spec.dims or ()]
        yield from op.sizes
        yield from (dim for dim in declared if isinstance(dim, str) and dim not in op.options)
        yield seen[0]
        yield from (f"{name} + {seen[0] - cases[0][name]}" for name in op.sizes)
        yield from (f"({a}) + ({b})" for a, b in itertools.combinations(declared, 2))
        for count in (1, 2, 3):
            for names in itertools.combinations(op.sizes, count):
                ratio = Fraction(seen[0], max(math.prod(cases[0][name] for name in names), 1))
                yield f"{ratio.numerator} * {' * '.join(names)} // {ratio.denominator}"
        for name, divisor in itertools.product(op.sizes, (2**power for power in range(1, 4))):
            yield from (f"{name} // {divisor}", f"cdiv({name}, {divisor})")

    return next((one for one in candidates() if [evaluate(one, case) for case in cases] == list(seen)), None)


class Growth:
    """Quantities that were counted in the samples, each as a product of powers of the sizes."""

    def __init__(self, names: Sequence[str], cases: Sequence[Case], counts: Sequence[Sequence[int]]) -> None:
        self.names = names
        logs = numpy.array([self.logs_of(case) for case in cases])
        wanted = numpy.log(numpy.array(counts, dtype=float).reshape(len(cases), -1).clip(1e-9))
        self.powers = (
            numpy.linalg.lstsq(logs - logs.mean(0), wanted - wanted.mean(0), rcond=None)[0].round().clip(0)
        )
        self.factors = (wanted - logs @ self.powers).min(0)

    def logs_of(self, case: Case) -> list[float]:
        return [math.log(max(case[name], 1)) for name in self.names]

    def at(self, case: Case) -> Any:
        return numpy.exp(numpy.array(self.logs_of(case)) @ self.powers + self.factors).round()


@dataclass
class Result:
    name: str
    position: int  # Among the tensors that the reference returns.
    dtype: torch.dtype
    dims: tuple[Expression, ...]
    spec: TensorSpec


class Signature:
    """Of an op with one choice of its options."""

    def __init__(self, op: "Op[..., Any]", samples: list[Sample]) -> None:
        self.samples = samples
        self.separable_sizes: list[str] | None = None  # Found when a case is first large enough to split.
        self.updated = set().union(*(one.updated for one in samples))
        self.returned = self.read_results(op)
        if not self.returned and not self.updated:
            raise DeclarationError(f"the reference of {op.name} returns no tensor, and writes to none")
        sizes, cases, traces = list(op.sizes), [one.case for one in samples], [one.trace for one in samples]
        has_loop = len({len(trace.names) for trace in traces}) > 1
        self.steps = Growth(sizes, cases, [[len(trace.names)] for trace in traces])
        self.elements = Growth(
            sizes, cases, [[max(t.elements, default=0)] if has_loop else [0, *t.elements] for t in traces]
        )
        self.flops = Growth(sizes, cases, [[sum(t.flops)] if has_loop else [0, *t.flops] for t in traces])
        self.has_mask = not MASKING_OPS.isdisjoint(traces[0].names)
        try:
            self.takes_no_rows = not op.sizes or bool(sample(op, {**cases[0], sizes[0]: 0}))
        except Exception:
            self.takes_no_rows = False

    def read_results(self, op: "Op[..., Any]") -> list[Result]:
        case = self.samples[0].case
        own = {at: tensor for at, tensor in enumerate(self.samples[0].results) if tensor is not None}
        declared = [
            (name, spec)
            for name, spec in op.returned.items()
            if spec.when is None or evaluate(spec.when, case)
        ]
        if len(declared) > len(own):
            raise DeclarationError(
                f"{op.name} declares the output '{declared[-1][0]}', which its reference does not return"
            )
        unnamed = [("out" if len(own) == 1 else f"out{at}", output()) for at in range(len(own))]
        results = []
        for (at, tensor), (name, spec) in zip(own.items(), declared + unnamed[len(declared) :], strict=True):
            dtype = evaluate(spec.dtype, case) or tensor.dtype
            if dtype not in DTYPES:
                raise DeclarationError(
                    f"{op.name} returns '{name}' in {dtype}, which kernelgate does not have"
                )
            results.append(Result(name, at, dtype, spec.dims or self.read_dims(op, name, at), spec))
        return results

    def read_dims(self, op: "Op[..., Any]", name: str, at: int) -> tuple[Expression, ...]:
        shapes = [tuple(getattr(one.results[at], "shape", ())) for one in self.samples]
        dims = [
            fitted_dim(op, [one.case for one in self.samples], seen) for seen in zip(*shapes, strict=False)
        ]
        if None in dims or len(set(map(len, shapes))) > 1:
            raise DeclarationError(
                f"{op.name}: the shape of its result does not follow from its sizes in a simple way; "
                f'declare it, as in {name}=kg.output("rows", "cols // 32")'
            )
        return tuple(dim for dim in dims if dim is not None)


def probe(op: "Op[..., Any]", options: Case) -> Signature | None:
    """None if no case has those options. It raises the reference's error if that fails on every one."""
    samples: list[Sample] = []
    errors: list[Exception] = []
    for case in small_cases(op, options):
        try:
            samples.append(sample(op, case))
        except Exception as error:
            errors.append(error)
        if len(samples) == len(op.sizes) + 3 or len(errors) == MOST_ERRORS:
            break
    if errors and not samples:
        raise errors[0]
    return Signature(op, samples) if samples else None


@functools.cache
def first_signature(op: "Op[..., Any]") -> tuple[Case, Signature]:
    """For the first choice of options that the reference takes. One of a narrow type comes first."""
    errors = []
    choices = [sorted(values, key=lambda one: getattr(one, "itemsize", 0)) for values in op.options.values()]
    for values in itertools.islice(itertools.product(*choices), MOST_DRAWS):
        try:
            if signature := probe(op, op.fixed_values() | dict(zip(op.options, values, strict=True))):
                return signature.samples[0].case, signature
        except (DeclarationError, NoRuleError):
            raise
        except Exception as error:
            errors.append(error)
        if len(errors) == MOST_ERRORS:
            break
    raise (
        errors[0]
        if errors
        else DeclarationError(f"{op.name} has no case of small sizes that meets its conditions")
    )
