"""Every instruction that the emulator implements does what AMD's sources say, on each arch that has it."""

import re
from collections import Counter, defaultdict

import pytest

from .archs import ARCHS
from .catalogue import cases_of
from .manual import Family, manual_of
from .rig import encodable, run_trials
from .trial import Trial
from .vector_cases import FEATURES

MATRIX = re.compile(r"v_(mfma|smfmac|wmma|swmmac)_.*")  # tests/emu/matrix has these.
SHARE = 0.5  # Of each instruction's operand kinds and modifiers, in the default run.
# The features that a family has no encoding for.
ABSENT = {
    Family.CDNA: {"eight_lane_dpp", "wave64"},
    Family.RDNA3: {"sdwa", "selector"},
    Family.RDNA4: {"sdwa", "ieee_mode_off"},
}


@pytest.fixture(scope="module")
def candidates(assembler, implemented):
    """The cases that an arch can encode, for a seed and a share of the features."""
    first = {}

    def find(arch, seed, share):
        names = [name for name in implemented[arch.name] if not MATRIX.fullmatch(name)]
        return list(
            encodable(assembler, arch, [case for name in names for case in cases_of(arch, name, seed, share)])
        )

    def cached(arch, seed=0, share=SHARE):
        if seed:
            return find(arch, seed, share)
        return first.get(arch) or first.setdefault(arch, find(arch, seed, share))

    return cached


def disagreements(assembler, program, arch, trials, folder):
    """A line for each instruction and feature that went wrong."""
    found = {}
    for trial, actual in run_trials(assembler, program, arch, trials, folder):
        if wrong := trial.disagreement(actual):
            found.setdefault(
                (trial.case.instruction, trial.case.feature), f"{arch.name} {trial.case.feature} {wrong}"
            )
    return list(found.values())


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 7))])
@pytest.mark.parametrize("family", Family, ids=lambda family: family.value)
def test_instructions_agree_with_amds_sources(assembler, program, candidates, tmp_path, family, seed):
    known, wrong = {}, []
    for arch in (arch for arch in ARCHS if arch.family == family):
        trials = [
            Trial(arch, case, word, seed, known)
            for case, word in candidates(arch, seed, 1 if seed else SHARE)
        ]
        wrong += disagreements(assembler, program, arch, trials, tmp_path)
    (tmp_path / "disagreements.txt").write_text("\n".join(wrong))
    assert not wrong, f"{len(wrong)} disagreements, which are all in {tmp_path}:\n" + "\n".join(wrong[:20])


@pytest.mark.parametrize("arch", ARCHS, ids=lambda arch: arch.name)
def test_the_assembler_takes_every_kind_of_operand_and_modifier(candidates, arch):
    """A case that it refuses is dropped, so a slip in the syntax of a feature would otherwise go unseen."""
    features = Counter(case.feature for case, _ in candidates(arch))
    absent = ABSENT[arch.family] | ({"selector"} if arch.name == "gfx90a" else set())
    assert {feature.__name__ for feature in FEATURES} - features.keys() == absent


def untested(assembler, candidates, implemented):
    """The archs on which each instruction exists and has no case."""
    found = defaultdict(list)
    for arch in ARCHS:
        tested = {case.instruction for case, _ in candidates(arch)}
        rest = [name for name in implemented[arch.name] if name not in tested and not MATRIX.fullmatch(name)]
        if arch.family != Family.CDNA:  # The assembler also takes CDNA's names there, but never prints them.
            rest = [name for name in rest if name in manual_of(arch.family).names]
        for name, verdict in zip(rest, assembler.try_lines(arch.name, arch.lanes, rest), strict=True):
            if verdict.name == name or "operand" in verdict.error or "expected" in verdict.error:
                found[name].append(arch.name)
    return found


def test_the_manual_lists_exactly_the_instructions_with_no_independent_source(
    root, assembler, candidates, implemented
):
    page = (root / "docs/emulator-instructions.md").read_text()
    section = page.partition("## Instructions with no independent source")[2].partition("\n## ")[0]
    listed = {
        name
        for row in re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", row)
    }
    found = untested(assembler, candidates, implemented)
    assert not (unlisted := found.keys() - listed), " ".join(
        f"{name}{found[name]}" for name in sorted(unlisted)
    )
    assert listed - found.keys() == set()
