"""Fixtures for the tests that drive the built program."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("KERNELGATE_BUILD_DIR", ROOT / "build")).resolve()


class Result(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def text(self):
        return self.stdout + self.stderr


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also run the slow, wide tests")


def pytest_runtest_setup(item):
    if item.get_closest_marker("long") and not item.config.getoption("--long"):
        pytest.skip("a long test; scripts/test --long runs it")


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """An empty folder whose name does not depend on the process, since the kernel cache goes by path."""
    base = tmp_path_factory.getbasetemp()
    if hasattr(request.config, "workerinput"):
        base = base.parent
    folder = base / f"test-{hashlib.sha256(request.node.nodeid.encode()).hexdigest()[:12]}"
    folder.mkdir()
    return folder


@pytest.fixture(scope="session")
def cache():
    """The kernel cache, which is kept from one run of the tests to the next."""
    return BUILD / "kernel-cache"


@pytest.fixture(scope="session")
def emulator(program):
    library = program.parent.parent / "lib/libemukernels.so"
    if not library.exists():
        pytest.skip("the emulator was not built")
    return library


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def program():
    return Path(os.environ.get("KERNELGATE_PROGRAM", BUILD / "bin/kernelgate")).resolve()


@pytest.fixture
def kernelgate(program, tmp_path):
    """Runs the program in a scratch folder and asserts its exit code, unless that is None."""

    def run(*words, code=0, cwd=tmp_path, env=None, timeout=900):
        done = subprocess.run(
            [program, *map(str, words)],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            check=False,
        )
        result = Result(done.args, done.returncode, done.stdout, done.stderr)
        assert code is None or result.returncode == code, result.text
        return result

    return run
