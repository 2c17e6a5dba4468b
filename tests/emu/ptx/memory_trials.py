"""Loads, stores and atomics, what the lanes of a warp do together, and the flow of control."""

from .inputs import width_of
from .trial import Trial, listed, spellings

# Each leaves in %rd1 the address of 32 bytes of the thread's own.
PLACES = {
    "global": "mad.wide.u32 %rd1, %thread, 32, %global;",
    "shared": "mad.lo.u32 %r1, %thread, 32, %shared; cvt.u64.u32 %rd1, %r1;",
    "local": ".local .align 16 .b8 own[32]; mov.u64 %rd1, own;",
}


def in_each_space(spaces):
    """The qualifier, a name for it, and the code that finds the place."""
    for space in spaces.split():
        yield f".{space}", space, PLACES[space]
        yield "", f"generic {space}", f"{PLACES[space]} cvta.{space}.u64 %rd1, %rd1;"


def loads_and_stores():
    for qualifier, space, place in in_each_space("global shared local"):
        for form in spellings("- v2 v4", "s8 u8 s16 u16 b32 s32 b64"):
            count = int(form[1]) if form[0] == "v" else 1
            for register in ("b32", "b64"):
                code = f"""{place} st{qualifier}.{form} [%rd1+16], {listed("%a", count)};
                           ld{qualifier}.{form} {listed("%d", count)}, [%rd1+16];"""
                kinds = f"{register} " * count
                yield Trial(f"ld and st.{form} of {space} in {register}", kinds, kinds, code, 1, tile="b32")
    hints = "volatile relaxed.gpu acquire.sys acquire.cta weak ca cg cs lu cv nc nc.L1::no_allocate.L2::128B"
    for hint in hints.split():
        code = f"{PLACES['global']} ld.global.{hint}.b32 %d0, [%rd1];"
        yield Trial(f"ld.global.{hint}", "b32", "", code, 1, tile="b32")
    for hint in ("volatile", "relaxed.gpu", "release.sys", "wb", "cg", "cs", "wt", "L1::evict_last"):
        code = f"{PLACES['global']} st.global.{hint}.b32 [%rd1], %a0;"
        yield Trial(f"st.global.{hint}", "", "b32", code, 1, tile="b32")
    for _, space, place in list(in_each_space("global shared local"))[1::2]:
        code = place + "".join(f"isspacep.{one} %d{i}, %rd1;" for i, one in enumerate(PLACES))
        yield Trial(f"isspacep of {space}", "pred pred pred", "", code, 1)


def atomics():
    forms = spellings("and or xor exch", "b32 b64") + spellings("cas", "b16 b32 b64")
    forms += spellings("add inc dec min max", "u32 s32 u64 s64") + spellings("add", "f32 f64")
    forms += spellings("add.noftz", "f16 f16x2 bf16 bf16x2")
    for qualifier, space, place in in_each_space("global shared"):
        for form in forms:
            kind = form.split(".")[-1]
            bits, more = f"b{width_of(kind)}", ", %a2" * ("cas" in form)
            for name, result in (("atom", "%d1, "), ("red", "")):
                code = f"""{place} mov.{bits} %d1, 0; st{qualifier}.{bits} [%rd1], %a0;
                           {name}{qualifier}.{form} {result}[%rd1], %a1{more};
                           ld{qualifier}.{bits} %d0, [%rd1];"""
                yield Trial(f"{name}.{form} of {space}", f"{kind} " * 2, f"{kind} " * 3, code, 12, tile="b32")
    for form in spellings("add.noftz min.noftz max.noftz add", "v2 v4 v8", "f32 f16 f16x2 bf16 bf16x2"):
        count, kind = int(form.split(".")[-2][1]), form.split(".")[-1]
        code = f"{PLACES['global']} atom.global.{form} {listed('%d', count)}, [%rd1], {listed('%a', count)};"
        yield Trial(f"atom.{form}", f"{kind} " * count, f"{kind} " * count, code, 8, tile=kind)


# Each leaves a mask in %r1.
MASKS = {
    "all lanes": "mov.b32 %r1, -1;",
    "quarters": "and.b32 %r1, %thread, 24; shl.b32 %r1, 255, %r1;",
}


def warp_operations():
    for lanes, mask in MASKS.items():
        for name in spellings("vote.sync", "all any uni", "pred"):
            code = f"{mask} setp.lt.u32 %p0, %a0, 64; {name} %d0, %p0, %r1; {name} %d1, !%p0, %r1;"
            yield Trial(f"{name} of {lanes}", "pred pred", "small", code)
        yield Trial(f"ballot of {lanes}", "b32", "pred", f"{mask} vote.sync.ballot.b32 %d0, %a0, %r1;")
        for kind in ("b32", "b64"):
            code = f"{mask} match.any.sync.{kind} %d0, %a1, %r1; match.all.sync.{kind} %d1|%d2, %a1, %r1;"
            yield Trial(f"match.{kind} of {lanes}", "b32 b32 pred", f"b32 {kind}", code)
        for name in spellings("redux.sync", "add min max and or xor", "u32 s32 b32"):
            yield Trial(f"{name} of {lanes}", "b32", "b32", f"{mask} {name} %d0, %a0, %r1;")
    for name in spellings("shfl.sync", "up down bfly idx", "b32"):
        code = f"{name} %d0|%d1, %a0, %a1, %a2, -1;"
        yield Trial(name, "b32 pred", "u8x4 small u8x4", code)
        code = f"""and.b32 %r1, %thread, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra even;
                   {name} %d0, %a0, 3, 31, -1; bra done; even: {name} %d0, %a1, 5, 31, -1; done:"""
        yield Trial(f"{name} from two branches", "b32", "u8x4 u8x4", code, 1)
    yield Trial("elect.sync", "b32 pred", "", "elect.sync %d0|%d1, -1;", 1)
    yield Trial("activemask", "b32", "", "activemask.b32 %d0;", 1)
    yield Trial("movmatrix.sync.aligned.m8n8.trans.b16", "b32", "u8x4", blocks=1)
    names = [*spellings("tid ntid ctaid nctaid", "x y z"), "laneid", "dynamic_smem_size"]
    names += [f"lanemask_{test}" for test in ("eq", "le", "lt", "ge", "gt")]
    for name in names:
        yield Trial(f"%{name}", "b32", "", f"mov.u32 %d0, %{name};", 2)
    names = spellings("clusterid nclusterid cluster_ctaid cluster_nctaid", "x y")
    for name in [*names, "cluster_ctarank", "cluster_nctarank"]:
        yield Trial(f"%{name}", "b32", "", f"mov.u32 %d0, %{name};", 4, cluster=2)


RECURSION = """.func (.param .b32 sum) triangle(.param .b32 n) {
.reg .b32 %n, %less; .reg .pred %zero;
ld.param.b32 %n, [n]; setp.eq.u32 %zero, %n, 0; @%zero bra end;
{ .param .b32 in, out; sub.u32 %less, %n, 1; st.param.b32 [in], %less;
  call (out), triangle, (in); ld.param.b32 %less, [out]; add.u32 %n, %n, %less; }
end: st.param.b32 [sum], %n; ret; }
.func (.param .b32 twice) double(.param .b32 n) {
.reg .b32 %n; ld.param.b32 %n, [n]; shl.b32 %n, %n, 1; st.param.b32 [twice], %n; ret; }
.global .u64 table[2] = {triangle, double};
.const .b32 primes[4] = {2, 3, 5};"""


def control():
    code = """and.b32 %a0, %a0, 7; and.b32 %r1, %thread, 1; mov.u64 %rd1, table;
              mad.wide.u32 %rd1, %r1, 8, %rd1;
              ld.global.u64 %rd1, [%rd1];
              { .param .b32 in, out; st.param.b32 [in], %a0;
              type: .callprototype (.param .b32 _) _ (.param .b32 _);
                call (out), %rd1, (in), type; ld.param.b32 %d0, [out]; }"""
    yield Trial("calls through a table", "b32", "small", code, 1, functions=RECURSION)
    code = """and.b32 %r1, %thread, 3; mov.u64 %rd1, primes; mad.wide.u32 %rd1, %r1, 4, %rd1;
              ld.const.b32 %d0, [%rd1]; ld.const.b32 %d1, [primes+4];"""
    yield Trial("ld.const", "b32 b32", "", code, 1, functions=RECURSION)
    code = """rem.u32 %a0, %a0, 3; cases: .branchtargets zero, one, two; mov.b32 %d0, 0; brx.idx %a0, cases;
              zero: add.u32 %d0, %d0, 1; one: add.u32 %d0, %d0, 10; two: add.u32 %d0, %d0, 100;"""
    yield Trial("brx.idx", "b32", "small", code, 1)
    code = """mov.b32 %d0, 1; again: mad.lo.u32 %d0, %d0, 3, %a0; setp.gt.s32 %p0, %a0, 0;
              sub.s32 %a0, %a0, 1;
              @%p0 bra again; @!%a1 neg.s32 %d0, %d0; activemask.b32 %d1;"""
    yield Trial("a loop of uneven length", "b32 b32", "small pred", code, 1)
    for name, kind in (("popc.u32", "u32"), ("and.pred", "pred"), ("or.pred", "pred")):
        code = f"setp.ne.u32 %p0, %a0, 5; bar.red.{name} %d0, 0, %p0; barrier.red.{name} %d1, 1, 128, !%p0;"
        yield Trial(f"bar.red.{name}", f"{kind} {kind}", "small", code)
    code = """mov.b32 %d0, 0; and.b32 %r1, %thread, 63; mad.lo.u32 %r1, %r1, 4, %shared;
              setp.lt.u32 %p0, %thread, 64; @%p0 st.shared.b32 [%r1], %a0; @%p0 bar.arrive 3, 128;
              @!%p0 bar.sync 3, 128; @!%p0 ld.shared.b32 %d0, [%r1];"""
    yield Trial("bar.arrive", "b32", "u8x4", code, 1, tile="b32")


FAMILIES = [loads_and_stores, atomics, warp_operations, control]
