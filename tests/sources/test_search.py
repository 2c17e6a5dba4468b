"""Coverage, the search that it guides, and huge cases of which a sample of the blocks runs."""

import csv
import re
import shlex
from xml.etree import ElementTree

import pytest

SIM = ["--plugin=sim", "--device=wave32"]
DEVICES = {"sim": SIM, "amd": ["--device=emu-gfx942"], "nvidia": ["--device=emu-sm_80"]}
PAST_SIGNED = "copy/rows=422708 cols=5120"
PAST_UNSIGNED = "copy/rows=1048576 cols=5120"


@pytest.fixture
def project(root):
    return root / "tests/sources/paths"


@pytest.fixture
def check(kernelgate, project):
    def run(variant, *more, code, device=SIM):
        branch = "@cuda" if device == SIM else ""
        words = [*device, "--shrink=0", f"--variant={variant}{branch}", "--json", *more]
        return kernelgate("check", project, *words, code=code)

    return run


@pytest.fixture(params=DEVICES)
def device(request):
    for needed in {"sim": [], "amd": ["emulator"], "nvidia": ["emulator", "nvcc"]}[request.param]:
        request.getfixturevalue(needed)
    return DEVICES[request.param]


@pytest.fixture
def line(project):
    lines = (project / "kernels.cu").read_text().splitlines()
    return lambda comment: next(at for at, text in enumerate(lines, 1) if text.endswith(f"// {comment}"))


def searched(result):
    return [case for case in result.json["cases"] if case["searched"]]


def line_counts(lcov):
    return {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)$", lcov.read_text(), re.M)}


def test_a_pass_says_what_never_ran(check, device, line, tmp_path):
    result = check("right", "--lcov=all.info", code=0, device=device)
    counts = line_counts(tmp_path / "all.info")
    marked = ["always", "fast", "never in the kernel", "never in the launcher"]
    assert [counts[line(comment)] for comment in marked] == [1, 1, 0, 0]
    coverage = result.json["coverage"]
    assert coverage["lines"] == {"ran": sum(counts.values()), "total": len(counts)}
    assert 0 < coverage["branches"]["ran"] < coverage["branches"]["total"]
    assert "copy_rows<unsigned int, unsigned long>" in coverage["never_ran"]
    assert "copy_rows<uint4, unsigned long>" not in coverage["never_ran"]
    (caveat,) = [one["text"] for one in result.json["caveats"] if one["kind"] == "coverage"]
    assert re.match(
        rf"[\d.]+% of \d+ lines, .*; never ran: kernels.cu:(\d+, )?{line('never in the kernel')}\b", caveat
    )
    assert (tmp_path / "all.info").read_text() == next(tmp_path.glob("results/coverage-*.info")).read_text()


def test_without_the_search_the_fast_path_is_named_as_never_run(check, line, tmp_path):
    assert not searched(check("unaligned", "--search=0", "--lcov=all.info", code=0))
    assert line_counts(tmp_path / "all.info")[line("fast")] == 0


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("variant", "offset"), [("unaligned", 1), ("half_aligned", 4)])
def test_a_fast_path_meets_a_misaligned_pointer(check, variant, offset, seed):
    failure = check(variant, f"--seed={seed}", code=1).json["failures"][0]
    assert failure["check"] == "alignment" and failure["searched"]
    assert re.fullmatch(rf"rows=\d+ cols=1480 offset=[xy]:{offset}", failure["case"])


def test_the_emulator_follows_the_launchers_comparisons_too(check, emulator, nvcc):
    failure = check("unaligned", code=1, device=DEVICES["nvidia"]).json["failures"][0]
    assert "cols=1480" in failure["case"]


def test_a_search_repeats_and_its_failure_replays(check, kernelgate, tmp_path):
    first, second = (check("unaligned", "--junit=tests.xml", code=1) for _ in range(2))
    assert searched(first) == searched(second)
    assert first.json["coverage"] == second.json["coverage"]
    assert "misaligned" in kernelgate(*shlex.split(first.json["failures"][0]["replay"])[1:], code=1).stdout
    tests = ElementTree.parse(tmp_path / "tests.xml").iter("testcase")
    assert [test.get("name") for test in tests if test.find("failure") is not None] == ["search"]


def test_one_shard_has_the_search(check):
    shards = [check("unaligned", f"--shard={index}/3", code=None) for index in (1, 2, 3)]
    assert sorted(shard.returncode for shard in shards) == [0, 0, 1]


def test_a_kernel_that_refuses_every_fixed_case_gets_others(check):
    check("refuses_most", "--search=0", code=3)
    passed = [case["case"] for case in searched(check("refuses_most", code=0)) if case["evidence"]]
    assert len(passed) >= 10
    assert any("offset=" in case for case in passed)
    shards = [check("refuses_most", f"--shard={index}/2", code=None).json["no_verdict"] for index in (1, 2)]
    assert sorted(shards) == [[], ["nothing ran: every case was unsupported or skipped"]]


def test_searched_cases_are_never_lost_coverage(check, kernelgate):
    assert searched(check("right", "--out=base", code=0))
    check("right", "--search=0", "--out=head", code=0)
    kernelgate("gate", "base", "head")
    check("right", "--search=0", "--out=base", code=0)
    kernelgate("gate", "base", "--latest")


def test_an_old_fault_that_another_search_finds_is_not_new(check, kernelgate, tmp_path):
    check("unaligned", "--out=base", code=1)
    check("unaligned", "--out=head", code=1)
    (file,) = tmp_path.glob("head/*/check-*.csv")
    file.write_bytes(file.read_bytes().replace(b"cols=1480", b"cols=2960"))
    kernelgate("gate", "base", "head")
    check("unaligned", "--search=0", "--out=unsearched", code=0)
    kernelgate("gate", "unsearched", "head", code=1)


def test_a_known_failure_that_only_the_search_finds_excuses_its_like(check, tmp_path):
    last = [
        case
        for case in searched(check("unaligned", code=1))
        if case["status"] == "fail" and "x:1" in case["case"]
    ][-1]
    for pattern in (last["case"], "*"):
        entry = f'[[known_failure]]\nop = "copy"\ncase = "{pattern}"\nreason = "reported"\n'
        (tmp_path / "kernelgate.toml").write_text(entry)
        statuses = {
            case["status"] for case in searched(check("unaligned", code=None)) if "x:1" in case["case"]
        }
        assert statuses - {"pass"} == {"known_failure"}
        check("unaligned", "--search=0", code=0)


def test_kept_cases_run_without_a_search_and_the_file_loses_nothing(check, tmp_path):
    kept = tmp_path / "kept.csv"
    kept.write_text("why;Op;Case\nfrom a report, long ago;copy;rows=3 cols=11\n", encoding="utf-16")
    found = {case["case"] for case in searched(check("unaligned", "--keep=kept.csv", code=1))}
    first, *added = csv.DictReader(kept.open(encoding="utf-8"))
    assert first == {"why": "from a report, long ago", "Op": "copy", "Case": "rows=3 cols=11"}
    assert {row["Case"] for row in added} == found
    before = kept.read_bytes()
    again = check("unaligned", "--search=0", "--cases=kept.csv", "--keep=kept.csv", code=1)
    assert found | {"rows=3 cols=11"} <= {case["case"] for case in again.json["cases"]}
    assert kept.read_bytes() == before


def test_the_frozen_file_of_kept_cases_opens(check, root):
    cases = check("right", "--search=0", "--cases", root / "tests/fixtures/config/kept-cases.csv", code=0)
    assert "rows=8 cols=1480 offset=x:1" in {case["case"] for case in cases.json["cases"]}


@pytest.mark.parametrize(
    ("row", "message"),
    [("cpoy,rows=1", "did you mean 'copy'"), ("copy,depth=1", "line 2"), ("copy,", "line 2, column case")],
)
def test_a_bad_kept_case_is_named(check, tmp_path, row, message):
    (tmp_path / "kept.csv").write_text(f"op,case\n{row}\n")
    assert message in check("right", "--cases=kept.csv", code=2).stderr


@pytest.mark.parametrize(
    ("variant", "case", "code"),
    [
        ("wide", PAST_SIGNED, 0),
        ("wide", PAST_UNSIGNED, 0),
        ("signed", PAST_SIGNED, 1),
        ("unsigned", PAST_SIGNED, 0),
        ("unsigned", PAST_UNSIGNED, 1),
    ],
)
def test_a_dense_offset_must_have_64_bits(check, device, variant, case, code):
    check(variant, "--filter", case, code=code, device=device)


def test_a_finding_in_a_sample_is_a_failure(check, device, line):
    (failure,) = check("signed", "--filter", PAST_SIGNED, code=1, device=device).json["failures"]
    assert f"kernels.cu:{line('always')}" in failure["reason"]


@pytest.mark.parametrize(("variant", "code"), [("capped", 1), ("capped_with_loop", 0)])
def test_a_grid_that_is_cut_to_a_limit_needs_a_loop(check, variant, code):
    check(variant, "--filter=copy/rows=4195000 cols=1", code=code)


def test_what_an_earlier_launch_wrote_is_not_held_against_blocks_that_did_not_run(check):
    check("clears_first", "--filter", PAST_SIGNED, code=0)


def test_the_huge_level_passes_each_threshold(check):
    cases = {case["case"]: case for case in check("wide", "--level=huge", code=1).json["cases"]}
    assert [cases[name.removeprefix("copy/")]["status"] for name in (PAST_SIGNED, PAST_UNSIGNED)] == [
        "pass"
    ] * 2
    (failed,) = [case for case in cases.values() if case["status"] == "fail"]
    assert failed["case"] == "rows=2164260864 cols=1" and "invalid configuration" in failed["reason"]


@pytest.mark.parametrize(
    ("variant", "why"), [("tickets", "depend on each other"), ("twice", "more work follows")]
)
def test_a_sample_that_could_mislead_gives_no_verdict(check, variant, why):
    assert why in check(variant, "--filter", PAST_SIGNED, code=3).json["no_verdict"][0]
