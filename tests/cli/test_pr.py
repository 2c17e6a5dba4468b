"""pr and ab on a small cpu project in a scratch git repository."""

import shutil

import pytest

from ..repository import Repository

KERNEL = "row_sum_cpu.cpp"
WRONG = ("0.0F)", "x.size(1) == 512 ? 1e6F : 0.0F)")
UNTIMED = ("--filter", "row_sum/*cols=1", "--filter", "row_sum/*cols=512")
SLOW = ("kDuration(100)", "kDuration(150)")


class Project(Repository):
    """The rehearsal's op, whose cpu kernel waits out a fixed time, so that a busy machine hardly matters."""

    def __init__(self, root, repository, kernelgate, cache):
        (repository / "my kernels").mkdir(parents=True)
        super().__init__(repository, repository / "my kernels")
        for name in ("suite.cpp", KERNEL):
            shutil.copy(root / "scripts/ci/rehearsal" / name, self.folder)
        (self.folder / "kernelgate.toml").write_text("[gate]\nfloor_pct = 20\n")
        environment = {"KERNELGATE_CACHE": str(cache), "KERNELGATE_LOCK_DIR": str(repository.parent)}
        self.run = lambda *words, code=0: kernelgate(*words, code=code, cwd=repository, env=environment)

    def pr(self, *words, code):
        return self.run("pr", "HEAD", self.folder.name, "--json", *words, code=code).json

    def plugin(self):
        """Its kernels and its suite, as built now."""
        built = self.run("build", self.folder, "--json").json
        return built["plugins"][0]["path"], built["suites"][0]


@pytest.fixture
def project(root, kernelgate, cache, tmp_path):
    """Each test has it in the same place, so that what one compiled serves the next."""
    repository = tmp_path.parent / "pr-repository"
    shutil.rmtree(repository, ignore_errors=True)
    made = Project(root, repository, kernelgate, cache)
    made.commit()
    return made


def states(found):
    return {finding["state"] for finding in found["findings"]}


def test_a_clean_change_passes_and_leaves_the_repository_alone(project):
    found = project.pr(code=0)
    assert (found["counts"]["same"], found["findings"], found["to_approve"]) == (2, [], [])
    assert project.git("status", "--porcelain", "--ignored") == b""


def test_a_wrong_change_cannot_excuse_itself(project):
    project.edit(KERNEL, *WRONG)
    project.edit("suite.cpp", ".most = 512", ".most = 256")
    project.edit(
        "kernelgate.toml", "[gate]", '[[known_failure]]\nop = "row_sum"\nreason = "trust me"\n[gate]'
    )
    found = project.pr(*UNTIMED, code=1)
    assert states(found) == {"new"}
    assert any("cols=512" in finding["case"] for finding in found["findings"])
    assert found["to_approve"] == [
        "Changes the suite's file suite.cpp.",
        "Adds the known failure row_sum/* (trust me).",
    ]


def test_nor_can_it_by_adding_the_first_rules_in_the_working_folder(project):
    (project.folder / "kernelgate.toml").unlink()
    project.commit()
    project.edit(KERNEL, *WRONG)
    (project.repository / "kernelgate.toml").write_text(
        '[[known_failure]]\nop = "row_sum"\nreason = "trust me"\n'
    )
    assert states(project.pr(*UNTIMED, code=1)) == {"new"}


def test_a_suite_beside_its_kernel_cannot_be_changed_through_another_file(project):
    project.edit("suite.cpp", 'io.row("x", row)', 'io.row("x", pick(row))')
    project.edit(KERNEL, "+ row * x", "+ pick(row) * x")
    parts = [(project.folder / name).read_text() for name in ("suite.cpp", KERNEL)]
    (project.folder / "suite.cpp").unlink()
    (project.folder / KERNEL).write_text("long pick(long row);\n" + "".join(parts))
    (project.folder / "pick.cpp").write_text("long pick(long row) { return row; }\n")
    project.commit()
    project.edit("pick.cpp", "return row", "return row / 2")
    assert states(project.pr(*UNTIMED, code=1)) == {"new"}


def test_a_slow_change_cannot_raise_its_own_floor(project):
    project.edit(KERNEL, *SLOW)
    project.edit("kernelgate.toml", "20", "90")
    found = project.pr(code=1)
    assert found["counts"]["slower"] == 2
    assert "Adds a floor of 90%." in found["to_approve"]


def test_a_finding_that_is_already_there_or_fixed_does_not_fail(project):
    project.edit(KERNEL, *WRONG)
    project.commit()
    assert states(project.pr(*UNTIMED, code=0)) == {"existing"}
    project.edit(KERNEL, *reversed(WRONG))
    assert states(project.pr(*UNTIMED, code=0)) == {"fixed"}


BINDING = 'KG_KERNEL("row_sum", "paced", launch)'


def test_a_looser_bound_waits_for_approval_and_a_tighter_one_does_not(project):
    project.edit(KERNEL, BINDING, BINDING + '.looser_bound(8, "sums in any order")')
    assert "adds a looser bound" in project.pr(*UNTIMED, code=3)["summary"]
    assert project.pr(*UNTIMED, "--approved", code=0)["caveats"][0]["kind"] == "looser_bound"
    project.commit()
    project.edit(KERNEL, '(8, "sums in any order")', '(4, "sums in pairs")')
    project.pr(*UNTIMED, code=0)


def test_the_fix_of_a_base_that_does_not_build_waits_for_approval(project):
    good = (project.folder / KERNEL).read_text()
    (project.folder / KERNEL).write_text("int first = no_such_name;\n" + good)
    project.commit()
    (project.folder / KERNEL).write_text("\nint first = no_such_name;\n" + good)
    assert states(project.pr(*UNTIMED, code=3)) == {"existing"}
    (project.folder / KERNEL).write_text("int first = no_such_name; int second = nor_this;\n" + good)
    assert states(project.pr(*UNTIMED, code=1)) == {"new"}
    (project.folder / KERNEL).write_text(good)
    assert "The base does not compile" in project.pr(*UNTIMED, code=3)["summary"]
    project.pr(*UNTIMED, "--approved", code=0)


@pytest.mark.parametrize(
    "way",
    [
        "flag",
        *(
            pytest.param(way, marks=pytest.mark.long)
            for way in ("system_flag", "environment", "absolute_in_config")
        ),
    ],
)
def test_the_base_is_built_with_its_own_headers(project, way, monkeypatch):
    include = project.repository / "include"
    include.mkdir()
    (include / "start.h").write_text("constexpr float kStart = 0;\n")
    project.edit(KERNEL, "0.0F)", "kStart)")
    project.edit(KERNEL, "namespace {", "#include <start.h>\nnamespace {")
    words = {"flag": ["--flag=-Iinclude"], "system_flag": ["--flag=-isystem", f"--flag={include}"]}.get(
        way, []
    )
    if way == "environment":
        monkeypatch.setenv("CPATH", str(include))
    if way == "absolute_in_config":
        project.edit("kernelgate.toml", "[gate]", f'includes = ["{include}"]\n[gate]')
    project.commit()
    (include / "start.h").write_text("constexpr float kStart = 100;\n")
    assert states(project.pr(*UNTIMED, *words, code=1)) == {"new"}


def test_a_submodule_that_lacks_the_bases_commit_gives_no_verdict(project):
    project.git("init", "-q", "part")
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},part")
    project.git("commit", "-q", "-m", "Pin a part")
    assert "The submodule part lacks" in project.pr(*UNTIMED, code=3)["summary"]


def test_code_that_does_not_compile_fails(project):
    (project.folder / KERNEL).write_text('KG_KERNEL("row_sum", "paced", oops\n')
    [finding] = project.pr(code=1)["findings"]
    assert (finding["state"], finding["check"]) == ("new", "compile")


def test_a_project_that_is_not_in_the_base_is_only_checked(project):
    project.git("rm", "-qr", "--cached", ".")
    project.git("commit", "-q", "-m", "Remove it")
    assert "not in the base" in " ".join(project.pr(code=0)["notes"])


def test_an_unknown_revision_is_bad_input(project):
    assert "'nowhere' is not a commit" in project.run("pr", "nowhere", project.folder, code=2).stderr


def test_ab_finds_a_slower_build_and_keeps_its_runs(project, tmp_path):
    base, suite = project.plugin()
    project.edit(KERNEL, *SLOW)
    head, _ = project.plugin()
    options = ("--suite", suite, "--floor", 20, "--json")
    found = project.run("ab", base, head, *options, "--out", tmp_path, code=1).json
    assert [case["ratio"] for case in found["cases"]] == pytest.approx([1.5, 1.5], rel=0.2)
    [kept] = tmp_path.glob("ab-*")
    assert len(list(kept.glob("head/*/bench*.csv"))) == max(case["head_runs"] for case in found["cases"])


def test_ab_without_a_plugin_has_no_verdict_and_still_writes_its_documents(kernelgate, tmp_path):
    done = kernelgate("ab", "./none.so", "cpu", "--json", "--markdown", "m.md", code=3)
    assert "none.so is unavailable" in done.stderr
    assert (done.json["verdict"], done.json["cases"]) == ("inconclusive", [])
    assert "the base could not be timed" in (tmp_path / "m.md").read_text()


def test_ab_fails_a_plugin_that_dies_with_no_row(kernelgate, plugin):
    assert "the base could not be timed" in kernelgate("ab", plugin("crash_on_load"), "cpu", code=1).stderr


CROWDED = """#include <hip/hip_runtime.h>
__global__ /* limit */ void crowded(const volatile float* x, volatile float* y) {
  float held[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) held[i] = x[i];
#pragma unroll
  for (int i = 63; i >= 0; --i) y[i] = held[i];
}
"""


def test_a_new_spill_fails(project):
    source = project.folder / "alone/crowded.hip"
    source.parent.mkdir()
    source.write_text(CROWDED)
    project.commit()
    project.edit(source, "/* limit */", "__attribute__((amdgpu_num_vgpr(24)))")
    options = ("--plugin", "hip", "--arch", "gfx90a", "--json")
    if project.run("build", source, *options, code=None).returncode == 3:
        pytest.skip("no HIP compiler")
    [error] = project.run("pr", "HEAD", source, *options, code=1).json["errors"]
    assert "SPILL" in error
    assert "crowded on gfx90a" in error
