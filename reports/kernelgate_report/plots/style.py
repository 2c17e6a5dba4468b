"""What the figures share: their look, and how they are drawn on several cores."""

import contextlib
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..text import printable, shortened

SECONDS_BETWEEN_LINES = 10
WIDTH = 4.8  # inches
INK, MUTED, GRID = "#1c2430", "#5b6675", "#e3e7ed"
BLUE, PALE_BLUE, RED = "#0b6bb5", "#c4dcf0", "#c2410c"
# Okabe and Ito's colours, which are always used together with a shape.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
SHAPES = "osD^v<>PX*pd"

Job = tuple[Callable[[], Figure], Path]


def use_style() -> None:
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(
        {
            # Names are text: a dollar sign must not start a formula.
            "text.parse_math": False,
            # Text stays text in the file, so that the browser finds a font for any script.
            "svg.fonttype": "none",
            "svg.hashsalt": "kernelgate",
            "font.family": "sans-serif",
            "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
            "font.size": 10,
            "text.color": INK,
            "axes.labelcolor": MUTED,
            "axes.edgecolor": "#aab3bf",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.axisbelow": True,
            "axes.formatter.useoffset": False,
            "grid.color": GRID,
            "xtick.color": MUTED,
            "ytick.color": MUTED,
            "legend.frameon": False,
        }
    )
    warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")


def label(name: str, length: int = 24) -> str:
    return shortened(printable(name), length)


def canvas(height: float, left: float, bottom: float, top: float = 0.12) -> tuple[Figure, Axes]:
    """Sizes are in inches. Fixed margins draw several times as fast as measured ones."""
    figure = Figure(figsize=(WIDTH, height))
    box = (left / WIDTH, bottom / height, (WIDTH - left - 0.15) / WIDTH, (height - bottom - top) / height)
    return figure, figure.add_axes(box)


def margin_for(names: list[str], points: float) -> float:
    """The inches that these labels need beside an axis."""
    return 0.2 + max(map(len, names)) * points * 0.56 / 72


def draw(job: Job) -> None:
    make, path = job
    make().savefig(
        path, format="svg", transparent=True, metadata={"Date": None, "Creator": None, "Type": None}
    )


def draw_all(jobs: list[Job]) -> None:
    use_style()
    workers = min(len(os.sched_getaffinity(0)), len(jobs) // 16, 8)
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) if workers > 1 else None
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        pool = None
    with pool or contextlib.nullcontext():
        shown = time.monotonic()
        for done, _ in enumerate(pool.map(draw, jobs, chunksize=8) if pool else map(draw, jobs), 1):
            if time.monotonic() - shown > SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                print(f"drawing: {done} of {len(jobs)} plots", file=sys.stderr)
