"""Asynchronous copies, mbarriers and clusters."""

from ..cuda_module import tensor_map
from .inputs import width_of
from .trial import Trial, spellings

FIRST = "setp.eq.u32 %p3, %thread, 0;"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
BULK_WAIT = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
OWN = "mad.lo.u32 %r1, %thread, 16, %shared; mad.wide.u32 %rd1, %thread, 16, %global;"
WAIT = "{ again: mbarrier.try_wait.parity.shared.b64 %p0, [%barrier], 0; @!%p0 bra again; }"
TEST = "{ again: mbarrier.test_wait.shared.b64 %p0, [%barrier], %rd2; @!%p0 bra again; }"


def init(count):
    return f"{FIRST} @%p3 mbarrier.init.shared.b64 [%barrier], {count}; bar.sync 0;"


def expecting(size):
    return f"{init(1)} @%p3 mbarrier.arrive.expect_tx.shared.b64 _, [%barrier], {size};"


def on_tiles(name, code, results="", operands="", tile="b32", **more):
    return Trial(name, results, operands, code, more.pop("blocks", 2), tile=tile, **more)


def copies_by_threads():
    for level, size in (("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)):
        copy = f"cp.async.{level}.shared.global [%r1], [%rd1], {size}"
        for ending, what in (("", "whole"), (", %r2", "in part"), (", %a1", "or zeros")):
            code = f"{OWN} and.b32 %r2, %a0, {size - 1}; {copy}{ending};"
            code += "cp.async.commit_group; cp.async.wait_group 0;"
            yield on_tiles(f"cp.async.{level} of {size} {what}", code, operands="small pred")
    copy = "cp.async.cg.shared.global.L2::128B [%r1], [%rd1], 16;"
    yield on_tiles("cp.async.wait_all", f"{OWN} {copy} cp.async.wait_all;")
    for form, count in (("", 128), (".noinc", 256)):
        code = f"""{init(count)} {OWN} {copy} cp.async.mbarrier.arrive{form}.shared.b64 [%barrier];
                   mbarrier.arrive.shared.b64 %rd2, [%barrier]; {TEST} ld.shared.b32 %d0, [%shared+1000];"""
        yield on_tiles(f"cp.async.mbarrier.arrive{form}", code, "b32")


def mbarriers():
    def alone(name, count, *steps):
        """After each step, one thread notes whether each parity has passed."""
        lines = [f"mov.b32 %d0, 0; mov.b32 %r3, 0; {init(count)} @!%p3 bra done;"]
        for step in steps:
            lines.append(f"mbarrier.{step};")
            for parity in (0, 1):
                lines.append(f"mbarrier.test_wait.parity.shared.b64 %p0, [%barrier], {parity};")
                lines.append("selp.u32 %r2, 1, 0, %p0; mad.lo.u32 %d0, %d0, 2, %r2;")
        lines.append("mbarrier.inval.shared.b64 [%barrier]; done: mov.b32 %d1, %r3;")
        return Trial(f"mbarrier.{name}", "b32 b32", "", "\n".join(lines), 1)

    arrive = "arrive.shared.b64 %rd2, [%barrier]"
    yield alone("arrive", 2, *[arrive] * 5)
    yield alone("arrive with a count", 5, f"{arrive}, 3", f"{arrive}, 2", f"{arrive}, 5")
    yield alone("arrive_drop", 3, arrive.replace("arrive", "arrive_drop"), *[arrive] * 6)
    counted = "arrive.noComplete.shared.b64 %rd2, [%barrier], 2"
    yield alone("pending_count", 7, counted, counted, "pending_count.b64 %r3, %rd2")
    change = "relaxed.cta.shared.b64 [%barrier]"
    yield alone(
        "expect_tx",
        1,
        f"expect_tx.{change}, 48",
        arrive,
        f"complete_tx.{change}, 16",
        f"complete_tx.{change}, 32",
    )


def bulk_copies():
    load = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
    yield on_tiles(
        "cp.async.bulk to shared",
        f"{expecting(528)} @%p3 {load} [%shared+32], [%global+16], 528, [%barrier]; {WAIT}",
    )
    store = "cp.async.bulk.global.shared::cta.bulk_group"
    yield on_tiles(
        "cp.async.bulk to global", f"{FIRST} @%p3 {store} [%global+32], [%shared+16], 528; {BULK_WAIT}"
    )
    forms = spellings("add min max inc dec", "u32 s32 u64 s64") + spellings("and or xor", "b32 b64")
    forms += spellings("add", "f32 f64") + spellings("add.noftz min max", "f16 bf16")
    for form in forms:
        reduce = f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{form}"
        code = f"{FIRST} @%p3 {reduce} [%global], [%shared], 4096; {BULK_WAIT}"
        yield on_tiles(f"cp.reduce.async.bulk.{form}", code, tile=form.split(".")[-1], blocks=8)


# CUtensorMapDataType, in its order.
MAP_TYPES = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32", "tf32", "tf32"]


def tensor_copies_of(name, corner, kind, sizes, box, ways="load store", offset=0, **options):
    size = width_of(MAP_TYPES[kind]) // 8
    strides, moved = [], size
    for extent in sizes[:-1]:
        strides.append(extent * (strides[-1] if strides else size) + 16)
    for extent, step in zip(box, [1, *options.get("steps", [1] * len(box))[1:]], strict=True):
        moved *= -(-extent // step)
    place, rank = f"[%map, {{{', '.join(map(str, corner))}}}]", f"tensor.{len(sizes)}d"
    for way in ways.split():
        if way == "load":
            copy = f"cp.async.bulk.{rank}.shared::cluster.global.tile.mbarrier::complete_tx::bytes"
            code = f"{expecting(moved)} @%p3 {copy} [%shared+{offset}], {place}, [%barrier]; {WAIT}"
        else:
            copy = f"cp.async.bulk.{rank}.global.shared::cta.bulk_group"
            if way != "store":
                copy = f"cp.reduce.async.bulk.{rank}.global.shared::cta.{way}.bulk_group"
            code = f"{FIRST} @%p3 {copy} {place}, [%shared+{offset}]; {BULK_WAIT}"
        made = tensor_map(2, kind, sizes, strides, box, **options)
        yield on_tiles(
            f"tensor {way} {name}", code, tile=MAP_TYPES[kind], tile_bytes=16384, tensor_map=made, blocks=1
        )


def tensor_copies():
    for rank in range(1, 6):
        yield from tensor_copies_of(
            f"of rank {rank}", [8, 1, 2, 0, 1][:rank], 1, [24, 4, 3, 2, 3][:rank], [24, 2, 2, 2, 2][:rank]
        )
    for swizzle, width in ((1, 16), (2, 32), (3, 64), (3, 16), (2, 16)):
        for offset in (0, 384):
            name = f"with swizzle {swizzle} of {width} at {offset}"
            yield from tensor_copies_of(
                name, [16, 3], 6, [72, 20], [width, 24], offset=offset, swizzle=swizzle
            )
    for kind, element in enumerate(MAP_TYPES):
        fills_nan = "f" in element
        yield from tensor_copies_of(
            f"of type {kind}", [-16, -2], kind, [32, 40], [64, 30], "load", fills_nan=fills_nan
        )
        yield from tensor_copies_of(
            f"of type {kind}",
            [0, 0],
            kind,
            [32, 40],
            [32, 40],
            "store" + " add" * (kind in (2, 3, 4, 6, 7, 8, 9, 10)),
        )
    yield from tensor_copies_of("of s32", [0, 0], 3, [32, 8], [32, 8], "min max")
    yield from tensor_copies_of("of u32", [0, 0], 2, [32, 8], [32, 8], "min max inc dec and or xor")
    yield from tensor_copies_of("with steps", [0, 1], 2, [32, 20], [16, 11], steps=[1, 3])


def changed_maps():
    """The map is changed at the start of the shared tile, and published at the end of the global one."""
    copy = "ld.b32 %r2, [%rd2]; st.shared.b32 [%r1], %r2; bar.warp.sync -1;"
    publish = """tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned
        [%rd3], [%shared], 128; fence.proxy.tensormap::generic.acquire.gpu [%rd3], 128;"""
    load = """cp.async.bulk.tensor.2d.shared::cluster.global.tile.mbarrier::complete_tx::bytes
        [%shared+1024], [%rd3, {8, 1}], [%barrier];"""
    changes = {
        "global_address": ("b64", "%rd4", 1024),
        "global_dim": ("b32", "1, 5", 1024),
        "global_stride": ("b64", "0, 160", 1024),
        "box_dim": ("b32", "1, 4", 256),
        "element_stride": ("b32", "1, 2", 512),
        "swizzle_mode": ("b32", "2", 1024),
    }
    for field, (kind, operands, moved) in changes.items():
        code = f"""{expecting(moved)} add.u64 %rd3, %global, 8064; add.u64 %rd4, %global, 48;
            setp.lt.u32 %p2, %thread, 32; @!%p2 bra fetched;
            mad.lo.u32 %r1, %thread, 4, %shared; mad.wide.u32 %rd2, %thread, 4, %map; {copy}
            @%p3 tensormap.replace.tile.{field}.shared::cta.b1024.{kind} [%shared], {operands};
            bar.warp.sync -1; {publish} @%p3 {load} fetched: {WAIT} @!%p2 bra done; bar.warp.sync -1;
            st.shared.b32 [%r1], 0; mad.wide.u32 %rd2, %thread, 4, %rd3; st.global.b32 [%rd2], 0; done:"""
        made = tensor_map(2, 2, [32, 20], [144], [16, 16])
        yield on_tiles(f"tensormap.replace of {field}", code, tile_bytes=8192, tensor_map=made, blocks=1)


def clusters():
    peer = "mov.u32 %r4, %cluster_ctarank; xor.b32 %r5, %r4, 1;"
    remote = (
        f"{peer} {OWN} mapa.shared::cluster.u32 %r2, %r1, %r5; mapa.shared::cluster.u32 %r3, %barrier, %r5;"
    )
    generic = "cvt.u64.u32 %rd2, %r1; cvta.shared.u64 %rd2, %rd2; mapa.u64 %rd2, %rd2, %r5;"
    completes = "mbarrier::complete_tx::bytes"
    codes = {
        "ld.shared::cluster": f"{CLUSTER_SYNC} ld.shared::cluster.b32 %d0, [%r2];",
        "st.shared::cluster": f"{CLUSTER_SYNC} st.shared::cluster.b32 [%r2], %a0;",
        "atom.shared::cluster": f"{CLUSTER_SYNC} atom.shared::cluster.add.u32 %d0, [%r2], %a0;",
        "mapa of a generic address": f"{CLUSTER_SYNC} {generic} ld.b32 %d0, [%rd2];",
        "getctarank": "getctarank.shared::cluster.u32 %d0, %r2;",
        "mbarrier.arrive.shared::cluster": f"""{init(128)} {CLUSTER_SYNC} st.shared::cluster.b32 [%r2], %a0;
            mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r3];
            {WAIT.replace("parity", "parity.acquire.cluster")} ld.shared.b32 %d0, [%r1];""",
        "st.async": f"""{expecting(1024)} {CLUSTER_SYNC}
            st.async.weak.shared::cluster.{completes}.v2.b32 [%r2], {{%a0, %thread}}, [%r3]; {WAIT}""",
        "red.async": f"""{expecting(512)} {CLUSTER_SYNC}
            red.async.relaxed.cluster.shared::cluster.{completes}.add.u32 [%r2], %a0, [%r3]; {WAIT}""",
        "cp.async.bulk between blocks": f"""{expecting(512)} {CLUSTER_SYNC}
            @%p3 cp.async.bulk.shared::cluster.shared::cta.{completes} [%r2], [%shared+1024], 512, [%r3];
            {WAIT}""",
        "cp.async.bulk with multicast": f"""{expecting(1024)} {CLUSTER_SYNC}
            mad.lo.u32 %r6, %r4, 512, %shared;
            @%p3 cp.async.bulk.shared::cluster.global.{completes}.multicast::cluster
            [%r6], [%global], 512, [%barrier], 3; {WAIT}""",
    }
    for name, code in codes.items():
        yield on_tiles(
            name, f"mov.b32 %d0, 0; {remote} {code} {CLUSTER_SYNC}", "b32", "u8x4", blocks=4, cluster=2
        )


FAMILIES = [copies_by_threads, mbarriers, bulk_copies, tensor_copies, changed_maps, clusters]
