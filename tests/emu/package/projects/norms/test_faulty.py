import contextlib
import ctypes
import subprocess
import sys

import kernels
import pytest
import torch


def test_overrun():
    kernels.doubled(torch.ones(100, device="cuda"), IS_MASKED=False)


@pytest.mark.xfail
def test_overrun_that_is_expected_to_fail():
    test_overrun()


def test_overrun_in_a_child():
    subprocess.run([sys.executable, "-c", "import test_faulty; test_faulty.test_overrun()"], check=False)


def test_unwritten():
    kernels.doubled(torch.empty(100, device="cuda"))


def test_race():
    kernels.replace_first[(1,)](torch.ones(1, device="cuda"), torch.empty(512, device="cuda"), 512)


def test_last_configuration_is_wrong():
    x, y = torch.ones(100, device="cuda"), torch.zeros(100, device="cuda")
    kernels.negate_in_one_block[(1,)](x, y, 100)
    assert torch.equal(y, -x)


def test_crash():
    ctypes.string_at(8)


def test_graph_whose_error_is_swallowed():
    with contextlib.suppress(Exception):
        torch.cuda.CUDAGraph()


@pytest.mark.parametrize("size", [20_000, 30_000])
def test_large(size):
    x = torch.empty(1, 1, device="cuda").expand(size, size)
    kernels.doubled(x @ x)


def test_after_all_those():
    assert kernels.doubled(torch.ones(3, device="cuda")).tolist() == [2, 2, 2]
