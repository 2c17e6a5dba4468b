"""Runs the program on Python files, with the Python that runs the tests."""

import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import pytest

PROJECTS = Path(__file__).with_name("projects")
collect_ignore = ["projects"]


@dataclass
class Job:
    code: int
    summary: dict
    text: str

    def cases(self, op, variant):
        own = [case for case in self.summary["cases"] if (case["op"], case["variant"]) == (op, variant)]
        assert own, self.text
        return own

    def by_status(self, op, variant):
        found = defaultdict(list)
        for case in self.cases(op, variant):
            found[case["status"]].append(case)
        return dict(found)

    def failures(self, op, variant):
        return [one for one in self.summary["failures"] if (one["op"], one["variant"]) == (op, variant)]

    def passes(self, op, variant):
        return not self.failures(op, variant) and any(case["evidence"] for case in self.cases(op, variant))


@pytest.fixture(scope="session")
def environment(build, cache):
    own = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return own | {
        "KERNELGATE_CACHE": str(cache),
        "KERNELGATE_PYTHON": sys.executable,
        "TRITON_CACHE_DIR": str(build / "triton-cache"),
        "OMP_WAIT_POLICY": "PASSIVE",
    }


@pytest.fixture(scope="session")
def projects(tmp_path_factory):
    return Path(shutil.copytree(PROJECTS, tmp_path_factory.mktemp("python") / "projects"))


@pytest.fixture(scope="session")
def job(build, environment, projects):
    def run(*words, cwd=projects, env=None):
        command = [build / "bin/kernelgate", *map(str, words), "--json"]
        done = subprocess.run(
            command, cwd=cwd, env=environment | (env or {}), capture_output=True, text=True, check=False
        )
        return Job(done.returncode, json.loads(done.stdout) if done.stdout else {}, done.stderr)

    return run
