"""What a user is told when a kernel or a reference raises, or misses its bound."""

import re

import pytest

ADVICE = "a narrower accumulator would explain this"


@pytest.fixture(scope="module")
def checked(job):
    return job("check", "mistakes.py", "--plugin", "cpu", "--shrink", "1")


def test_an_exception_costs_one_case_and_shows_the_users_frames(checked):
    cases = checked.by_status("double", "divides_by_zero")
    assert [case["case"] for case in cases["fail"]] == ["dtype=f32 rows=3 cols=127"]
    assert len(cases["pass"]) > 30
    reason = cases["fail"][0]["reason"]
    assert "ZeroDivisionError" in reason and "in divides_by_zero" in reason and "x.shape[1] - 127" in reason
    assert "kernelgate/ops" not in reason


def test_so_does_one_in_the_reference(checked):
    (failed,) = checked.by_status("fussy", "neg")["fail"]
    assert (
        failed["check"] == "suite"
        and "the reference's own mistake" in failed["reason"]
        and "in fussy" in failed["reason"]
    )


def test_a_view_may_be_refused_by_raising(checked):
    refused = checked.by_status("double", "refuses_views")["unsupported"]
    assert checked.passes("double", "refuses_views")
    assert {case["reason"] for case in refused} == {"AssertionError: x must be contiguous"}
    assert any("kg_view=x:transposed" in case["case"] for case in refused)


def test_a_view_that_is_misread_fails_and_replays(checked, job):
    (failure,) = checked.failures("double", "takes_views_for_dense")
    assert any("kg_view=x:transposed" in name for name in failure["cases"])
    again = job(
        *failure["replay"].split(" --filter")[0].split()[1:], "--filter", f"double/{failure['smallest']}"
    )
    assert (again.code, len(again.summary["cases"])) == (1, 1)


def test_a_copy_keeps_the_layout_of_the_view(checked):
    assert any(
        "x:sliced" in one["case"] for one in checked.by_status("double", "copy_taken_for_dense")["fail"]
    )


def test_an_error_of_the_runtime_is_no_refusal(checked):
    assert list(checked.by_status("double", "launches_an_empty_grid").keys() - {"pass"}) == ["fail"]


def test_the_poison_does_not_pass_for_minus_one(checked):
    assert checked.failures("padding", "unwritten")


def test_splitting_a_sum_does_not_multiply_the_roundings_of_its_terms(checked):
    assert checked.passes("column_squares", "right") and checked.failures("column_squares", "drops_rows")


def test_a_gradient_of_zero_may_hold_rounding_and_no_more(checked):
    assert checked.passes("later_columns_backward", "rounding_residue")
    assert checked.failures("later_columns_backward", "large_residue")


def test_any_case_may_be_declined(checked):
    assert checked.passes("double", "declines")
    assert {case["reason"] for case in checked.by_status("double", "declines")["unsupported"]} == {
        "cols must be even"
    }


def test_a_returned_tensor_is_guarded_and_poisoned(checked):
    (overrun,) = checked.failures("double", "overruns")
    assert overrun["check"] == "guard" and re.search(r"allocated at mistakes.py:\d+", overrun["reason"])
    assert [failure["check"] for failure in checked.failures("double", "leaves_a_column")] == ["unwritten"]


def test_an_op_with_no_rule_is_named_and_gives_no_verdict(checked):
    assert not any(case["evidence"] for case in checked.cases("gamma", "lgamma"))
    assert any("no rule for the bound of aten.lgamma" in reason for reason in checked.summary["no_verdict"])


@pytest.mark.parametrize("variant", ["scaled", "drops_a_column"])
def test_a_mistake_is_not_put_down_to_rounding(checked, variant):
    failures = checked.failures("row_sums", variant)
    assert failures and not any(ADVICE in failure["reason"] for failure in failures)


def test_the_advised_declaration_is_the_least_that_passes_and_states_what_it_catches(checked, job, projects):
    lines = ["from mistakes import row_sums, summed_in, torch"]
    for variant, dtype, words in [
        ("in_own_type", "None", "the tensors' own type"),
        ("in_f16", "torch.float16", "f16 or tf32"),
    ]:
        (failure,) = checked.failures("row_sums", variant)
        assert ADVICE in failure["reason"] and words in failure["reason"]
        count, rest = re.search(r"extra_roundings=\((\d+)(.*)\)$", failure["reason"]).groups()
        for name, amount in [("enough", int(count)), ("short", int(count) - 1)]:
            lines.append(
                f"row_sums.kernel(summed_in({dtype}), variant='{name}_{variant}', "
                f"extra_roundings=({amount}{rest}))"
            )
    for name, factor in [("off_by_more", 1.0135), ("off_by_less", 1.009)]:
        kernel = f"lambda x: row_sums(x) * {factor}"
        lines.append(
            f"row_sums.kernel({kernel}, variant='{name}', only={{'dtype': 'f32'}}, "
            "extra_roundings=(3, 'why', torch.bfloat16))"
        )
    (projects / "loosened.py").write_text("\n".join(lines))

    loosened = job(
        "check",
        "loosened.py",
        "--plugin",
        "cpu",
        "--shrink",
        "0",
        "--variant",
        "enough*",
        "--variant",
        "short*",
        "--variant",
        "off*",
    )
    for variant in ("in_own_type", "in_f16"):
        assert loosened.passes("row_sums", f"enough_{variant}")
        assert loosened.failures("row_sums", f"short_{variant}")
    assert loosened.passes("row_sums", "off_by_less") and loosened.failures("row_sums", "off_by_more")
    assert (
        "3 extra roundings to bf16: why; its bound still catches a relative error of 0.012 in f32"
        in loosened.text
    )
    assert "still_caught" in [caveat["kind"] for caveat in loosened.summary["caveats"]]


def test_a_bare_assert_is_told_by_its_line(checked):
    reasons = {
        case["reason"] for case in checked.by_status("double", "asserts_with_no_message")["unsupported"]
    }
    assert "AssertionError: assert x.is_contiguous()" in reasons


def test_a_misspelt_name_is_no_refusal(checked):
    assert "contigous" in checked.failures("double", "misspells_for_views")[0]["reason"]


def test_nan_and_a_narrow_accumulator_are_two_causes(checked):
    reasons = [one["reason"] for one in checked.failures("row_sums", "narrow_and_nan")]
    assert {("nan, expected" in one, "narrower accumulator" in one) for one in reasons} >= {
        (True, False),
        (False, True),
    }


@pytest.mark.parametrize(
    ("source", "code", "words"),
    [
        ("import no_such_library", 3, "No module named 'no_such_library'; install it for"),
        ("def f(:", 1, "SyntaxError"),
        ("import kernelgate as kg\nkg.op(x=kg.tensor('n'))(abs)", 3, "has no kernel"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(job, tmp_path, source, code, words):
    (tmp_path / "ops.py").write_text(source)
    done = job("check", "ops.py", "--plugin", "cpu", cwd=tmp_path)
    assert done.code == code and words in done.text, done.text
