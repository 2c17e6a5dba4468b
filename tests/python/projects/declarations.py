"""Ops of every kind of declaration. Each has a kernel called right, and most have some that are not."""

import kernelgate as kg
import torch
import torch.nn.functional as F

F32 = torch.float32
ROWS = kg.tensor("rows", "cols")
SMALL = kg.size(most=40)


def declare(op, **kernels):
    for variant, function in kernels.items():
        op.kernel(function, variant=variant)


@kg.op(x=kg.tensor("rows", "2 * half"), dtype=F32, half=SMALL, rows=SMALL)
def halves(x):
    a, b = x.chunk(2, -1)
    return a * b, (a + b).sum(-1)


declare(
    halves,
    right=lambda x: (x[:, x.shape[1] // 2 :] * x[:, : x.shape[1] // 2], x.sum(-1)),
    second_wrong=lambda x: (halves(x)[0], x[:, 1:].sum(-1)),
    wrong_shape=lambda x: (halves(x)[0], x.sum(-1, keepdim=True)),
    returns_nothing=lambda x: None,
)


def attend(q, keys, pages, lengths, scale):
    cached = keys[pages].flatten(1, 2)
    scores = torch.einsum("bd,btd->bt", q, cached) * scale
    hidden = torch.arange(cached.shape[1]) >= lengths[:, None]
    return torch.einsum("bt,btd->bd", scores.masked_fill(hidden, -torch.inf).softmax(-1), cached)


paged = kg.op(
    name="paged",
    q=kg.tensor("batch", "dim"),
    keys=kg.tensor("batch * each + 2", "page", "dim", std=0.5),
    pages=kg.page_table("batch", "each", pages="batch * each + 2"),
    lengths=kg.lengths("batch", most="each * page"),
    scale=kg.derived("dim ** -0.5"),
    page=[4],
    dtype=F32,
    batch=kg.size(least=1, most=9),
    each=kg.size(most=5),
    dim=SMALL,
)(attend)
declare(
    paged,
    right=attend,
    ignores_the_table=lambda q, keys, pages, lengths, scale: attend(
        q, keys, pages.sort().values, lengths, scale
    ),
    one_too_far=lambda q, keys, pages, lengths, scale: attend(q, keys, pages, lengths + 1, scale),
)


@kg.op(
    x=kg.tensor("tokens"), starts=kg.offsets("batch", total="tokens"), dtype=F32, tokens=SMALL, batch=SMALL
)
def segment_sums(x, starts):
    return torch.stack([part.sum() for part in x.tensor_split(starts[1:-1].tolist())])


declare(
    segment_sums,
    right=lambda x, starts: torch.zeros(len(starts) - 1).index_add_(
        0, torch.repeat_interleave(starts.diff()), x
    ),
    even_segments=lambda x, starts: torch.stack([part.sum() for part in x.tensor_split(len(starts) - 1)]),
)


def unpack(words, shifts):
    return (words[..., None] >> shifts & 15).flatten(1).float()


@kg.op(
    x=kg.tensor("k"),
    words=kg.packed("n", "k // 8"),
    k=kg.size(least=8, most=64, multiple=8),
    n=SMALL,
    dtype=F32,
)
def packed_matvec(x, words):
    return (unpack(words, torch.arange(0, 32, 4)) - 8) @ x


declare(
    packed_matvec,
    right=lambda x, words: ((unpack(words, torch.arange(0, 32, 4)) - 8) * x).sum(-1),
    other_order=lambda x, words: (unpack(words, torch.arange(28, -4, -4)) - 8) @ x,
)


@kg.op(
    x=ROWS, total=kg.tensor("rows", "cols"), out=kg.output("rows", "cols"), dtype=F32, rows=SMALL, cols=SMALL
)
def in_place(x, total, out):
    total += x
    out.copy_(total.relu())


declare(
    in_place,
    right=lambda x, total, out: torch.clamp(total.add_(x), min=0, out=out),
    leaves_total=lambda x, total, out: out.copy_((total + x).relu()),
    spoils_x=lambda x, total, out: out.copy_(x.copy_(total.add_(x)).relu()),
)
in_place.kernel(
    lambda x, total, out: out.copy_(x.copy_(total.add_(x)).relu()), variant="may_spoil_x", overwrites=["x"]
)


@kg.op(
    x=ROWS,
    best=kg.output(unordered="places"),
    places=kg.output(unordered=True),
    dtype=F32,
    rows=SMALL,
    cols=kg.size(least=4, most=40),
)
def top(x):
    return x.topk(3)


declare(
    top,
    right=lambda x: [part.flip(-1) for part in x.topk(3)],
    skips_the_best=lambda x: [part[:, 1:] for part in x.topk(4)],
    wrong_on_ties=lambda x: (
        x.topk(3).values + (x.topk(4).values.diff() == 0).any(-1, True),
        x.topk(3).indices,
    ),
    unpaired=lambda x: (x.topk(3).values.flip(-1), x.topk(3).indices),
)


@kg.op(x=ROWS, w=kg.tensor("cols", optional=True), dtype=F32, rows=SMALL, cols=SMALL)
def gate(x, w):
    return F.silu(x) if w is None else F.silu(x) * w


def gate_gradients(grad_out, x, w, *, slope=1):
    s = x.sigmoid()
    grad_x = grad_out * s * (1 + slope * x * (1 - s))
    return grad_x if w is None else (grad_x * w, (grad_out * x * s).sum(0))


declare(gate, right=gate.function)
declare(
    gate.backward,
    right=gate_gradients,
    no_slope=lambda grad_out, x, w: gate_gradients(grad_out, x, w, slope=0),
)
gate.backward.through_autograd(lambda x, w: x * x.sigmoid() * (1 if w is None else w), variant="autograd")
gate.backward.through_autograd(
    lambda x, w: x * x.sigmoid().detach() * (1 if w is None else w), variant="detached"
)

softmax = kg.bundled("softmax")
softmax.kernel(
    lambda x: x.softmax(-1).nan_to_num(),
    variant="right",
    only={"dtype": F32},
    at_most={"rows": 40, "cols": 40},
)
softmax.kernel(
    lambda x, y: y.copy_(x.softmax(-1)),
    variant="nan_if_masked",
    only={"dtype": F32},
    at_most={"rows": 40, "cols": 40},
)


@kg.op(x=ROWS, total=[True, False], dtype=F32, rows=SMALL, cols=SMALL)
def loss(x, total):
    return (x * x).sum() if total else (x * x).sum(-1)


loss.backward.through_autograd(loss.function, variant="right")
