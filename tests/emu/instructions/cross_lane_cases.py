"""The cases of instructions that move data between lanes or registers."""

from .functions import Alu, Mode, insert
from .lanes import swizzle_source
from .manual import Family, manual_of
from .wave import Case, Kernel, Wave, words

# The operands of those that have pseudocode, in which register 0 is the destination and 4, 6 and 8 are the
# sources.
OPERANDS = {
    "v_readfirstlane_b32": "s0, v4",
    "v_readlane_b32": "s0, v4, s6",
    "v_writelane_b32": "v0, s4, m0",
    "v_permlanex?16_b32": "v0, v4, s6, s8",
    "v_permlanex?16_var_b32": "v0, v4, v6",
    r"v_permlane64_b32|v_permlane\d+_swap_b32|v_swap(rel)?_b32|v_movrel.*": "v0, v4",
    "v_swap_b16": "v0.l, v4.l",
    "ds_b?permute(_fi)?_b32": "v0, v6, v4 offset:20",
    "s_movrel.*_b32": "s0, s4",
    "s_movrel.*_b64": "s[0:1], s[4:5]",
}


def some_lanes(rng, lanes):
    return [None, rng.getrandbits(lanes), rng.getrandbits(lanes) << lanes // 2 & (1 << lanes) - 1]


def execute(arch, instruction, wave, op_sel):
    name, lanes = instruction.name, wave.kernel.lanes
    alu = Alu(manual_of(arch.family), arch.formats, Mode())
    bound = {
        "VGPR": wave.vgprs,
        "SGPR": wave.sgprs,
        "EXEC": wave.exec,
        "EXEC_LO": words(wave.exec, 0),
        "M0": wave.m0,
    }
    bound |= {"VDST": 0, "DST": 0, "SRC0": 4, "DATA0": 4, "SRC1": 6, "ADDR": 6, "OFFSET": 20, "OPSEL": op_sel}
    bound |= {"WAVE32": lanes == 32, "WAVE64": lanes == 64, "S2": words(wave.sgprs, 8)}
    bound["S1"] = wave.m0 if name == "v_writelane_b32" else words(wave.sgprs, 6)
    if instruction.matches("v_swap.*|v_movrel.*"):
        for lane in wave.active():
            old = wave.vgprs[lane]
            after = instruction.run(alu, **bound, laneId=lane, D0=words(old, 0), S0=words(old, 4))
            for variable, register in (("D0", 0), ("S0", 4)):
                if after.get(variable, words(old, register)) != words(old, register):
                    wave.vgprs[lane] = insert(wave.vgprs[lane], 32 * register, 32, after[variable])
        return
    before = list(wave.vgprs)
    after = instruction.run(alu, **bound, S0=words(wave.sgprs, 4, 2))
    if instruction.matches(r"v_permlane\d+_swap_b32"):
        wave.vgprs = [(wave.vgprs if wave.exec >> lane & 1 else before)[lane] for lane in range(lanes)]
    wave.sgprs = after.get("SGPR", wave.sgprs)
    if "D0" in after:
        wave.set_sgprs(0, 64 if name.endswith("64") else 32, after["D0"])


def cross_lane_cases(arch, instruction, rng, share):
    name = instruction.name
    for lanes in sorted({arch.lanes, 64}):
        # The pseudocode of the swaps between lanes says nothing of a lane whose partner is inactive.
        pairs = (rng.getrandbits(16) | 1) * 0x0001000100010001
        for number, exec in enumerate(
            [None, pairs] if "_swap_" in name and "lane" in name else some_lanes(rng, lanes)
        ):
            op_sel = rng.getrandbits(2) if number and instruction.matches("v_permlanex?16(_var)?_b32") else 0

            def states(rng, encoding, lanes=lanes, exec=exec, op_sel=op_sel):
                wave = Wave(Kernel(lanes), rng, exec)
                if "rel" in name:
                    wave.m0 = 2 | 3 << 16 if instruction.matches(".*_2_b32|v_swaprel_b32") else 2
                if name.startswith("ds_"):  # If two lanes send to one, the manual lets either win.
                    wave.fill(
                        6, 32, [4 * (lane + 64 * rng.randrange(4)) for lane in sources(rng, name, lanes)]
                    )
                yield wave
                execute(arch, instruction, wave, op_sel)
                yield wave

            line = f"{name} {instruction.lookup(OPERANDS)}" + f" op_sel:[{op_sel & 1},{op_sel >> 1}]" * bool(
                op_sel
            )
            yield Case(name, "plain", line, Kernel(lanes), states)

    def nothing_active(rng, encoding):
        wave = Wave(Kernel(arch.lanes), rng, 0)
        yield wave
        execute(arch, instruction, wave, 0)
        yield wave

    if instruction.matches("v_(read|write).*"):
        yield Case(
            name,
            "no_active_lane",
            f"{name} {instruction.lookup(OPERANDS)}",
            Kernel(arch.lanes),
            nothing_active,
        )


def sources(rng, name, lanes):
    if "bpermute" in name:
        return rng.choices(range(lanes), k=lanes)
    return [*rng.sample(range(32), 32), *rng.sample(range(32, 64), 32)][:lanes]


def swizzle_cases(arch, name, rng):
    modes = [
        rng.getrandbits(15),
        0x8000 | rng.getrandbits(8),
        0xC000 | rng.getrandbits(11),
        0xE000 | rng.getrandbits(5),
    ]
    for lanes in sorted({arch.lanes, 64}):
        for offset in [*modes, 0x041F, 0xC020]:

            def states(rng, encoding, lanes=lanes, offset=offset):
                wave = Wave(Kernel(lanes), rng, rng.choice(some_lanes(rng, lanes)))
                yield wave
                for lane in wave.active():
                    other = swizzle_source(offset, lane)
                    value = words(wave.vgprs[other], 4) * (wave.exec >> other & 1)
                    wave.vgprs[lane] = insert(wave.vgprs[lane], 0, 32, value)
                yield wave

            yield Case(name, "plain", f"{name} v0, v4 offset:{offset}", Kernel(lanes), states)


def accumulator_cases(arch, name, rng):
    """CDNA's moves to, among and from the accumulation registers are copies of the active lanes."""
    if arch.family != Family.CDNA:
        return

    def states(rng, encoding):
        wave = Wave(Kernel(64), rng, rng.getrandbits(64))
        yield wave
        for lane in wave.active():
            wave.vgprs[lane] = insert(wave.vgprs[lane], 0, 32, words(wave.vgprs[lane], 4))
        yield wave

    steps = ["v_accvgpr_write_b32 a1, v4", "v_accvgpr_mov_b32 a2, a1", "v_accvgpr_read_b32 v0, a2"]
    at = next(n for n, step in enumerate(steps) if step.startswith(name))
    before, after = ("\ns_nop 7\n".join(part) for part in (steps[:at], steps[at + 1 :]))
    yield Case(name, "plain", steps[at], Kernel(64), states, before, after)
