"""Runs the tests of a small project under the pytest plugin, as its maintainer would."""

import csv
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest

PROJECTS = Path(__file__).with_name("projects")
collect_ignore = ["projects"]


@dataclass
class Run:
    folder: Path
    code: int
    output: str

    def outcome(self, name):
        """Its outcome in the JUnit file: "passed", "failure", "error" or "skipped", and the reason."""
        (case,) = ElementTree.parse(self.folder / "junit.xml").findall(f".//testcase[@name='{name}']")
        return (case[0].tag, case[0].text or "") if len(case) else ("passed", "")

    def rows(self):
        files = sorted((self.folder / "results").glob("*/check-*.csv"))
        return [row for file in files for row in csv.DictReader(file.read_text().splitlines())]


@pytest.fixture(scope="session")
def environment(build, cache, emulator):
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return own | {
        "KERNELGATE_CACHE": str(cache),
        "TRITON_CACHE_DIR": str(build / "triton-cache"),
        "KERNELGATE_PYTHON": sys.executable,
    }


@pytest.fixture(scope="session")
def copy_project(build):
    """The caches go by path and by time, so a copy always has the same place and keeps its files' times."""

    def copy(name, place):
        folder = build / "test-projects" / place
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(PROJECTS / name, folder)
        (folder / "pytest.ini").write_text("[pytest]\n")
        return folder

    return copy


@pytest.fixture(scope="session")
def run_pytest(environment):
    def run(folder, devices, *words, env=None):
        command = [
            Path(sys.executable).with_name("pytest"),
            f"--kernelgate={devices}",
            "--junit-xml=junit.xml",
            *words,
        ]
        done = subprocess.run(
            command, cwd=folder, env=environment | (env or {}), capture_output=True, text=True, check=False
        )
        return Run(folder, done.returncode, done.stdout + done.stderr)

    return run
