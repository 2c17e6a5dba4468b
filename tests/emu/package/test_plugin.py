"""`pytest --kernelgate` on a project of Triton kernels."""

import json
import subprocess
import sys

import pytest

from .conftest import PROJECTS


def line_of(comment):
    lines = (PROJECTS / "norms/kernels.py").read_text().splitlines()
    return f"kernels.py:{next(number for number, line in enumerate(lines, 1) if comment in line)}"


@pytest.fixture(scope="module", params=["emu-gfx942", "emu-sm_90"])
def run(request, copy_project, run_pytest):
    workers = ["-n", "2"] if request.param == "emu-sm_90" else []
    return run_pytest(copy_project("norms", request.param), request.param, "--ignore=test_port.py", *workers)


def test_right_kernels_and_the_device_pass(run):
    rows = [row for row in run.rows() if row["case"].startswith(("test_right.py", "test_device.py"))]
    assert [row for row in rows if row["status"] != "pass"] == []
    assert sum(row["op"] == "(test)" for row in rows) == 13
    assert {row["op"] for row in rows} == {"(test)", "rms_norm", "double", "subtract_last"}


@pytest.mark.parametrize(
    "name", ["test_overrun", "test_overrun_that_is_expected_to_fail", "test_overrun_in_a_child"]
)
def test_a_finding_fails_its_test_and_names_both_lines(run, name):
    outcome, text = run.outcome(name)
    assert (run.code, outcome) == (1, "failure")
    assert f"double: write out of bounds at {line_of('The store of double')}" in text
    assert f"launched at {line_of('The launch of double')}" in text


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("test_unwritten", "[uninitialised]"),
        ("test_race", "[race]"),
        ("test_crash", "Segmentation fault"),
        ("test_last_configuration_is_wrong", "assert False"),
    ],
)
def test_other_failures(run, name, words):
    outcome, text = run.outcome(name)
    assert outcome == "failure" and words in text


def test_the_wrong_configuration_is_named(run):
    assert "negate_in_one_block: BLOCK: 64" in run.output


def test_subtests_marks_and_fixtures_count(run):
    rows = [row for row in run.rows() if row["op"] == "(test)" and "pytest_features" in row["case"]]
    assert len(rows) == 5
    assert [row["status"] for row in rows] == ["fail" if "wrong" in row["case"] else "pass" for row in rows]
    assert run.outcome("test_wrong_in_a_subtest")[0] == "failure"


def test_a_crash_costs_one_test(run):
    assert run.outcome("test_after_all_those") == ("passed", "")


def test_a_kernel_that_no_test_launched_has_a_row(run):
    assert [row["op"] for row in run.rows() if row["status"] == "compiled_only"] == ["forgotten", "product"]


def test_what_cannot_run_has_no_verdict_until_it_is_exempted(copy_project, run_pytest):
    """The test that follows the one that never starts is in another file."""
    folder, chosen = copy_project("norms", "no-verdict"), ["-k", "swallowed or large or third_device"]
    run = run_pytest(folder, "emu-gfx942", *chosen)
    assert run.code == 3
    assert "test_graph_whose_error_is_swallowed: a graph of PyTorch's ops is not emulated" in run.output
    assert "test_large[20000]: with aten::mm it would take" in run.output
    assert "test_large[30000]: it is as large as test_large[20000]" in run.output
    exemptions = [
        f'[[exempt]]\nop = "(test)"\ncase = "*{name}*"\nreason = "needs a card"\n'
        for name in ("graph", "large")
    ]
    (folder / "kernelgate.toml").write_text("".join(exemptions))
    assert run_pytest(folder, "emu-gfx942", *chosen).code == 0


def test_a_waiver_excuses_one_kind_in_one_kernel(copy_project, run_pytest):
    folder = copy_project("norms", "waivers")
    waivers = [
        f'[[waive]]\nkind = "{kind}"\nkernel = "doub*"\nreason = "known"\n' for kind in ("bounds", "race")
    ]
    (folder / "kernelgate.toml").write_text("".join(waivers))
    run = run_pytest(
        folder, "emu-gfx942", *(f"test_faulty.py::test_{name}" for name in ("overrun", "unwritten", "race"))
    )
    assert [run.outcome(f"test_{name}")[0] for name in ("overrun", "unwritten", "race")] == [
        "passed",
        "failure",
        "failure",
    ]
    assert "bounds in doub* (known)" in next(row for row in run.rows() if row["op"] == "double")["caveats"]


def test_the_report_takes_the_results(run, kernelgate, tmp_path):
    kernelgate("report", run.folder / "results", "--out", tmp_path / "site", code=None)
    assert "write out of bounds" in "".join(page.read_text() for page in (tmp_path / "site").rglob("*.html"))


def test_two_devices_differ_only_where_a_branch_is_wrong(copy_project, run_pytest):
    run = run_pytest(copy_project("norms", "compared"), "emu-sm_90,emu-gfx942", "test_port.py")
    failures = [row for row in run.rows() if row["status"] == "fail"]
    assert run.code == 1
    assert [(row["op"], row["check"], row["case"].partition("[")[2]) for row in failures] == [
        ("rms_norm", "difference", f"0.03-torch.{name}]") for name in ("bfloat16", "float32")
    ]
    assert all("in call 2 of this test" in row["reason"] for row in failures)
    assert "11 calls compared with emu-sm_90" in run.output


def test_another_release_of_pytorch_is_named(emulate, environment, tmp_path):
    (tmp_path / "torch.py").write_text('__version__ = "1.13.1"\n')
    done = emulate(sys.executable, "-c", "import torch", env=environment, code=3)
    assert "and this is 1.13.1" in done.stderr


def test_pr_fails_what_is_new_and_asks_about_edited_tests(copy_project, kernelgate, environment):
    folder = copy_project("norms", "reviewed")
    (folder / "conftest.py").write_text("TOLERANCE = 1\n")
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Base"],
    ):
        subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)

    def review(file, old, new, code):
        subprocess.run(["git", "checkout", "."], cwd=folder, check=True, capture_output=True)
        (folder / file).write_text((folder / file).read_text().replace(old, new))
        words = [
            "pr",
            "HEAD",
            "--pytest",
            "--arch",
            "gfx942",
            "--json",
            "--",
            "-k",
            "third_device or unwritten or after_all",
        ]
        return json.dumps(kernelgate(*words, cwd=folder, env=environment, code=code).json)

    assert "1 existing finding" in review("test_faulty.py", "import sys\n", "import sys\nimport os\n", 0)
    review("kernels.py", "@triton.jit\ndef forgotten", "def forgotten", 0)
    assert "forgotten at kernels.py" in review("kernels.py", "tl.store(x, 0)", "tl.store(x, 1)", 3)
    assert "tests in conftest.py" in review("conftest.py", "1", "2", 3)
    assert "tests in test_faulty.py" in review("test_faulty.py", "those():\n", "those():\n    pass\n", 3)
    unwritten = '    kernels.doubled(torch.empty(100, device="cuda"))\n'
    for fault in ("test_overrun()", "assert False"):
        assert "new finding" in review("test_faulty.py", unwritten, f"{unwritten}    {fault}\n", 1)
    assert "test_after_all_those" in review("kernels.py", "2 * value", "3 * value", 1)
    assert "removes lines of the tests in test_faulty.py" in review("test_faulty.py", "== [2, 2, 2]", "", 3)
