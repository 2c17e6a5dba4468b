"""The cases of the vector ALU: each instruction in each encoding, and then with each kind of operand and
modifier.

A feature changes a Form, and returns False if it does not apply. Whether an arch can encode the result is
left to the assembler.
"""

import copy
from dataclasses import replace

from .constants import inline_constant, literal
from .functions import Mode
from .lanes import dpp8, dpp16
from .manual import Family, Operand, manual_of
from .reals import Rounding
from .vector_form import OMODS, SELECTIONS, Form, Place, Unused, is_float
from .wave import Kernel, Wave

# The integer instructions for which LLVM uses the clamp bit, or tinygrad tests it on cards.
SATURATING = r"v_(pk_)?(add|sub)\w*_[iu](16|32)|v_(pk_)?mad_[iu](16|32)\w*|v_mul_[iu]32_[iu]24|v_dot\d_[iu].*"
FLOAT_DOT = r"v_dot\d(c|acc)?_b?f.*"


def coin(rng):
    return rng.random() < 0.5


def plain(form, rng):
    form.every_lane = True


def scalar_source(form, rng):
    source = form.sources[0] if form.short else rng.choice(form.sources)
    special = [Place.M0, Place.VCC, Place.EXEC] if source.operand.bits == 32 else []
    source.place = rng.choice([Place.SGPR] * 6 + special)
    return not form.instruction.matches("v_div_scale.*|v_lshl_add_u64")


def constant_source(form, rng, make):
    source = form.sources[0] if form.short else rng.choice(form.sources)
    if form.mixed:
        source.op_sel = (0, rng.getrandbits(1))
    operand = Operand("f16", 1, 16) if form.mixed and source.op_sel[1] else source.operand
    source.place, source.constant = Place.CONSTANT, make(rng, operand)
    if form.packed and operand.count == 2:
        # What the high half of a packed f32 constant holds is not documented.
        source.op_sel = (0, rng.getrandbits(1) if operand.bits == 32 else 0)
    # Dot products and v_pk_fmac_f16 have rules of their own for inline constants, which differ between
    # manuals.
    return (
        operand.bits <= 64
        and not form.instruction.matches(
            FLOAT_DOT + r"|v_dot2c?_[iu].*|v_pk_fmac_f16|v_div_scale.*|v_lshl_add_u64"
        )
        and (form.packed or operand.count == 1)
    )


def inline_source(form, rng):
    return constant_source(form, rng, inline_constant)


def literal_source(form, rng):
    return constant_source(form, rng, literal)


def abs_and_neg(form, rng):
    selects = form.instruction.matches("v_cndmask_b(16|32)")
    sources = [s for s in form.sources if selects or (is_float(s.operand) and s.operand.count == 1)]
    for source in sources:
        source.abs, source.neg = rng.choice([(False, True), (True, False), (True, True), (False, False)])
        source.abs &= not form.writes_mask or form.compares
        if form.mixed:
            source.op_sel = (rng.getrandbits(1), rng.getrandbits(1))
    return bool(sources) and not form.packed and not form.instruction.matches("v_div_scale.*")


def clamp(form, rng):
    form.clamp = True
    if is_float(form.result) and form.arch.family != Family.RDNA4 and coin(rng):
        set_mode(form, rng, Mode(dx10_clamp=False))
    floats = (
        form.result and form.result.type in ("f16", "f32", "f64") and not form.instruction.matches(FLOAT_DOT)
    )
    return floats or form.instruction.matches(SATURATING)


def omod(form, rng):
    """It needs denormal results flushed and IEEE mode off, and is otherwise ignored."""
    form.omod = rng.choice(list(OMODS))
    set_mode(form, rng, Mode(denormals=(0, 0), ieee=False))
    return (
        is_float(form.result)
        and form.result.count == 1
        and not form.instruction.matches(FLOAT_DOT + "|v_div_.*")
    )


def halves(form, rng):
    """RDNA names a half of a register. CDNA has op_sel for the instructions that are new in gfx9."""
    sources = [source for source in form.sources if source.operand.bits == 16 and source.place == Place.VGPR]
    for source in sources:
        source.high = coin(rng)
    if form.result and form.result.bits == 16:
        form.destination_high = coin(rng) or not any(source.high for source in sources)
    elif sources:
        rng.choice(sources).high = True
    chosen = form.destination_high or any(source.high for source in sources)
    return chosen and not form.scalar_result and not (form.cdna and form.has_short_encoding)


def packed_modifiers(form, rng):
    """For the dot products of integers, neg_lo says that a source is signed."""
    for number, source in enumerate(form.sources):
        pairs = form.instruction.name.startswith("v_dot2_") and form.arch.name == "gfx90a" and number < 2
        if form.mixed or pairs or form.instruction.name.startswith("v_pk_"):
            source.op_sel = (rng.getrandbits(1), rng.getrandbits(1))
        if is_float(source.operand) and not form.mixed and source.operand.count <= 2:
            source.neg_packed = (rng.getrandbits(1), rng.getrandbits(1) * (source.operand.count == 2))
        elif form.instruction.matches(r"v_dot\d_i32_iu\d") and number < 2:
            source.neg_packed = (rng.getrandbits(1), 0)
    return (form.packed or form.mixed) and not form.instruction.matches(
        r"v_dot[48]_[iu]32_[iu]\d+|v_dot4_f32.*"
    )


def selector(form, rng):
    """The byte or half that a conversion reads or writes, or v_bitop3's truth table."""
    name = form.instruction.name
    if name.startswith("v_bitop3"):
        form.table = rng.getrandbits(8)
        form.selector = f"bitop3:{form.table}"
    elif form.instruction.matches(r"v_cvt_(sr_)?(f32_[bf][fp]8|[bf][fp]8_f32)") and not form.cdna:
        form.selector = f"byte_sel:{rng.randint(1, 3)}"
    elif form.instruction.matches(r"v_cvt_(sr_|scalef32).*"):
        count = len(form.sources) + 1 + (form.result.bits == 8) * (len(form.sources) < 3)
        bits = rng.choices([0, 1], k=count)
        form.selector = f"op_sel:{bits}"
        form.sources[0].high = bits[0] and form.sources[0].operand.bits == 16 and form.result.bits == 8
    return bool(form.selector)


def sixteen_lane_dpp(form, rng):
    form.dpp = dpp16(rng, form.arch.family, wide=form.sources[0].operand.bits == 64)
    if coin(rng):
        abs_and_neg(form, rng)
    return not form.instruction.matches("v_div_scale.*")


def eight_lane_dpp(form, rng):
    form.dpp = dpp8(rng)
    return not form.cdna


def sdwa(form, rng):
    def selection(operand):
        """Part of a float would show which NaN it is."""
        widths = [operand.bits] if is_float(operand) else [8, 16, 32]
        return rng.choice([name for name, (_, width) in SELECTIONS.items() if width in widths] or ["DWORD"])

    for source in form.sources:
        source.selection = selection(source.operand)
        source.sext = not is_float(source.operand) and coin(rng) and "cndmask" not in form.instruction.name
    if coin(rng) and "cndmask" not in form.instruction.name:
        abs_and_neg(form, rng)
    unused = [Unused.PAD, Unused.PRESERVE] + [Unused.SEXT] * (not is_float(form.result))
    form.sdwa = (selection(form.result) if form.result else "DWORD", rng.choice(unused))
    if form.sources[0].operand.type in ("fp8", "bf8"):
        form.sdwa = ("DWORD", Unused.PAD)
    return form.cdna and form.instruction.name != "v_pk_fmac_f16"  # No source says what it selects there.


def set_mode(form, rng, mode):
    """In any of the ways that a program can."""
    if form.arch.family == Family.RDNA4:
        mode = replace(mode, ieee=False)
    width = 8 if form.arch.family == Family.RDNA4 else 10
    ways = [f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, {width}), {mode.bits}"]
    if not form.cdna and mode.dx10_clamp and (mode.ieee or form.arch.family == Family.RDNA4):
        ways.append(f"s_round_mode {mode.bits & 15}\ns_denorm_mode {mode.bits >> 4 & 15}")
    form.mode, form.set_mode = mode, rng.choice(ways * 20 + [""])


def uses_floats(form):
    operands = [form.result, *(source.operand for source in form.sources)]
    return any(map(is_float, operands)) and not form.instruction.matches(FLOAT_DOT)


def rounding_mode(form, rng):
    rounding = tuple(rng.sample(list(Rounding), 2))
    # No source says which of the two fields a conversion from f64 to f32 follows.
    set_mode(form, rng, Mode(rounding[:1] * 2 if form.instruction.name == "v_cvt_f32_f64" else rounding))
    form.every_lane = True
    # Nor does any say whether a scaled conversion that widens follows one. The emulator refuses those.
    return (
        uses_floats(form)
        and not form.compares
        and not form.instruction.matches(r"v_cvt_scalef32_(pk_)?f(16|32)_.*")
    )


def denormal_mode(form, rng):
    # A median's pseudocode compares an input with a result, so both must be flushed alike.
    uneven = [] if "med3" in form.instruction.name else [(1, 2), (2, 1)]
    set_mode(form, rng, Mode(denormals=rng.choice([(0, 3), (0, 3), (0, 0), (3, 0), *uneven])))
    form.every_lane = True
    return uses_floats(form)


def saturating_mode(form, rng):
    """FP16_OVFL makes the largest number of a narrow result that overflows."""
    form.mode = Mode(saturates=True, ieee=form.arch.family != Family.RDNA4)
    form.set_mode, form.every_lane = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1", True
    return form.instruction.matches(r"v_(pk_)?(add|mul|fma)_f16|v_cvt_(\w+_)?(f16|[bf][fp]8)_b?f(16|32)")


def ieee_mode_off(form, rng):
    set_mode(form, rng, Mode(ieee=False))
    form.every_lane = True
    return (
        form.instruction.matches(r"v_(pk_)?(min|max|med).*_f(16|32|64)") and form.arch.family != Family.RDNA4
    )


def wave64(form, rng):
    form.lanes = 64
    return not form.cdna


def result_over_source(form, rng):
    form.destination = rng.choice(form.sources).register
    return form.result is not None and form.result.registers <= 2 and not form.scalar_result


# With the encodings that each is tried in: the short one, the long one, or either.
SHORT, LONG, EITHER = [True], [False], [True, False]
FEATURES = {
    scalar_source: EITHER,
    inline_source: EITHER,
    literal_source: EITHER,
    abs_and_neg: LONG,
    clamp: LONG,
    omod: LONG,
    halves: EITHER,
    packed_modifiers: LONG,
    selector: LONG,
    sixteen_lane_dpp: EITHER,
    eight_lane_dpp: EITHER,
    sdwa: SHORT,
    rounding_mode: EITHER,
    denormal_mode: EITHER,
    saturating_mode: EITHER,
    ieee_mode_off: EITHER,
    wave64: EITHER,
    result_over_source: EITHER,
}
# CDNA has these only in the short encoding, and halves only in the long one.
CDNA_ENCODINGS = {literal_source: SHORT, sixteen_lane_dpp: SHORT, halves: LONG}


def new_form(arch, instruction, short, rng):
    form = Form(arch, instruction, short, arch.lanes)
    if "SIMM" in instruction.text:
        form.literal = literal(rng, form.result)[1]
    return form


def vector_cases(arch, instruction, rng, share):
    """`share` is the part of the features to try."""
    encodings = {name in ("VOP1", "VOP2", "VOPC") for name in instruction.encodings}
    trials = [(plain, [short]) for short in sorted(encodings)]
    features = FEATURES | CDNA_ENCODINGS if arch.family == Family.CDNA else FEATURES
    # The two hundred compares differ in little.
    share /= 4 if instruction.name.startswith("v_cmp") and share < 1 else 1
    trials += [
        trial
        for trial in features.items()
        if rng.random() < share or trial[0] in (selector, packed_modifiers)
    ]
    for feature, allowed in trials:
        if choices := sorted(encodings.intersection(allowed)):
            form = new_form(arch, instruction, rng.choice(choices), rng)
            applies = feature(form, rng)
            if applies is None or applies:
                yield form.case(feature.__name__)


def dual_half(arch, name, rng, destination, first, second):
    """It does what the instruction of that name does alone."""
    single = manual_of(arch.family).find(name.replace("_dual", "").replace("dot2acc", "dot2c"))
    form = new_form(arch, single, True, rng)
    form.destination = destination
    for source, register in zip(form.sources, (first, second), strict=False):
        source.register = register
    return form


def dual_cases(arch, name, rng):
    """Two instructions in one. Both read their sources before either writes."""
    partners = ["v_dual_mov_b32", "v_dual_mul_f32", "v_dual_fmac_f32", "v_dual_cndmask_b32"]
    for position, crossed in [(0, False), (1, False), (0, True), (1, True)]:
        names = [rng.choice(partners)]
        names.insert(position, name)
        crossed &= "dot2" not in name
        forms = [dual_half(arch, names[n], rng, n, 1 - n if crossed else 4 + n, 6 + n) for n in (0, 1)]
        if not crossed and "dot2" not in name and not forms[position].literal:
            rng.choice([scalar_source, inline_source, literal_source])(forms[position], rng)
        texts = [
            f"{name} {', '.join(form.operand_texts()[: -1 if form.reads_mask else None])}"
            for name, form in zip(names, forms, strict=True)
        ]

        def states(rng, encoding, forms=forms):
            wave = Wave(Kernel(32), rng, rng.choice([None, rng.getrandbits(32)]))
            for form in forms:
                form.fill(wave, rng)
            yield wave
            other = copy.copy(wave)
            other.vgprs = list(wave.vgprs)
            forms[0].execute(wave, 0)
            forms[1].execute(other, 0)
            wave.fill(1, 32, [lane >> 32 & 0xFFFFFFFF for lane in other.vgprs])
            yield wave

        case = forms[position].case("dual_issue")
        yield replace(
            case, instruction=name, line=" :: ".join(texts), states=states, format=arch.formats["f32"]
        )
