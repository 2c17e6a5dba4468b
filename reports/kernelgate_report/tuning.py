"""The tuner's candidates, by case and by kernel."""

from dataclasses import dataclass

from .data import Candidate, Row, Target, grouped
from .side_by_side import case_order
from .text import slug


@dataclass(kw_only=True)
class Choice(Row):
    """The search for one case on one target."""

    candidates: list[Candidate]
    chosen: Candidate | None
    gain: float | None  # The default's time over the chosen one's.


@dataclass
class Landscape:
    """The searches for one kernel on one target."""

    op: str
    variant: str
    target: Target
    choices: list[Choice]

    @property
    def plot(self) -> str:
        return f"plots/tuning-{slug(self.op, self.variant, *self.target, self.choices[0].case)}.svg"


CASES_IN_A_PLOT = 24


def choices(candidates: list[Candidate]) -> list[Choice]:
    found = []
    for (op, variant, case, target), tried in grouped(
        candidates, lambda c: (c.op, c.variant, c.case, c.target)
    ).items():
        chosen = next((candidate for candidate in tried if candidate.chosen), None)
        default = next((candidate.time_us for candidate in tried if candidate.default), None)
        gain = default / chosen.time_us if default and chosen and chosen.time_us else None
        found.append(
            Choice(
                op=op,
                variant=variant,
                case=case,
                **target._asdict(),
                candidates=tried,
                chosen=chosen,
                gain=gain,
            )
        )
    return sorted(found, key=lambda choice: (choice.target.order(), case_order(choice)))


def landscapes(all_choices: list[Choice]) -> list[Landscape]:
    """A kernel with one configuration has no landscape."""
    searched = [choice for choice in all_choices if len(choice.candidates) > 1]
    return [
        Landscape(op, variant, target, cases[start : start + CASES_IN_A_PLOT])
        for (op, variant, target), cases in grouped(searched, lambda c: (c.op, c.variant, c.target)).items()
        for start in range(0, len(cases), CASES_IN_A_PLOT)
    ]
