"""Lays out the pages and draws the figures that they show."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import resources
from pathlib import Path

import jinja2
from markupsafe import Markup
from matplotlib.figure import Figure

from . import archs, coverage, sources, text, tuning
from .data import Change, Results, Series, Target, grouped
from .plots import landscape, roofline, timeline
from .plots.style import Job, draw_all
from .side_by_side import case_order, side_by_side
from .verdict import Verdict, judge

OPS_IN_A_PLOT = 12


class Figures:
    """Collects the figures that the pages name, to draw them all at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.jobs: list[Job] = []

    def add(self, name: str, make: Callable[[], Figure]) -> str:
        self.jobs.append((make, self.folder / name))
        return name


@dataclass
class History:
    series: Series
    plot: str  # Empty for a single run.
    changes: list[Change]


@dataclass
class DevicePlots:
    target: Target
    roofline: str
    bandwidth: str


def histories(results: Results, figures: Figures) -> list[History]:
    calendar = timeline.Calendar(results.runs)
    changes = grouped(results.steps + results.drifts, lambda change: change.key)
    found = []
    for series in sorted(results.series, key=lambda series: (case_order(series), series.target.order())):
        own = changes.get(series.key, [])
        plot = ""
        if series.count > 1:
            samples = results.samples[series.first : series.first + series.count]
            line = calendar.timeline(samples, [change for change in own if not change.drift])
            plot = figures.add(f"plots/time-{series.anchor}.svg", partial(timeline.plot_timeline, line))
        found.append(History(series, plot, own))
    return found


def device_plots(by_target: dict[Target, list[Series]], figures: Figures) -> list[DevicePlots]:
    found = []
    ops = sorted({case.op for cases in by_target.values() for case in cases}, key=text.natural)
    for target, cases in by_target.items():
        plots = DevicePlots(target, "", "")
        name = text.slug(target.arch, *target)
        if roofline.roofline_points(cases):
            plots.roofline = figures.add(
                f"plots/roofline-{name}.svg", partial(roofline.plot_roofline, cases, ops)
            )
        if roofline.bandwidth_points(cases):
            plots.bandwidth = figures.add(
                f"plots/bandwidth-{name}.svg", partial(roofline.plot_bandwidth, cases, ops)
            )
        if plots.roofline or plots.bandwidth:
            found.append(plots)
    return found


def share_plots(results: Results, by_target: dict[Target, list[Series]], figures: Figures) -> list[str]:
    rated = {
        results.labels[target]: with_share
        for target, cases in by_target.items()
        if (with_share := [case for case in cases if case.roofline_pct is not None])
    }
    ops = sorted({case.op for cases in rated.values() for case in cases}, key=text.natural)
    # Two fit side by side on a desktop.
    count = (
        2 * math.ceil(len(ops) / (2 * OPS_IN_A_PLOT)) if len(ops) > OPS_IN_A_PLOT / 2 else min(len(ops), 1)
    )
    parts = [ops[len(ops) * part // count : len(ops) * (part + 1) // count] for part in range(count)]
    return [
        figures.add(f"plots/shares-{number}.svg", partial(roofline.plot_shares, rated, part))
        for number, part in enumerate(parts, 1)
    ]


def op_page(op: str) -> str:
    return f"op-{text.slug(op)}.html"


def make_environment(results: Results) -> jinja2.Environment:
    def visible(value: object) -> object:
        return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        finalize=visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (
        text.change,
        text.code_block,
        text.counted,
        text.duration,
        text.figures,
        text.markdown,
        text.moment,
        text.short_commit,
        text.shortened,
        op_page,
    ):
        environment.filters[function.__name__] = function
    environment.filters["label"] = lambda target: results.labels.get(target, target.arch)
    environment.globals.update(results=results, marks=coverage.MARKS, bands=landscape.BANDS)
    return environment


def write_site(results: Results, folder: Path) -> Verdict:
    (folder / "plots").mkdir()
    figures = Figures(folder)
    verdict = judge(results)
    matrix = coverage.matrix(results)
    current = sorted((series for series in results.series if series.current), key=lambda s: s.target.order())
    by_target = grouped(current, lambda series: series.target)
    timed = histories(results, figures)
    choices = tuning.choices(results.candidates)
    landscapes = tuning.landscapes(choices)
    for each in landscapes:
        figures.add(each.plot, partial(landscape.plot_landscape, each))

    environment = make_environment(results)
    latest = max(results.machines, key=lambda machine: machine.date, default=None)
    across = archs.compare(results)
    environment.globals.update(
        verdict=verdict, latest=latest, archs=across, timed={h.series.key: h for h in timed}
    )

    def page(template: str, name: str = "", **values: object) -> None:
        rendered = environment.get_template(template).render(page=template, **values)
        (folder / (name or template)).write_text(rendered, encoding="utf-8")

    shares = share_plots(results, by_target, figures)
    page("index.html", matrix=matrix, shares=shares)
    page("summary.md")
    if across:
        page("archs.html", state_marks=archs.STATE_MARKS)
    page(
        "speed.html",
        tables=side_by_side(current),
        shares=shares,
        devices=device_plots(by_target, figures),
    )
    page("history.html", ops=grouped(timed, lambda history: history.series.op))
    page(
        "tuning.html",
        tables=side_by_side(choices),
        landscapes=sorted(landscapes, key=lambda each: text.natural(each.op)),
    )
    page("machines.html", machines=sorted(results.machines, key=lambda machine: machine.target.order()))
    if results.sources:
        page("coverage.html", totals=sources.totals(results.sources))
    for file in results.sources:
        page("source.html", file.page, file=file)

    timed_by_op = grouped(timed, lambda history: history.series.op)
    for op in results.ops:
        own = timed_by_op.get(op, [])
        page(
            "op.html",
            op_page(op),
            op=op,
            cells=list(zip(matrix.columns, matrix.rows[op], strict=True)),
            tables=side_by_side([history.series for history in own if history.series.current]),
            histories=own,
            choices=side_by_side([choice for choice in choices if choice.op == op]),
            landscapes=[each for each in landscapes if each.op == op],
        )
    for static in (resources.files(__package__ or "") / "static").iterdir():
        (folder / static.name).write_bytes(static.read_bytes())
    draw_all(figures.jobs)
    return verdict
