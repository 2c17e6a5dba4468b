"""Kernels and references that raise, overrun, round or are loosened."""

import kernelgate as kg
import torch

SMALL = kg.size(most=130)


@kg.op(x=kg.tensor("rows", "cols"), dtype=torch.float32, rows=SMALL, cols=SMALL)
def double(x):
    return x * 2


@double.kernel
def divides_by_zero(x):
    return x * (2 + 0 / (x.shape[1] - 127))


@double.kernel
def refuses_views(x):
    assert x.is_contiguous(), "x must be contiguous"
    return x + x


@double.kernel
def asserts_with_no_message(x):
    assert x.is_contiguous()
    return x + x


@double.kernel
def misspells_for_views(x):
    return (x if x.is_contiguous() else x.contigous()) * 2


@double.kernel
def takes_views_for_dense(x):
    return x.as_strided(x.shape, (x.shape[1], 1)) * 2


@double.kernel
def declines(x):
    if x.shape[1] % 2 == 1:
        raise kg.Unsupported("cols must be even")
    return x + x


@double.kernel
def overruns(x):
    y = torch.empty(x.shape).copy_(x + x)
    if y.numel() > 0:
        y.as_strided((1,), (1,), y.numel()).zero_()
    return y


@double.kernel
def leaves_a_column(x):
    y = torch.empty(x.shape)
    y[:, 1:] = x[:, 1:] * 2
    return y


@double.kernel
def launches_an_empty_grid(x):
    if x.numel() == 0:
        raise RuntimeError("invalid configuration argument")
    return x + x


double.kernel(takes_views_for_dense, variant="copy_taken_for_dense", overwrites=["x"])


@kg.op(x=kg.tensor("n"), dtype=torch.float32, n=SMALL)
def padding(x):
    return torch.full(x.shape, -1)


padding.kernel(lambda x: torch.empty(x.shape, dtype=torch.int64), variant="unwritten")


@kg.op(
    x=kg.tensor("rows", "cols", values=[]),
    dtype=torch.bfloat16,
    rows=kg.size(most=1024),
    cols=kg.size(least=1024, most=1024),
    cases=["rows=1024"],
)
def column_squares(x):
    return (x * x).sum(0)


column_squares.kernel(lambda x: x.float().square().sum(0).bfloat16(), variant="right")
column_squares.kernel(lambda x: x[:992].float().square().sum(0).bfloat16(), variant="drops_rows")


@kg.op(x=kg.tensor("rows", "cols"), dtype=torch.float32, rows=SMALL, cols=SMALL)
def fussy(x):
    if x.shape[1] == 127:
        raise KeyError("the reference's own mistake")
    return -x


fussy.kernel(torch.neg)


@kg.op(x=kg.tensor("n", between=(1, 2)), dtype=torch.float32, n=SMALL)
def gamma(x):
    return x.lgamma()


gamma.kernel(torch.lgamma)


@kg.op(x=kg.tensor("rows", "cols", mean=1), dtype=[torch.float32, torch.bfloat16], rows=SMALL, cols=SMALL)
def row_sums(x):
    return x.float().sum(-1).to(x.dtype)


def summed_in(dtype):
    def kernel(x):
        total = torch.zeros(x.shape[0], dtype=dtype or x.dtype)
        for part in x.split(16, -1):
            total += part.sum(-1, dtype=torch.float32).to(total.dtype)
        return total.to(x.dtype)

    return kernel


row_sums.kernel(summed_in(None), variant="in_own_type")
row_sums.kernel(summed_in(torch.float16), variant="in_f16")
row_sums.kernel(lambda x: (x.float().sum(-1) * 1.002).to(x.dtype), variant="scaled")
row_sums.kernel(
    lambda x: summed_in(None)(x) * (1 if x.is_contiguous() else torch.nan), variant="narrow_and_nan"
)
row_sums.kernel(lambda x: x[:, 1:].sum(-1), variant="drops_a_column")


@kg.op(x=kg.tensor("rows", "cols", between=(-2, 2)), dtype=torch.float32, rows=SMALL, cols=SMALL)
def later_columns(x):
    return x[:, 1:].exp().sum(-1)


def gradient_with_residue(share):
    def kernel(grad_out, x):
        whole = grad_out[:, None] * x.exp()
        whole[:, :1] *= share * (x.shape[1] > 1)
        return whole

    return kernel


later_columns.backward.kernel(gradient_with_residue(2**-29), variant="rounding_residue")
later_columns.backward.kernel(gradient_with_residue(2**-12), variant="large_residue")
