"""Fixtures for the tests of check, tune, bench and run."""

import csv

import pytest


@pytest.fixture(autouse=True)
def own_locks(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("KERNELGATE_LOCK_DIR", str(tmp_path_factory.mktemp("locks")))


@pytest.fixture(scope="session")
def plugin(build):
    return lambda name: build / "test-plugins" / f"libtest_{name}.so"


@pytest.fixture
def on(kernelgate, plugin):
    """Runs a command on some variants of one of the test plugins, for the op `scale` unless filtered."""

    def run(command, name, variants, *words, **how):
        chosen = [word for variant in variants.split() for word in ("--variant", variant)]
        op = [] if "--filter" in words else ["--filter", "scale"]
        return kernelgate(
            command, "--plugin", plugin(name), "--suite", plugin("suites"), *chosen, *op, *words, **how
        )

    return run


@pytest.fixture
def rows(tmp_path):
    """The rows of every result file of one kind."""

    def read(kind, folder="results"):
        found = []
        for path in sorted((tmp_path / folder).glob(f"*/{kind}*.csv")):
            with path.open(newline="", encoding="utf-8") as file:
                found += csv.DictReader(file)
        return found

    return read
