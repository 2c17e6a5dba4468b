"""What the emulator's reports make of pytest's."""

from collections.abc import Sequence
from typing import Literal

import pytest

from .. import emulator
from ..emulator import Record, Report

# The categories of tests that have no verdict, with the letter that each shows.
LETTERS = {Record.UNSUPPORTED: ("no verdict", "?"), Record.TOO_LARGE: ("set aside", ">")}


def blank_report(item: pytest.Item) -> pytest.TestReport:
    return pytest.TestReport(
        item.nodeid, item.location, dict.fromkeys(item.keywords, 1), "failed", None, "call"
    )


def without_verdict(report: pytest.TestReport, why: Report) -> None:
    """To pytest and to JUnit it is a skip. The summary lists it, and the exit code is 3."""
    report.outcome = "skipped"
    report.longrepr = (
        report.location[0],
        (report.location[1] or 0) + 1,
        f"{LETTERS[why.record][0]}: {why.text}",
    )
    report.kernelgate = [why.record.value, why.text]  # type: ignore[attr-defined]
    vars(report).pop("wasxfail", None)


def why_no_verdict(report: object) -> Report | None:
    noted = getattr(report, "kernelgate", None)
    return Report(Record(noted[0]), noted[1]) if noted else None


def apply(report: pytest.TestReport, reports: Sequence[Report]) -> None:
    """A finding fails the test whatever else happened."""
    if findings := [one.text for one in reports if one.record == Record.FINDING]:
        vars(report).update(fails_only_by_finding=not report.failed)
        if report.failed:
            report.sections.append(("The test's own failure", report.longreprtext))
        report.outcome, report.longrepr = "failed", "\n".join(findings)
        vars(report).pop("wasxfail", None)
    elif reports:
        without_verdict(report, reports[0])


def fails_by_itself(report: pytest.TestReport) -> bool:
    return report.failed and not getattr(report, "fails_only_by_finding", False)


def add_subtests(report: pytest.TestReport, subtests: Sequence[pytest.TestReport]) -> None:
    """The test ends as the worst of them does."""
    if failed := [one for one in (*subtests, report) if one.failed]:
        if failed != [report]:
            vars(report).update(fails_only_by_finding=not any(map(fails_by_itself, failed)))
            report.outcome, report.longrepr = "failed", "\n\n".join(one.longreprtext for one in failed)
            vars(report).pop("kernelgate", None)
    elif why := next(filter(None, map(why_no_verdict, subtests)), None):
        without_verdict(report, why)


def note_outcome(reports: Sequence[pytest.TestReport], has_crashed: bool = False) -> None:
    """Tells `exec` how the current test ended. It knows the findings already."""
    outcome: Literal["pass", "fail", "crash", "skipped"] = "pass"
    reason = ""
    if failed := next(filter(fails_by_itself, reports), None):
        crash = getattr(failed.longrepr, "reprcrash", None)
        outcome, reason = "crash" if has_crashed else "fail", crash.message if crash else failed.longreprtext
    elif skipped := next((report for report in reports if report.skipped), None):
        outcome = "skipped"
        reason = skipped.longrepr[2] if isinstance(skipped.longrepr, tuple) else "it is expected to fail"
    emulator.note(Record.TESTED, outcome, reason)
