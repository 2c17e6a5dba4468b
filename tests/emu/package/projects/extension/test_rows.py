import torch

import rows_cuda  # isort: skip


def test_sum():
    x = torch.randn(5, 64, device="cuda")
    torch.testing.assert_close(rows_cuda.sum_rows(x, 5, False), x.sum(1))


def test_result_is_not_looked_at():
    rows_cuda.sum_rows(torch.randn(5, 64, device="cuda"), 5, True)


def test_row_too_many():
    rows_cuda.sum_rows(torch.randn(5, 64, device="cuda"), 6, False)


def test_blas():
    rows_cuda.use_blas()
