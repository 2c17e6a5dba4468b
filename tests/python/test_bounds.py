"""The bounds that are derived from a PyTorch function."""

import kernelgate as kg
import numpy
import pytest
import torch
import torch.nn.functional as F
from kernelgate.bounds.modes import bounding
from kernelgate.bounds.shadow import NoRuleError, before_last_rounding, real


def data(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def written_in_parts(x, y):
    out = torch.zeros_like(x)
    out[:, ::2] = x[:, ::2].exp()
    out.t()[1::2].add_(y.t()[1::2], alpha=3)
    return out


def rotated(x, y):
    angles = torch.outer(
        torch.arange(len(x)).to(x.dtype), 100.0 ** -(torch.arange(0, 16, 2).to(x.dtype) / 16)
    )
    a, b = x.chunk(2, -1)
    return torch.cat([a * angles.cos() - b * angles.sin(), b * angles.cos() + a * angles.sin()], -1)


PLACES = torch.tensor([3, 0, 3, 5, 1, 3])
FUNCTIONS = {
    "rms_norm": lambda x, y: F.rms_norm(x, (16,), y[0], 1e-6),
    "layer_norm": lambda x, y: F.layer_norm(x, (16,), y[0], y[1]),
    "group_norm": lambda x, y: F.group_norm(x.view(2, 6, 8), 3),
    "softmax": lambda x, y: x.masked_fill(y > 1, -torch.inf).softmax(-1),
    "masked_by_a_large_factor": lambda x, y: (x + (1 - (y < 1).to(x.dtype)) * -1e9).softmax(-1),
    "cross_entropy": lambda x, y: F.cross_entropy(x, PLACES, reduction="none"),
    "logsumexp": lambda x, y: x.logsumexp(0),
    "gelu": lambda x, y: F.gelu(x) * F.gelu(y, approximate="tanh"),
    "softplus": lambda x, y: F.softplus(x) / (1 + y.abs().sqrt()),
    "linear": lambda x, y: F.linear(x, y, y[:, 0]),
    "convolution": lambda x, y: F.silu(F.conv1d(x[None], y[:, None, :4], y[:, 5], padding=3, groups=6)),
    "attention": lambda x, y: F.scaled_dot_product_attention(x[None], y[None], x[None], is_causal=True),
    "cumsum": lambda x, y: x.cumsum(1).flip(0) - y.sigmoid().cumprod(1),
    "variance": lambda x, y: x.var(1) + F.normalize(y).std(1),
    "gather": lambda x, y: F.pad(x[PLACES], (1, 2), value=0.1).roll(1, 1),
    "scatter_add": lambda x, y: x.index_add(0, PLACES, y),
    "clamp": lambda x, y: torch.maximum(x * y, y).clamp(-0.5, 0.7) + x.amax(1, keepdim=True),
    "routing": lambda x, y: y.gather(1, (x * 3).topk(2).indices) * (x * 3).topk(2).values,
    "written_in_parts": written_in_parts,
    "rotated": rotated,
}


def with_gradient(function):
    def gradient(x, y):
        x = x.detach().requires_grad_()
        result = function(x, y)
        return torch.autograd.grad(result, x, weights[: result.numel()].view(result.shape).to(x.dtype))[0]

    weights = data(200, seed=2)
    return gradient


@pytest.mark.parametrize("wrap", [lambda function: function, with_gradient], ids=["forward", "backward"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_value_is_fp64s_and_the_bound_holds_fp32s_tightly(name, wrap):
    function, x, y = wrap(FUNCTIONS[name]), data(6, 16), data(6, 16, seed=1)
    with bounding():
        result = function(x, y)
    wanted = real(result.detach()).expanded()
    torch.testing.assert_close(wanted.value, function(x.double(), y.double()), rtol=1e-11, atol=1e-12)
    assert ((function(x, y) - wanted.value).abs() <= wanted.error).all()
    assert wanted.error.max() < 1e-4 * wanted.value.abs().max()


def bound_of(function, *arguments):
    with bounding():
        result = function(*arguments)
    return before_last_rounding(result).expanded()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_a_kernel_may_round_where_pytorch_does_and_nowhere_else(dtype):
    x, y = data(64, 16).to(dtype), data(64, 16, seed=1).to(dtype)
    rounding = F.silu(x).double() * y.double()
    as_eager = bound_of(lambda: F.silu(x) * y)
    in_fp32 = bound_of(lambda: (F.silu(x.float()) * y.float()).to(dtype))
    assert torch.equal(as_eager.value, in_fp32.value)
    assert ((rounding - as_eager.value).abs() <= as_eager.error).all()
    assert ((rounding - in_fp32.value).abs() > in_fp32.error).float().mean() > 0.9


def test_a_rounding_can_be_demanded():
    x = data(64)
    wanted = bound_of(lambda: kg.rounded(x.half()).float())
    assert torch.equal(wanted.value, x.half().double()) and not wanted.error.any()


def test_only_a_result_next_to_a_step_may_go_either_way():
    x = torch.tensor([7.5, 7.6, 1000.0])
    wanted = bound_of(lambda: (x / 3).round().to(torch.int8))
    assert wanted.error.tolist() == [1, 0, torch.inf]
    wanted = bound_of(lambda: (x * 1.0625 / 7.5).to(torch.float8_e4m3fn))
    assert wanted.error.tolist()[:2] == [0.125, 0]


def test_an_index_is_open_only_where_rounding_could_change_it():
    x = torch.tensor([[1.1, 1.1, 0.3], [1.1, 2.2, 0.3]])
    assert bound_of(lambda: x.argmax(1)).error.tolist() == [0, 0]
    assert bound_of(lambda: x.exp().argmax(1)).error.tolist() == [torch.inf, 0]
    assert bound_of(lambda: x.t()[x.exp().argmax(1)]).error[:, 0].tolist() == [torch.inf, 0]


def test_a_tensor_may_be_written_once_its_view_as_another_type_is_gone():
    x = torch.tensor([-1.0, 2.0])
    assert bound_of(lambda: x.add_((x.view(torch.int32) < 0).float())).value.tolist() == [0, 2]


def test_a_query_that_sees_no_key_gives_zeros():
    x, mask = data(1, 3, 8), torch.ones(3, 3, dtype=torch.bool).tril(-1)
    bound = bound_of(F.scaled_dot_product_attention, x, x, x, mask)
    assert bound.value[0, 0].eq(0).all() and bound.error.max() < 1e-4


@pytest.mark.parametrize(
    "move", [lambda x: x.to("cuda"), lambda x: x.to(0), lambda x: x * torch.ones(1, device=0)]
)
def test_a_function_that_names_a_gpu_stays_on_the_cpu(move):
    assert bound_of(move, torch.ones(1)).value.tolist() == [1]


def test_what_the_function_does_not_define_is_open_and_a_given_nan_is_not():
    x = torch.tensor([0.0, torch.nan, 2.0])
    assert bound_of(lambda: x / x).error.isinf().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (torch.lgamma, "aten.lgamma"),
        (lambda x: F.dropout(x, 0.5), "aten.bernoulli"),
        (lambda x: torch.randint(9, (4,)) + x, "random numbers"),
        (lambda x: x.view(torch.int32).zero_(), "viewed as another type"),
        (lambda x: (x.view(torch.int32), x.zero_())[0], "viewed as another type"),
        (lambda x: x * x.exp().sum().item(), "item"),
        (lambda x: torch.from_numpy(numpy.exp(x.numpy())), "numpy"),
        (lambda x: torch.view_as_complex(x.view(-1, 2)).abs(), "complex"),
    ],
)
def test_what_has_no_rule_is_named(function, words):
    with pytest.raises(NoRuleError, match=words):
        bound_of(function, data(4))
