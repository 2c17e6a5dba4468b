"""What shapes a verdict on a user's source reaches the files, the gate and a pull request's comment."""

import shutil
import subprocess

import pytest

BINDING = 'KG_KERNEL("row_sum", "wave", launch)'
FEW = ("--filter", "row_sum/dtype=f32 rows=2 cols=70")


@pytest.fixture
def project(root, tmp_path):
    """A CUDA kernel with one line that ROCm rejects. It returns a function that edits the kernel."""
    (tmp_path / "k").mkdir()
    for name in ("suite.cpp", "row_sum.cu"):
        shutil.copy(root / "scripts/ci/rehearsal" / name, tmp_path / "k")

    def edit(old, new):
        source = tmp_path / "k/row_sum.cu"
        assert old in source.read_text()
        source.write_text(source.read_text().replace(old, new))

    return edit


def commit(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "k"], [*identity, "commit", "-qm", "The base"]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def kinds(result):
    return {caveat["kind"]: caveat["text"] for caveat in result.json["caveats"]}


def test_translation_and_an_unused_waiver_reach_the_gate_and_the_report(kernelgate, project, tmp_path):
    project(BINDING, BINDING + '.waive("race", "no_such_function", "*", "left over")')
    found = kinds(kernelgate("check", "k", "--plugin", "sim", "--json"))
    assert found.keys() == {"translated", "rejected_line", "unused_waiver", "coverage"}
    assert found["rejected_line"].startswith("k/row_sum.cu:13: ")
    assert kinds(kernelgate("gate", "results", "results", *FEW[:1], "*/*cols=1", "--json")) == found
    kernelgate("report", "results", "--out", "site")
    for page in ("index.html", "summary.md"):
        text = (tmp_path / "site" / page).read_text()
        assert "as translated" in text and "sum.cu:13" in text and "left over" in text


def test_a_port_of_the_authors_own_fails_on_a_line_that_rocm_rejects(kernelgate, project):
    project("namespace {", "#ifdef USE_ROCM\n#define MY_PORT 1\n#endif\nnamespace {")
    failures = kernelgate("check", "k", "--plugin", "sim", *FEW, "--json", code=1).json["failures"]
    assert {(failure["variant"], failure["check"]) for failure in failures} == {("wave@amd", "compile")}
    assert failures[0]["reason"].startswith("k/row_sum.cu:16: ROCm rejects")


def test_what_the_simulator_cannot_run_gives_no_verdict(kernelgate, project):
    project("float sum = 0;", 'float sum = 0;\n  if (cols == 33) asm volatile("membar.gl;");')
    [said] = kernelgate("check", "k", "--plugin", "sim", "--variant", "*@cuda", "--json", code=3).json[
        "no_verdict"
    ]
    assert "could not run 1 case" in said and "cols=33" in said


def test_a_suite_of_the_project_needs_a_kernel(kernelgate, project, tmp_path):
    suite = (tmp_path / "k/suite.cpp").read_text()
    (tmp_path / "k/other.cpp").write_text(suite.replace("row_sum", "row_total"))
    words = ("--plugin", "sim", "--json")
    [said] = kernelgate("check", "k", *words, code=3).json["no_verdict"]
    assert said.startswith("row_total: ")
    kernelgate("check", "k", *words, *FEW)
    kernelgate("check", "k/row_sum.cu", *words)


def test_a_new_rejected_line_waits_for_approval_and_a_moved_one_does_not(kernelgate, project, tmp_path):
    commit(tmp_path)
    pr = ("pr", "HEAD", "k", "--plugin", "sim", *FEW, "--json", "--markdown", "comment.md")
    project("namespace {", "// A comment.\nnamespace {")
    assert kernelgate(*pr).json["to_approve"] == []
    assert "sum.cu:14" in (tmp_path / "comment.md").read_text()

    project("if (threadIdx.x == 0)", "sum = __shfl_sync(0xffffffff, sum, 0);\n  if (threadIdx.x == 0)")
    waiting = kernelgate(*pr, code=3).json
    assert waiting["to_approve"] == ["Adds a line that ROCm rejects, at k/row_sum.cu:16."]
    kernelgate(*pr, "--approved")
