"""`kernelgate exec`: its findings, exit codes and result rows."""

import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parent / "wrong_uses.hip"


def line_of(mark):
    (number,) = (
        n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"here: {mark}")
    )
    return f"{SOURCE.name}:{number}"


@pytest.fixture
def uses(hip_program):
    return hip_program(SOURCE)


def rows_in(folder):
    (file,) = folder.glob("emu-gfx*/check-*.csv")
    with file.open(newline="") as text:
        return {row["op"]: row for row in csv.DictReader(text)}


def statuses(folder):
    return {op: row["status"] for op, row in rows_in(folder / "results").items()}


def test_a_pass_has_a_row_for_each_kernel_and_leaves_the_output_alone(emulate, uses, tmp_path):
    done = emulate(uses, "right")
    assert done.stdout == "6\n"
    assert "pass: 2 kernels ran in 3 launches on emu-gfx942 (emulated), with 0 findings" in done.stderr
    rows = rows_in(tmp_path / "results")
    assert set(rows) == {"fill", "tile<2, 3>"}
    for row in rows.values():
        assert (row["backend"], row["device"], row["arch"]) == ("emu", "emu-gfx942", "emu-gfx942")
        assert (row["status"], row["case"]) == ("pass", "wrong_uses right")
        assert row["caveats"].startswith("emulated:")


def test_json_is_alone_on_standard_output(emulate, uses, tmp_path):
    done = emulate(uses, "overrun", options=["--json", "--out", "mine"], code=1)
    fill, add = done.json["kernels"]
    assert (done.json["verdict"], done.json["command_exit_code"]) == ("fail", 0)
    assert (fill["kernel"], fill["status"], add["status"]) == ("fill", "fail", "skipped")
    assert f"from {line_of('allocation')} is 4 bytes past the end" in fill["findings"][0]["detail"]
    assert done.stderr.startswith("hipErrorIllegalAddress\nhipErrorIllegalAddress\n")
    assert rows_in(tmp_path / "mine")["fill"]["replay"].endswith("wrong_uses overrun")


@pytest.mark.parametrize(
    ("scenario", "op", "check", "mark", "words"),
    [
        ("overrun", "fill", "bounds", "fill", "past the end"),
        ("long_copy", "(host code)", "bounds", "long_copy", "in a copy or memset of 260 bytes"),
        ("use_after_free", "fill", "bounds", "fill", "already freed"),
        ("use_after_free_in_stream", "fill", "bounds", "fill", "already freed"),
        ("pageable_memory", "fill", "bounds", "fill", "memory of the host's"),
        ("unmapped", "fill", "bounds", "fill", "mapping["),
        ("unwritten_through_a_copy", "add", "uninitialised", "add", "allocation[2049]"),
        ("missing_wait", "add", "uninitialised", "add", "never written"),
        ("missing_edge", "add", "uninitialised", "add", "never written"),
        ("never_awaited", "fill", "bounds", "fill", "past the end"),
        ("unchecked_refusal", "fill", "launch", "unchecked_refusal", "never read the error"),
    ],
)
def test_a_mistake_is_a_finding_at_its_line(emulate, uses, tmp_path, scenario, op, check, mark, words):
    done = emulate(uses, scenario, code=1)
    row = rows_in(tmp_path / "results")[op]
    assert (row["status"], row["check"], row["where"]) == ("fail", check, line_of(mark))
    assert words in row["reason"]
    assert f"FAIL {op}: " in done.stderr
    assert line_of(mark) in done.stderr


@pytest.mark.parametrize(
    ("scenario", "kernel", "check", "error"),
    [
        ("waits_for_ever", "await", "hang", "hipErrorLaunchTimeOut"),
        ("counts_for_ever", "count_down", "hang", "hipErrorLaunchTimeOut"),
        ("traps", "give_up", "trap", "hipErrorLaunchFailure"),
    ],
)
def test_a_kernel_that_cannot_end_stops_the_device(emulate, uses, tmp_path, scenario, kernel, check, error):
    assert emulate(uses, scenario, code=1).stdout == f"{error}\n"
    row = rows_in(tmp_path / "results")[kernel]
    # Where an endless loop is stopped is chance, so its place is the launch.
    place = line_of(scenario if check == "hang" else kernel)
    assert (row["status"], row["check"], row["where"]) == ("fail", check, place)
    assert line_of(kernel) in row["reason"]


@pytest.mark.parametrize("how", [[], ["in_a_graph"]])
def test_a_launch_that_its_process_leaves_behind_has_no_verdict(emulate, kernelgate, uses, tmp_path, how):
    assert "not run: add: " in emulate(uses, "exits_at_once", *how, code=3).stderr
    assert statuses(tmp_path) == {"fill": "pass", "tile<2, 3>": "pass", "add": "skipped"}
    kernelgate("gate", "results", "results", code=3)


@pytest.mark.parametrize(
    ("scenario", "status", "words"), [("wrong_result", "fail", "7"), ("killed", "crash", "137")]
)
def test_a_command_that_fails_keeps_its_rows_and_fails(emulate, uses, tmp_path, scenario, status, words):
    assert f"the command exited with {words}" in emulate(uses, scenario, code=1).stderr
    assert statuses(tmp_path) == {"fill": "pass", "tile<2, 3>": "pass", "(command)": status}


def test_what_is_not_emulated_has_no_verdict_although_the_command_fails(emulate, uses, tmp_path):
    done = emulate(uses, "unsupported", code=3)
    assert f"hipMallocArray is not emulated, and is reached at {line_of('unsupported')}" in done.stderr
    assert statuses(tmp_path) == {"(host code)": "unsupported", "fill": "pass", "tile<2, 3>": "pass"}


@pytest.mark.parametrize(
    ("scenario", "device", "words"),
    [
        ("right", "emu-gfx1201", r"not run: fill: .*gfx1201"),
        ("checked_refusal", "emu-gfx942", r"not run: fill: .*2048"),
        ("damaged_module", "emu-gfx942", r"not run: \(host code\): "),
    ],
)
def test_code_that_cannot_run_has_no_verdict(emulate, kernelgate, uses, scenario, device, words):
    assert re.search(words, emulate(uses, scenario, device=device, code=3).stderr)
    kernelgate("gate", "results", "results", code=3)


def test_no_kernel_is_no_verdict_and_the_words_reach_the_command_unchanged(emulate, kernelgate):
    words = ["[a,b]", "--json", "--", "", "++", "$HOME"]
    done = emulate("printf", "%s|", *words, code=3)
    assert done.stdout == "|".join(words) + "|"
    assert "no kernel ran" in done.stderr
    assert "no kernel ran" in kernelgate("gate", "results", "results", code=3).text


def test_bad_usage_is_named_and_writes_nothing(emulate, kernelgate, tmp_path):
    assert "emu-gfx942, emu-gfx950" in emulate("true", device="gfx942", code=2).stderr
    assert "no command" in emulate(code=2).stderr
    assert "cannot start ./absent" in emulate("./absent", code=2).stderr
    for out in ("", __file__, f"{__file__}/below"):
        done = emulate("echo", "it ran", options=["--out", out], code=2)
        assert (done.stdout, "is not a folder" in done.stderr) == ("", True)
    kernelgate("exec", "--", "true", code=2)
    assert not (tmp_path / "results").exists()


def test_children_and_programs_under_another_loader_are_counted(emulate, uses):
    headers = subprocess.check_output(["readelf", "-l", uses], text=True)
    loader = re.search(r"interpreter: (.*)\]", headers)[1]
    done = emulate("sh", "-c", '"$0" right & "$1" "$0" long_copy; wait', uses, loader, code=1)
    assert "2 kernels ran in 4 launches" in done.stderr
    assert line_of("long_copy") in done.stderr


@pytest.mark.parametrize(
    ("name", "version", "last_error"), [("so.6", 6, 0), ("so.7.2.1", 7, 101), ("so", 7, 101)]
)
def test_a_dlopen_of_any_path_gets_the_emulator_with_that_releases_rules(emulate, name, version, last_error):
    script = f"""import ctypes
hip, version = ctypes.CDLL("/opt/elsewhere/lib/libamdhip64.{name}"), ctypes.c_int()
print(hip.hipSetDevice(1), hip.hipRuntimeGetVersion(ctypes.byref(version)), hip.hipGetLastError())
print(version.value // 10**7)"""
    assert emulate(sys.executable, "-c", script, code=3).stdout == f"101 0 {last_error}\n{version}\n"


def test_gate_and_report_take_the_rows(emulate, kernelgate, uses, tmp_path):
    emulate(uses, "regression", options=["--out", "base"])
    emulate(uses, "regression", options=["--out", "same"])
    emulate(uses, "regression", options=["--out", "head"], env={"BREAK": "1"}, code=1)
    assert "emulat" in kernelgate("gate", "base", "same").text
    assert "write out of bounds" in kernelgate("gate", "base", "head", code=1).text
    kernelgate("gate", "head", "same")
    kernelgate("report", "base", "--out", "site")
    pages = "".join(page.read_text() for page in (tmp_path / "site").rglob("*.html"))
    assert "tile&lt;2, 3&gt;" in pages
