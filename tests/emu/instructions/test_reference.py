"""The reference itself: its arithmetic against the host's, its translator, and its comparison."""

import math
import operator
import random
import re

import numpy as np
import pytest

from .archs import ARCHS
from .catalogue import cases_of
from .corrections import CORRECTIONS
from .functions import LIBRARY, Alu, Mode
from .inputs import draw
from .manual import Family, manual_of
from .pseudocode import translate
from .reals import F32, FNUZ_FORMATS, FORMATS, OCP_FORMATS, PI, Real, Rounding
from .trial import Trial
from .wave import HEADER_BYTES


@pytest.mark.parametrize("type", ["f16", "f32", "f64"])
@pytest.mark.parametrize("operation", [operator.add, operator.sub, operator.mul, operator.truediv, None])
def test_arithmetic_rounds_as_the_host_does(type, operation):
    format, rng = FORMATS[type], random.Random(0)
    size = format.width // 8
    a, b = draw(rng, type, 1500), draw(rng, type, 1500)
    x, y = (np.array(bits, f"u{size}").view(f"f{size}") for bits in (a, b))
    with np.errstate(all="ignore"):
        host = (operation(x, y) if operation else np.sqrt(x)).view(f"u{size}").tolist()
    for left, right, expected in zip(map(format.decode, a), map(format.decode, b), host, strict=True):
        assert format.close(expected, format.encode(operation(left, right) if operation else left.sqrt()), 0)


def test_each_rounding_mode_picks_its_neighbour():
    third, huge = Real(1) / Real(3), Real(1, 200)
    assert [F32.encode(third, mode) for mode in Rounding] == [0x3EAAAAAB, 0x3EAAAAAB, 0x3EAAAAAA, 0x3EAAAAAA]
    assert [F32.encode(-third, mode) for mode in Rounding] == [0xBEAAAAAB, 0xBEAAAAAA, 0xBEAAAAAB, 0xBEAAAAAA]
    assert [F32.encode(huge, mode) for mode in Rounding] == [0x7F800000, 0x7F800000, 0x7F7FFFFF, 0x7F7FFFFF]
    assert [F32.encode(third - third, mode) for mode in Rounding] == [0, 0, 0x80000000, 0]
    assert FORMATS["f64"].decode(FORMATS["f64"].encode(PI)) == Real.of(math.pi)


def test_the_small_formats_have_their_published_ranges():
    formats = [
        OCP_FORMATS["fp8"],
        OCP_FORMATS["bf8"],
        FNUZ_FORMATS["fp8"],
        FNUZ_FORMATS["bf8"],
        FORMATS["fp4"],
    ]
    ranges = [(float(format.decode(1)), float(format.decode(format.largest))) for format in formats]
    assert ranges == [(2**-9, 448), (2**-16, 57344), (2**-10, 240), (2**-17, 57344), (0.5, 6)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("D0.u16 = S0.u32 + 1U", 0xFFFF5679),
        ("D0.i32 = S0[7 : 4].i4 - 8 * 2 ", 0xFFFFFFF7),
        ("D0 = { S0[3 : 0], 4'0U, S0[31 : 24].u8 }", 0x8012),
        ("D0.u32[7 : 0] = S0.u32[0 : 7]", 0xFFFFFF1E),
        ("for i in 0 : 31 do if S0[i] then D0 = i; break endif endfor", 3),
        ("TWICE = lambda(x) (x * 2); D0 = S0[0] ? 0 : TWICE(S0[8 +: 4])", 12),
        ("D0.f32 = fma(3.0F, 1.0F / 3.0F, 1.0F)", 0x40000000),
    ],
)
def test_the_translator_follows_the_notation(text, expected):
    alu = Alu(None, FORMATS, Mode())
    assert translate(text, LIBRARY)(alu, S0=0x12345678, D0=0xFFFFFFFF)["D0"] == expected


@pytest.mark.parametrize("correction", CORRECTIONS, ids=lambda correction: correction.names)
def test_each_correction_still_finds_its_text(correction):
    texts = [
        text
        for family in Family
        for name, text in manual_of(family).texts.items()
        if re.fullmatch(correction.names, name)
    ]
    assert any(re.search(correction.old, text) for text in texts)


@pytest.mark.parametrize("name", ["v_add_f32", "v_cmp_lt_i32", "s_add_u32", "ds_write_b32"])
def test_a_wrong_bit_anywhere_is_noticed(name):
    arch, rng = ARCHS[0], random.Random(0)
    trial = Trial(arch, next(cases_of(arch, name, 0, 0)), 0, 0, {})
    assert trial.disagreement(trial.expected) is None
    assert trial.disagreement(trial.before)
    for offset in [*range(HEADER_BYTES - 8), *rng.sample(range(HEADER_BYTES, len(trial.expected)), 300)]:
        word = int.from_bytes(trial.expected[offset & ~3 :][:4], "little")
        state = bytearray(trial.expected)
        state[offset] ^= 1
        assert trial.disagreement(state) or (trial.case.format and F32.decode(word).nan)
