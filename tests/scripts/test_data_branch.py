"""scripts/ci/data-branch against a remote in a folder."""

import subprocess

import pytest


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True, check=True).stdout


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def put(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def data_branch(root, tmp_path):
    git(tmp_path, "init", "--bare", "remote")
    git(tmp_path, "clone", "remote", "clone")
    git(tmp_path / "clone", "config", "core.autocrlf", "true")

    def run(action, folder, *more, code=0):
        command = [root / "scripts/ci/data-branch", action, "data", folder, *more]
        done = subprocess.run(command, cwd=tmp_path / "clone", capture_output=True, text=True)
        assert done.returncode == code, done.stderr

    return run


def test_files_are_added_and_never_rewritten(data_branch, tmp_path):
    data_branch("fetch", tmp_path / "first")
    assert files(tmp_path / "first") == {}
    night = {"sm_90/bench-1.csv": b"a\r\n", "sm_90/tuning-1.csv": b"t\n"}
    others = {".journal/run.csv": b"", "sm_90/.half.csv": b"", "notes.txt": b""}
    data_branch("add", put(tmp_path / "one", night | others))
    data_branch(
        "add", put(tmp_path / "two", {"sm_90/bench-1.csv": b"changed", "an arch/bench-é.csv": b"b\n"})
    )
    data_branch("add", tmp_path / "nothing")
    data_branch("fetch", tmp_path / "all")
    assert files(tmp_path / "all") == night | {"an arch/bench-é.csv": b"b\n"}
    data_branch("fetch", tmp_path / "some", "*/tuning*.csv")
    assert list(files(tmp_path / "some")) == ["sm_90/tuning-1.csv"]
    assert git(tmp_path / "remote", "rev-list", "--count", "data") == "2\n"
    assert git(tmp_path / "clone", "status", "--short") == ""


def test_a_push_that_lost_a_race_keeps_both_nights(data_branch, root, tmp_path):
    put(tmp_path / "theirs", {"a/bench-theirs.csv": b"1"})
    hook = tmp_path / "clone/.git/hooks/pre-push"
    hook.write_text(f'#!/bin/sh\nrm "$0"\n"{root}/scripts/ci/data-branch" add data "{tmp_path}/theirs"\n')
    hook.chmod(0o755)
    data_branch("add", put(tmp_path / "ours", {"a/bench-ours.csv": b"2"}))
    assert git(tmp_path / "remote", "ls-tree", "-r", "--name-only", "data").split() == [
        "a/bench-ours.csv",
        "a/bench-theirs.csv",
    ]


def test_a_remote_that_is_gone_is_not_an_empty_history(data_branch, tmp_path):
    (tmp_path / "remote").rename(tmp_path / "moved")
    data_branch("fetch", tmp_path / "all", code=128)
