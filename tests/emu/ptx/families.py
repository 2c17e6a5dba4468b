"""Every trial by its family, and the files in which a card's results are kept."""

from pathlib import Path

from . import async_trials, lane_trials, matrix_trials, memory_trials

RECORDS = Path(__file__).parents[2] / "fixtures/ptx"
FAMILIES = {
    family.__name__: family
    for module in (lane_trials, memory_trials, matrix_trials, async_trials)
    for family in module.FAMILIES
}


def trials_of(family):
    return {trial.name: trial for trial in FAMILIES[family]()}


def recorded(family):
    """Each trial's outcome on the card, by name."""
    return dict(line.split("\t") for line in (RECORDS / f"{family}.tsv").read_text().splitlines())
