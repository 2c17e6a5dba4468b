"""Each kernel's state and cost on each arch, and the kernels that are much worse on one."""

from dataclasses import dataclass, fields
from typing import NamedTuple

from . import coverage
from .coverage import Mark
from .data import KernelState, Results, Row, Target, grouped
from .side_by_side import SideBySide, case_order, side_by_side
from .text import natural

# A case is much worse on an arch if its share of the roofline there is under this part of its best share.
MUCH_WORSE = 0.5
LEAST_BEST_PCT = 25
# A shorter time is mostly the launch, which takes the largest share on the fastest card.
LEAST_TIME_US = 10
PASSING = (coverage.PASSED, coverage.EMULATED, coverage.SIMULATED, coverage.FALLBACK)
STATE_MARKS = {
    "fails": coverage.FAILED._replace(word="fails"),
    "blocked": coverage.KNOWN._replace(word="blocked"),
    "compiles": coverage.COMPILED._replace(word="compiles"),
    "passes": coverage.EMULATED._replace(word="passes"),
}


@dataclass(kw_only=True)
class Share(Row):
    """How near a case comes to its target's roofline."""

    pct: float
    mark: Mark  # Of the kernel's checks there.
    time_us: float | None = None  # If it was measured.
    limit: str = ""  # If it was estimated.

    @property
    def is_mostly_launch(self) -> bool:
        return self.limit == "launch" or (self.time_us or LEAST_TIME_US) < LEAST_TIME_US


class Gap(NamedTuple):
    """The case in which a kernel is furthest behind its best arch."""

    worst: Share
    best: Share
    cases: int


class LoneFailure(NamedTuple):
    kernel: Row
    passes_on: list[Target]


@dataclass
class Port:
    archs: list[str]
    rows: list[dict[str, KernelState]]  # By arch. Kernels whose states differ come first.


@dataclass
class Archs:
    tables: list[SideBySide[Share]]
    gaps: list[Gap]
    lone_failures: list[LoneFailure]
    port: Port

    def __bool__(self) -> bool:
        return bool(self.tables or self.lone_failures or self.port.rows)


Marks = dict[tuple[str, str, Target], Mark]


def marks_of_kernels(results: Results) -> Marks:
    tallies = grouped(results.tallies, lambda tally: (tally.op, tally.variant, tally.target))
    return {key: coverage.cell(key[2], own, timed=False).mark for key, own in tallies.items()}


def shares(results: Results, marks: Marks) -> list[Share]:
    def share(row: Row, pct: float, unchecked: Mark) -> Share:
        names = {field.name: getattr(row, field.name) for field in fields(Row)}
        mark = marks.get((row.op, row.variant, row.target), unchecked)
        return Share(**names, pct=pct, mark=mark)

    found = []
    for series in results.series:
        if series.current and series.roofline_pct is not None and series.backend != "cpu":
            found.append(share(series, series.roofline_pct, coverage.TIMED))
            found[-1].time_us = series.time_us
    for estimate in results.estimates:
        found.append(share(estimate, estimate.roofline_pct, coverage.TIMED._replace(word="not checked")))
        found[-1].limit = estimate.limit
    return found


def find_gaps(tables: list[SideBySide[Share]]) -> list[Gap]:
    behind = []
    for row in (row for table in tables for row in table.rows.values()):
        best = max(row.values(), key=lambda share: share.pct)
        # A warm cache lifts a share past 100%.
        least = MUCH_WORSE * min(best.pct, 100) if best.pct >= LEAST_BEST_PCT else 0
        behind += [
            Gap(share, best, 1) for share in row.values() if share.pct < least and not share.is_mostly_launch
        ]

    def ratio(gap: Gap) -> float:
        return gap.worst.pct / gap.best.pct

    by_kernel = grouped(behind, lambda gap: (gap.worst.op, gap.worst.variant, gap.worst.target))
    return sorted((min(own, key=ratio)._replace(cases=len(own)) for own in by_kernel.values()), key=ratio)


def find_lone_failures(marks: Marks) -> list[LoneFailure]:
    passing = grouped((key for key, mark in marks.items() if mark in PASSING), lambda key: key[:2])
    found = [
        LoneFailure(
            Row(**target._asdict(), op=op, variant=variant),
            sorted((key[2] for key in passing[op, variant]), key=Target.order),
        )
        for (op, variant, target), mark in marks.items()
        if mark in (coverage.FAILED, coverage.KNOWN) and (op, variant) in passing
    ]
    return sorted(found, key=lambda one: (case_order(one.kernel), one.kernel.target.order()))


def port_table(states: list[KernelState]) -> Port:
    kernels = grouped(states, lambda one: (one.file, one.line, one.kernel))
    order = sorted(kernels, key=lambda key: (len({one.state for one in kernels[key]}) == 1, key))
    return Port(
        sorted({one.arch for one in states}, key=natural),
        [{one.arch: one for one in kernels[key]} for key in order],
    )


def compare(results: Results) -> Archs:
    marks = marks_of_kernels(results)
    tables = side_by_side(shares(results, marks))
    for table in tables:
        table.rows = dict(sorted(table.rows.items(), key=lambda row: -len(row[1])))
    return Archs(tables, find_gaps(tables), find_lone_failures(marks), port_table(results.kernel_states))
