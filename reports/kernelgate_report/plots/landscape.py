"""The tuning landscape: every configuration's time against the best, case by case."""

import numpy as np
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from ..text import natural
from ..tuning import Landscape
from .style import INK, canvas, label, margin_for

# The largest ratio to the best time, its words and its shade. The shades differ in lightness alone.
BANDS = (
    (1.02, "within 2%", "#08407f"),
    (1.05, "5%", "#2673b8"),
    (1.10, "10%", "#5ba3d4"),
    (1.25, "25%", "#9cc7e4"),
    (2.00, "100%", "#cde1f2"),
    (1e300, "slower still", "#eaf1f8"),
)
MOST_CONFIGURATIONS = 48
FEWEST_COLUMNS = 4  # Of room, so that one case is a cell and not a bar.


def plot_landscape(landscape: Landscape) -> Figure:
    ratios: dict[str, dict[int, float]] = {}
    for column, choice in enumerate(landscape.choices):
        best = min((candidate.time_us for candidate in choice.candidates if candidate.time_us), default=1)
        for candidate in choice.candidates:
            row = ratios.setdefault(candidate.config, {})
            if candidate.time_us:
                row[column] = candidate.time_us / best
    tried = [(column, c) for column, choice in enumerate(landscape.choices) for c in choice.candidates]
    defaults = {candidate.config for _, candidate in tried if candidate.default}
    needed = defaults | {candidate.config for _, candidate in tried if candidate.chosen}
    ranked = sorted(
        ratios, key=lambda config: (config not in needed, min(ratios[config].values(), default=np.inf))
    )
    configs = sorted(ranked[:MOST_CONFIGURATIONS], key=natural)

    grid = np.full((len(configs), len(landscape.choices)), np.nan)
    for place, config in enumerate(configs):
        grid[place, list(ratios[config])] = list(ratios[config].values())
    names = [label(config or "no tunables", 44) for config in configs]
    figure, axes = canvas(0.52 + 0.18 * len(configs), margin_for(names, 9), bottom=0.47, top=0.05)
    edges = [0, *(band[0] for band in BANDS)]
    axes.pcolormesh(
        np.ma.masked_invalid(grid),
        cmap=ListedColormap([band[2] for band in BANDS]),
        norm=BoundaryNorm(edges, len(BANDS)),
        edgecolors="white",
        linewidth=1,
    )

    shown = [(column + 0.5, configs.index(c.config) + 0.5, c) for column, c in tried if c.config in configs]
    for cells, shape, face, edge in (
        ([(x, y) for x, y, candidate in shown if candidate.chosen], "*", "white", "none"),
        ([(x, y) for x, y, candidate in shown if candidate.status == "failed"], "x", INK, INK),
    ):
        if cells:
            axes.plot(
                *zip(*cells, strict=True),
                shape,
                color=face,
                markeredgecolor=edge,
                markersize=10 if shape == "*" else 5,
            )

    stride = 1 + len(landscape.choices) // 13
    columns = range(0, len(landscape.choices), stride)
    axes.set_xticks([column + 0.5 for column in columns], [str(column + 1) for column in columns], fontsize=9)
    axes.set_yticks(np.arange(len(configs)) + 0.5, names, fontsize=9, color=INK)
    for text, config in zip(axes.get_yticklabels(), configs, strict=True):
        text.set_fontweight("bold" if config in defaults else "normal")
    axes.set(xlim=(0, max(len(landscape.choices), FEWEST_COLUMNS)), ylim=(len(configs), 0), frame_on=False)
    axes.set_xlabel("case", loc="left")
    axes.tick_params(length=0)
    return figure
