"""Triton's kernels as those of a Python op, on the emulator."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("emulator")


@pytest.fixture(scope="module", params=["emu-gfx942", pytest.param("emu-sm_90", marks=pytest.mark.long)])
def checked(job, request):
    return job("check", "norms.py", "--device", request.param, "--shrink", "0")


def test_the_right_kernel_passes_every_case(checked):
    assert list(checked.by_status("rms_norm", "none")) == ["pass"], checked.text


def test_a_column_stride_that_one_pass_forgets_is_caught_by_the_views(checked):
    failed = checked.by_status("rms_norm", "stride_in_one_pass")["fail"]
    assert all("x:transposed" in case["case"] or "x:sliced" in case["case"] for case in failed)


def test_squares_that_overflow_are_caught_although_pytorchs_own_do(checked):
    assert any(
        "values=large" in case["case"] for case in checked.by_status("rms_norm", "squares_in_f16")["fail"]
    )


def test_a_finding_names_the_kernels_line(checked):
    assert any(
        one["check"] == "bounds" and "norms.py:" in one["where"]
        for one in checked.failures("rms_norm", "stores_too_far")
    )


def test_each_configuration_of_an_autotuner_is_checked(checked):
    assert {
        case["config"].split(" num_stages")[0] for case in checked.by_status("rms_norm", "autotuned")["fail"]
    } == {"BLOCK=128 num_warps=2"}


def test_tuning_must_leave_the_tensors_as_they_were(checked):
    assert checked.passes("increment", "restored") and checked.failures("increment", "not_restored")


def test_what_is_not_emulated_gives_no_verdict_even_if_it_is_caught(checked):
    assert list(checked.by_status("rms_norm", "hides_what_is_not_emulated")) == ["unsupported"]


@pytest.mark.parametrize("words", [["--kernelgate=emu-gfx942"], pytest.param([], marks=pytest.mark.long)])
def test_pytest_collects_the_kernels(projects, environment, words):
    command = [
        Path(sys.executable).with_name("pytest"),
        "norms.py",
        "-k",
        "none or stride_in",
        "-p",
        "no:cacheprovider",
        *words,
    ]
    done = subprocess.run(command, cwd=projects, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1 and "1 failed, 1 passed" in done.stdout, done.stdout + done.stderr
    assert (
        "FAILED norms.py::rms_norm[stride_in_one_pass]" in done.stdout
        and "replay: kernelgate check" in done.stdout
    )


def test_new_writes_an_op_that_passes(build, job, tmp_path):
    subprocess.run([build / "bin/kernelgate", "new", "my-op", "--python"], cwd=tmp_path, check=True)
    done = job(
        "check",
        "my-op",
        "--device",
        "emu-gfx942",
        "--filter",
        "my-op/dtype=bf16 rows=7 cols=769",
        cwd=tmp_path,
    )
    assert done.code == 0 and done.passes("my-op", "bias_silu"), done.text


def test_the_same_kernel_in_another_folder_has_its_own_lines(job, projects, tmp_path):
    shutil.copy(projects / "norms.py", tmp_path)
    for folder in (projects, tmp_path):
        words = (
            "check",
            "norms.py",
            "--device=emu-gfx942",
            "--variant=none",
            "--search=0",
            "--lcov=ran.info",
        )
        assert job(*words, cwd=folder).code == 0
        assert "SF:norms.py" in (folder / "ran.info").read_text().splitlines()


def test_mutate_changes_a_kernel_in_memory_alone(job, projects):
    before = (projects / "norms.py").read_bytes()
    measured = job("mutate", "norms.py", "--device=emu-gfx942", "--variant=none", "--search=0", "--count=2")
    assert measured.code == 0, measured.text
    assert "caught" in {mutant["fate"] for mutant in measured.summary["mutants"]}
    assert (projects / "norms.py").read_bytes() == before
