"""One case over time, with its noise and its change points."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from ..data import Change, Run
from ..text import change, short_commit, time_unit
from .style import BLUE, PALE_BLUE, RED, canvas, label

MOST_DOTS = 150
MOST_LABELLED_STEPS = 4
SMALLEST_RANGE = 0.02  # Of the time. An axis that fitted the noise would make every case look wild.


@dataclass
class Timeline:
    """A series' times, grouped into the points of the horizontal axis: nights, or the runs of one night."""

    times: npt.NDArray[np.float64]
    points: npt.NDArray[np.int64]  # For each time, in rising order.
    ticks: dict[int, str]
    steps: list[tuple[int, float]]  # The point and the ratio.


class Calendar:
    """Places runs on the horizontal axis."""

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self.nights = np.array([run.night for run in runs], dtype=np.int64)

    def timeline(self, samples: npt.NDArray[np.void], steps: list[Change]) -> Timeline:
        runs = samples["run"]
        points = np.unique(self.nights[runs], return_inverse=True)[1]
        by_night = points[-1] > 0 and bool(self.runs[runs[0]].date or self.runs[runs[0]].commit)
        if not by_night:
            points = np.arange(len(runs))
        places = np.unique(np.searchsorted(points, np.linspace(points[0], points[-1], 3).round()))
        shown = [self.runs[runs[place]] for place in places]
        names = [f"run {place + 1}" for place in places]
        if by_night:
            days = [run.date[:10] for run in shown]
            commits = [short_commit(run.commit) for run in shown]
            times = [run.date[5:16].replace("T", " ") for run in shown]
            nights = [f"night {points[place] + 1}" for place in places]
            names = next(
                way for way in (days, commits, times, nights) if all(way) and len(set(way)) == len(way)
            )
        marks = []
        for step in steps:
            # Another tool's run labels may repeat from file to file.
            alike = [place for place, run in enumerate(runs.tolist()) if self.runs[run].run == step.run]
            dated = [place for place in alike if self.runs[runs[place]].date == step.date]
            marks += [(int(points[place]), step.ratio) for place in (dated or alike)[:1]]
        ticks = {int(points[place]): label(name, 12) for place, name in zip(places, names, strict=True)}
        return Timeline(samples["time_us"], points, ticks, marks)


@cache
def reused_canvas() -> tuple[Figure, Axes]:
    """A site has thousands of these plots, and making the axes costs more than drawing them."""
    figure, axes = canvas(1.9, left=0.85, bottom=0.3, top=0.22)
    axes.set_autoscale_on(False)
    axes.grid(axis="y")
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return figure, axes


def plot_timeline(line: Timeline) -> Figure:
    figure, axes = reused_canvas()
    for artist in (*axes.lines, *axes.patches, *axes.texts):
        artist.remove()

    size, unit = time_unit(float(line.times[-1]))
    times = line.times[np.lexsort((line.times, line.points))] / size
    x, starts, counts = np.unique(line.points, return_index=True, return_counts=True)
    middle = (times[starts + (counts - 1) // 2] + times[starts + counts // 2]) / 2
    if len(x) < len(times):
        low, high = times[starts], times[starts + counts - 1]
        outline = np.column_stack((np.append(x, x[::-1]), np.append(low, high[::-1])))
        axes.add_artist(Polygon(outline, color=PALE_BLUE, linewidth=0))
    axes.plot(x, middle, color=BLUE, linewidth=1.2)
    if len(times) <= MOST_DOTS:
        axes.plot(line.points, times, "o", color=BLUE, markersize=2.5, markeredgewidth=0)

    width = max(x[-1] - x[0], 1)
    axes.set_xlim(x[0] - 0.03 * width, x[-1] + 0.03 * width)
    centre = (times.max() + times.min()) / 2
    reach = 0.56 * max(times.max() - times.min(), SMALLEST_RANGE * centre)
    bottom, top = max(0, centre - reach), centre + reach
    levels = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(bottom, top))
    decimals = max(0, -math.floor(math.log10(levels[1] - levels[0]) + 1e-6))
    levels = levels[(levels >= bottom) & (levels <= top)]
    axes.set_yticks(levels, [f"{level:.{decimals}f} {unit}" for level in levels])
    axes.set_ylim(bottom, top)
    axes.set_xticks(list(line.ticks), list(line.ticks.values()))
    for text, point in zip(axes.get_xticklabels(), line.ticks, strict=True):
        text.set_horizontalalignment("right" if point == x[-1] else "left" if point == x[0] else "center")

    labelled: list[float] = []
    for point, ratio in sorted(line.steps, key=lambda step: -abs(np.log(step[1]))):
        at, colour = point - 0.5, RED if ratio > 1 else BLUE
        axes.axvline(at, color=colour, linestyle="--", linewidth=1)
        if len(labelled) < MOST_LABELLED_STEPS and all(abs(at - other) > 0.2 * width for other in labelled):
            labelled.append(at)
            side = "right" if x[-1] - at < 0.08 * width else "center"
            axes.text(
                at,
                1.02,
                change(ratio),
                color=colour,
                weight="bold",
                ha=side,
                va="bottom",
                transform=axes.get_xaxis_transform(),
            )
    return figure
