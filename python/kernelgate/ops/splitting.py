"""Splits a large case into parts that the reference can be run on apart.

The harness checks only a sample of the parts of a timed or huge case. A size can be split if, on a small
case, the results for its two halves are the halves of the result, or add up to it.
"""

import math
from dataclasses import dataclass

import torch

from ..bounds.modes import OnHost
from .abi import Role
from .declarations import Case, names_in
from .inputs import trial_inputs
from .probing import Trace
from .problem import Problem, Slot

# In elements. A case is whole if no tensor is over the first, and a part should move no more than the second.
MOST_UNSPLIT, ELEMENTS_OF_A_PART = 1 << 15, 1 << 16
ELEMENTS_PER_RUN = 64  # A call into the harness costs as much as so many.
OPS_OF_POSITIONS = ("arange", "linspace", "eye")

# For each size that is split, the part's range of it.
Part = dict[str, range]


def window(slot: Slot, part: Part) -> tuple[slice, ...]:
    return tuple(slice(part[dim].start, part[dim].stop) if dim in part else slice(None) for dim in slot.dims)


def case_of(case: Case, part: Part) -> Case:
    return {**case, **{name: len(extent) for name, extent in part.items()}}


def is_plain_dimension(problem: Problem, name: str) -> bool:
    """It is no argument, is in no expression, and indexes no tensor twice."""
    for slot in problem.slots:
        others = [dim for dim in slot.dims if dim != name] + [slot.spec.low, slot.spec.high]
        is_unordered = bool(slot.spec.unordered) and slot.dims[-1] == name
        if slot.dims.count(name) > 1 or is_unordered or any(name in names_in(other) for other in others):
            return False
    return name not in problem.op.parameters and any(name in slot.dims for slot in problem.written)


def splits_cleanly(problem: Problem, name: str) -> bool:
    case = max((sample.case for sample in problem.signature.samples), key=lambda one: int(one[name]))
    cut = problem.op.sizes[name].multiple
    if case[name] <= cut or not is_plain_dimension(problem, name):
        return False
    data = trial_inputs(problem.op, case)
    results, positions = [], set()
    for part in ({name: range(case[name])}, {name: range(cut)}, {name: range(cut, case[name])}):
        given = {
            slot.name: data[slot.name][window(slot, part)] for slot in problem.slots if slot.position is None
        }
        # Halves of a small case would agree on a position // 4096.
        with OnHost(), Trace() as trace:
            problem.op.call_reference(
                problem.op.arguments({key: one.clone() for key, one in given.items()}, case_of(case, part))
            )
        positions.add(
            tuple(
                step for step in zip(trace.names, trace.scalars, strict=True) if step[0] in OPS_OF_POSITIONS
            )
        )
        results.append(
            problem.evaluate({key: one.clone() for key, one in given.items()}, case_of(case, part))
        )

    def agrees(slot: Slot) -> bool:
        whole, first, second = (result[slot.name].real.value for result in results)
        if name not in slot.dims and (slot.role != Role.OUTPUT or not slot.dtype.is_floating_point):
            return False
        joined = torch.cat([first, second], slot.dims.index(name)) if name in slot.dims else first + second
        return bool(torch.allclose(joined, whole, rtol=1e-10, atol=1e-12, equal_nan=True))

    return len(positions) == 1 and all(map(agrees, problem.written))


def separable_sizes(problem: Problem) -> list[str]:
    signature = problem.signature
    if signature.separable_sizes is None:
        signature.separable_sizes = [name for name in problem.op.sizes if is_separable(problem, name)]
    return signature.separable_sizes


def is_separable(problem: Problem, name: str) -> bool:
    try:
        return splits_cleanly(problem, name)
    except Exception:  # The whole case will show the error, if it has one.
        return False


def runs_of(slot: Slot, case: Case, extents: dict[str, int]) -> int:
    """How many stretches of neighbouring elements a part has of a tensor."""
    shape = [extents.get(str(dim), size) for dim, size in zip(slot.dims, slot.shape(case), strict=True)]
    cuts = [d for d, size in enumerate(slot.shape(case)) if shape[d] != size]
    return math.prod(shape[: cuts[-1]]) if cuts else 1


@dataclass
class Parts:
    problem: Problem
    extents: dict[str, int]  # Of a whole part, for each size that is split.

    def counts(self) -> list[int]:
        return [-(-self.problem.case[name] // extent) for name, extent in self.extents.items()]

    def __len__(self) -> int:
        return math.prod(self.counts())

    def __getitem__(self, index: int) -> Part:
        part = {}
        for (name, extent), count in reversed(list(zip(self.extents.items(), self.counts(), strict=True))):
            index, place = divmod(index, count)
            part[name] = range(place * extent, min((place + 1) * extent, self.problem.case[name]))
        return part

    def summed_outputs(self) -> list[Slot]:
        """Those to which every part adds, as to the gradient of a weight."""
        return [slot for slot in self.problem.written if not self.extents.keys() <= set(slot.dims)]

    def largest_tensor(self) -> float:
        return self.problem.largest_tensor({**self.problem.case, **self.extents})


def split(problem: Problem) -> Parts:
    case = problem.case
    if problem.largest_tensor(case) <= MOST_UNSPLIT:
        return Parts(problem, {})
    names = separable_sizes(problem)
    if any(name not in slot.dims for name in names for slot in problem.written):
        names = [max(names, key=lambda name: int(case[name]))]

    def cost(extents: dict[str, int]) -> float:
        part = {**case, **extents}
        moved = sum(
            math.prod(slot.shape(part)) + ELEMENTS_PER_RUN * runs_of(slot, case, extents)
            for slot in problem.slots
        )
        return max(moved, problem.largest_tensor(part))

    def halved(extents: dict[str, int], name: str) -> dict[str, int]:
        multiple = problem.op.sizes[name].multiple
        least = max(problem.op.sizes[name].least or 1, 1)
        extent = -(-extents.get(name, int(case[name])) // (2 * multiple)) * multiple
        # The last part must be a case that the reference takes, too.
        return extents | {name: extent} if least <= multiple and extent < case[name] else extents

    extents: dict[str, int] = {}
    while names and (now := cost(extents)) > ELEMENTS_OF_A_PART:
        best = min((halved(extents, name) for name in names), key=cost)
        if cost(best) >= 0.95 * now:
            break
        extents = best
    return Parts(problem, extents)
