"""The matrix of op against backend and arch."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from .data import BRANCHES, FAILING, Results, Tally, Target, grouped


class Mark(NamedTuple):
    """Each has a sign and a word, so that colour is never needed."""

    style: str
    sign: str
    word: str


FAILED = Mark("failed", "\N{MULTIPLICATION X}", "failed")
KNOWN = Mark("known", "!", "known failure")
FALLBACK = Mark("fallback", "\N{DOWNWARDS ARROW}", "fallback")
PASSED = Mark("passed", "\N{CHECK MARK}", "passed")
EMULATED = Mark("emulated", "\N{APPROXIMATELY EQUAL TO}", "emulated")
SIMULATED = Mark("simulated", "\N{ALMOST EQUAL TO}", "simulated")
COMPILED = Mark("compiled", "\N{WHITE DIAMOND}", "compiled only")
TIMED = Mark("timed", "?", "timed, not checked")
UNSUPPORTED = Mark("unsupported", "\N{EMPTY SET}", "unsupported")
NOT_RUN = Mark("absent", "\N{EN DASH}", "not run")
MARKS = (FAILED, KNOWN, FALLBACK, PASSED, EMULATED, SIMULATED, COMPILED, TIMED, UNSUPPORTED, NOT_RUN)


@dataclass
class Cell:
    mark: Mark
    count: int  # The cases that earned the mark.
    tallies: list[Tally]

    @property
    def rank(self) -> int:
        return MARKS.index(self.mark)

    @property
    def detail(self) -> str:
        return ", ".join(
            f"{count:,} {status.replace('_', ' ')}" for status, count in totals(self.tallies).items()
        )


class Column(NamedTuple):
    """The simulator runs a source's CUDA and AMD branches at one width, and they are different code."""

    target: Target
    branch: str = ""

    @property
    def description(self) -> str:
        return ", ".join(filter(None, (self.target.description, self.branch)))


@dataclass
class Matrix:
    columns: list[Column]
    rows: dict[str, list[Cell]]


def totals(tallies: list[Tally]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts[tally.status] += tally.count
    return counts


def cell(target: Target, tallies: list[Tally], timed: bool) -> Cell:
    counts = totals(tallies)
    fallbacks = sum(tally.count for tally in tallies if tally.fallback and tally.status == "pass")
    for mark, count in (
        (FAILED, sum(counts[status] for status in FAILING)),
        (KNOWN, counts["known_failure"]),
        (EMULATED, counts["pass"] if target.backend == "emu" else 0),
        (SIMULATED, counts["pass"] if target.backend == "sim" else 0),
        (FALLBACK, fallbacks),
        (PASSED, counts["pass"]),
        (COMPILED, counts["compiled_only"]),
    ):
        if count:
            return Cell(mark, count, tallies)
    return Cell(TIMED if timed else UNSUPPORTED if counts["unsupported"] else NOT_RUN, 0, tallies)


def matrix(results: Results) -> Matrix:
    """A required arch with no results gets a column too."""
    absent = {required.arch for required in results.required if required.state == "absent"}
    columns = [Column(Target("", "required, with no results", arch)) for arch in sorted(absent)]
    for target in results.targets:
        ran = {tally.branch for tally in results.tallies if tally.target == target} or {""}
        columns += [Column(target, branch) for branch in ("", *BRANCHES.values()) if branch in ran]
    tallies = grouped(results.tallies, lambda tally: (tally.op, Column(tally.target, tally.branch)))
    timed = {(series.op, series.target) for series in results.series if series.current}
    rows = {
        op: [
            cell(column.target, tallies.get((op, column), []), (op, column.target) in timed)
            for column in columns
        ]
        for op in results.ops
    }
    return Matrix(columns, rows)
