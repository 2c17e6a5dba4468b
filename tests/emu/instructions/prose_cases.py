"""The cases of instructions whose pseudocode is missing, or does not say all that they do."""

from .functions import Mode, insert
from .manual import Family
from .wave import MEMORY, Case, Kernel, Setting, Wave, register_range, words

# A transposing load gives each lane one element of what each of several lanes addresses. Here are its
# element's bits, its registers, and the lane that element n of a lane comes from. They are rocjitsu's
# layouts, but for that of 4 bits. There rocjitsu differs from Triton's chooseDotDsReadTrLayout, which is run
# on cards.
TRANSPOSES = {
    "ds_read_b64_tr_b16": (16, 2, lambda lane, n: lane & 48 | lane >> 2 & 3 | 4 * n),
    "ds_read_b64_tr_b8": (8, 2, lambda lane, n: lane & 48 | lane >> 3 & 1 | 2 * n),
    "ds_read_b64_tr_b4": (4, 2, lambda lane, n: lane & 48 | n),
    "global_load_tr_b128": (16, 4, lambda lane, n: lane & 24 | n),
}


def transpose_cases(arch, name, rng):
    bits, registers, source = TRANSPOSES[name]
    count, lds = 32 * registers // bits, name.startswith("ds_")
    kernel = Kernel(arch.lanes, Setting.LDS if lds else Setting.GLOBAL)

    def states(rng, encoding):
        wave = Wave(kernel, rng)
        targets = [16 * slot for slot in rng.sample(range(1, 4 * kernel.lanes), kernel.lanes)]
        wave.fill(4, 32, [target - 16 for target in targets])
        yield wave
        for lane in range(kernel.lanes):
            for n in range(count):
                element = wave.memory >> 8 * targets[source(lane, n)] + bits * (lane % count)
                wave.vgprs[lane] = insert(wave.vgprs[lane], bits * n, bits, element)
        yield wave

    line = f"{name} {register_range('v', 0, registers)}, v4{'' if lds else ', ' + MEMORY} offset:16"
    yield Case(name, "plain", line, kernel, states)


def lane_indexed_cases(arch, name, rng):
    """Each lane has the word after that of the lane before it. In LDS they start at M0."""
    lds, loads = name.startswith("ds_"), "load" in name or "read" in name
    kernel = Kernel(arch.lanes, Setting.LDS if lds else Setting.GLOBAL)

    def states(rng, encoding):
        wave = Wave(kernel, rng, rng.getrandbits(kernel.lanes))
        wave.m0 = 64
        yield wave
        for lane in wave.active():
            offset = 8 * (wave.m0 * lds + 24 + 4 * lane)
            if loads:
                wave.vgprs[lane] = insert(wave.vgprs[lane], 0, 32, wave.memory >> offset)
            else:
                wave.memory = insert(wave.memory, offset, 32, wave.vgprs[lane])
        yield wave

    yield Case(name, "plain", f"{name} v0{'' if lds else ', ' + MEMORY} offset:24", kernel, states)


def counter_cases(arch, name, rng):
    """ds_append and ds_consume move a word of LDS by the number of active lanes, and give each the old
    value."""
    kernel = Kernel(arch.lanes, Setting.LDS)

    def states(rng, encoding):
        wave = Wave(kernel, rng, rng.getrandbits(kernel.lanes))
        wave.m0 = 64 * (arch.family != Family.RDNA4)
        yield wave
        offset = 8 * (wave.m0 + 24)
        old, step = wave.memory >> offset, wave.exec.bit_count()
        wave.memory = insert(wave.memory, offset, 32, old + step if name == "ds_append" else old - step)
        for lane in wave.active():
            wave.vgprs[lane] = insert(wave.vgprs[lane], 0, 32, old)
        yield wave

    yield Case(name, "plain", f"{name} v0 offset:24", kernel, states)


def register_index_cases(arch, name, rng):
    """CDNA adds the low byte of M0 to the number of a chosen vector register, until s_set_gpr_idx_off."""
    for chosen, mode, source, destination in [("SRC0", 1, 6, 0), ("DST", 8, 4, 2)]:
        lines = [f"s_set_gpr_idx_on s4, gpr_idx({chosen})", "v_mov_b32 v0, v4", "s_set_gpr_idx_off"]

        def states(rng, encoding, mode=mode, source=source, destination=destination):
            wave = Wave(Kernel(64), rng, rng.getrandbits(64))
            wave.set_sgprs(4, 32, 0x102)
            yield wave
            wave.m0 = insert(insert(wave.m0, 0, 8, 2), 12, 4, mode)
            for lane in wave.active():
                old = wave.vgprs[lane]
                moved = insert(old, 32 * destination, 32, words(old, source))
                wave.vgprs[lane] = insert(moved, 32 * 7, 32, words(old, 8))
            yield wave

        yield Case(name, "plain", "\n".join(lines), Kernel(64), states, after="v_mov_b32 v7, v8")


def mode_setter_cases(arch, name, rng):
    """Each sets four bits of MODE. The vector ALU's cases show that arithmetic then follows them."""
    for value in (6, 9):

        def states(rng, encoding, value=value):
            wave = Wave(Kernel(arch.lanes), rng)
            yield wave
            wave.set_sgprs(0, 32, insert(Mode().bits & 255, 4 * (name == "s_denorm_mode"), 4, value))
            yield wave

        after = "s_getreg_b32 s0, hwreg(HW_REG_MODE, 0, 8)"
        yield Case(name, "plain", f"{name} {value}", Kernel(arch.lanes), states, after=after)


# These wait, give hints, or act on caches. The manuals say that they change no register and no memory.
WITHOUT_RESULT = {
    r"s_(nop|sleep|setprio|clause|delay_alu|version)": "0",
    r"s_((in|de)cperflevel|set_inst_prefetch_distance|ttracedata_imm)": "0",
    r"s_wait(cnt|cnt_depctr|_alu|_event|_\w+cnt)|s_inst_prefetch": "0",
    r"s_waitcnt_\w+cnt": "null, 0",
    r"s_sleep_var": "s0",
    r"v_nop|v_pipeflush|v_clrexcp|ds_nop|s_wakeup|s_wait_idle|s_ttracedata|s_barrier": "",
    r"s_(i|d)cache_\w+|s_gl1_inv|buffer_(gl[01]_inv|inv|invl2|wbinvl1(_vol)?|wbl2)|global_(inv|wb|wbinv)": "",
    r"s_prefetch_(data|inst)": f"{MEMORY}, 0, null, 0",
    r"s_prefetch_(data|inst)_pc_rel": "0, null, 0",
    r"s_buffer_prefetch_data": "s[0:3], 0, null, 0",
}


def unchanged_state_case(arch, name, line):
    kernel = Kernel(arch.lanes, Setting.GLOBAL)

    def states(rng, encoding):
        wave = Wave(kernel, rng)
        yield wave
        yield wave

    return Case(name, "no_result", line, kernel, states)
