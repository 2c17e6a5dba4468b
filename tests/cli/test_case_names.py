"""A case's name is its key in stored results, and the gate fails a night that has lost one."""

import json

import pytest


@pytest.fixture(scope="module")
def frozen(root):
    return json.loads((root / "tests/fixtures/cases/first-release.json").read_text())


def names(entries):
    return {f"{entry['op']}/{entry['case']}" for entry in entries}


def test_no_checked_case_is_lost_or_renamed(kernelgate, frozen):
    ops = {name.split("/")[0] for name in frozen["quick"]}
    cases = kernelgate("check", "--plugin", "cpu", "--json", *(f"--filter={op}" for op in ops)).json["cases"]
    assert len(ops) == 3 and set(frozen["quick"]) <= names(cases)


def test_no_timed_case_is_lost_or_renamed(kernelgate, frozen):
    timed = kernelgate("bench", "--plugin", "cpu", "--runs", 1, "--json").json["timed"]
    assert len(frozen["timed"]) >= 21 and set(frozen["timed"]) <= names(timed)


def test_the_same_names_are_dealt_to_the_same_shard(kernelgate, frozen, tmp_path):
    (tmp_path / "shapes.csv").write_text("rows,cols\n" + "".join(f"{rows},8\n" for rows in range(1, 13)))
    words = ["--filter", "softmax", "--shapes", "softmax=shapes.csv", "--only-shapes", "--shard", "2/3"]
    cases = kernelgate("check", "--plugin", "cpu", "--json", *words).json["cases"]
    assert sorted(names(cases)) == frozen["second_of_three_shards"]
