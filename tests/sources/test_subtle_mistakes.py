"""Mistakes that need special data, findings that could hide each other, and what only looks wrong."""

import re

import pytest

MASKED = "softmax/dtype=f32 rows=7 cols=33 values=masked"
RESIDUAL = "rms_norm/dtype=f16 rows=7 cols=33 weight=0 residual=1"


@pytest.fixture
def check(kernelgate, root):
    def run(variant, selected, *more, code):
        words = [
            "--plugin=sim",
            "--device=wave32",
            "--shrink=0",
            f"--variant={variant}@cuda",
            "--filter",
            selected,
        ]
        return kernelgate("check", root / "tests/sources/subtle", *words, *more, code=code)

    return run


def failed(result):
    return [case for case in result.json["cases"] if case["status"] == "fail"]


def test_a_kernel_may_read_what_the_op_ignores(check):
    passed = [
        one["case"]
        for one in check("right", "attend", "--json", code=0).json["cases"]
        if one["status"] == "pass"
    ]
    assert {name.split()[-1] for name in passed} >= {"kg_ignored=nan", "kg_opposed=q", "kg_opposed=k"}


def test_a_result_that_depends_on_it_fails_only_the_added_cases(check):
    cases = failed(check("weighs_junk", "attend", "--json", code=1))
    assert all(case["case"].endswith("kg_ignored=nan") for case in cases)
    (case,) = (case for case in cases if not case["searched"])
    assert re.match(r"depends on input that the op ignores: with NaN in \d+ elements of v ", case["reason"])


def test_a_declared_range_makes_that_case_unsupported(check):
    cases = check("needs_finite", "attend", "--json", code=0).json["cases"]
    assert [case["status"] for case in cases if "kg_ignored" in case["case"]] == ["unsupported"]


def test_a_nan_that_is_written_back_as_another_is_unchanged(check):
    check("rewrites", "set_first/*kg_ignored*", code=0)


def test_scores_far_below_zero_are_tested(check):
    cases = failed(check("finite_floor", "attend", "--json", code=1))
    assert {case["case"].split()[-1] for case in cases} == {"kg_opposed=q", "kg_opposed=k"}


@pytest.mark.parametrize(("variant", "code"), [("wide", 0), ("signed", 1), ("unsigned", 1)])
def test_an_offset_into_a_huge_pool_must_have_64_bits(check, variant, code):
    (case,) = check(variant, "swap_rows/rows=9 *", "--level=huge", "--json", code=code).json["cases"]
    assert int(case["case"].split("spare=")[1]) * 512 > 2**32
    assert case["status"] == ("fail" if code else "pass")


def test_only_a_kernel_that_declares_views_is_given_them(check):
    view = "softmax/dtype=f32 rows=5 cols=64 kg_view=x:transposed"
    assert "wrong result" in check("claims_views", view, code=1).stdout
    assert "does not declare that it takes views" in check("nan", view, code=3).stdout


def test_stores_of_one_same_value_are_a_note(check):
    result = check("all_store_one", "set_first", "--json", code=0)
    (note,) = [caveat["text"] for caveat in result.json["caveats"] if caveat["kind"] == "note"]
    assert re.match(r"threads store one same value to x at kernels.cu:\d+ \(from kernels.cu:\d+\)", note)
    assert note in check("all_store_one", "set_first/n=64", code=0).stdout


@pytest.mark.parametrize("variant", ["one_stores_another", "copies_halves", "last_block_overwrites"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_stores_of_different_values_still_race(check, variant, seed):
    (case,) = failed(check(variant, "set_first/n=64", "--json", f"--seed={seed}", code=1))
    assert case["check"] == "race"


@pytest.mark.parametrize("seed", range(1, 5))
def test_only_the_bytes_that_two_stores_share_must_agree(check, seed):
    check("overlaps", "set_first/n=64", f"--seed={seed}", code=0)


def test_each_caller_of_a_helper_is_a_cause_and_is_shown_once(check):
    text = check("two_callers", "set_first", code=1).stdout
    assert text.count("FAIL set_first") == 1
    places = re.findall(r"never_written\[(\d)\] .* at (\S+) \(from (\S+)\)", text)
    elements, helpers, callers = map(set, zip(*places, strict=True))
    assert (len(places), elements, len(helpers), len(callers)) == (2, {"0", "1"}, 1, 2)


def test_a_waived_overrun_meets_no_unmapped_page(check):
    assert "read out of bounds" in check("peeks", "set_first", code=1).stdout
    check("may_peek", "set_first", code=0)


def test_two_errors_of_a_launcher_are_two_causes(check):
    text = check("two_errors", "set_first", code=1).stdout
    assert (text.count("FAIL set_first"), text.count("no table for"), text.count("is odd")) == (2, 1, 1)


@pytest.mark.parametrize(
    ("variant", "selected", "name", "value"),
    [
        ("nan", MASKED, "masked_row", "nan"),
        ("uniform", MASKED, "masked_row", "uniform"),
        ("unrounded", RESIDUAL, "residual_sum", "unrounded"),
    ],
)
def test_a_kernel_that_fails_only_by_a_convention_is_told_which(check, variant, selected, name, value):
    text = check(variant, selected, code=1).stdout
    assert f"right only by the convention {name}={value}" in text
    assert f'declare convention("{name}", "{value}")' in text


@pytest.mark.parametrize(
    ("selected", "choice"), [(MASKED, "masked_row=nan"), (RESIDUAL, "residual_sum=unrounded")]
)
def test_a_declared_convention_passes_with_a_caveat(check, selected, choice):
    caveats = check("declared", selected, "--json", code=0).json["caveats"]
    assert [one["text"] for one in caveats if one["kind"] == "convention"] == [
        f"follows the convention {choice}"
    ]


def test_an_unwritten_row_does_not_pass_for_nan(check):
    assert "right only by" not in check("unwritten", MASKED, code=1).stdout


def test_an_unknown_convention_is_refused(check):
    text = check("misspelt", MASKED, code=2).text
    assert "declares the convention masked_row=nans, but softmax has masked_row=zeros, masked_row=nan" in text
