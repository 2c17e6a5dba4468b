"""What actionlint cannot know of the Action, the workflows and the Slurm script."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parent.parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = sorted([*ROOT.glob("examples/ci/workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")])


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_workflow_is_safe_and_uses_inputs_that_exist(path):
    workflow = yaml.safe_load(path.read_text())
    triggers = workflow[True]  # YAML reads the key `on` as a truth value.
    assert "pull_request_target" not in triggers
    assert "write" not in workflow["permissions"].values()
    for job in workflow["jobs"].values():
        if "self-hosted" in job["runs-on"]:
            assert "write" not in job.get("permissions", {}).values()
            assert "pull_request" not in triggers or "head.repo.full_name == github.repository" in job["if"]
        for step in job["steps"]:
            assert "${{" not in step.get("run", "")
            if "/kernelgate@" in step.get("uses", ""):
                assert step["with"].keys() <= ACTION["inputs"].keys()


def test_the_action_hands_its_inputs_over_as_text(tmp_path):
    """Its last step runs as GitHub would run it, with a program that only records its arguments."""
    assert all("${{" not in step.get("run", "") for step in ACTION["runs"]["steps"])
    inputs = {name: entry["default"] for name, entry in ACTION["inputs"].items()}
    inputs |= {"job": "nightly", "project": "my $(kernels)", "options": "--filter *\n--seed `1`;"}
    step = ACTION["runs"]["steps"][-1]
    variables = {
        name: inputs[value.split()[1].removeprefix("inputs.")] for name, value in step["env"].items()
    }
    (tmp_path / "kernelgate").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\nexit 1\n')
    (tmp_path / "kernelgate").chmod(0o755)
    for words in (["init", "--bare", "remote"], ["clone", "remote", "clone"]):
        subprocess.run(["git", *words], cwd=tmp_path, capture_output=True, check=True)
    variables |= {"GITHUB_ACTION_PATH": str(ROOT), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-ec", step["run"]], cwd=tmp_path / "clone", env=variables, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        "run", "my $(kernels)", "--out", "kernelgate-results", "--filter", "*", "--seed", "`1`;",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("event", "named", "wanted"),
    [("pull_request", "stored", "newer"), ("pull_request", "tag", "tag"), ("push", "stored", "stored")],
)
def test_a_trial_merge_is_compared_with_its_first_parent(tmp_path, event, named, wanted):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
        return subprocess.check_output(["git", *identity, *words], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    tree = git("write-tree")
    commits = {"tag": git("commit-tree", tree, "-m", "tag")}
    for name, parent in (("stored", "tag"), ("change", "stored"), ("newer", "stored")):
        commits[name] = git("commit-tree", tree, "-m", name, "-p", commits[parent])
    merge = git("commit-tree", tree, "-m", "merge", "-p", commits["newer"], "-p", commits["change"])
    git("checkout", "-q", merge)
    (tmp_path / "event.json").write_text(f'{{"pull_request": {{"base": {{"sha": "{commits["stored"]}"}}}}}}')
    (tmp_path / "kernelgate").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "kernelgate").chmod(0o755)
    variables = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "GITHUB_EVENT_NAME": event,
        "GITHUB_EVENT_PATH": "event.json",
        "GITHUB_SHA": merge,
        "KERNELGATE_BASE": commits[named],
        "KERNELGATE_APPROVED": "true" if event == "push" else "false",
    }
    words = subprocess.check_output(
        [ROOT / "scripts/ci/job", "pr"], cwd=tmp_path, env=variables, text=True
    ).split()
    assert words[:2] == ["pr", commits[wanted]]
    assert ("--approved" in words) == (event == "push")


def run_with_recorders(folder, script, *words, **variables):
    """Its python3 and kernelgate only print their arguments."""
    for name in ("python3", "kernelgate"):
        (folder / name).write_text('#!/bin/sh\necho "$@" >&2\n')
        (folder / name).chmod(0o755)
    variables["PATH"] = f"{folder}:{os.environ['PATH']}"
    command = [ROOT / "scripts/ci" / script, *words]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("wheel", "installed"),
    [
        ("my wheel.whl", "{folder}/my wheel.whl"),
        ("https://example.com/a.whl#sha256=1", "https://example.com/a.whl#sha256=1"),
        ("", str(ROOT)),
        ("kernelgate", None),
        ("kernelgate==1.0.0", None),
        ("absent.whl", None),
    ],
)
def test_setup_installs_a_wheel_or_the_source_and_never_a_name(tmp_path, wheel, installed):
    (tmp_path / "my wheel.whl").touch()
    done = run_with_recorders(tmp_path, "setup", "--no-install", "--pip", KERNELGATE_WHEEL=wheel)
    installs = [line for line in done.stderr.splitlines() if line.startswith("-m pip install")]
    if installed is None:
        assert (done.returncode, installs) == (2, [])
        assert "neither a wheel's file nor its URL" in done.stderr
    else:
        assert done.returncode == 0
        assert [line.endswith(" " + installed.format(folder=tmp_path)) for line in installs] == [True]


def test_the_job_pytest_always_names_a_device(tmp_path):
    (tmp_path / "library").mkdir()
    done = run_with_recorders(
        tmp_path, "job", "pytest", KERNELGATE_PROJECT="library", KERNELGATE_OPTIONS="-x"
    )
    assert (
        done.stderr
        == f"-m pytest --kernelgate=emu-gfx942 --kernelgate-out={tmp_path}/kernelgate-results -x\n"
    )


def test_an_approval_is_not_handed_to_pytest(tmp_path):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], [*identity, "commit", "--allow-empty", "-m", "Base"]):
        subprocess.run(["git", *words], cwd=tmp_path, capture_output=True, check=True)
    settings = {"BASE": "HEAD", "APPROVED": "true", "OPTIONS": "--pytest -- tests"}
    variables = {f"KERNELGATE_{name}": value for name, value in settings.items()}
    assert run_with_recorders(tmp_path, "job", "pr", **variables).stderr.endswith(
        " --approved --pytest -- tests\n"
    )


@pytest.mark.parametrize(
    ("array", "shards", "expected"),
    [
        ((2, 1, 4, 4), "", "run a b --shard 2/4"),
        ((3, 3, 3, 1), "8", "run a b --shard 3/8"),
        ((1, 0, 3, 4), "", ""),
        ((3, 3, 3, 1), "", ""),
    ],
)
def test_a_slurm_task_runs_its_shard_or_refuses_an_odd_array(tmp_path, array, shards, expected):
    (tmp_path / "kernelgate").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "kernelgate").chmod(0o755)
    variables = {
        f"SLURM_ARRAY_TASK_{name}": str(value)
        for name, value in zip(("ID", "MIN", "MAX", "COUNT"), array, strict=True)
    }
    variables |= {"KERNELGATE_SHARDS": shards, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    done = subprocess.run(
        [ROOT / "scripts/ci/array.sbatch", "a", "b"], env=variables, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.strip()) == (0 if expected else 2, expected)
