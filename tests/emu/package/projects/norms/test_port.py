"""These tests look at no result, so only a comparison can fail them."""

import kernels
import pytest
import torch


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("error", [0, 0.03])
def test_branch_for_amd(dtype, error):
    x = torch.randn(20, 300, dtype=dtype, device="cuda")
    kernels.doubled(kernels.normalised(kernels.normalised(x), error if torch.version.hip else 0.0))


def test_product_in_tf32_and_in_floats():
    a, b, c = torch.randn(3, 32, 32, device="cuda")
    kernels.product[(1,)](a, b, c, 32)
