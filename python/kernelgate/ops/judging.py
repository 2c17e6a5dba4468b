"""Tells the harness what one item of a case should hold."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import torch

from ..bounds.real import ULP, Real, selected
from .abi import Role, Trait
from .declarations import names_in
from .problem import Expected, Slot
from .splitting import Part, Parts, case_of, window


def item_count(parts: Parts) -> int:
    return len(parts) + bool(parts.summed_outputs())


class Judge:
    def __init__(self, parts: Parts, io: Any) -> None:
        self.parts, self.problem, self.io = parts, parts.problem, io

    def runs(self, slot: Slot, part: Part, packed: torch.Tensor) -> Iterator[tuple[int, int, int]]:
        """Each stretch of the part: its first element in the tensor, its length, its place in `packed`."""
        shape = slot.shape(self.problem.case)
        ranges = [range(size)[cut] for size, cut in zip(shape, window(slot, part), strict=True)]
        last_cut = max((d for d, size in enumerate(shape) if len(ranges[d]) != size), default=0)
        length = math.prod(map(len, ranges[last_cut:]))
        if packed.numel() == 0:
            return
        run_bytes = packed.nbytes // math.prod(map(len, ranges[:last_cut]))
        for number, outer in enumerate(itertools.product(*ranges[:last_cut])):
            first = 0
            for size, index in zip(
                shape, [*outer, *(extent.start for extent in ranges[last_cut:])], strict=True
            ):
                first = first * size + index
            yield first, length, packed.data_ptr() + number * run_bytes

    def read(self, slot: Slot, part: Part, is_result: bool = False) -> torch.Tensor:
        tensor = torch.empty(slot.shape(case_of(self.problem.case, part)), dtype=slot.dtype)
        for run in self.runs(slot, part, tensor):
            self.io.read_bits(self.io.host, self.index_of(slot), is_result, *run)
        return tensor

    def index_of(self, slot: Slot) -> int:
        return next(index for index, other in enumerate(self.problem.slots) if other is slot)

    def evaluate(self, part: Part) -> dict[str, Expected]:
        inputs = {slot.name: self.read(slot, part) for slot in self.problem.slots if slot.role != Role.OUTPUT}
        return self.problem.evaluate(
            inputs, case_of(self.problem.case, part), bool(self.io.traits & Trait.FAST_MATH)
        )

    def expect(self, slot: Slot, part: Part, wanted: Expected) -> None:
        if wanted.whole_numbers is not None:
            state, packed = self.io.expect_bits, wanted.whole_numbers.contiguous()
        else:
            value, error = wanted.real.value, wanted.real.error
            if (is_open := error.isinf()).any():
                value = torch.where(is_open, self.read(slot, part, is_result=True).double(), value)
            state, packed = self.io.expect_values, torch.stack([value, error, wanted.real.magnitude], -1)
        for run in self.runs(slot, part, packed):
            state(self.io.host, self.index_of(slot), *run)

    def ranks_in_result(self, slot: Slot, part: Part) -> torch.Tensor:
        return self.read(slot, part, is_result=True).double().argsort(dim=-1, stable=True).argsort(-1)

    def in_kernels_order(self, slot: Slot, part: Part, expected: dict[str, Expected]) -> Expected:
        """The kernel's smallest element in a row is held to the reference's smallest, and so on."""
        leader = next(
            one
            for one in self.problem.written
            if one.name == (slot.name if slot.spec.unordered is True else slot.spec.unordered)
        )
        own, lead = expected[slot.name], expected[leader.name].real
        order = lead.value.argsort(dim=-1, stable=True).gather(-1, self.ranks_in_result(leader, part))
        if own.whole_numbers is not None and not lead.error.any():
            return Expected(own.real, own.whole_numbers.gather(-1, order))
        ascending = selected(lambda plane: plane.sort(-1).values, own.real).expanded()
        own_ranks = self.ranks_in_result(slot, part)
        planes = [plane.gather(-1, own_ranks) for plane in vars(ascending).values()]
        if slot is not leader:
            # Where a tie leaves the leader open, the row must still hold the same values in some order.
            is_tied = lead.error.any(-1, keepdim=True)
            planes = [
                torch.where(is_tied, by_rank, plane.gather(-1, order))
                for by_rank, plane in zip(planes, vars(own.real).values(), strict=True)
            ]
        return Expected(Real(*planes), None)

    def check_part(self, part: Part) -> None:
        expected, summed = self.evaluate(part), [slot.name for slot in self.parts.summed_outputs()]
        for slot in self.problem.written:
            if slot.name not in summed:
                self.expect(
                    slot,
                    part,
                    self.in_kernels_order(slot, part, expected)
                    if slot.spec.unordered
                    else expected[slot.name],
                )

    def terms_in_a_part(self, summed: Slot) -> int:
        """A sum runs at most over every size that its output lacks."""

        def sizes_of(slot: Slot) -> set[str]:
            return {name for dim in slot.dims for name in names_in(dim)}

        case = case_of(self.problem.case, self.parts[0])
        lacking = set().union(*map(sizes_of, self.problem.slots)) - sizes_of(summed)
        return 1 + math.prod(max(case[name], 1) for name in lacking if isinstance(case.get(name), int))

    def check_sums(self) -> None:
        slots, count = self.parts.summed_outputs(), len(self.parts)
        totals = dict.fromkeys((slot.name for slot in slots), torch.zeros(()))
        for index in range(count):
            expected = self.evaluate(self.parts[index])
            for name in totals:
                term = expected[name].real
                totals[name] = totals[name] + torch.stack(
                    [term.value, term.error + ULP * term.value.abs(), term.magnitude]
                )
        for slot in slots:
            value, error, magnitude = totals[slot.name]
            # The bound of a sum grows with the number of its terms, and a part has only its share of them.
            # What the terms themselves carry, such as a rounding to bf16, does not grow.
            of_adding = torch.minimum(error, ULP * self.terms_in_a_part(slot) * magnitude)
            self.expect(slot, {}, Expected(Real(value, error + (count - 1) * of_adding, magnitude), None))

    def check(self, item: int) -> None:
        """A sample always has the first and last items, so the sums, which take every part, lie between."""
        if not self.parts.summed_outputs():
            self.check_part(self.parts[item])
        elif item == 1:
            self.check_sums()
        else:
            self.check_part(self.parts[max(item - 1, 0)])
