"""The instructions of the tensor cores, and those that move their operands."""

import dataclasses
import itertools
import re

from .inputs import matrix_elements, padded_elements, width_of
from .trial import Trial, listed, spellings


def registers(element, count):
    """The kinds of the registers that hold so many elements."""
    packed = max(32 // width_of(element), 1)
    return [f"{element}x{packed}" if packed > 1 else element] * (count // packed)


def product(name, d, a, b, c):
    first_b, first_c = len(a), len(a) + len(b)
    lists = (
        listed("%d", len(d)),
        listed("%a", len(a)),
        listed("%a", len(b), first_b),
        listed("%a", len(c), first_c),
    )
    return Trial(name, " ".join(d), " ".join(a + b + c), f"{name} {', '.join(lists)};", 8, matrix_elements)


def shape_of(name):
    return map(int, re.search(r"m(\d+)n(\d+)k(\d+)", name).groups())


def mma():
    names = spellings("m16n8k8 m16n8k16", "f32.f16.f16.f32 f16.f16.f16.f16 f32.bf16.bf16.f32")
    names += spellings("m16n8k4 m16n8k8", "f32.tf32.tf32.f32")
    names += spellings("m16n8k32.f32", "e4m3 e5m2", "e4m3 e5m2", "f32")
    names += spellings("m8n8k4 m16n8k4 m16n8k8 m16n8k16", "f64.f64.f64.f64")
    names += spellings("m8n8k16 m16n8k16 m16n8k32", "- satfinite", "s32", "s8 u8", "s8 u8", "s32")
    names += spellings("m8n8k32 m16n8k32 m16n8k64", "- satfinite", "s32", "s4 u4", "s4 u4", "s32")
    names += spellings("m8n8k128 m16n8k128 m16n8k256", "s32.b1.b1.s32", "and xor", "popc")
    for name in names:
        m, n, k = shape_of(name)
        d, a, b, c = re.sub(r"\.\w+\.popc", "", name).split(".")[-4:]
        shape, rest = name.split(".", 1)
        counts = zip((d, a, b, c), (m * n, m * k, k * n, m * n), strict=True)
        yield product(
            f"mma.sync.aligned.{shape}.row.col.{rest}", *(registers(kind, n // 32) for kind, n in counts)
        )


def padded_products():
    for trial in mma():
        if re.search(r"m16n8k16.*f16|m16n8k8.*tf32", trial.name):
            yield dataclasses.replace(trial, name=f"{trial.name} with padding", elements=padded_elements)


# The shapes, the types of the factors, and those of the sums.
WMMA = [
    ("m16n16k16 m32n8k16 m8n32k16", "f16", "f16 f32"),
    ("m16n16k16 m32n8k16 m8n32k16", "bf16", "f32"),
    ("m16n16k16 m32n8k16 m8n32k16", "s8 u8", "s32"),
    ("m16n16k8", "tf32", "f32"),
    ("m8n8k4", "f64", "f64"),
    ("m8n8k32", "s4 u4", "s32"),
    ("m8n8k128", "b1", "s32"),
]


def fragment(matrix, shape, element):
    m, n, k = shape_of(shape)
    count = {"a": m * k, "b": k * n}.get(matrix, m * n) // 32
    return registers(element, 16 if element == "f16" and matrix in "ab" else count)


def wmma_transfers(shape, matrix, element):
    kinds = " ".join(fragment(matrix, shape, element))
    for layout, space in itertools.product(("row", "col"), ("shared", "global")):
        stride = 32 * max(8 // width_of(element), 1)
        place = "shr.u32 %r1, %thread, 5; mad.lo.u32 %r2, %r1, 4096, %shared;"
        place += "mad.wide.u32 %rd2, %r1, 4096, %global;"
        address = {"shared": "[%r2]", "global": "[%rd2]"}[space]
        way = "store" if matrix == "d" else "load"
        name = f"wmma.{way}.{matrix}.sync.aligned.{layout}.{shape}.{space}.{element}"
        given = f", {stride}" * (space == "shared")
        if matrix == "d":
            code = f"{place} {name} {address}, {listed('%a', len(kinds.split()))}{given};"
            yield Trial(name, "", kinds, code, 1, matrix_elements, "b32", 16384)
        else:
            code = f"{place} {name} {listed('%d', len(kinds.split()))}, {address}{given};"
            yield Trial(name, kinds, "", code, 1, matrix_elements, "b32", 16384)


def wmma():
    for shapes, factors, sums in WMMA:
        for shape, factor, total in itertools.product(shapes.split(), factors.split(), sums.split()):
            for matrix, element in zip("abcd", (factor, factor, total, total), strict=True):
                yield from wmma_transfers(shape, matrix, element)
            types = (
                [f"{total}.{c}" for c in sums.split()]
                if factor == "f16"
                else [f"{total}.{factor}.{factor}.{total}"]
            )
            start = "wmma.mma.xor.popc wmma.mma.and.popc" if factor == "b1" else "wmma.mma"
            ends = "- satfinite" if total == "s32" else "-"
            for name in spellings(start, "sync.aligned", "row col", "row col", shape, " ".join(types), ends):
                c = name.removesuffix(".satfinite").split(".")[-1]
                parts = zip("dabc", (total, factor, factor, c), strict=True)
                yield product(name, *(fragment(matrix, shape, element) for matrix, element in parts))


def matrix_moves():
    place = "mul.lo.u32 %r1, %thread, 37; and.b32 %r1, %r1, 255; mad.lo.u32 %r1, %r1, 16, %shared;"
    for form in spellings("sync.aligned.m8n8", "x1 x2 x4", "- trans", "shared.b16"):
        count = int(re.search(r"x(\d)", form)[1])
        code = f"{place} ldmatrix.{form} {listed('%d', count)}, [%r1];"
        yield Trial(f"ldmatrix.{form}", "b32 " * count, "", code, 1, tile="b32")
        code = f"{place} stmatrix.{form} [%r1], {listed('%a', count)};"
        yield Trial(f"stmatrix.{form}", "", "u8x4 " * count, code, 1, tile="b32")


def one_wgmma(n, types, swizzle=1, transposed=(0, 0), in_registers=False, scales=(1, 1, 1), start=0, base=0):
    """`scales` are those of D, A and B. The matrices begin `start` bytes into the tile."""
    total, a, _ = types.removeprefix("satfinite.").removesuffix(".and.popc").split(".")
    name = f"wgmma.mma_async.sync.aligned.m64n{n}k{256 // width_of(a)}.{types}"
    sums, own = registers(total, n // 2), registers(a, 128 // width_of(a)) * in_registers
    atom = [128, 1024, 512, 256][swizzle]
    leading, stride = (2 * atom, atom) if n > 64 else (atom, 2 * atom)
    descriptor = swizzle << 62 | base << 49 | stride >> 4 << 32 | leading >> 4 << 16
    extra = [] if total == "s32" else list(scales[1:])
    extra += list(transposed[in_registers:]) if width_of(a) == 16 else []
    lines = [f"mov.b32 %d{i}, %a{i};" for i in range(len(sums))]
    lines += [
        f"add.u32 %r1, %shared, {start}; shr.u32 %r1, %r1, 4; cvt.u64.u32 %rd1, %r1;",
        f"or.b64 %rd1, %rd1, {descriptor}; add.u64 %rd2, %rd1, 64; setp.ne.u32 %p0, {scales[0]}, 0;",
        "wgmma.fence.sync.aligned;",
        f"{name} {listed('%d', len(sums))}, {listed('%a', 4, len(sums)) if own else '%rd2'}, %rd1, ",
        ", ".join(["%p0", *map(str, extra)]) + ";",
        "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
    ]
    details = (
        f"swizzle {swizzle} {transposed} {scales} at {start} base {base}" + " from registers" * in_registers
    )
    tile = "b32" if total == "s32" else a
    kinds = " ".join(sums), " ".join(sums + own)
    return Trial(f"{name} {details}", *kinds, "\n".join(lines), 8, matrix_elements, tile, 36864)


def wgmma():
    every = ["f32.f16.f16", "f16.f16.f16", "f32.bf16.bf16", "f32.tf32.tf32", "s32.b1.b1.and.popc"]
    every += spellings("f32 f16", "e4m3 e5m2", "e4m3 e5m2") + spellings(
        "- satfinite", "s32", "s8 u8", "s8 u8"
    )
    for types, in_registers in itertools.product(every, (False, True)):
        yield one_wgmma(32, types, in_registers=in_registers)
    for swizzle, transposed, n in itertools.product(range(4), ((0, 0), (1, 0), (0, 1)), (8, 24, 64, 128)):
        yield one_wgmma(n, "f32.f16.f16", swizzle, transposed)
    for scales in ((0, 1, 1), (1, -1, 1), (1, 1, -1), (0, -1, -1)):
        yield one_wgmma(16, "f32.bf16.bf16", scales=scales)
    for swizzle, start, base in (
        (1, 32, 0),
        (1, 96, 0),
        (2, 32, 0),
        (1, 384, 0),
        (1, 384, 3),
        (2, 128, 1),
        (0, 16, 0),
    ):
        yield one_wgmma(16, "f32.f16.f16", swizzle, start=start, base=base)
    yield one_wgmma(256, "f32.f16.f16")


FAMILIES = [mma, padded_products, wmma, matrix_moves, wgmma]
