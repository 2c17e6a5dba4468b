import kernels
import pytest
import torch


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("columns", [41, 123])
def test_norm(dtype, columns):
    x = torch.randn(50, columns, dtype=dtype, device="cuda")
    torch.testing.assert_close(kernels.normalised(x), torch.rms_norm(x, [columns], eps=0))


def test_in_place_with_fewer_elements_than_threads():
    x = torch.ones(8, device="cuda")
    kernels.double[(1,)](x, x, 8, 8)
    assert x.tolist() == [2] * 8


def test_in_place_within_one_warp():
    x = torch.arange(32.0, device="cuda")
    kernels.subtract_last[(1,)](x, 32, num_warps=1)
    assert x.tolist() == list(range(-31, 1))


def test_third_device():
    assert kernels.doubled(torch.ones(3, device="cuda:2")).device == torch.device("cuda:2")
