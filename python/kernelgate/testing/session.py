"""pytest's hooks on the emulator."""

import os
import signal
import sys
import time
import warnings
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.warnings import catch_warnings_for_item

from .. import comparing, emulator
from ..autotuning import Round, Rounds
from ..building import Progress
from ..emulator import Record, Report
from ..extensions import setup_script
from . import outcomes
from .loaded_files import note_what_was_loaded
from .sizes import LargeTests
from .worker import Lost, Worker

# A test is stopped after this many times its budget, and no sooner than the seconds.
PATIENCE, LEAST_TIMEOUT = 20, 20
SECONDS_OF_SILENCE = 30


class EmulatedSession:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.budget: float = config.known_args_namespace.kernelgate_budget
        self.worker = Worker(self.begin_working, self.run_numbered, self.end_working)
        self.items: list[pytest.Item] = []
        self.numbers: dict[pytest.Item | None, int] = {}
        self.reported = 0
        self.made_reports: list[pytest.TestReport] = []  # In this round, with those of subtests.
        self.has_tuned_fixture = False
        self.warning_filters: list[Any] = []
        self.large_tests = LargeTests()
        self.compared_calls = 0
        self.uncompared_calls: Counter[str] = Counter()
        Progress.say = self.say
        # A forked process cannot use threads that OpenMP started before, so only the worker may start any.
        self.threads = os.environ.get("OMP_NUM_THREADS")
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
        setup_script.offer_extensions(
            config.rootpath if (config.rootpath / "setup.py").exists() else Path.cwd()
        )

    def say(self, text: str) -> None:
        capture = self.config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled():
            print(f"kernelgate: {text}", file=sys.stderr, flush=True)

    def pytest_report_header(self) -> str:
        return f"kernelgate: {emulator.DEVICE} (emulated)"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        self.warning_filters = list(warnings.filters)

    # In the worker.

    def begin_working(self) -> None:
        # Only the parent may report, and it forked with one test's marks in force.
        for hook in (self.config.hook.pytest_runtest_logreport, self.config.hook.pytest_warning_recorded):
            hook._hookimpls.clear()
        warnings.resetwarnings()
        vars(warnings)["filters"].extend(self.warning_filters)
        sharers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
        threads = int(self.threads or max(len(os.sched_getaffinity(0)) // sharers, 1))
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(threads)

    def end_working(self) -> None:
        self.items[0].session._setupstate.teardown_exact(None)
        note_what_was_loaded(self.config, self.items)

    def run_round(
        self, item: pytest.Item, following: pytest.Item | None, number: int
    ) -> tuple[list[pytest.TestReport], Round]:
        Rounds.current = this_round = Round(number)
        emulator.enter_test(item.nodeid, self.budget)
        self.reported, self.made_reports = 0, []
        comparing.begin_test(item.nodeid, number)
        with catch_warnings_for_item(self.config, item.ihook, "runtest", item):
            reports = runtestprotocol(item, log=False, nextitem=following)
        # The last report is that of the teardown.
        outcomes.add_subtests(reports[-2], [report for report in self.made_reports if report not in reports])
        comparing.end_test()
        reports[-1].kernelgate_calls = [comparing.Current.compared, dict(+comparing.Current.uncompared)]  # type: ignore[attr-defined]
        for report in reports:
            if report.failed and this_round.chosen:
                lines = [f"{kernel}: {config}" for kernel, config in this_round.chosen.items()]
                report.sections.append(("Configurations of autotune", "\n".join(lines)))
        return reports, this_round

    def run_rounds(
        self, item: pytest.Item, following: pytest.Item | None, first: int
    ) -> tuple[list[pytest.TestReport], bool]:
        """Runs one round. Also returns whether another is needed."""
        reports, this_round = self.run_round(item, following, first)
        goes_on = first + 1 < this_round.needed and all(report.passed for report in reports)
        if not goes_on:
            outcomes.note_outcome(reports)
        Rounds.current = None
        emulator.enter_test("", 0)
        return reports, goes_on

    def run_numbered(self, request: tuple[int, int, int]) -> tuple[list[Any], bool]:
        own, following, number = request
        reports, goes_on = self.run_rounds(
            self.items[own], self.items[following] if following >= 0 else None, number
        )
        serialise = self.config.hook.pytest_report_to_serializable
        return [serialise(config=self.config, report=report) for report in reports], goes_on

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        """The last test kept the fixtures of its successor, which may then have been set aside. A fixture
        that uses autotune must be made again in each round."""
        item.session._setupstate.teardown_exact(None if self.has_tuned_fixture else item)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        self.made_reports.append(report)
        if call.when == "setup":
            self.has_tuned_fixture = Rounds.current is not None and Rounds.current.needed > 1
        everything = emulator.settle()
        new, self.reported = everything[self.reported :], len(everything)
        if call.excinfo is not None:
            # pytest raises the error of a shared fixture again for each test that uses it.
            earlier = [
                one
                for one in vars(call.excinfo.value).setdefault("kernelgate", new)
                if one.record != Record.FINDING
            ]
            if not new and earlier:
                new = earlier
                emulator.note(earlier[0].record, "", earlier[0].text)
                self.reported += 1
        outcomes.apply(report, new)
        return report

    # In the process that pytest started.

    def report_of_loss(self, item: pytest.Item, lost: Lost, timeout: float | None) -> pytest.TestReport:
        report = outcomes.blank_report(item)
        code = None if lost.status is None else os.waitstatus_to_exitcode(lost.status)
        emulator.enter_test(item.nodeid, 0)
        if code is None or code == -signal.SIGKILL:
            # The emulator finds an endless kernel by itself, so this says nothing about the kernels.
            text = (
                "its process was killed, perhaps for want of memory"
                if code
                else f"it was stopped after {timeout:g} s"
            )
            emulator.note(Record.UNSUPPORTED, "", text)
            outcomes.without_verdict(report, Report(Record.UNSUPPORTED, text))
        else:
            report.longrepr = (
                f"its process crashed: {signal.strsignal(-code)}"
                if code < 0
                else f"its process exited with {code}"
            )
        outcomes.note_outcome([report], has_crashed=True)
        emulator.enter_test("", 0)
        return report

    def report_of_size(self, item: pytest.Item, smaller: pytest.Item) -> pytest.TestReport:
        report, why = (
            outcomes.blank_report(item),
            Report(Record.TOO_LARGE, f"it is as large as {smaller.name}"),
        )
        emulator.enter_test(item.nodeid, 0)
        emulator.note(why.record, "", why.text)
        outcomes.without_verdict(report, why)
        outcomes.note_outcome([report])
        emulator.enter_test("", 0)
        return report

    def ask_worker(
        self, item: pytest.Item, following: pytest.Item | None, number: int
    ) -> tuple[list[pytest.TestReport], bool]:
        if not self.items:
            self.items = item.session.items
            self.numbers = {None: -1} | {one: index for index, one in enumerate(self.items)}
        timeout = max(PATIENCE * self.budget, LEAST_TIMEOUT) if self.budget > 0 else None
        answer = self.worker.ask((self.numbers[item], self.numbers[following], number), timeout)
        if isinstance(answer, Lost):
            return [self.report_of_loss(item, answer, timeout)], False
        restore = self.config.hook.pytest_report_from_serializable
        return [restore(config=self.config, data=data) for data in answer[0]], answer[1]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        needs_terminal = self.config.getoption("usepdb") or self.config.getoption("trace")
        run = self.run_rounds if needs_terminal else self.ask_worker
        number, goes_on, last_said = 0, True, time.monotonic()
        if smaller := self.large_tests.smaller_than(item):
            reports, goes_on = [self.report_of_size(item, smaller)], False
        while goes_on:
            reports, goes_on = run(item, nextitem, number)
            number += 1
            if goes_on and time.monotonic() - last_said > SECONDS_OF_SILENCE:
                last_said = time.monotonic()
                self.say(f"{item.nodeid} has passed with {number} of autotune's configurations")
        for report in reports:
            if number > 0 and (why := outcomes.why_no_verdict(report)) and why.record == Record.TOO_LARGE:
                self.large_tests.add(item)
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        compared, uncompared = getattr(report, "kernelgate_calls", (0, {}))
        self.compared_calls += compared
        self.uncompared_calls.update(uncompared)

    def pytest_sessionfinish(self) -> None:
        self.worker.stop()
        if comparing.FIRST_DEVICE and self.compared_calls == 0 and not hasattr(self.config, "workerinput"):
            emulator.note(Record.UNSUPPORTED, "", f"no call could be compared with {comparing.FIRST_DEVICE}")
        note_what_was_loaded(self.config, self.items)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: object) -> tuple[str, str, str] | None:
        if (why := outcomes.why_no_verdict(report)) is None:
            return None
        category, letter = outcomes.LETTERS[why.record]
        return category, letter, category.upper()

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if comparing.FIRST_DEVICE:
            calls = "1 call" if self.compared_calls == 1 else f"{self.compared_calls} calls"
            terminalreporter.write_sep("=", f"{calls} compared with {comparing.FIRST_DEVICE}")
            for name, count in sorted(self.uncompared_calls.items()):
                terminalreporter.write_line(
                    f"not compared, since the devices are given different tensors: {name} ({count})"
                )
        for category, _ in outcomes.LETTERS.values():
            if reports := terminalreporter.stats.get(category):
                terminalreporter.write_sep("=", category, yellow=True)
                for report in reports:
                    terminalreporter.write_line(f"{report.nodeid}: {report.kernelgate[1]}")
