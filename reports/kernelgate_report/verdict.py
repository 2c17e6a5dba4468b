"""The top of the first page: what the checks, the gate and the history said, worst first."""

from dataclasses import dataclass
from itertools import accumulate
from operator import mul

from .data import FAILING, Change, Comparison, CostChange, Failure, Results, grouped
from .text import counted


@dataclass
class Verdict:
    state: str  # pass, fail or inconclusive
    headline: str
    remarks: list[str]
    failures: list[list[Failure]]  # Each list has one cause.
    known_failures: list[Failure]
    slower: list[Comparison]
    dearer: list[CostChange]
    lost: list[Comparison]
    undecided: list[Comparison]
    faster: list[Comparison]
    accepted: list[Comparison]
    standing: list[Change]  # Slowdowns of earlier nights that nothing has undone.


def not_undone(steps: list[Change]) -> list[Change]:
    """The steps up of one series of which half is left after each later step: no revert is exact."""
    steps = sorted(steps, key=lambda step: step.step)
    return [
        step
        for place, step in enumerate(steps)
        if step.ratio > 1 and min(accumulate((each.ratio for each in steps[place:]), mul)) > step.ratio**0.5
    ]


def standing_slowdowns(results: Results, reported: list[Comparison]) -> list[Change]:
    """For each series, the largest step up that later ones have not undone. Then the drifts."""
    current = {series.key for series in results.series if series.current} - {case.key for case in reported}
    standing = []
    for key, steps in grouped(results.steps, lambda step: step.key).items():
        if key in current and (left := not_undone(steps)):
            standing.append(max(left, key=lambda step: step.ratio))
    standing += [drift for drift in results.drifts if drift.ratio > 1 and drift.key in current]
    return sorted(standing, key=lambda change: -change.ratio)


def judge(results: Results) -> Verdict:
    by_verdict = grouped(results.comparisons, lambda case: "accepted" if case.accepted else case.verdict)
    slower = sorted(by_verdict.get("slower", []), key=lambda case: -(case.ratio or 0))
    undecided = by_verdict.get("inconclusive", [])
    excused = grouped(results.failures, lambda failure: failure.status not in FAILING)
    failed, known = excused.get(False, []), excused.get(True, [])
    # The gate counts a case that now fails as lost too. Here it appears once.
    failing = {(failure.op, failure.variant, failure.case, failure.target) for failure in failed}
    lost = [c for c in by_verdict.get("missing", []) if (c.op, c.variant, c.case, c.target) not in failing]
    accepted = by_verdict.get("accepted", [])
    standing = standing_slowdowns(results, slower + accepted)
    dearer = [change for change in results.cost_changes if change.verdict != "cheaper"]
    passed = sum(tally.count for tally in results.tallies if tally.status == "pass")
    compared = sum(len(by_verdict.get(verdict, [])) for verdict in ("same", "faster", "slower"))

    problems = [
        f"{required.arch} is {required.state}" for required in results.required if required.state != "ok"
    ]
    if results.missing_shards:
        problems.append(f"{counted(results.missing_shards, 'shard')} did not report")
    for cases, noun, what in (
        (failed, "check", "failed"),
        (slower, "case", "slowed"),
        ([change for change in dearer if change.fails], "case", "got dearer"),
        (lost, "case", "lost coverage"),
    ):
        if cases:
            problems.append(f"{counted(len(cases), noun)} {what}")
    good = [f"{counted(passed, 'check')} passed"] if passed else []
    if compared and not slower:
        good.append(f"no slowdown in {counted(compared, 'timed case')}")

    # The program has decided. This only finds the words.
    state = results.gate_verdict
    if state == "fail":
        said = problems or ["the gate failed"]
    elif state == "pass":
        said = good
    elif undecided:
        said = [f"{counted(len(undecided), 'case')} could not be decided"]
    else:
        said = ["not everything was tested" if good else "nothing was checked or compared"]

    checked = {(tally.op, tally.target) for tally in results.tallies}
    unchecked = {s.op for s in results.series if s.current and (s.op, s.target) not in checked}
    remarks = good if state != "pass" else []
    for backend, name in (("emu", "emulator"), ("sim", "simulator")):
        if count := sum(t.count for t in results.tallies if t.status == "pass" and t.backend == backend):
            remarks.append(f"{count:,} of the passes ran on the {name}, not on a GPU")
    if count := sum(not change.fails and not change.accepted for change in dearer):
        remarks.append(f"the emulator counts more work in {counted(count, 'case')}")
    if count := sum(one.state in ("blocked", "fails") for one in results.kernel_states):
        remarks.append(f"the port has {counted(count, 'blocked or failing kernel')}")
    if not results.tallies:
        remarks.append("there are no check results, so nothing here says that a kernel is right")
    elif unchecked:
        remarks.append(f"{counted(len(unchecked), 'op')} timed on a device without being checked there")
    if not results.series:
        remarks.append("nothing was timed")
    elif not compared and not undecided:
        remarks.append("no timing has an earlier night to be compared with")
    if results.caveats:
        remarks.append(counted(len(results.caveats), "caveat"))
    if known:
        remarks.append(counted(len(known), "known failure"))
    if accepted:
        remarks.append(counted(len(accepted), "accepted change"))
    if standing:
        remarks.append(f"the history shows {counted(len(standing), 'lasting slowdown')}")

    causes = grouped(
        failed, lambda failure: (failure.op, failure.variant, failure.target, failure.status, failure.check)
    )
    return Verdict(
        state=state,
        headline=", ".join(said),
        remarks=[remark[0].upper() + remark[1:] for remark in remarks],
        failures=sorted(causes.values(), key=lambda group: -len(group)),
        known_failures=known,
        slower=slower,
        dearer=dearer,
        lost=lost,
        undecided=undecided,
        faster=sorted(by_verdict.get("faster", []), key=lambda case: case.ratio or 0),
        accepted=accepted,
        standing=standing,
    )
