"""Which lines, branches and functions of each source file ran."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .text import slug


class Share(NamedTuple):
    ran: int
    total: int

    def __str__(self) -> str:
        """Rounded down, so that only all of them is 100%."""
        return f"{1000 * self.ran // self.total / 10:g}% of {self.total}" if self.total else "none"


def share_of(flags: Iterable[bool]) -> Share:
    listed = list(flags)
    return Share(sum(listed), len(listed))


class AnnotatedLine(NamedTuple):
    number: int
    state: str  # ran, partly, never; or empty for a line with no code
    text: str


@dataclass(kw_only=True)
class SourceFile:
    path: str
    lines: list[tuple[int, bool]]
    branches: list[tuple[int, bool]]
    functions: list[tuple[str, int, bool]]
    source: list[str]  # Empty if the text is not to be shown, or the file that was checked is not here.

    @property
    def page(self) -> str:
        return f"source-{slug(self.path.rpartition('/')[2], self.path)}.html"

    @property
    def shares(self) -> list[Share]:
        """Of its lines, branches and functions."""
        return [share_of(entry[-1] for entry in part) for part in (self.lines, self.branches, self.functions)]

    @property
    def unrun_functions(self) -> list[tuple[str, int]]:
        return [(name, line) for name, line, ran in self.functions if not ran]

    def annotated(self) -> list[AnnotatedLine]:
        """Without the text, only the lines of which something never ran."""
        partly = {line for line, ran in self.branches if not ran}
        states = {
            line: ("partly" if line in partly else "ran") if ran else "never" for line, ran in self.lines
        }
        if not self.source:
            return [AnnotatedLine(line, state, "") for line, state in states.items() if state != "ran"]
        return [
            AnnotatedLine(number, states.get(number, ""), text.rstrip().expandtabs())
            for number, text in enumerate(self.source, 1)
        ]


def totals(files: list[SourceFile]) -> list[Share]:
    return [
        Share(sum(share.ran for share in part), sum(share.total for share in part))
        for part in zip(*(file.shares for file in files), strict=True)
    ]
