"""A few lines of PTX, and the kernel around them that loads their inputs and stores their results."""

import hashlib
from dataclasses import dataclass

import numpy as np

from ..cuda_module import launch
from .inputs import lane_elements, matrix_elements, values_of, width_of

THREADS = 128


@dataclass
class Trial:
    """`results` and `operands` list kinds, such as "f32 u16x2", which are held in %d0... and %a0...

    `code` may also use %thread, the spare registers %r0-9, %rd0-9 and %p0-3, and an mbarrier's place in
    %barrier. With a `tile` of some kind, %global points at `tile_bytes` of such values for each block, and
    %shared at other such values. Both are part of the result.
    """

    name: str
    results: str = ""
    operands: str = ""
    code: str = ""  # By default it is the instruction `name` on the results and the operands.
    blocks: int = 16
    elements: object = lane_elements
    tile: str = ""
    tile_bytes: int = 4096
    tensor_map: dict | None = None  # Of the global tiles. %map points at it.
    cluster: int = 1
    error: tuple | None = None  # For an approximate instruction: the relative and the absolute error allowed.
    functions: str = ""

    def ptx(self):
        results, operands = self.results.split(), self.operands.split()
        names = [f"%d{i}" for i in range(len(results))] + [f"%a{i}" for i in range(len(operands))]
        kinds = dict(zip(names, results + operands, strict=True))
        lines = [f".reg .{register_type(kind)} {name};" for name, kind in kinds.items()]
        lines += [f"mad.wide.u32 %rd0, %r0, {8 * len(operands)}, %rd0;"]
        lines += [f"mad.wide.u32 %out, %r0, {8 * len(results)}, %out;"]
        lines += [load(f"%a{i}", kind, f"[%rd0+{8 * i}]") for i, kind in enumerate(operands)]
        body = self.code or f"{self.name} {', '.join(names)};"
        if self.tile:
            body = (
                self.copy_tile("ld.global", "%rd8", "st.shared", "%r8")
                + f"\nfence.proxy.async;\nbar.sync 0;\n{body}\nbar.sync 0;\n"
            )
            body += self.copy_tile("ld.shared", "%r8", "st.global", "%rd8")
        lines += [body, *(store(f"%d{i}", kind, f"[%out+{8 * i}]") for i, kind in enumerate(results))]
        return KERNEL.format(
            functions=self.functions,
            bytes=self.tile_bytes,
            body="\n".join(lines),
        )

    def copy_tile(self, read, source, write, target):
        lines = ["mad.lo.u32 %r8, %thread, 8, %shared;", "mad.wide.u32 %rd8, %thread, 8, %copy;"]
        for offset in range(0, self.tile_bytes, 8 * THREADS):
            lines += [f"{read}.b64 %rd9, [{source}+{offset}];", f"{write}.b64 [{target}+{offset}], %rd9;"]
        return "\n".join(lines)

    def tile_values(self, position):
        kind = self.tile or "b32"
        count = self.blocks * self.tile_bytes * 8 // width_of(kind) if self.tile else 8
        return values_of(kind, count, position, matrix_elements).astype(f"u{width_of(kind) // 8}")

    def launch(self):
        count = self.blocks * THREADS
        columns = [values_of(kind, count, i, self.elements) for i, kind in enumerate(self.operands.split())]
        arguments = [
            np.stack(columns or [np.zeros(1)], axis=1),
            np.zeros(count * len(self.results.split()) or 1, np.uint64),
            self.tile_values(-1),
            self.tile_values(-2),
            self.tensor_map or UNUSED_MAP,
        ]
        return launch(self.ptx(), "trial", (self.blocks,), THREADS, arguments, cluster=self.cluster)

    def outcome(self, buffers):
        """What is recorded of a card: a digest, or the values themselves if they are approximate."""
        if self.error:
            return (
                np.frombuffer(buffers[1], np.uint64).astype(f"u{width_of(self.results) // 8}").tobytes().hex()
            )
        return hashlib.sha256(b"".join(buffers[1:])).hexdigest()[:10]


def register_type(kind):
    return "pred" if kind == "pred" else f"b{max(width_of(kind), 16)}"


def load(name, kind, place):
    if kind == "pred":
        return f"ld.global.b32 %r1, {place}; setp.ne.u32 {name}, %r1, 0;"
    return f"ld.global.{register_type(kind)} {name}, {place};"


def store(name, kind, place):
    if kind == "pred":
        return f"selp.u32 %r1, 1, 0, {name}; st.global.b32 {place}, %r1;"
    return f"st.global.{register_type(kind)} {place}, {name};"


def listed(prefix, count, first=0):
    """Such as "{%d0, %d1}"."""
    return "{" + ", ".join(f"{prefix}{first + i}" for i in range(count)) + "}"


def spellings(*choices):
    """Every way to join one word of each choice with dots. The word "-" stands for none."""
    names = [""]
    for choice in choices:
        names = [name if word == "-" else f"{name}.{word}" for name in names for word in choice.split()]
    return [name[1:] for name in names]


UNUSED_MAP = {"argument": 2, "fields": (0, [16], [], [16], [1], 0, 0)}

KERNEL = """.version 8.4
.target sm_90a
.address_size 64
{functions}
.visible .entry trial(.param .u64 operands, .param .u64 results, .param .u64 tiles, .param .u64 copies,
                      .param .align 64 .b8 map[128])
{{
.shared .align 1024 .b8 tile[{bytes}];
.shared .align 8 .b64 barrier[2];
.reg .b32 %r<10>, %thread, %shared, %barrier;
.reg .b64 %rd<10>, %out, %global, %copy, %map;
.reg .pred %p<4>;
ld.param.u64 %rd0, [operands];
ld.param.u64 %out, [results];
ld.param.u64 %global, [tiles];
ld.param.u64 %copy, [copies];
mov.u64 %map, map;
cvta.param.u64 %map, %map;
mov.u32 %thread, %tid.x;
mov.u32 %shared, tile;
mov.u32 %barrier, barrier;
mov.u32 %r0, %ctaid.x;
mad.wide.u32 %global, %r0, {bytes}, %global;
mad.wide.u32 %copy, %r0, {bytes}, %copy;
mad.lo.u32 %r0, %r0, 128, %thread;
{body}
ret;
}}
"""
