"""Small faulty kernels, each with the nearest one that is right."""

from dataclasses import dataclass

from ..cuda_module import launch
from .async_trials import CLUSTER_SYNC, FIRST, WAIT, expecting, init

# %own and %other are the addresses of 16 bytes of shared memory: the thread's, and that of a thread in
# another warp. %at is the same in global memory, where %global is the start. %r0 is stored afterwards.
KERNEL = """.version 8.4
.target sm_90a
.address_size 64
.visible .entry {name}(.param .u64 memory)
{{
.shared .align 1024 .b8 tile[2048];
.shared .align 8 .b64 barrier;
.reg .b32 %r<8>, %d<4>, %thread, %lane, %block, %shared, %own, %other, %barrier;
.reg .b64 %rd<4>, %global, %at, %matrix;
.reg .pred %p<4>;
ld.param.u64 %global, [memory];
mov.u32 %thread, %tid.x;
mov.u32 %lane, %laneid;
mov.u32 %block, %ctaid.x;
mov.u32 %shared, tile;
mov.u32 %barrier, barrier;
mad.lo.u32 %own, %thread, 16, %shared;
xor.b32 %other, %thread, 64;
mad.lo.u32 %other, %other, 16, %shared;
mad.wide.u32 %at, %thread, 16, %global;
mov.b32 %r0, 0;
{body}
mad.wide.u32 %at, %block, 4, %at;
st.global.b32 [%at+2048], %r0;
ret;
}}
"""
FILL = "st.shared.v4.b32 [%own], {%thread, %thread, %thread, %thread};"
COPY = "cp.async.cg.shared.global [%own], [%at], 16; cp.async.commit_group;"
COPIED = "cp.async.wait_group 0;"
FETCH = """@%p3 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
    [%shared], [%global], 2048, [%barrier];"""
PUBLISH = f"{FILL} fence.proxy.async; bar.sync 0;"
BULK_STORE = (
    "@%p3 cp.async.bulk.global.shared::cta.bulk_group [%global], [%shared], 2048; cp.async.bulk.commit_group;"
)
SUMS = "{%d0, %d1, %d2, %d3}"
PRODUCT = f"""shr.u32 %r1, %shared, 4; and.b32 %r1, %r1, 0x3FFF; cvt.u64.u32 %matrix, %r1;
    or.b64 %matrix, %matrix, 0x1000080000; wgmma.fence.sync.aligned;
    wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {SUMS}, %matrix, %matrix, 0;
    wgmma.commit_group.sync.aligned;"""
MULTIPLIED = "wgmma.wait_group.sync.aligned 0;"
PEER = "xor.b32 %r1, %block, 1; mapa.shared::cluster.u32 %r2, %own, %r1;"
LOWER_HALF = "setp.lt.u32 %p1, %lane, 16;"
# Block 0 stores a word and then a flag, for which block 1 waits.
HAND_OVER = f"""{FIRST} @!%p3 bra done; setp.eq.u32 %p1, %block, 1; @%p1 bra poll;
    st.global.b32 [%global], 7; st.?.global.b32 [%global+16], 1; bra done;
    poll: ld.acquire.gpu.global.b32 %r1, [%global+16]; setp.eq.u32 %p1, %r1, 0; @%p1 bra poll;
    ld.global.b32 %r0, [%global]; done:"""
UNWRITTEN_TEST = "ld.shared.b32 %r1, [%own]; setp.eq.u32 %p1, %r1, 0;"


@dataclass
class Fault:
    """`code` has `faulty` or `right` in the place of its question mark."""

    check: str
    code: str
    faulty: str
    right: str
    blocks: int = 1
    cluster: int = 1

    def launch(self, is_faulty):
        name = "faulty" if is_faulty else "right"
        body = self.code.replace("?", self.faulty if is_faulty else self.right)
        return launch(
            KERNEL.format(name=name, body=body), name, [self.blocks], 128, [bytes(4096)], cluster=self.cluster
        )


FAULTS = {
    "A read past the end of global memory": Fault("bounds", "ld.global.b32 %r0, [%at+?];", "2064", "12"),
    "A write past the end of a shared array": Fault("bounds", "st.shared.b32 [%own+?], %thread;", "16", "12"),
    "A misaligned vector": Fault(
        "alignment", "ld.global.v2.b32 {%r0, %r1}, [%at+?]; add.u32 %r0, %r0, %r1;", "4", "8"
    ),
    "Shared memory that was never written": Fault("uninitialised", "? ld.shared.b32 %r0, [%own];", "", FILL),
    "A choice by such a value is stored": Fault(
        "uninitialised",
        f"{UNWRITTEN_TEST} mov.b32 %r2, 1; @%p1 bra over; mov.b32 %r2, 2; over: mov.b32 %r0, ?;",
        "%r2",
        "%lane",
    ),
    "Such a value decides about a store": Fault(
        "uninitialised", f"? {UNWRITTEN_TEST} @%p1 bra over; st.global.b32 [%at], 1; over:", "", FILL
    ),
    "A register that was never written": Fault(
        "uninitialised", "? add.u32 %r0, %r5, 1;", "", "mov.b32 %r5, 1;"
    ),
    "No barrier between warps": Fault("race", f"{FILL} ? ld.shared.b32 %r0, [%other];", "", "bar.sync 0;"),
    "No `__syncwarp` between lanes": Fault(
        "race", f"{FILL} xor.b32 %r1, %own, 16; ? ld.shared.b32 %r0, [%r1];", "", "bar.warp.sync -1;"
    ),
    "A named barrier that is only arrived at": Fault(
        "race",
        f"""{FILL} setp.lt.u32 %p1, %thread, 64; @%p1 bar.arrive 1, 128; @!%p1 bar.? 1, 128;
            @!%p1 ld.shared.b32 %r0, [%other];""",
        "arrive",
        "sync",
    ),
    "Two blocks store to one word": Fault(
        "race", f"{FIRST} @%p3 ? [%global], %block;", "st.global.u32", "red.global.add.u32", 2
    ),
    "A flag with no release": Fault("race", HAND_OVER, "relaxed.gpu", "release.gpu", 2),
    "A release whose scope is the block": Fault("race", HAND_OVER, "release.cta", "release.gpu", 2),
    "A lane that is not in its own mask": Fault("mask", "vote.sync.ballot.b32 %r0, 1, ?;", "0xFFFF", "-1"),
    "A shuffle from a lane outside the mask": Fault(
        "mask", f"{LOWER_HALF} @%p1 shfl.sync.bfly.b32 %r0, %thread, ?, 31, 0xFFFF;", "16", "8"
    ),
    "Half of a warp skips a `bar.sync`": Fault(
        "barrier",
        f"{LOWER_HALF} @%p1 bra one; ? bra two; one: bar.sync 0; add.u32 %r0, %r0, 1; two:",
        "bar.sync 0;",
        "bra one;",
    ),
    "A `cp.async` that is not waited for": Fault(
        "wait", f"{COPY} ? ld.shared.b32 %r0, [%own]; {COPIED}", "", COPIED
    ),
    "A wait that leaves one group too many": Fault(
        "wait",
        f"{COPY} cp.async.commit_group; cp.async.wait_group ?; ld.shared.b32 %r0, [%own]; {COPIED}",
        "2",
        "1",
    ),
    "Another thread's `cp.async`, with no barrier": Fault(
        "race", f"{COPY} bar.sync 0; {COPIED} ? ld.shared.b32 %r0, [%other];", "", "bar.sync 0;"
    ),
    "The source of a `cp.async` is overwritten": Fault(
        "wait", f"{COPY} ? st.global.b32 [%at], 1; {COPIED}", "", COPIED
    ),
    "A bulk copy that is not waited for": Fault(
        "wait", f"{expecting(2048)} {FETCH} bar.sync 0; ? ld.shared.b32 %r0, [%own]; {WAIT}", "", WAIT
    ),
    "The source of a bulk store is overwritten": Fault(
        "wait",
        f"{FIRST} {PUBLISH} {BULK_STORE} ? @%p3 st.shared.b32 [%own], 9; cp.async.bulk.wait_group 0;",
        "",
        "cp.async.bulk.wait_group.read 0;",
    ),
    "A bulk store with no proxy fence": Fault(
        "race",
        f"{FIRST} {FILL} ? bar.sync 0; {BULK_STORE} cp.async.bulk.wait_group 0;",
        "",
        "fence.proxy.async;",
    ),
    "A `wgmma` with no proxy fence": Fault(
        "race", f"{FILL} ? bar.sync 0; {PRODUCT} {MULTIPLIED} mov.b32 %r0, %d0;", "", "fence.proxy.async;"
    ),
    "The sums of a `wgmma` are read too early": Fault(
        "wait", f"{PUBLISH} {PRODUCT} ? add.u32 %r0, %d0, 1; {MULTIPLIED}", "", MULTIPLIED
    ),
    "The source of a `wgmma` is overwritten": Fault(
        "wait",
        f"{PUBLISH} {PRODUCT} ? bar.sync 0; st.shared.b32 [%own], 999; {MULTIPLIED} mov.b32 %r0, %d0;",
        "",
        MULTIPLIED,
    ),
    "An `mbarrier` that expects too many bytes": Fault(
        "hang", f"{expecting('?')} {FETCH} {WAIT}", "4096", "2048"
    ),
    "An `mbarrier` that expects too many threads": Fault(
        "hang", f"{init('?')} mbarrier.arrive.shared.b64 %rd2, [%barrier]; {WAIT}", "129", "128"
    ),
    "An `mbarrier` that was never initialised": Fault(
        "barrier", "? mbarrier.arrive.shared.b64 %rd2, [%barrier];", "", init(128)
    ),
    "No barrier between the blocks of a cluster": Fault(
        "race",
        f"{CLUSTER_SYNC} {FILL} ? {PEER} ld.shared::cluster.b32 %r0, [%r2]; {CLUSTER_SYNC}",
        "bar.sync 0;",
        CLUSTER_SYNC,
        2,
        2,
    ),
    "Shared memory of a block that has exited": Fault(
        "bounds", f"{FILL} {CLUSTER_SYNC} {PEER} ld.shared::cluster.b32 %r0, [%r2]; ?", "", CLUSTER_SYNC, 2, 2
    ),
}
