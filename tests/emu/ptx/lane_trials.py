"""The instructions that each lane computes alone. Spellings that a card rejects are left out when its
results are recorded."""

from .trial import Trial, spellings

INTEGERS, SIGNED, BITS = "s16 u16 s32 u32 s64 u64", "s16 s32 s64", "b16 b32 b64"
HALVES, ROUNDINGS = "f16 f16x2 bf16 bf16x2", "- rn rz rm rp"
ORDERED, UNORDERED = "eq ne lt le gt ge", "equ neu ltu leu gtu geu num nan"


def type_of(name, position=-1):
    return name.split(".")[position]


def same_type(count, *choices):
    for name in spellings(*choices):
        yield Trial(name, type_of(name), f"{type_of(name)} " * count)


def typed(results, operands, *choices, code=""):
    """In the kinds, T stands for the name's last type, and W for one twice as wide."""
    for name in spellings(*choices):
        own = type_of(name)
        wide = {"16": own[0] + "32", "32": own[0] + "64"}.get(own[1:], own)
        kinds = [text.replace("T", own).replace("W", wide) for text in (results, operands)]
        yield Trial(name, *kinds, code.replace("NAME", name).replace("TYPE", own))


def integer_arithmetic():
    yield from same_type(2, "add sub", "- sat", f"{INTEGERS} s16x2 u16x2")
    yield from same_type(2, "mul mul24", "lo hi", INTEGERS)
    yield from same_type(3, "mad mad24", "lo hi", "- sat", INTEGERS)
    yield from typed("W", "T T", "mul.wide", "s16 u16 s32 u32")
    yield from typed("W", "T T W", "mad.wide", "s16 u16 s32 u32")
    yield from same_type(3, "sad", INTEGERS)
    yield from same_type(2, "div rem", INTEGERS)
    yield from same_type(1, "abs neg", SIGNED)
    yield from same_type(2, "min max", "- relu", f"{INTEGERS} s16x2 u16x2")
    yield from typed("b32", "u8x4 s8x4 b32", "dp4a", "u32 s32", "u32 s32")
    yield from typed("b32", "u16x2 s8x4 b32", "dp2a", "lo hi", "u32 s32", "u32 s32")
    for first, second in (("add", "addc"), ("sub", "subc"), ("mad.lo", "madc.hi"), ("mad.hi", "madc.lo")):
        factor = "%a3, " if "mad" in first else ""
        code = f"""{first}.cc.TYPE %d0, {factor}%a0, %a1; {second}.cc.TYPE %d1, {factor}%a1, %a2;
                   {second}.TYPE %d2, {factor}%a2, %a0;"""
        yield from typed("T T T", "T T T T", f"{first}.cc", "u32 s32 u64 s64", code=code)


def bit_operations():
    yield from same_type(2, "and or xor", f"{BITS} pred")
    yield from same_type(1, "not cnot mov brev", f"{BITS} pred")
    yield from typed("u32", "T", "popc clz", "b32 b64")
    yield from typed("u32", "T", "bfind", "- shiftamt", "u32 s32 u64 s64")
    yield from typed("T", "T u32", "shl shr", f"{BITS} {INTEGERS}")
    yield from typed("T", "T small small", "bfe", "u32 s32 u64 s64")
    yield from typed("T", "T T small small", "bfi", "b32 b64")
    yield from typed("T", "T small", "szext", "clamp wrap", "u32 s32")
    yield from typed("T", "small small", "bmsk", "clamp wrap", "b32")
    yield from typed("T", "T T small", "shf", "l r", "clamp wrap", "b32")
    yield from typed("b32", "b32 b32 u8x4", "prmt.b32", "- f4e b4e rc8 ecl ecr rc16")
    code = "and.b32 %a1, %a1, 31; shr.u32 %a2, %a2, 2; sub.s32 %a2, %a2, 8; NAME %d0, %a0, %a1, %a2;"
    yield from typed("b32", "u8x4 small small", "fns.b32", code=code)
    for table in (0x00, 0x1E, 0x6A, 0x80, 0x96, 0xCA, 0xE8, 0xEA, 0xFF):
        yield Trial(f"lop3.b32 {table}", "b32", "b32 b32 b32", f"lop3.b32 %d0, %a0, %a1, %a2, {table};")
    code = "NAME %d0|%d1, %a0, %a1, %a2, 0x80, %a3;"
    yield from typed("b32 pred", "b32 b32 b32 pred", "lop3", "or and", "b32", code=code)
    for whole, part, count in (("b32", "b16", 2), ("b64", "b32", 2), ("b64", "b16", 4)):
        parts = ", ".join(f"%X{i}" for i in range(count))
        code = f"mov.{whole} %d0, {{{parts.replace('X', 'a')}}};"
        yield Trial(f"mov.{whole} from {part}", whole, f"{part} " * count, code)
        code = f"mov.{whole} {{{parts.replace('X', 'd')}}}, %a0;"
        yield Trial(f"mov.{whole} to {part}", f"{part} " * count, whole, code)


def video_operations():
    signs = "u32.u32.u32 s32.s32.s32 u32.s32.u32 s32.u32.s32"
    for count, kind in ((2, "u16x2"), (4, "u8x4")):
        names = " ".join(f"v{name}{count}" for name in ("add", "sub", "avrg", "absdiff", "min", "max"))
        yield from typed("b32", f"{kind} {kind} b32", names, signs, "- sat add")
        yield from typed("b32", f"{kind} {kind} b32", f"vset{count}", "u32.u32 s32.s32", ORDERED, "- add")


def comparisons():
    numbers = f"{INTEGERS} {BITS} f32 f64 f16 bf16"
    tests = f"{ORDERED} {UNORDERED} lo ls hi hs"
    yield from typed("pred", "T T", "setp", tests, "- ftz", numbers)
    code = "NAME %d0|%d1, %a0, %a1;"
    yield from typed("pred pred", "T T", "setp", tests, "- ftz", "f16x2 bf16x2", code=code)
    code = "NAME %d0|%d1, %a0, %a1, !%a2;"
    yield from typed("pred pred", "T T pred", "setp.lt", "and or xor", "s32 f32 f16x2", code=code)
    for name in spellings(
        "set", "eq lt geu", "- and", "- ftz", f"u32 s32 f32 u16 {HALVES}", f"s32 u64 f32 f64 {HALVES}"
    ):
        yield Trial(name, type_of(name, -2), f"{type_of(name)} " * 2 + "pred" * (".and" in name))
    yield from typed("T", "T T pred", "selp", f"{BITS} s32 f32 f64")
    for name in spellings("slct", "- ftz", BITS, "s32 f32"):
        yield Trial(name, type_of(name, -2), f"{type_of(name, -2)} " * 2 + type_of(name))
    yield from typed("pred", "T", "testp", "finite infinite number notanumber normal subnormal", "f32 f64")


def float_arithmetic():
    floats = f"f32 f64 {HALVES}"
    yield from same_type(2, "add sub mul", ROUNDINGS, "- ftz", "- sat", floats)
    for trial in same_type(3, "fma mad", ROUNDINGS, "- ftz", "- sat relu", floats):
        # ptxas also takes other roundings of bf16, which PTX does not define and the card does not honour.
        if "bf16" not in trial.name or ".rn." in trial.name:
            yield trial
    yield from same_type(2, "div", ROUNDINGS, "- ftz", "f32 f64")
    yield from same_type(1, "sqrt rcp", ROUNDINGS, "- ftz", "f32 f64")
    yield from same_type(1, "abs neg", "- ftz", floats)
    yield from same_type(2, "min max", "- ftz", "- NaN", "- xorsign.abs", floats)
    yield from same_type(2, "copysign", "f32 f64")


# The errors that the PTX manual allows. To each is added the emulator's own rounding.
APPROXIMATE = {
    ("rcp.approx", "f32"): (2**-23, 0),
    ("sqrt.approx", "f32"): (2**-23, 0),
    ("rsqrt.approx", "f32"): (2**-22.9, 0),
    ("div.approx div.full ex2.approx", "f32"): (2**-22, 0),
    ("lg2.approx", "f32"): (2**-22, 2**-22),
    ("sin.approx cos.approx", "f32"): (0, 2**-20.5),
    ("tanh.approx", "f32"): (2**-11, 0),
    ("tanh.approx", "f16 f16x2"): (0, 2**-10.987),
    ("tanh.approx", "bf16 bf16x2"): (0, 2**-8),
    ("ex2.approx", "f16 f16x2"): (2**-9.9, 0),
    ("ex2.approx", "bf16 bf16x2"): (2**-7, 0),
    # With .ftz these give only the upper word. The manual states no error for them.
    ("rcp.approx rsqrt.approx", "f64"): (2**-19, 0),
}


def flushing():
    """Products and quotients within a few steps of the least normal number."""
    near = "and.b32 %r1, %a0, 7; add.u32 %r1, %r1, 0x007FFFFC; max.u32 %r1, %r1, 0x00800000;"
    near += "and.b32 %r2, %a1, 7; add.u32 %r2, %r2, 0x3F7FFFFA;"
    for name in spellings("mul div fma", "rn rz rp", "ftz.f32"):
        yield Trial(
            f"{name} near the least normal",
            "f32",
            "small small",
            f"{near} {name} %d0, %r1, %r2{', 0f00000000' * ('fma' in name)};",
        )


def approximations():
    for (names, kinds), error in APPROXIMATE.items():
        for name in spellings(names, "- ftz", kinds):
            operand = "angle" if name.startswith(("sin", "cos")) else type_of(name)
            yield Trial(name, type_of(name), f"{operand} " * (1 + ("div" in name)), blocks=2, error=error)


def conversions():
    integers, floats = f"s8 u8 {INTEGERS}", "f16 bf16 f32 f64"
    names = spellings("cvt", "- sat", integers, integers)
    names += spellings("cvt", "rni rzi rmi rpi", "- ftz", integers, floats)
    names += spellings("cvt.rzi.sat", "s8 u32", floats)
    names += spellings("cvt", "rn rz rm rp", floats, integers)
    names += spellings("cvt.rn", "ftz sat", "f16 f32 f64", "s32")
    names += spellings("cvt", f"{ROUNDINGS} rni rzi rmi rpi", "- ftz", "- sat", floats, floats)
    names += spellings("cvt", "rn rz", "relu satfinite relu.satfinite", "f16 bf16", "f32")
    names += spellings("cvt", "rna rn rz", "- relu", "- satfinite", "tf32.f32")
    names += spellings("cvt.rn", "- relu", "f16x2", "e4m3x2 e5m2x2")
    names += spellings("cvt.rn.satfinite", "- relu", "e4m3x2 e5m2x2", "f16x2")
    for name in names:
        yield Trial(name, type_of(name, -2), type_of(name))
    for name in spellings("cvt", "rn rz", "- relu", "- satfinite", "f16x2 bf16x2 e4m3x2 e5m2x2", "f32"):
        yield Trial(name, type_of(name, -2), "f32 f32")
    yield from typed("b32", "s32 s32", "cvt.pack.sat", "u16 s16", "s32")
    yield from typed("b32", "s32 s32 b32", "cvt.pack.sat", "u8 s8 u4 s4 u2 s2", "s32.b32")
    for name in spellings("cvt", "s8 u8 s16 u32 s32", "s8 u16 s32"):
        yield Trial(f"{name} in wide registers", "b64", "b64", f"{name} %d0, %a0;")


FAMILIES = [
    integer_arithmetic,
    bit_operations,
    video_operations,
    comparisons,
    float_arithmetic,
    flushing,
    approximations,
    conversions,
]
