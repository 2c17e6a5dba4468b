"""Each test whose name says "wrong" must fail, and the others must pass."""

import unittest
import warnings

import kernels
import pytest
import torch
import triton
import triton.language as tl


@pytest.mark.filterwarnings("error")
def test_wrong_to_warn():
    warnings.warn("old", stacklevel=1)


def test_a_warning_after_that_mark():
    warnings.warn("old", stacklevel=1)


class TestCases(unittest.TestCase):
    def test_wrong_in_a_subtest(self):
        for factor in (3, 2):
            with self.subTest(factor):
                assert kernels.doubled(torch.ones(1, device="cuda")) == factor


@pytest.fixture(scope="module")
def negated():
    y = torch.zeros(100, device="cuda")
    kernels.negate_in_one_block[(1,)](torch.ones_like(y), y, 100)
    return y


def test_wrong_in_a_fixtures_last_configuration(negated):
    assert negated.sum() == -100


@triton.autotune([triton.Config({}, num_warps=count) for count in (1, 2)], key=[], reset_to_zero=["total"])
@triton.jit
def count_up(total):
    tl.atomic_add(total, 1)


def test_only_the_tuning_clears_an_accumulator():
    total = torch.zeros(1, device="cuda")
    for _ in range(2):
        count_up[(1,)](total)
    assert total == 2
