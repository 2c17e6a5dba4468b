"""tune, bench and run, on a mock GPU whose kernels take a known time."""

import fcntl
import os
import shlex
import subprocess
import threading
import time

import pytest


def times(rows):
    return {round(float(row["time_us"]), 6) for row in rows}


def test_each_kernel_gets_the_timer_that_it_can_use(on, rows):
    on("bench", "mock_gpu", "tunable undeclared uncaptured on_host", "--runs", 2)
    timed = rows("bench")
    assert {(row["variant"], row["timer"], row["fallback"]) for row in timed} == {
        ("tunable", "graph", "0"),
        ("undeclared", "graph", "0"),
        ("uncaptured", "events", "1"),
        ("on_host", "wall", "0"),
    }
    assert times(row for row in timed if row["timer"] != "wall") == {10}
    assert len({row["run"] for row in timed}) == 2 and len(timed) == 16


def test_rates_and_the_roofline(on, rows):
    on("bench", "mock_gpu", "tunable", "--runs", 1, "--filter", "scale/dtype=f32 rows=64 cols=64")
    (row,) = rows("bench")
    assert (float(row["bytes"]), row["cache"], row["note"]) == (32768, "cold", "")
    assert float(row["peak_gb_per_s"]) == pytest.approx(20)
    assert float(row["gb_per_s"]) == pytest.approx(3.2768)
    assert float(row["roofline_pct"]) == pytest.approx(16.384)


READS = ("--runs", 1, "--filter", "peak/rows=64 cols=4096")


def test_a_case_that_only_reads_is_held_to_the_ceiling_for_reads(on, rows):
    on("bench", "mock_gpu", "reads", *READS)
    (row,) = rows("bench")
    assert float(row["peak_gb_per_s"]) == pytest.approx(40, rel=0.001)
    assert (float(row["roofline_pct"]), row["note"]) == (pytest.approx(100 * 35 / 40, rel=0.001), "")


def test_a_ceiling_that_was_measured_at_a_bad_moment_is_measured_again(on, rows):
    on("bench", "mock_gpu", "reads", *READS, env={"MOCK_BAD_START": "1"})
    (row,) = rows("bench")
    assert (float(row["peak_gb_per_s"]), row["note"]) == (pytest.approx(40, rel=0.001), "")


def test_notes(on, rows):
    assert (
        "beats the roofline"
        in on("bench", "mock_gpu", "impossible", "--runs", 1, env={"MOCK_BUSY": "1"}, code=3).stdout
    )
    assert {row["note"] for row in rows("bench")} == {
        "throttled: power cap; other processes on the device: 2; beats the roofline"
    }


def test_timed_launches_are_verified(on, rows, kernelgate):
    (failure,) = on("bench", "mock_gpu", "escapes", "--json", code=1).json["failures"]
    assert failure["check"] == "timed" and not rows("bench")
    assert [row["status"] for row in rows("check")] == ["fail", "fail"]
    kernelgate(*shlex.split(failure["replay"])[1:], code=1)


def test_in_place_inputs_are_restored_between_replays(on):
    on("bench", "mock_gpu", "tunable", "--runs", 1, "--filter", "scale/rows=8 cols=64 alias=y:x")


def test_the_fastest_configuration_is_chosen_stored_and_used(on, rows):
    on("tune", "mock_gpu", "tunable")
    case = [row for row in rows("tuning") if "rows=8 " in row["case"]]
    assert [(row["config"], row["status"], row["default"], row["chosen"]) for row in case] == [
        ("threads=256", "timed", "1", "0"),
        ("threads=128", "timed", "0", "1"),
        ("threads=512", "dropped", "0", "0"),
        ("threads=2048", "unsupported", "0", "0"),
    ]
    on("bench", "mock_gpu", "tunable", "--runs", 1)
    assert times(rows("bench")) == {8}


def test_stored_tuning_holds_until_the_compiler_changes(on, rows):
    def stored(**env):
        return {
            entry["stored"] for entry in on("tune", "mock_gpu", "tunable", "--json", env=env).json["tuned"]
        }

    assert stored() == {False}
    assert stored() == {True}
    newer = {"MOCK_COMPILER": "newer"}
    on("bench", "mock_gpu", "tunable", "--runs", 1, env=newer)
    on("bench", "mock_gpu", "tunable", "--runs", 1, "--tuning", "results", "--out", "named", env=newer)
    assert (times(rows("bench")), times(rows("bench", "named"))) == ({10}, {8})
    assert stored(**newer) == {False}


def test_a_wrong_configuration_cannot_win(on):
    result = on("tune", "mock_gpu", "fast_is_wrong", "--json", code=1).json
    assert {entry["config"] for entry in result["tuned"]} == {"level=1"}
    assert {failure["config"] for failure in result["failures"]} == {"level=2"}


@pytest.fixture
def compile_with_header(tmp_path):
    def run(source):
        start = '#include "tuned.hpp"\nusing namespace kernelgate_tuning;\n'
        (tmp_path / "use.cpp").write_text(start + source)
        subprocess.run(
            ["c++", "-std=c++17", "-Wall", "-Werror", "-fsyntax-only", "use.cpp"], cwd=tmp_path, check=True
        )

    return run


EXPORT = ("--export-header", "tuned.hpp", "--level", "quick")


def test_the_exported_header_finds_the_nearest_shape(on, rows, compile_with_header):
    on("tune", "mock_gpu", "tunable", *EXPORT, "--export-csv", "out/mock_1/tuning.csv")
    assert [row["config"] for row in rows("tuning", "out")] == ["threads=128"] * 2
    compile_with_header("""
        constexpr const Choice* pick(long long rows) {
          return nearest("mock_1", "scale", "tunable", {{"dtype", "bf16"}, {"rows", rows}, {"cols", 64}});
        }
        static_assert(pick(0)->name == "dtype=f32 rows=8 cols=64" && pick(20) == pick(8));
        static_assert(pick(25)->name == "dtype=f32 rows=64 cols=64" && pick(1 << 20) == pick(64));
        static_assert(value(pick(8), "threads", 1) == 128 && value(pick(8), "items", 4) == 4);
        static_assert(value(nearest("sm_90", "scale", "tunable", {}), "threads", 256) == 256);
    """)


def test_a_choice_that_is_wrong_on_another_shape_is_not_exported(on, kernelgate, compile_with_header):
    # Neither a stored choice nor a filter that selects only a shape where it is right spares it the checks.
    words = ["tune", "mock_gpu", "wrong_when_ragged", "--filter", "scale/dtype=f32 rows=8 cols=64", "--json"]
    assert [entry["config"] for entry in on(*words).json["tuned"]] == ["tile=4"]
    (failure,) = on(*words, "--export-header", "tuned.hpp", code=1).json["failures"]
    assert failure["config"] == "tile=4"
    kernelgate(*shlex.split(failure["replay"])[1:], code=1)
    compile_with_header("""
        static_assert(!nearest("mock_1", "scale", "wrong_when_ragged",
                               {{"dtype", "f32"}, {"rows", 8}, {"cols", 64}}));
    """)


def test_a_choice_that_declines_other_shapes_is_exported_for_its_own_alone(on, compile_with_header):
    on("tune", "mock_gpu", "declines_ragged", *EXPORT)
    compile_with_header("""
        constexpr long long tile(std::initializer_list<Key> keys) {
          return value(nearest("mock_1", "scale", "declines_ragged", keys), "tile", 1);
        }
        static_assert(tile({{"dtype", "f32"}, {"rows", 8}, {"cols", 64}}) == 4);
        static_assert(tile({{"dtype", "f32"}, {"rows", 8}, {"cols", 63}}) == 1);
        static_assert(tile({{"dtype", "bf16"}, {"rows", 8}, {"cols", 64}}) == 1);
        static_assert(tile({{"dtype", "f32"}, {"rows", 8}}) == 1);
    """)


def test_run_uses_every_device_and_can_be_gated(on, rows, kernelgate):
    for out in ("base", "head"):
        on("run", "mock_gpu", "tunable", "--level", "quick", "--out", out, env={"MOCK_DEVICES": "2"})
    for kind in ("check", "tuning", "bench"):
        assert {row["device_id"] for row in rows(kind, "base")} == {"mock-0", "mock-1"}
    assert kernelgate("gate", "base", "head", "--json").json["verdict"] == "pass"


def test_the_simulator_is_never_timed(kernelgate):
    assert "never timed" in kernelgate("bench", "--plugin", "sim", code=3).stdout
    verdict = kernelgate("run", "--plugin", "sim", "--filter", "softmax/dtype=f32 rows=1 cols=8").stdout
    assert verdict.endswith("PASSED: 2 passed (no GPU was used; nothing was timed)\n")


def test_a_killed_run_leaves_no_result_and_resumes(on, rows, tmp_path):
    words = ["run", "mock_gpu", "tunable", "--level", "quick", "--runs", 2]
    on(*words, "--out", "whole")
    on(*words, env={"MOCK_KILL_AT_ROWS": "64"}, code=-9)
    assert not rows("check") and not rows("bench")
    (journal,) = tmp_path.glob("results/.unfinished/*")
    journal.write_bytes(journal.read_bytes() + b"\x09\x00\x00\x00cut")

    # Cases with 7 rows were checked before the kill, and would now fail if they ran again.
    assert "resuming" in on(*words, "--resume", env={"MOCK_FAIL_AT_ROWS": "7"}).stderr
    for kind in ("check", "bench"):
        assert [row["case"] for row in rows(kind)] == [row["case"] for row in rows(kind, "whole")]
    assert not (tmp_path / "results/.unfinished").exists()
    assert "starting afresh" in on(*words, "--resume", env={"MOCK_FAIL_AT_ROWS": "7"}, code=1).stderr


def test_a_killed_tuning_resumes(on, rows, tmp_path):
    on("tune", "mock_gpu", "tunable", env={"MOCK_KILL_AT_ROWS": "64"}, code=-9)
    assert not rows("tuning")
    for name, days in (("old", 31), ("recent", 29)):
        other = tmp_path / "results/.unfinished" / name
        other.touch()
        os.utime(other, (time.time() - days * 86400,) * 2)
    on("tune", "mock_gpu", "tunable", "--resume", env={"MOCK_FAIL_AT_ROWS": "8"})
    assert [row["config"] for row in rows("tuning") if row["chosen"] == "1"] == ["threads=128"] * 2
    assert [path.name for path in tmp_path.glob("results/.unfinished/*")] == ["recent"]


def test_two_jobs_share_a_folder_and_a_device(on, rows):
    results = []
    jobs = [
        threading.Thread(target=lambda: results.append(on("bench", "mock_gpu", "tunable"))) for _ in range(2)
    ]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    assert len(results) == 2 and len({row["run"] for row in rows("bench")}) == 10


def test_a_job_waits_for_the_devices_lock(on, program, plugin, tmp_path):
    env = {"KERNELGATE_LOCK_DIR": str(tmp_path / "locks")}
    on("bench", "mock_gpu", "tunable", "--runs", 1, env=env)
    (lock,) = (tmp_path / "locks").iterdir()
    words = ["bench", "--plugin", plugin("mock_gpu"), "--suite", plugin("suites"), "--variant", "tunable"]
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        job = subprocess.Popen([program, *words], cwd=tmp_path, env=env, stderr=subprocess.PIPE, text=True)
        assert "waiting for another job" in job.stderr.readline()
        assert job.poll() is None
    job.communicate()
    assert job.returncode == 0


def test_the_example_results_gate_against_themselves(kernelgate, root):
    result = kernelgate("gate", *[root / "examples/results/sm_90"] * 2, "--json").json
    assert [(case["ratio"], case["verdict"]) for case in result["cases"]] == [(1, "same")] * 120
    assert result["summary"] == "120 same, 1984 checks passed."


def test_one_file_of_timings_is_judged_by_its_timings_but_a_folder_is_not(kernelgate, root, tmp_path):
    base, head = root / "examples/results/sm_90", root / "tests/fixtures/h200/second-card.csv"
    assert "The base was checked at the quick level" in kernelgate("gate", base, head).stdout
    kernelgate("gate", head, base)
    (tmp_path / "head").mkdir()
    (tmp_path / "head/bench.csv").write_bytes(head.read_bytes())
    assert "--head-level" in kernelgate("gate", base, "head", code=3).stdout
