"""`pytest --kernelgate=DEVICE`. It starts pytest again under `exec`, where `testing` takes over."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from pathlib import Path

import pytest

from .comparing import FIRST_DEVICE_VARIABLE, FOLDER_VARIABLE
from .locations import program

FAILED, NO_VERDICT = 1, 3


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kernelgate", "GPU kernels on kernelgate's emulator")
    group.addoption(
        "--kernelgate",
        metavar="DEVICE[,DEVICE]",
        help="run the tests on an emulated device, such as emu-gfx942; or on two, and compare",
    )
    group.addoption("--kernelgate-out", metavar="DIR", default="results", help="where result files go")
    group.addoption("--kernelgate-config", metavar="FILE", help="in place of the project's kernelgate.toml")
    group.addoption(
        "--kernelgate-budget",
        metavar="SECONDS",
        type=float,
        default=30,
        help="set aside a test that would take longer; 0 for no limit (default: 30)",
    )


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Module) and report.passed and "kernelgate.ops.op" in sys.modules:
        from .ops.collecting import tests_of

        report.result += tests_of(collector)
    return report


def is_emulated() -> bool:
    return "KERNELGATE_EMU_JOURNAL" in os.environ


def with_values_joined(arguments: Sequence[str]) -> list[str]:
    """pytest chooses its root folder before it knows our options, and would take their values for tests."""
    words = iter(arguments)
    return [
        f"{word}={next(words)}" if word in ("--kernelgate-out", "--kernelgate-config") else word
        for word in words
    ]


def run_under_exec(config: pytest.Config, device: str, more_environment: dict[str, str]) -> int:
    options = config.known_args_namespace
    command = [str(program()), "exec", "--device", device, "--out", options.kernelgate_out]
    if options.kernelgate_config:
        command += ["--config", options.kernelgate_config]
    elif not Path("kernelgate.toml").exists() and (config.rootpath / "kernelgate.toml").exists():
        command += ["--config", str(config.rootpath / "kernelgate.toml")]
    # `python -m pytest` also puts the current folder on the path, and `pytest` does not.
    is_module = getattr(sys.modules["__main__"].__spec__, "name", "") == "pytest.__main__"
    start = ["-m", "pytest"] if is_module else [str(Path(__file__).with_name("testing") / "start.py")]
    command += ["--", sys.executable, *start, *with_values_joined(config.invocation_params.args)]
    with subprocess.Popen(command, env=os.environ | more_environment) as child:
        while True:
            try:
                return child.wait()
            except KeyboardInterrupt:  # It has had the signal too, and is writing its results.
                continue


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """This comes before the user's first file, which may already need the device."""
    options = early_config.known_args_namespace
    if is_emulated():
        from .testing.session import EmulatedSession

        early_config.pluginmanager.register(EmulatedSession(early_config), "kernelgate-session")
        return
    if options.kernelgate is None or options.help:
        return
    devices = options.kernelgate.split(",")
    if len(devices) > 2:
        raise pytest.UsageError("--kernelgate takes one device, or two to compare")
    if capture := early_config.pluginmanager.getplugin("capturemanager"):
        capture.suspend_global_capture(in_=True)
    with tempfile.TemporaryDirectory(prefix="kernelgate-calls-") as calls:
        shared = (
            {FOLDER_VARIABLE: calls, "PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0")}
            if len(devices) == 2
            else {}
        )
        codes = [run_under_exec(early_config, devices[0], shared)]
        if shared and codes[0] in (0, FAILED, NO_VERDICT):
            codes.append(
                run_under_exec(early_config, devices[1], shared | {FIRST_DEVICE_VARIABLE: devices[0]})
            )
    sys.exit(max(codes, key=lambda code: (code not in (0, FAILED, NO_VERDICT), code == FAILED, code)))
