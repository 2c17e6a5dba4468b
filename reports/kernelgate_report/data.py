"""What render/report_input.cpp writes for this package. The two ship together, so it is not versioned."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import numpy.typing as npt

from .sources import SourceFile
from .text import natural, slug

FAILING = ("fail", "crash", "hang")
BRANCHES = {"cuda": "CUDA branch", "amd": "AMD branch"}
WITHOUT_A_GPU = {"emu": "emulated", "sim": "simulated"}
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


class Target(NamedTuple):
    """Where something ran."""

    backend: str
    device: str
    arch: str

    @property
    def caveat(self) -> str:
        """Why its results are not those of the hardware that its name suggests."""
        if self.backend in WITHOUT_A_GPU:
            return WITHOUT_A_GPU[self.backend]
        return "HIP on NVIDIA" if self.backend == "hip" and self.arch.startswith("sm_") else ""

    @property
    def description(self) -> str:
        device = "" if self.device == self.arch else self.device
        return ", ".join(filter(None, (device, self.caveat)))

    def order(self) -> tuple[bool, bool, str, list[tuple[int, str]], "Target"]:
        """GPUs come first, by the name of their backend, then the emulator, the simulator and the CPU."""
        return self.backend == "cpu", self.backend in WITHOUT_A_GPU, self.backend, natural(self.arch), self


@dataclass(kw_only=True)
class Row:
    """The columns that say what a record is about."""

    backend: str = ""
    device: str = ""
    arch: str = ""
    timer: str = ""
    op: str = ""
    variant: str = ""
    case: str = ""

    @property
    def target(self) -> Target:
        return Target(self.backend, self.device, self.arch)

    @property
    def branch(self) -> str:
        """The vendor whose branch of the source the simulator ran, from a variant such as "mine@amd"."""
        _, sign, branch = self.variant.rpartition("@")
        return BRANCHES.get(branch, "") if sign and self.backend == "sim" else ""

    @property
    def key(self) -> tuple[str, ...]:
        return self.op, self.variant, self.case, self.timer, *self.target

    @property
    def anchor(self) -> str:
        return slug(*self.key)


@dataclass(kw_only=True)
class Run:
    run: str
    date: str
    commit: str
    night: int  # Rises with time, but not by ones.


@dataclass(kw_only=True)
class Series(Row):
    """Every time of one case on one target, with the details of its latest night."""

    first: int
    count: int
    current: bool  # It was timed in its target's latest night.
    time_us: float
    commit: str
    previous_commit: str  # Of the night before. If the series is slower, the two span the first slower night.
    noise_pct: float | None = None
    config: str = ""
    fallback: bool = False
    note: str = ""
    cache: str = ""
    bytes: float | None = None
    flops: float | None = None
    gb_per_s: float | None = None
    gflop_per_s: float | None = None
    roofline_pct: float | None = None
    peak_gb_per_s: float | None = None
    peak_gflop_per_s: float | None = None
    speed_up: float | None = None  # Over the op's own reference.

    @property
    def past_roofline(self) -> str:
        """What is known of a share that reads over 100%. Only a warm cache is an explanation."""
        if round(self.roofline_pct or 0) <= 100:
            return ""
        moves_too_fast = (self.gb_per_s or 0) > (self.peak_gb_per_s or 0)
        return "warm cache" if self.cache == "warm" and moves_too_fast else "above the measured ceiling"


@dataclass(kw_only=True)
class Tally(Row):
    """The latest checks of a kernel that ended alike."""

    status: str
    count: int
    fallback: bool = False
    reason: str = ""
    bound_used: float | None = None


@dataclass(kw_only=True)
class Failure(Row):
    status: str
    reason: str
    replay: str
    check: str
    since_date: str
    since_commit: str
    passed_before: bool
    passed_commit: str
    passed_later: bool  # In the same night, which does not undo the failure.


@dataclass(kw_only=True)
class Candidate(Row):
    config: str
    status: str
    default: bool
    chosen: bool
    time_us: float | None = None


@dataclass(kw_only=True)
class Machine(Row):
    """One set-up that gave results in a target's latest night."""

    work: str
    device_id: str
    driver: str
    runtime: str
    compiler: str
    commit: str
    date: str
    rows: int


@dataclass(kw_only=True)
class Comparison(Row):
    """A case of `gate --json`."""

    verdict: str
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    base_us: float | None = None
    head_us: float | None = None
    differs: str = ""
    reason: str = ""
    accepted: str = ""


@dataclass(kw_only=True)
class Change(Row):
    """A step of `history --json`, or a drift from that run on."""

    ratio: float
    step: int = 0  # Its place among the steps of its series.
    run: str = ""
    date: str = ""
    commit: str = ""
    previous_commit: str = ""
    differs: str = ""
    drift: bool = False


@dataclass(kw_only=True)
class Estimate(Row):
    """From the emulator's counts. It is no time."""

    estimate_cycles: float
    limit: str
    roofline_pct: float


@dataclass(kw_only=True)
class CostChange(Row):
    verdict: str  # dearer, wasteful or cheaper
    fails: bool
    ratio: float
    head_limit: str
    lines: list[dict[str, str]]
    date: str = ""
    commit: str = ""
    previous_commit: str = ""
    accepted: str = ""


@dataclass(kw_only=True)
class KernelState:
    """A row that `port` wrote."""

    arch: str
    kernel: str
    file: str
    line: int
    state: str
    reason: str
    flags: str  # One on each line.


@dataclass(kw_only=True)
class RequiredArch:
    arch: str
    state: str  # ok, absent or stale


@dataclass
class Results:
    version: str
    runs: list[Run]
    samples: npt.NDArray[np.void]  # Of (run, time_us); a series owns `count` of them from `first`.
    series: list[Series]
    tallies: list[Tally]
    failures: list[Failure]
    candidates: list[Candidate]
    machines: list[Machine]
    sources: list[SourceFile]
    estimates: list[Estimate]
    cost_changes: list[CostChange]  # Of the newest commit.
    cost_steps: list[CostChange]
    kernel_states: list[KernelState]
    gate_verdict: str
    comparisons: list[Comparison]
    steps: list[Change]
    drifts: list[Change]
    required: list[RequiredArch]
    missing_shards: int
    gaps: list[str]  # A sentence for each absent or stale arch and each incomplete set of shards.
    untested: list[str]  # Why the gate gave no verdict.
    caveats: list[str]
    notes: list[str]
    history_notes: list[str]

    @cached_property
    def rows(self) -> list[Row]:
        costs: list[Row] = [*self.estimates, *self.cost_steps]
        return [*self.series, *self.tallies, *self.candidates, *self.comparisons, *costs]

    @cached_property
    def targets(self) -> list[Target]:
        return sorted({row.target for row in self.rows}, key=Target.order)

    @cached_property
    def ops(self) -> list[str]:
        return sorted({row.op for row in self.rows}, key=natural)

    @cached_property
    def labels(self) -> dict[Target, str]:
        """Backend and arch, and the device where those two do not tell targets apart."""
        sharing = Counter((target.backend, target.arch) for target in self.targets)
        labels = {}
        for target in self.targets:
            words = [target.backend, target.arch, target.device]
            unique = sharing[target.backend, target.arch] == 1
            labels[target] = " ".join(dict.fromkeys(filter(None, words[:2] if unique else words)))
        return labels


def records(kind: type[Item], rows: Iterable[dict[str, Any]]) -> list[Item]:
    """Keys that the type lacks are ignored, and null stands for the default."""
    names = {entry.name for entry in fields(kind)}  # type: ignore[arg-type]
    return [
        kind(**{key: value for key, value in row.items() if key in names and value is not None})
        for row in rows
    ]


def load(folder: Path, version: str) -> Results:
    own, gate, history = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("results", "gate", "history")
    )

    def joined(rows: list[dict[str, Any]], others: list[dict[str, Any]], column: str) -> list[dict[str, Any]]:
        key = itemgetter(*(entry.name for entry in fields(Row)))
        values = {key(other): other[column] for other in others}
        return [{**row, column: values.get(key(row))} for row in rows]

    return Results(
        version=version,
        runs=records(Run, own["runs"]),
        samples=np.fromfile(folder / "samples.bin", dtype=[("run", "<u4"), ("time_us", "<f8")]),
        series=records(Series, joined(own["series"], history["series"], "noise_pct")),
        tallies=records(Tally, own["tallies"]),
        failures=records(Failure, own["failures"]),
        candidates=records(Candidate, own["candidates"]),
        machines=records(Machine, own["machines"]),
        sources=records(SourceFile, own["sources"]),
        estimates=records(Estimate, own["costs"]),
        cost_changes=records(CostChange, gate["costs"]),
        cost_steps=records(CostChange, history["costs"]),
        kernel_states=records(KernelState, own["kernel_states"]),
        gate_verdict=gate["verdict"],
        comparisons=records(Comparison, gate["cases"]),
        steps=records(Change, history["changes"]),
        drifts=records(Change, ({**drift, "drift": True} for drift in history["drift"])),
        required=records(RequiredArch, gate["archs"]),
        missing_shards=sum(len(shards["missing"]) for shards in gate["shards"]),
        gaps=own["gaps"],
        untested=gate["no_verdict"],
        caveats=[caveat["sentence"] for caveat in gate["caveats"]],
        history_notes=history["notes"],
        notes=list(dict.fromkeys(gate["notes"])),
    )
