"""Tables with a row for each case and a column for each target."""

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from .data import Row, Target, grouped
from .text import natural

Entry = TypeVar("Entry", bound=Row)


class Case(NamedTuple):
    op: str
    variant: str
    case: str
    timer: str  # Empty unless a target has this case under two timers.


@dataclass
class SideBySide(Generic[Entry]):
    columns: list[Target]
    rows: dict[Case, dict[Target, Entry]]


def case_order(row: Row) -> tuple[list[tuple[int, str]], ...]:
    return natural(row.op), natural(row.variant), natural(row.case), natural(row.timer)


def side_by_side(entries: list[Entry]) -> list[SideBySide[Entry]]:
    """Targets that have no case in common, such as a CPU with its small shapes, get tables of their own."""
    rows: dict[Case, dict[Target, Entry]] = {}
    for names, same in grouped(sorted(entries, key=case_order), lambda e: (e.op, e.variant, e.case)).items():
        two_timers = len({entry.target for entry in same}) < len(same)
        for entry in same:
            rows.setdefault(Case(*names, entry.timer if two_timers else ""), {})[entry.target] = entry

    families: list[set[Target]] = []
    for targets in {frozenset(row) for row in rows.values()}:
        related = [family for family in families if family & targets]
        families = [family for family in families if not family & targets] + [set(targets).union(*related)]
    tables = [
        SideBySide(
            sorted(family, key=Target.order), {case: row for case, row in rows.items() if family & row.keys()}
        )
        for family in families
    ]
    return sorted(tables, key=lambda table: table.columns[0].order())
