"""What `report` accepts, where it writes, and how it finds Python."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

ONE_RUN = "run,arch,op,case,time_us\nr1,sm_90,copy,n=1,12.5\n"


@pytest.fixture
def one_run(tmp_path):
    (tmp_path / "times.csv").write_text(ONE_RUN)
    return "times.csv"


def test_one_run_of_the_five_needed_columns(kernelgate, tmp_path, one_run):
    said = kernelgate("report", one_run, "--out", "a site", "--json").json
    assert (said["verdict"], said["summary"]) == ("inconclusive", "nothing was checked or compared")
    assert said["index"] == str(tmp_path / "a site/index.html")
    assert "12.5\N{NO-BREAK SPACE}µs" in (tmp_path / "a site/speed.html").read_text()


def test_an_emulated_pass_is_shown_as_one_and_is_not_the_required_card(kernelgate, tmp_path):
    (tmp_path / "check.csv").write_text("run,backend,arch,op,case,status\nr1,emu,emu-gfx942,copy,n=1,pass\n")
    (tmp_path / "kernelgate.toml").write_text('[gate]\nrequired_archs = ["gfx942"]\n')
    assert kernelgate("report", "check.csv", "--out", "site").stdout.startswith("fail: gfx942 is absent\n")
    summary = (tmp_path / "site/summary.md").read_text()
    assert "on the emulator, not on a GPU" in summary
    assert "gfx942 is absent" in summary
    page = (tmp_path / "site/index.html").read_text()
    assert page.count("mark emulated") > page.count("mark passed")


def test_a_first_night_of_checks_passes_and_says_what_was_simulated(kernelgate, tmp_path):
    (tmp_path / "check.csv").write_text("run,backend,arch,op,case,status\nr1,sim,wave64,copy,n=1,pass\n")
    assert kernelgate("report", ".").stdout.startswith("pass: 1 check passed\n")
    assert "on the simulator, not on a GPU" in (tmp_path / "site/summary.md").read_text()


def test_a_missing_shard_and_a_stale_arch_fail(kernelgate, tmp_path):
    (tmp_path / "check.csv").write_text(
        "run,date,arch,op,case,status,shard\nr1,2020-01-01,sm_90,copy,n=1,pass,1/2\n"
    )
    (tmp_path / "other.toml").write_text('[gate]\nrequired_archs = ["sm_90"]\n')
    said = kernelgate("report", "check.csv", "--config", "other.toml", "--json").json
    assert (said["verdict"], said["summary"]) == ("fail", "sm_90 is stale, 1 shard did not report")


def test_a_slowdown_stands_until_a_later_step_undoes_it(kernelgate, tmp_path, write_csv):
    levels = {
        "after_a_gain": (20, 10, 10, 12),
        "reverted": (10, 13, 10, 10),
        "again": (10, 15, 10, 11),
    }
    rows = [
        {"run": f"{night}-{run}", "commit": night, "arch": "a", "op": op, "case": "c"}
        | {"time_us": times[night // 5] + (night * 7 + run) % 5 / 1000}
        for night in range(20)
        for run in range(3)
        for op, times in levels.items()
    ]
    # Until they are accepted, and a night has passed, the slowdowns are regressions.
    write_csv(tmp_path / "nights/bench-1.csv", rows[:-9])
    kernelgate("accept", "nights", "--reason", "meant")
    write_csv(tmp_path / "nights/bench-2.csv", rows[-9:])
    kernelgate("report", "nights")
    listed = (tmp_path / "site/summary.md").read_text().partition("### Lasting slowdowns")[2]
    assert re.findall(r"\*\*(\S+)\*\* ` (\w+)/", listed) == [("+20.0%", "after_a_gain"), ("+10.0%", "again")]


def test_a_broken_build_is_over_once_its_arch_runs_again(kernelgate, tmp_path):
    (tmp_path / "check.csv").write_text(
        "run,date,backend,device,arch,op,case,status\n"
        "r1,2020-01-01,cuda,,sm_90,copy,compile,fail\n"
        "r2,2020-01-02,cuda,H100,sm_90,copy,n=1,pass\n"
    )
    assert kernelgate("report", "check.csv").stdout.startswith("pass: 1 check passed\n")


def test_no_results_at_all(kernelgate, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "holds no results" in kernelgate("report", "empty", code=3).stderr
    assert kernelgate("report", "empty", "--json", code=3).json["verdict"] == "inconclusive"
    assert "absent" in kernelgate("report", "absent", code=2).stderr
    assert not (tmp_path / "site").exists()
    (tmp_path / "kernelgate.toml").write_text('[gate]\nrequired_archs = ["gfx942"]\n')
    assert kernelgate("report", "empty").stdout.startswith("fail: gfx942 is absent\n")


def test_one_joined_file_reads_like_its_folder(kernelgate, tmp_path, nights):
    files = [nights / name for name in ("bench-11.csv", "check-11.csv", "tuning-2.csv")]
    (tmp_path / "mine.csv").write_bytes(b"".join(path.read_bytes() for path in files))
    assert kernelgate("report", "mine.csv", "--filter", "rope/*").stdout.startswith("fail: 1 check failed\n")
    assert [path.name for path in (tmp_path / "site").glob("op-*")] == ["op-rope.html"]
    assert len(list((tmp_path / "site").glob("plots/tuning-*"))) == 2


def test_a_new_site_replaces_the_old_and_nothing_else(kernelgate, tmp_path, one_run):
    kernelgate("report", one_run)
    (tmp_path / "site/CNAME").write_text("mine")
    (tmp_path / one_run).write_text(ONE_RUN.replace("copy", "fill"))
    kernelgate("report", one_run)
    assert [path.name for path in (tmp_path / "site").glob("op-*")] == ["op-fill.html"]
    assert (tmp_path / "site/CNAME").read_text() == "mine"

    before = (tmp_path / "site/index.html").read_bytes()
    (tmp_path / one_run).write_text(ONE_RUN.replace("12.5", "fast"))
    assert "times.csv, line 2, column time_us" in kernelgate("report", one_run, code=2).stderr
    assert (tmp_path / "site/index.html").read_bytes() == before


def test_it_refuses_to_overwrite_another_site(kernelgate, tmp_path, one_run):
    (tmp_path / "index.html").write_text("mine")
    assert (
        "index.html is there and is not from a report"
        in kernelgate("report", one_run, "--out", ".", code=2).stderr
    )
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "index.html": "mine",
        one_run: ONE_RUN,
    }


def test_an_installed_copy_uses_path_or_says_what_to_install(program, build, root, tmp_path, one_run):
    (tmp_path / "opt/bin").mkdir(parents=True)
    installed = shutil.copy(program, tmp_path / "opt/bin")
    package = shutil.copytree(root / "reports", tmp_path / "opt/share/kernelgate/reports")
    (tmp_path / "jinja2.py").write_text("raise SystemExit('a module of the working folder was imported')")

    def report(path):
        environment = os.environ | {"PATH": str(path)}
        return subprocess.run(
            [installed, "report", one_run], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    refused = report(tmp_path)
    assert refused.returncode == 2
    assert f"pip install {package}" in refused.stderr
    assert report(build / "venv/bin").returncode == 0


def test_the_build_goes_on_without_an_index(root, tmp_path):
    """pip is real, and the environment is one that already has it, to save making another."""
    pip = tmp_path / "venv/bin"
    pip.mkdir(parents=True)
    (pip / "pip").touch()
    (pip / "python").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@" --no-index --dry-run\n')
    (pip / "python").chmod(0o755)
    command = ["cmake", f"-DVENV={tmp_path}/venv", "-P", root / "reports/MakeVenv.cmake"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Built without the report's virtual environment" in done.stderr
    assert not (tmp_path / "venv/report.installed").exists()


def test_odd_numbers_are_drawn_or_left_out(kernelgate, tmp_path, write_csv):
    columns = (
        "bytes",
        "flops",
        "gb_per_s",
        "gflop_per_s",
        "roofline_pct",
        "peak_gb_per_s",
        "peak_gflop_per_s",
    )
    rows = [
        {"run": run, "arch": "a", "op": "odd", "case": str(rate), "time_us": time}
        | dict.fromkeys(columns, rate)
        for run in (1, 2)
        for time, rate in ((1e-9, -1), (1e15, 0), (1, 1e-9), (1, 1e15))
    ]
    write_csv(tmp_path / "bench.csv", rows)
    assert kernelgate("report", "bench.csv").stderr == ""
    assert len(list((tmp_path / "site/plots").iterdir())) == 4 + 3
