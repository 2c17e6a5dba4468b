"""Where AMD's pseudocode is wrong or incomplete, what replaces it, and on whose word.

rocjitsu is AMD's own emulator, in ROCm/rocm-systems. The rules that are taken from it are those that it says
were checked on gfx1100 or gfx1201 cards. tinygrad's tests in test/amd/hw are also run on cards.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Correction:
    """In each instruction that `names` matches, `new` replaces the matches of `old`.

    In `new`, @ stands for the float type at the end of the instruction's name.
    """

    names: str
    old: str
    new: str
    reason: str


WHOLE = r"(?s)\A.+\Z"


def division_scale(type, far, step, huge, tiny):
    return Correction(
        f"v_div_scale_{type}",
        WHOLE,
        f"""
        gap = exponent(S2.@) - exponent(S1.@); below = S0.b{type[1:]} == S1.b{type[1:]}; by = 0;
        VCC[laneId] = gap >= {far} || (gap <= -{far} && exponent(S1.@) != 0);
        if gap >= {far} then by = below ? {step} : 0
        elsif exponent(S1.@) == 0 then by = {step}
        elsif exponent(S1.@) >= {huge} then by = below || gap > -{far} ? -{step} : 0
        elsif gap <= -{far} then by = below ? 0 : {step}
        elsif exponent(S2.@) <= {tiny} then by = {step}
        endif;
        D0.@ = S1.@ == 0.0 || S2.@ == 0.0 ? NAN : ldexp(S0.@, by)
        """,
        "The text leaves D0 unset on most paths, and no division can be built on its tests of DENORM. "
        "These are rocjitsu's rules.",
    )


CORRECTIONS = [
    division_scale("f32", far=96, step=64, huge=253, tiny=24),
    division_scale("f64", far=768, step=128, huge=2045, tiny=53),
    Correction(
        "v_div_fmas_f32",
        r"\*\* 32",
        "** (exponent(S2.f32) > 127 ? 64 : -64)",
        "It undoes v_div_scale's factor, in either direction. tinygrad and rocjitsu agree.",
    ),
    Correction("v_div_fmas_f64", r"\*\* 64", "** (exponent(S2.f64) > 1023 ? 128 : -128)", "As for f32."),
    Correction(
        "v_div_fixup_f(32|64)",
        r"exponent\(S1\.f\d+\) == (255|2047)",
        r"exponent(S0.@) == \1",
        "The quotient is what overflows. An infinite S1 was handled earlier. tinygrad and rocjitsu agree.",
    ),
    Correction(
        "v_div_fixup_f16",
        r"sign_out \? -abs\(S0.f16\) : abs\(S0.f16\)",
        "(sign_out ? -1.0 : 1.0) * (exponent(S0.f16) == 31 ? OVERFLOW_F16 : abs(S0.f16))",
        "As for f32, by rocjitsu.",
    ),
    Correction(
        "v_trig_preop_f64",
        r"result = .*",
        "ROUND_MODE = ROUND_TOWARD_ZERO; result = real((TWO_OVER_PI << shift >> 1148) & 0x1fffffffffffff);",
        "The text takes the lowest 53 bits. LLVM's constant folding takes the highest that the shift leaves. "
        "rocjitsu rounds toward zero.",
    ),
    Correction(
        "v_frexp_exp_.*",
        r"exponent\((S0\.f\d+)\) - \d+ \+ 1",
        r"normalised_exponent(\1)",
        "The manual's prose says that it is C's frexp, which normalises a denormal and gives 0 for 0. "
        "LLVM lowers llvm.frexp to it.",
    ),
    Correction(
        "v_fract_.*",
        r"\Z",
        "; if D0.@ == 1.0 then prev = ROUND_MODE; ROUND_MODE = ROUND_TOWARD_ZERO; D0.@ = fract(S0.@); "
        "ROUND_MODE = prev endif",
        "The result is never 1. LLVM selects it for minnum(x - floor(x), nextafter(1, 0)).",
    ),
    Correction(
        "[sv]_rndne_.*",
        r"\Z",
        "; if D0.@ == 0.0 then D0.@ = sign(S0.@) ? -0.0 : 0.0 endif",
        "A zero keeps the sign of the input. LLVM lowers llvm.roundeven to it.",
    ),
    Correction(
        "v_(max|min)_f(16|32|64)",
        r"((?:64'F\()?S\d\.f\d+\)?) == ([-+])0\.0",
        r"\1 == 0.0 && sign(\1) == sign(\g<2>0.0)",
        "CDNA's text means the sign too, as RDNA 3's spells out.",
    ),
    Correction(
        "(ds|global|flat|buffer)_.*(min|max)(_rtn)?_f(32|64)",
        r"src (<|>=?) tmp \? src : tmp",
        r"isSignalNAN(src) || isSignalNAN(tmp) ? NAN : isNAN(tmp) || src \1 tmp || "
        r"(src == tmp && sign(tmp) \1 sign(src)) ? src : tmp",
        "The manuals' section on float memory atomics says that a number wins over a quiet NaN, and that -0 "
        "is less than +0.",
    ),
    Correction(
        "v_cvt_(flr|floor|rpi|nearest)_i32_f32",
        r"\Z",
        "; if isNAN(S0.f32) then D0.i32 = sign(S0.f32) ? -2147483648 : 2147483647 endif",
        "A NaN saturates by its sign, by rocjitsu. LLVM selects these only where there is no NaN.",
    ),
    Correction(
        "v_cvt_pk_[iu]16_f32",
        r"v_cvt_([iu]16)_f32",
        r"f32_to_\1",
        "It calls an instruction that no arch has.",
    ),
    Correction(
        "v_cvt_off_f32_i4",
        WHOLE,
        "D0.f32 = real(S0.i4) / 16.0",
        "The table is given only in the manual's prose.",
    ),
    Correction(
        "v_fmac_dx9_zero_f32",
        r"S2\.f32",
        "D0.f32",
        "It has no third source, and accumulates in D0.",
    ),
    Correction(
        "v_cvt_scalef32_f16_[bf][fp]8",
        r"D0 = tmp\.b32",
        "D0[OPSEL[3] * 16 +: 16].f16 = tmp",
        "The text's own comment says so. LLVM's intrinsic takes the old register and the half to write.",
    ),
    Correction(
        "v_cvt_sr_[bf][fp]8_f32",
        r"(?s)s = sign.*?\+ S1\[31 : (\d+)\].*?float32\(s, e, m\);",
        r"tmp = stochastic(S0.f32, S1.u32, \1 - 9, \1 == 12 ? FP8_BIAS : BF8_BIAS);",
        "The random bits are added below the last place that the result has, with a carry, and the sum is "
        "truncated. rocjitsu and the software path of HIP's amd_hip_fp8.h agree.",
    ),
    Correction("v_cvt_sr_[bf][fp]8_f32", r"\(tmp\.f32\)", "(tmp)", "That sum may be too large for an f32."),
    Correction(
        "v_permlanex?16(_var)?_b32",
        r"(VGPR\[[^]]*\]\[VDST\.u32\]) = tmp\[(.*)\]",
        r"from = \2; if OPSEL[0] || EXEC[from] then \1 = tmp[from] elsif OPSEL[1] then \1 = 0 endif",
        "The manual's prose gives the fetch-inactive and bound-control bits, which act as DPP's do.",
    ),
    Correction(
        "ds_b?permute_b32",
        r"(_lane = )(.* / 4 % 32);",
        r"\1i / 32 * 32 + \2;",
        "RDNA 3 permutes each half of a wave of 64 lanes by itself, as LLVM's supportsWaveWideBPermute says.",
    ),
    Correction(
        "(global|flat|buffer)_atomic_add_f32",
        r"(?s)((MEM\[\w+\])\.f32 \+= .*RETURN_DATA)(\.f32)? = tmp",
        r"before = \2.b32; \1.b32 = before",
        "The old value comes back as it was, even where the sum flushes it. LLVM lowers atomicrmw to it.",
    ),
    Correction(
        "s_setreg.*",
        r"32'I\(writeableBitMask.*\)\);",
        "-1) << offset;",
        "RDNA 3's text does not shift the mask. That of RDNA 4 and CDNA does.",
    ),
]

# Instructions that tinygrad's tables lack, or give no pseudocode for: the instruction whose operands each
# shares, and what the prose of the MI200 or MI300 manual says that it does.
UNFUSED = "D0.f32 = f64_to_f32(S0.f32 * {}) + {}"
SUPPLEMENT = {
    "v_mad_f32": ("v_fma_f32", UNFUSED.format("S1.f32", "S2.f32")),
    "v_mac_f32": ("v_fmac_f32", UNFUSED.format("S1.f32", "D0.f32")),
    "v_madak_f32": ("v_fmaak_f32", UNFUSED.format("S1.f32", "SIMM32.f32")),
    "v_madmk_f32": ("v_fmamk_f32", UNFUSED.format("SIMM32.f32", "S1.f32")),
    "v_mad_legacy_f32": ("v_fma_f32", "D0.f32 = v_mul_legacy_f32(S0.f32, S1.f32) + S2.f32"),
}

# These ignore the mode's denormal bits, by the prose beside their pseudocode. The values are Mode.denormals.
FIXED_DENORMALS = {
    r"v_(s_)?(rcp|rcp_iflag|rsq|sqrt|exp|log)_f32|v_ma[dc](ak|mk|_legacy)?_f32": (0, 3),
    r"v_cmpx?_class_.*": (3, 3),
}
KEEP_DENORMAL_INPUTS = r"v_div_fmas_.*"

# The errors that the manuals allow, in units of the last place. They state none for sin and cos.
ERROR_BOUNDS = {
    r"v_(s_)?(rcp|rcp_iflag|rsq|sqrt|exp|log|sin|cos)_f(16|32)": 1,
    r"v_(rcp|rsq|sqrt)_f64": 1 << 29,
}
