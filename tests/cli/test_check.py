"""What `check` catches, and how it says so."""

import re
import shlex
from xml.etree import ElementTree

import pytest


def causes(result):
    return {failure["check"] for failure in result.json["failures"]}


@pytest.mark.parametrize("variant", ["right", "jitters_openly", "truncates_openly"])
def test_a_right_kernel_passes(on, variant):
    result = on("check", "faulty", variant, "--json").json
    assert result["verdict"] == "pass"
    assert sum(case["evidence"] for case in result["cases"]) > 30


@pytest.mark.parametrize(
    ("variant", "check", "text"),
    [
        ("wrong", "bound", "y[0,8] is"),
        ("no_empty", "launch", "invalid configuration argument"),
        ("padding", "guard", "the padding after y[0,"),
        ("overrun", "guard", "0 bytes past its end"),
        ("underread", "crash", "bytes before the start of x"),
        ("clobber", "input", "x[0,0] has changed"),
        ("skips_nan", "unwritten", "still holds its poison, expected nan"),
        ("truncates", "bias", "towards zero"),
        ("jitters", "determinism", "in one and"),
        ("jitters_when_large", "determinism", "in one and"),
        ("trusts_workspace", "bound", "nan"),
        ("overruns_workspace", "guard", "past the workspace of 4 bytes"),
    ],
)
def test_each_check_catches_its_fault(on, variant, check, text):
    (failure,) = on("check", "faulty", variant, "--fail-fast", "--json", code=1).json["failures"]
    assert failure["check"] == check and text in failure["reason"], failure


def test_a_result_cached_by_address_is_caught(on):
    result = on("check", "faulty", "remembers", "--filter", "scale/dtype=f32 rows=2 cols=5", code=1)
    assert "with new data at the same addresses" in result.stdout


@pytest.mark.parametrize(
    ("variant", "status", "text"),
    [
        ("crash", "crash", "signal 6 (Aborted)\nabout to give up"),
        ("hang", "hang", "no answer in 2"),
        ("sticky", "crash", "illegal memory access"),
    ],
)
def test_one_case_fails_and_the_rest_go_on(on, rows, variant, status, text):
    on("check", "faulty", variant, "--timeout", 2, "--shrink", 0, code=1)
    ran = [row for row in rows("check") if row["status"] != "unsupported"]
    (failed,) = [row for row in ran if row["status"] != "pass"]
    assert failed["status"] == status and "cols=33" in failed["case"] and text in failed["reason"]
    assert len(ran) - ran.index(failed) > 10


def test_a_failure_is_grouped_shrunk_and_replayed(on, kernelgate):
    text = on("check", "faulty", "wrong", "--seed", 5, "--shrink", 60, code=1).stdout
    assert text.count("FAIL ") == 1
    assert re.search(r"FAIL scale/dtype=f32 rows=7 cols=769 on cpu \w+: wrong result\n  y\[0,8\] is", text)
    assert re.search(r"smallest failing case: dtype=\w+ rows=1 cols=9\n", text)
    words = shlex.split(re.search(r"replay: kernelgate (.*)", text)[1])
    first, second = (kernelgate(*words, "--json", code=1).json["cases"] for _ in range(2))
    assert len(first) == 1 and first == second
    words[words.index("--seed") + 1] = "6"
    assert kernelgate(*words, "--json", code=1).json["cases"] != first


def test_other_configurations_are_checked_and_named(on, kernelgate):
    on("check", "faulty", "wrong_when_wide", "--configs", "default")
    (failure,) = on("check", "faulty", "wrong_when_wide", "--json", code=1).json["failures"]
    assert failure["config"] == "wide=1"
    kernelgate(*shlex.split(failure["replay"])[1:], code=1)


def test_a_kernels_output_stays_out_of_the_json(on):
    result = on("check", "faulty", "chatty", "--filter", "scale/rows=1 cols=1", "--json")
    assert result.json["verdict"] == "pass" and "a line from the kernel" in result.stderr


def test_unordered_and_variable_outputs(on):
    on("check", "faulty", "right", "--filter", "positives")
    assert causes(on("check", "faulty", "wrong", "--filter", "positives", "--json", code=1)) == {"exact"}
    assert causes(on("check", "faulty", "stray", "--filter", "positives", "--json", code=1)) == {
        "stray-write"
    }


@pytest.mark.parametrize("op", ["thirds", "peak"], ids=["f64_through_a_float", "a_finite_minus_infinity"])
def test_a_slight_shortcut_is_caught(on, op):
    on("check", "faulty", "right", "--filter", op)
    assert causes(on("check", "faulty", "wrong", "--filter", op, "--json", code=1)) == {"bound"}


def test_a_bound_that_admits_zeros_is_no_evidence(on):
    assert (
        "the bound would admit all zeros"
        in on("check", "faulty", "zeros", "--filter", "vague", code=3).stdout
    )


def test_a_reference_that_expects_nothing_fails(on):
    assert (
        "says nothing about y[0,0]" in on("check", "faulty", "right", "--filter", "forgetful", code=1).stdout
    )


def test_an_op_with_no_suite_gives_no_verdict(on):
    assert "did you mean 'scale'?" in on("check", "faulty", "right", "--filter", "scael", code=3).stdout


def test_sentinels_serve_where_there_are_no_guards(on):
    on("check", "mock_gpu", "tunable")
    assert causes(on("check", "mock_gpu", "escapes", "--fail-fast", "--json", code=1)) == {"graph"}


def test_behaviour_is_checked_when_limits_allow_no_small_case(on):
    result = on("check", "mock_gpu", "escapes_when_wide", "--fail-fast", "--json", code=1)
    assert causes(result) == {"graph"}


def test_the_full_level_has_more_elements_than_a_capped_grid(on):
    words = ["--level", "full", "--filter", "scale/*cols=1032", "--shrink", 0, "--json"]
    assert causes(on("check", "faulty", "stops_early", *words, code=1)) == {"unwritten"}


EARLY_STARTS = {"MOCK_EARLY": "1"}


@pytest.mark.parametrize(
    ("variant", "text"),
    [
        ("reads_early", 'still writes x (if none ever does, declare settled("x")): y['),
        ("writes_early", "still writes y: y["),
    ],
)
def test_an_early_start_must_wait_for_the_previous_kernel(on, variant, text):
    result = on("check", "mock_gpu", variant, "--fail-fast", "--json", code=1, env=EARLY_STARTS)
    assert causes(result) == {"early-start"}
    assert text in result.json["failures"][0]["reason"]


def test_no_early_start_is_tried_where_the_device_has_none(on):
    on("check", "mock_gpu", "reads_early writes_early", env={"MOCK_EARLY": "refused"})


def test_a_settled_input_may_be_read_before_the_wait(on):
    summary = on("check", "mock_gpu", "reads_early_openly tunable", env=EARLY_STARTS).stdout
    assert "needs x not written by the previous kernel" in summary


def test_a_case_too_big_is_skipped_visibly(on):
    assert "too big for the device" in on("check", "mock_gpu", "tunable", "--level", "huge", code=3).stdout


@pytest.mark.parametrize(
    ("variant", "found"),
    [("right", set()), ("wrong", {"bound"}), ("padding", {"guard"}), ("clobber", {"input"})],
)
def test_a_case_too_big_for_the_host_is_sampled(on, variant, found):
    case = "scale/dtype=f32 rows=90 cols=9 pad=y:1000000"
    assert (
        causes(on("check", "faulty", variant, "--filter", case, "--shrink", 0, "--json", code=None)) == found
    )


@pytest.mark.parametrize(("variant", "found"), [("right", set()), ("stray", {"stray-write"})])
def test_a_sampled_case_leaves_the_rest_of_an_inout_tensor(on, variant, found):
    words = ["--filter", "put/slots=90 cols=9 pad=cache:1000000", "--shrink", 0, "--json"]
    result = on("check", "faulty", variant, *words, code=len(found))
    assert causes(result) == found


def test_a_reference_that_would_exhaust_the_host_is_skipped(on):
    (case,) = on("check", "faulty", "idle", "--filter", "greedy/n=170000000", "--json", code=3).json["cases"]
    assert case["status"] == "skipped" and "170000000 elements of x at once" in case["reason"]


def test_junit(on, tmp_path, rows):
    on("check", "faulty", "right crash", "--junit", "a b/junit.xml", "--shrink", 0, code=1)
    cases = ElementTree.parse(tmp_path / "a b/junit.xml").findall(".//testcase")
    statuses = [row["status"] for row in rows("check")]
    assert len(cases) == len(statuses)
    assert sum(case.find("failure") is not None for case in cases) == statuses.count("crash") == 1
    assert sum(case.find("skipped") is not None for case in cases) == statuses.count("unsupported") > 0


def test_a_filter_that_matches_nothing_gives_no_verdict(on):
    assert (
        "no case matches" in on("check", "faulty", "right", "--filter", "scale/*cols=77777*", code=3).stdout
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("colz=3", "did you mean 'cols'?"),
        ("rows=-1", "not '-1'"),
        ("dtype=f8", "one of f32, bf16"),
        ("rows=1 rows=2", "given twice"),
        ("pad=q:1", "the op allows only"),
        ("rows=999999999999 cols=999999999999", "more than 2^50"),
    ],
)
def test_a_bad_case_name_says_why(on, name, text):
    assert text in on("check", "faulty", "right", "--filter", f"scale/{name}", code=2).stderr


def test_shards_cover_every_case_once(on):
    def cases(*words):
        return [case["case"] for case in on("check", "faulty", "right", *words, "--json").json["cases"]]

    parts = [cases("--shard", f"{index}/3") for index in (1, 2, 3)]
    assert sorted(name for part in parts for name in part) == sorted(cases())
    assert max(map(len, parts)) - min(map(len, parts)) <= 1
    assert cases("--shard", "2/3", "--filter", "scale/*bf16*") == [
        name for name in parts[1] if "bf16" in name
    ]
    assert "from 1 to N" in on("check", "faulty", "right", "--shard", "0/3", code=2).stderr


def test_shapes_add_to_or_replace_the_cases(on, tmp_path):
    (tmp_path / "shapes.csv").write_text("dtype;rows;cols\nbf16;11;13\n")
    words = ["check", "faulty", "right", "--shapes", "scale=shapes.csv", "--json"]
    assert "dtype=bf16 rows=11 cols=13" in [case["case"] for case in on(*words).json["cases"]][1:]
    assert [case["case"] for case in on(*words, "--only-shapes").json["cases"]] == [
        "dtype=bf16 rows=11 cols=13"
    ]
    (tmp_path / "shapes.csv").write_text("dtype,rows\nf32,1\nf12,1\n")
    assert "shapes.csv, line 3" in on(*words, code=2).stderr
