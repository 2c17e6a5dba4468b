"""Chooses the cases of an instruction by its name."""

import random
import re

from . import cross_lane_cases as cross_lane
from . import memory_cases as memory
from . import prose_cases as prose
from . import scalar_cases as scalar
from . import vector_cases as vector
from .manual import manual_of
from .wide_cases import wide_cases

# Those that need no pseudocode of their own name. An instruction gets the cases of every pattern that
# matches.
BY_NAME = {
    r"v_dual_.*": vector.dual_cases,
    r"v_accvgpr_.*": cross_lane.accumulator_cases,
    r"ds_swizzle_b32": cross_lane.swizzle_cases,
    "|".join(prose.TRANSPOSES): prose.transpose_cases,
    r".*_addtid_b32": prose.lane_indexed_cases,
    r"ds_append|ds_consume": prose.counter_cases,
    r"s_set_gpr_idx_.*": prose.register_index_cases,
    r"s_(round|denorm)_mode": prose.mode_setter_cases,
    r"(global_load_lds|buffer_load)_([su]byte|[su]short|dword(x[34])?)": memory.load_to_lds_cases,
}
# An instruction that has pseudocode gets those of the first.
BY_PSEUDOCODE = {
    r"v_dual_.*|ds_swizzle_b32|.*_addtid_b32": None,
    "|".join(cross_lane.OPERANDS): cross_lane.cross_lane_cases,
    r"s_branch|s_cbranch_(scc[01]|vccn?z|execn?z)": scalar.branch_cases,
    r"s_(getpc|setpc|swappc|call)_b64": scalar.jump_cases,
    r"s_[gs]etreg.*": scalar.mode_register_cases,
    r"s_(buffer_)?load_.*": memory.scalar_memory_cases,
    r"(global|flat|scratch|buffer)_(load|store|atomic)_.*": memory.vector_memory_cases,
    r"ds_.*_[a-z]+\d+.*": memory.lds_cases,
    r"s_.*_[biuf]\d+": scalar.scalar_cases,
    r"v_cvt_scalef32_.*pk(16|32)_.*": wide_cases,
    r"v_.*": vector.vector_cases,
}


def cases_of(arch, name, seed, share):
    """The archs of one family get the same cases, as far as they can, so that they can share expected
    values."""
    rng = random.Random(f"{seed} {arch.family.value} {name}")
    instruction = manual_of(arch.family).get(name)
    if instruction and (cases := instruction.lookup(BY_PSEUDOCODE)):
        yield from cases(arch, instruction, rng, share)
    for pattern, cases in BY_NAME.items():
        if re.fullmatch(pattern, name):
            yield from cases(arch, name, rng)
    for pattern, operands in prose.WITHOUT_RESULT.items():
        if re.fullmatch(pattern, name):
            yield prose.unchanged_state_case(arch, name, f"{name} {operands}")
