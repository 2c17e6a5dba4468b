"""What an op can declare, with kernels that run on the CPU."""

import pytest


@pytest.fixture(scope="module")
def checked(job):
    return job("check", "declarations.py", "--plugin", "cpu", "--shrink", "0")


@pytest.mark.parametrize(
    "op",
    [
        "halves",
        "paged",
        "segment_sums",
        "packed_matvec",
        "in_place",
        "top",
        "gate",
        "gate_backward",
        "loss_backward",
        "softmax",
    ],
)
def test_a_right_kernel_passes(checked, op):
    assert checked.passes(op, "right"), checked.text


@pytest.mark.parametrize(("op", "variant"), [("in_place", "may_spoil_x"), ("gate_backward", "autograd")])
def test_other_right_kernels_pass(checked, op, variant):
    assert checked.passes(op, variant), checked.text


@pytest.mark.parametrize(
    ("op", "variant", "words"),
    [
        ("halves", "second_wrong", "wrong result: out1["),
        ("halves", "wrong_shape", "the kernel returned out1 as torch.float32 ["),
        ("halves", "returns_nothing", "the kernel returned no tensor for out0"),
        ("paged", "ignores_the_table", "wrong result: out["),
        ("paged", "one_too_far", "wrong result: out["),
        ("segment_sums", "even_segments", "wrong result: out["),
        ("packed_matvec", "other_order", "wrong result: out["),
        ("in_place", "leaves_total", "wrong result: total["),
        ("in_place", "spoils_x", "input overwritten"),
        ("top", "skips_the_best", "wrong result"),
        ("top", "wrong_on_ties", "wrong result: best["),
        ("top", "unpaired", "wrong result: best["),
        ("gate_backward", "no_slope", "wrong result: grad_x["),
        ("gate_backward", "detached", "wrong result: grad_x["),
        ("softmax", "nan_if_masked", "nan, expected 0"),
    ],
)
def test_a_wrong_kernel_fails(checked, op, variant, words):
    assert any(words in failure["reason"] for failure in checked.failures(op, variant)), checked.text


def test_cases_have_options_hard_values_and_views(checked):
    names = " ".join(case["case"] for case in checked.cases("gate", "right"))
    for part in (
        "has_w=0",
        "values=large",
        "pad=x:",
        "offset=w:",
        "kg_view=x:transposed",
        "kg_view=w:sliced",
        "rows=0",
    ):
        assert part in names
