import pytest
import torch
from norm import rms_norm


@pytest.mark.parametrize("cols", [256, 300])
def test_rms_norm(cols: int) -> None:
    x = torch.randn(8, cols, dtype=torch.bfloat16, device="cuda")
    w = torch.rand(cols, dtype=torch.bfloat16, device="cuda")
    torch.testing.assert_close(rms_norm(x, w), torch.rms_norm(x, [cols], w, 1e-6), rtol=0.05, atol=0.05)
