"""Every form of instruction against what an H200 gave for the same inputs."""

import numpy as np
import pytest

from ..cuda_module import run_on_emulator
from .families import FAMILIES, recorded, trials_of
from .inputs import FLOATS, parts_of


def floats_in(text, kind):
    """The values of a recorded outcome, and the distance from each to the next value of its type."""
    exponent_bits, fraction_bits = FLOATS[kind]
    if kind == "bf16":
        values = (np.frombuffer(bytes.fromhex(text), "u2").astype("u4") << 16).view("f4")
    else:
        values = np.frombuffer(bytes.fromhex(text), f"f{int(kind[1:]) // 8}")
    least_exponent = 3 - 2 ** (exponent_bits - 1)
    exponents = np.where(values == 0, least_exponent, np.maximum(np.frexp(values)[1], least_exponent))
    return values.astype(float), np.ldexp(1.0, exponents - 1 - fraction_bits)


def agrees(trial, own, card):
    if not trial.error:
        return own == card
    kind, (relative, absolute) = parts_of(trial.results)[0], trial.error
    with np.errstate(invalid="ignore"):
        (own, step), (card, _) = floats_in(own, kind), floats_in(card, kind)
        # Both values are rounded. For a subnormal, that alone may exceed the relative error.
        bound = np.maximum(relative * np.abs(own), step / 2) + absolute + step / 2
        is_near = np.isfinite(own) & (np.abs(own - card) <= bound)
    return bool(np.all(is_near | (own == card) | (np.isnan(own) & np.isnan(card))))


@pytest.mark.parametrize("family", FAMILIES)
def test_each_form_agrees_with_the_card(program, emulator, tmp_path, family):
    trials, card = trials_of(family), recorded(family)
    done, results = run_on_emulator(program, "sm_90", [trials[name].launch() for name in card], tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    own = {name: trials[name].outcome(buffers) for name, (_, buffers) in zip(card, results, strict=True)}
    assert [name for name in card if not agrees(trials[name], own[name], card[name])] == []
