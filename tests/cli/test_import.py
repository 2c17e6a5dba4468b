"""import, on nvbench's own output and on files in the forms that Google Benchmark writes."""

import csv
import json
import statistics
from collections import defaultdict

import pytest


def imported(folder):
    rows = []
    for path in sorted(folder.rglob("bench*.csv")):
        with path.open(newline="") as file:
            rows += csv.DictReader(file)
    return rows


def times(folder):
    return {f"{r['op']}/{r['case']}".rstrip("/"): float(r["time_us"]) for r in imported(folder)}


@pytest.fixture
def outside(root):
    folder = root.parent / "shared/data/outside"
    if not folder.is_dir():
        pytest.skip("other projects' result files are not here")
    return folder


def cold_times(path):
    return sorted(
        float(summary["data"][0]["value"]) * 1e6
        for benchmark in json.loads(path.read_text())["benchmarks"]
        for state in benchmark["states"]
        for summary in state["summaries"] or []
        if summary["tag"] == "nv/cold/time/gpu/mean"
    )


def test_nvbench_json_and_csv_give_one_series(kernelgate, root, tmp_path):
    data = root / "tests/fixtures/h100"
    kernelgate("import", data / "nvbench.json", "--out", "json")
    kernelgate("import", data / "nvbench.csv", "--out", "csv", "--arch", "sm_90")
    assert sorted(times(tmp_path / "json").values()) == cold_times(data / "nvbench.json")
    assert times(tmp_path / "csv")["scale/n=4096"] == pytest.approx(3.6964080926858214)
    cases = kernelgate("gate", "json", "csv", "--json", code=3).json["cases"]
    assert [(c["arch"], c["verdict"]) for c in cases] == [("sm_90", "inconclusive")] * 5


def test_an_option_that_the_file_overrules_is_not_ignored_in_silence(kernelgate, root):
    done = kernelgate("import", root / "tests/fixtures/h100/nvbench.json", "--arch", "gfx942")
    assert "names the arch sm_90, so --arch gfx942 is not used" in done.stderr


def test_importing_a_file_twice_gives_one_run(kernelgate, root, tmp_path):
    for _ in range(2):
        kernelgate("import", root / "tests/fixtures/h100/nvbench.json")
    assert kernelgate("gate", "results", "results", "--json", code=3).json["cases"][0]["head_runs"] == 1
    # The label of the first release: with any other, files imported again after an upgrade would count twice.
    assert {row["run"] for row in imported(tmp_path / "results")} == {"import-f8863cbf218a4fe5"}


def test_nvbench_csv_axes_of_later_benchmarks_and_skipped_states(kernelgate, tmp_path):
    (tmp_path / "n.csv").write_text(
        "Benchmark,Device,Device Name,Skipped,Samples,GPU Time (sec),Noise,TFLOPS,T,N (pow2),N\n"
        "plain,0,GPU,No,10,1e-06,0.01,1.23456789012,,,\n"
        "typed,0,GPU,No,10,2e-06,0.01,2.34567890123,F32,2^4,16\n"
        "typed,0,GPU,Yes,,,,,F64,2^4,16\n"
    )
    assert "typed/n=16 t=F64" in kernelgate("import", "n.csv").stderr
    assert times(tmp_path / "results") == {"plain": 1, "typed/n=16 t=F32": 2}


@pytest.mark.parametrize("respell", [str, str.upper, str.lower])
@pytest.mark.parametrize("step", [1, -1])
def test_nvbench_csv_with_its_columns_reordered_or_respelt(kernelgate, tmp_path, respell, step):
    header = (
        "Benchmark,Device,Device Name,T,N,Skipped,Size (bytes),"
        "Samples,CPU Time (sec),GPU Time (sec),Samples,Batch GPU (sec)"
    )
    lines = (respell(header), "copy,0,GPU,F32,16,No,64,100,3e-06,2e-06,900,1e-06")
    (tmp_path / "n.csv").write_text("".join(",".join(line.split(",")[::step]) + "\n" for line in lines))
    kernelgate("import", "n.csv")
    [row] = imported(tmp_path / "results")
    assert (row["case"], row["time_us"], row["samples"]) == ("n=16 t=F32", "2", "100" if step == 1 else "")


def entry(name, time, **more):
    return {"name": name, "iterations": 10, "real_time": time, "time_unit": "us", **more}


def import_entries(kernelgate, tmp_path, entries, code=0):
    (tmp_path / "g.json").write_text(json.dumps({"context": {}, "benchmarks": entries}))
    return kernelgate("import", "g.json", "--arch", "zen4", code=code)


def test_repetitions_make_one_run_and_aggregates_none(kernelgate, tmp_path):
    aggregate = {"run_type": "aggregate"}
    entries = [
        *(entry("copy/8", t, run_type="iteration", rate=float("inf")) for t in (1, 9, 2)),
        entry("copy/8_mean", 4, aggregate_name="mean", **aggregate),
        entry("copy/8_cv", float("nan"), aggregate_name="cv", **aggregate),
        {"name": "copy_BigO", "aggregate_name": "BigO", **aggregate},
        entry("NaN_mean", 2, run_type="iteration", time_unit="ms"),
        entry("summed_median", 7, aggregate_name="median", **aggregate),
        entry("broken", 0, error_occurred=True, error_message="no GPU"),
        entry("passed_over", 0, skipped=True, skip_message="too big"),
    ]
    assert "broken: no GPU" in import_entries(kernelgate, tmp_path, entries).stderr
    assert times(tmp_path / "results/zen4") == {"copy/8": 2, "NaN_mean": 2000, "summed": 7}


def test_google_benchmark_csv_under_its_preamble(kernelgate, tmp_path):
    (tmp_path / "g.csv").write_text(
        "2026-12-25T03:00:00+00:00\nRunning ./a.out\nLoad Average: 0.1, 0.2, 0.3\n"
        "name,iterations,real_time,cpu_time,time_unit,label,error_occurred,error_message\n"
        '"sum<int, 2>",9,1000,1,ns,,,\n"sum<int, 2>",9,3000,1,ns,,,\n'
        '"sum<int, 2>_mean",2,2000,1,ns,,,\n"sum<int, 2>_stddev",2,1414,0,ns,,,\n'
        '"sum<int, 2>_cv",2,-nan,0,,,,\n"sum_BigO",,1.5,1.5,N,,,\n"sum_RMS",,0.1,0.1,,,,\n'
        '"row",9,4,1,us,,,\n"row_mean",9,5,1,us,,,\n"broken",,,,,,true,"no GPU"\n'
    )
    assert "--arch" in kernelgate("import", "g.csv").stderr
    assert times(tmp_path / "results") == {"sum<int, 2>": 2, "row": 4, "row_mean": 5}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"benchmarks": [{"name": "a", "real_t', "not valid JSON"),
        ('{"benchmarks": [{"name": "a", "real_time": -1}]}', "benchmarks[0].real_time"),
        ('{"benchmarks": [{"name": "a", "real_time": NaN}]}', "benchmarks[0].real_time"),
        ('{"benchmarks": [{"name": "a", "real_time": 1, "time_unit": "h"}]}', "time_unit 'h'"),
        ('{"benchmarks": 3}', "not a list"),
        ('{"tests": []}', "neither Google Benchmark nor nvbench"),
        pytest.param("[" * 100_000, "deeper than the limit of 64", id="deep"),
        ("name,value\na,1\n", "neither Google Benchmark's CSV"),
        ("name,real_time\na,1\n", "no column time_unit"),
        ("name,real_time,time_unit\na,fast,ns\n", "line 2, column real_time"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(kernelgate, root, tmp_path, text, complaint):
    (tmp_path / "bad").write_text(text)
    result = kernelgate("import", root / "tests/fixtures/h100/nvbench.json", "bad", code=2)
    assert complaint in result.stderr
    assert not (tmp_path / "results").exists()


def test_a_file_with_no_time_is_no_success(kernelgate, tmp_path):
    assert "holds no time" in import_entries(kernelgate, tmp_path, [], code=3).stderr


@pytest.mark.parametrize("name", ["nvbench-ref.json", "nvbench-cmp.json"])
def test_nvbench_files_of_other_projects(kernelgate, outside, tmp_path, name):
    kernelgate("import", outside / name)
    rows = imported(tmp_path / "results")
    assert sorted(float(r["time_us"]) for r in rows) == cold_times(outside / name)
    assert (len(rows), {r["arch"] for r in rows}) == (88, {"sm_60", "sm_70"})


@pytest.mark.parametrize("name", ["gbench-cpu.json", "gbench-gpu-2018.json"])
def test_google_benchmark_files_of_other_projects(kernelgate, outside, tmp_path, name):
    kernelgate("import", outside / name)
    repetitions = defaultdict(list)
    for item in json.loads((outside / name).read_text())["benchmarks"]:
        if not item["name"].endswith(("_mean", "_median", "_stddev")):
            repetitions[item["name"]].append(item["real_time"] / 1000)
    medians = {key: statistics.median(values) for key, values in repetitions.items()}
    assert times(tmp_path / "results") == pytest.approx(medians)


def test_history_of_a_real_database_benchmark(kernelgate, outside, tmp_path):
    with (outside / "tigerbeetle.csv").open(newline="") as file:
        rows = [f"{r['index']},x,load,,{1e6 / float(r['value'])}\n" for r in csv.DictReader(file)]
    (tmp_path / "t.csv").write_text("run,arch,op,case,time_us\n" + "".join(rows))
    changes = kernelgate("history", "t.csv", "--json").json["changes"]
    assert [c["run"] for c in changes if abs(c["ratio"] - 1) > 0.05] == ["15", "71"]
    assert not {"10", "11"} & {c["run"] for c in changes}
