"""What `pr` says of each kernel of a library, and of its cost, with no GPU."""

import json
import re
import shutil
import uuid

import pytest

from ..repository import Repository

UNCOALESCED = (
    "transpose.cu",
    "tile[i][lane] = x[(top + i) * side + left + lane]",
    "tile[lane][i] = x[(top + lane) * side + left + i]",
)
EXEMPTION = '[[exempt]]\nop = "(kernel)"\ncase = "negate"\nreason = "it needs two GPUs"\n'


@pytest.fixture
def library(root, emulator, tmp_path):
    """Each test has it in the same place, so that what one compiled serves the next."""
    folder = tmp_path.parent / "library-repository"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(root / "tests/sources/library", folder)
    made = Repository(folder, folder)
    made.commit()
    return made


@pytest.fixture
def pr(library, kernelgate, tmp_path):
    def run(*words, code=0):
        outputs = ("--json", "--sarif", tmp_path / "lines.sarif", "--markdown", tmp_path / "comment.md")
        device = ("--plugin", "emu", "--arch", "gfx942")
        found = kernelgate("pr", "HEAD", *device, *outputs, *words, code=code, cwd=library.folder).json
        found["states"] = {kernel["kernel"]: kernel["state"] for kernel in found["kernels"]}
        found["comment"] = (tmp_path / "comment.md").read_text()
        found["annotations"] = {
            (one["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"])
            for one in json.loads((tmp_path / "lines.sarif").read_text())["runs"][0]["results"]
            for place in [one["locations"][0]["physicalLocation"]]
        }
        return found

    return run


def test_a_change_of_nothing_has_identical_counts(library, pr):
    library.edit("transpose.cu", "namespace {", "// A comment moves every line.\nnamespace {")
    found = pr("--all")
    assert found["costs"] == [] and found["costs_identical"] == found["costs_compared"] >= 2
    assert found["states"] == {
        "gram": "agrees",
        "transpose": "agrees",
        "negate": "unchanged",
        "clear": "unchanged",
    }


def test_a_mistake_in_a_launcher_alone_fails_and_other_kernels_are_left_out(library, pr):
    library.edit("transpose.cu", "grid(side / 64, side / 64)", "grid(side / 64, 1)")
    found = pr(code=1)
    assert (found["states"]["transpose"], found["states"]["gram"]) == ("differs", "unchanged")
    assert {finding["op"] for finding in found["findings"]} == {"transpose"}
    assert ("differs", "transpose.cu", library.line_of("transpose.cu", "__global__")) in found["annotations"]
    assert "1 kernel differs, 3 are as in the base" in found["comment"]


def test_only_the_edited_source_is_compiled_again(library, kernelgate):
    words = ("build", library.folder, "--plugin", "emu", "--arch", "gfx942")
    kernelgate(*words)
    library.edit("gram.cu", "using Four", f"// {uuid.uuid4()}\nusing Four")
    assert re.findall("compiling (.*) for", kernelgate(*words).stderr) == ["gram.cu"]


def test_a_changed_file_that_no_source_explains_leaves_nothing_out(library, pr):
    (library.folder / "table.bin").write_text("1")
    library.git("add", "table.bin")
    library.edit("transpose.cu", "i += 4", "i = i + 4")
    assert pr()["states"]["gram"] == "agrees"


def test_a_changed_kernel_that_nothing_ran_gives_no_verdict_until_it_is_exempt(library, pr):
    library.edit("unbound.cu", "-value", "value")
    found = pr(code=3)
    assert (found["states"]["negate"], found["states"]["clear"]) == ("never_ran", "unchanged")
    assert found["annotations"] == {("never-ran", "unbound.cu", library.line_of("unbound.cu", "void negate"))}
    (library.folder / "kernelgate.toml").write_text(EXEMPTION)
    pr(code=3)
    assert pr("--approved")["states"]["negate"] == "exempt"


def test_a_line_that_blocks_a_kernel_is_named(library, pr):
    library.edit(
        "unbound.cu", "{ return -value; }", '{\n  asm("neg.f32 %0, %0;" : "+f"(value));\n  return value;\n}'
    )
    found = pr(code=1)
    line = library.line_of("unbound.cu", "asm(")
    assert found["states"]["negate"] == "blocked" and ("blocked", "unbound.cu", line) in found["annotations"]
    assert f"unbound.cu:{line}" in found["comment"]


@pytest.mark.parametrize(
    ("edit", "line", "words"),
    [
        (UNCOALESCED, "= x[", "is uncoalesced"),
        (("transpose.cu", "[64][65]", "[64][64]"), "value = tile", "more bank conflicts"),
        (("gram.cu", "__gfx942__", "__gfx950__"), "sums[i] +=", "are no longer used"),
    ],
    ids=["uncoalesced", "bank conflict", "matrix cores"],
)
def test_a_dearer_line_is_named_and_leads_the_comment(library, pr, edit, line, words):
    library.edit(*edit)
    found = pr()
    number = library.line_of(edit[0], line)
    named = found["costs"][0]["lines"][0]
    assert named["where"].endswith(f"{edit[0]}:{number}") and words in named["what"]
    assert ("dearer", edit[0], number) in found["annotations"]
    assert words in "\n".join(found["comment"].splitlines()[:10])


def test_a_dearer_kernel_fails_where_the_project_opts_in(library, pr):
    (library.folder / "kernelgate.toml").write_text('[gate]\ncost_archs = ["gfx942"]\n')
    library.commit()
    library.edit(*UNCOALESCED)
    assert pr(code=1)["costs"][0]["fails"]
    (library.folder / "kernelgate.toml").write_text("")
    assert pr(code=1)["costs"][0]["fails"]
