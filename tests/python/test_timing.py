"""Tuning, timing and comparing kernels in Python, on the CPU."""

import csv
import runpy
import subprocess

import pytest


def test_run_tunes_and_times_beside_the_baseline(job, build, environment, tmp_path):
    done = job(
        "run",
        "tuned.py",
        "--plugin",
        "cpu",
        "--runs",
        "1",
        "--baseline",
        "--filter",
        "scale/*2048*",
        "--out",
        tmp_path / "results",
    )
    assert done.code == 0, done.text
    (timed,) = done.summary["timed"]
    (row,) = csv.DictReader(next(tmp_path.glob("results/*/bench-*.csv")).read_text().splitlines())
    assert row["config"] == "BLOCK=64 num_warps=4"
    assert timed["speed_up"] == pytest.approx(float(row["baseline_us"]) / float(row["time_us"]), rel=1e-3)
    assert "x the baseline's speed" in done.text

    command = [build / "bin/kernelgate", "report", tmp_path / "results", "--out", tmp_path / "site"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert f"{timed['speed_up']:.2f}×</b> the baseline" in (tmp_path / "site/speed.html").read_text()  # noqa: RUF001


def test_a_returned_result_is_verified_when_it_is_timed(job, tmp_path):
    done = job(
        "bench", "tuned.py", "--plugin", "cpu", "--runs", "1", "--out", tmp_path, env={"SKIP_LAST_ROW": "1"}
    )
    (failure,) = done.summary["failures"]
    assert failure["check"] == "timed" and "out[2047," in failure["reason"]


def test_choices_export_as_tritons_configurations(job, tmp_path):
    done = job(
        "tune", "tuned.py", "--plugin", "cpu", "--out", tmp_path, "--export-triton", tmp_path / "chosen.py"
    )
    assert done.code == 0, done.text
    configs = runpy.run_path(tmp_path / "chosen.py")["configs"]
    (config,) = configs("scale", arch=done.summary["tuned"][0]["arch"])
    assert (config.kwargs, config.num_warps) == ({"BLOCK": 64}, 4)
    assert configs("scale", arch="gfx942") == [config]
    with pytest.raises(KeyError, match="other"):
        configs("other", arch="gfx942")


LIBRARY = """
def reference(x):
    return x * {reference}

def kernel(x):
    return x * {kernel}
"""
OPS = """
import kernelgate as kg, torch, library
op = kg.op(x=kg.tensor("n"), n=kg.size(most=64), dtype=torch.float32)(library.reference)
op.kernel(library.kernel)
"""


@pytest.mark.parametrize(
    ("reference", "kernel", "code", "words"),
    [
        pytest.param("2  # A comment changes nothing.", "2.0", 0, "", marks=pytest.mark.long),
        ("2", "3", 1, "wrong result"),
        ("3", "3", 3, "edits what reference is judged by"),
    ],
)
def test_pr_runs_each_sides_own_library(job, tmp_path, reference, kernel, code, words):
    (tmp_path / "checks").mkdir()
    (tmp_path / "checks/ops.py").write_text(OPS)
    (tmp_path / "library.py").write_text(LIBRARY.format(reference=2, kernel=2))
    for words_of_git in (
        ["init", "-q"],
        ["add", "."],
        ["-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-qm", "base"],
    ):
        subprocess.run(["git", *words_of_git], cwd=tmp_path, check=True)
    (tmp_path / "library.py").write_text(LIBRARY.format(reference=reference, kernel=kernel))
    # No timed case matches, since a machine that runs tests is too busy to compare times.
    done = job(
        "pr",
        "HEAD",
        "checks/ops.py",
        "--plugin",
        "cpu",
        "--filter",
        "reference/*n=9",
        cwd=tmp_path,
        env={"PYTHONPATH": str(tmp_path)},
    )
    assert done.code == code and words in str(done.summary), done.text
