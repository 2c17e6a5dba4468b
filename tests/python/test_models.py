"""The bundled ops of a model take kernels in Python as libraries have them."""

import pytest


@pytest.fixture(scope="module")
def checked(job):
    return job("check", "models.py", "--plugin", "cpu", "--shrink", "0")


@pytest.mark.parametrize(
    ("op", "variant"),
    [
        ("attention", "declared"),
        ("attention", "one_table"),
        ("causal_conv1d", "optional_bias"),
        ("gemm_fp8", "typed_output"),
    ],
)
def test_a_right_kernel_passes(checked, op, variant):
    assert checked.passes(op, variant), checked.failures(op, variant)


@pytest.mark.parametrize(
    ("op", "variant", "choice"),
    [("attention", "skips_empty", '"no_key": "any"'), ("quantize", "up_to_224", '"fnuz_max": "224"')],
)
def test_each_failure_by_a_convention_names_it(checked, op, variant, choice):
    assert {f"conventions={{{choice}}}" in one["reason"] for one in checked.failures(op, variant)} == {True}


def test_self_attention_gets_ragged_batches(checked):
    passed = [one["case"] for one in checked.by_status("attention", "one_table")["pass"]]
    assert any("ragged=1" in name and "values=" in name for name in passed)
    assert any("queries=33 keys=33 " in name for name in passed)


def test_the_limit_that_no_case_can_meet_is_the_one_named(checked):
    assert checked.cases("attention", "impossible")[0]["reason"].startswith("needs k_offsets finite and in")
