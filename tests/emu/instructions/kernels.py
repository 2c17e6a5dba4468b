"""The assembly around the cases. A kernel loads a wave's state, calls one case as a function, and stores the
state.

Its one argument is the address of a state for each block, in which word 30 is the case's number. It is
written with gfx9's mnemonics, which the assembler takes for the later archs too.
"""

from .archs import Arch
from .manual import Family
from .wave import HEADER_BYTES, LANE_BYTES, MEMORY_BYTES_PER_LANE, SCALAR_LAYOUT, VGPRS, Kernel, Setting

# More wait states than any pair of the tested instructions needs.
PAUSE = "s_nop 7"
RETURN = "s_setpc_b64 s[38:39]"


def wait_for_all(arch: Arch):
    return {
        Family.CDNA: "s_waitcnt 0",
        Family.RDNA3: "s_waitcnt 0\ns_waitcnt_vscnt null, 0",
        Family.RDNA4: "s_wait_loadcnt_dscnt 0\ns_wait_storecnt 0\ns_wait_kmcnt 0",
    }[arch.family]


def function(name, body):
    return f".type {name},@function\n{name}:\n{body}\n.size {name}, .-{name}\n"


def case_table(count):
    """Where each case lies, counted from the table."""
    return ".rodata\n.p2align 2\ncases:\n" + "".join(f".long case{n}-cases\n" for n in range(count))


def copy_memory(arch, kernel, inward):
    """Between the state's memory, at which v22 is each lane's offset, and LDS or scratch memory."""
    if kernel.setting not in (Setting.LDS, Setting.SCRATCH):
        return ""
    lds = kernel.setting == Setting.LDS
    loads, stores = [], []
    for n in range(MEMORY_BYTES_PER_LANE // 16):
        data, offset = f"v[{24 + 4 * n}:{27 + 4 * n}]", f"offset:{16 * n}"
        if inward:
            loads.append(f"global_load_dwordx4 {data}, v22, s[36:37] {offset}")
            stores.append(
                f"ds_write_b128 v22, {data} {offset}"
                if lds
                else f"scratch_store_dwordx4 v23, {data}, off {offset}"
            )
        else:
            loads.append(
                f"ds_read_b128 {data}, v22 {offset}"
                if lds
                else f"scratch_load_dwordx4 {data}, v23, off {offset}"
            )
            stores.append(f"global_store_dwordx4 v22, {data}, s[36:37] {offset}")
    return "\n".join([*loads, wait_for_all(arch), *stores, wait_for_all(arch)])


def call_case(kernel):
    """Calls the case with the special registers that s24 to s29 hold, and leaves their new values there."""
    wide = kernel.lanes == 64
    return f"""
        s_mov_b64 vcc, s[24:25]
        {"s_mov_b64 exec, s[26:27]" if wide else "s_mov_b32 exec_lo, s26"}
        s_mov_b32 m0, s29
        s_cmp_lg_u32 s28, 0
        {PAUSE}
        s_swappc_b64 s[38:39], s[34:35]
        {PAUSE}
        s_cselect_b32 s28, 1, 0
        s_mov_b64 s[24:25], vcc
        {"s_mov_b64 s[26:27], exec" if wide else "s_mov_b32 s26, exec_lo"}
        s_mov_b32 s29, m0
        {"s_mov_b64 exec, -1" if wide else "s_mov_b32 exec_lo, -1"}
        {PAUSE}"""


def call_case_for_each_lane(kernel):
    exec, vcc, scc, m0 = SCALAR_LAYOUT.values()
    places = {n: n for n in range(6)} | {exec: 26, exec + 1: 27, vcc: 24, vcc + 1: 25, scc: 28, m0: 29}
    fetch = "\n".join(f"v_readlane_b32 s{s}, v{v}, s40" for v, s in places.items())
    put_back = "\n".join(f"v_writelane_b32 v{v}, s{s}, m0" for v, s in places.items())
    return f"""
        s_mov_b32 s40, 0
        1:
        {fetch}
        {PAUSE}
        {call_case(kernel)}
        s_mov_b32 m0, s40
        {PAUSE}
        {put_back}
        s_add_u32 s40, s40, 1
        s_cmp_lt_u32 s40, {kernel.lanes}
        {PAUSE}
        s_cbranch_scc1 1b"""


def sets_up_scratch(arch, kernel):
    """gfx90a is given its scratch memory in user registers. The case finds that buffer's descriptor in
    s[44:47]."""
    return arch.name == "gfx90a" and kernel.setting == Setting.SCRATCH


def code(arch: Arch, kernel: Kernel):
    wait, scalar = wait_for_all(arch), kernel.setting == Setting.SCALAR
    start = "s_load_dwordx2 s[32:33], s[0:1], 0"
    block = "ttmp9" if arch.family == Family.RDNA4 else "s8" if sets_up_scratch(arch, kernel) else "s2"
    if sets_up_scratch(arch, kernel):
        start = """
            s_add_u32 flat_scratch_lo, s6, s9
            s_addc_u32 flat_scratch_hi, s7, 0
            s_add_u32 s44, s0, s9
            s_addc_u32 s45, s1, 0
            s_mov_b64 s[46:47], s[2:3]
            s_load_dwordx2 s[32:33], s[4:5], 0"""
    groups = [(f"v[{v}:{v + 3}]", f"s[32:33] offset:{HEADER_BYTES + 4 * v}") for v in range(0, VGPRS, 4)]
    load_lanes = "\n".join(f"global_load_dwordx4 {data}, v21, {place}" for data, place in groups)
    store_lanes = "\n".join(f"global_store_dwordx4 v21, {data}, {place}" for data, place in groups)
    gather = "\n".join(f"v_writelane_b32 v23, s{n}, {n}" for n in range(30))
    store_header = f"""
        {gather}
        v_lshlrev_b32 v22, 2, v20
        {"s_mov_b64 exec" if kernel.lanes == 64 else "s_mov_b32 exec_lo"}, {(1 << 30) - 1}
        {PAUSE}
        global_store_dword v22, v23, s[32:33]"""
    return f"""
        {start}
        v_and_b32 v20, 63, v0
        v_mul_u32_u24 v21, {LANE_BYTES}, v20
        v_mul_u32_u24 v22, {MEMORY_BYTES_PER_LANE}, v20
        v_mov_b32 v23, 0
        s_mul_i32 s34, {block}, {kernel.state_bytes}
        {wait}
        s_add_u32 s32, s32, s34
        s_addc_u32 s33, s33, 0
        s_load_dwordx16 s[0:15], s[32:33], 0
        s_load_dwordx16 s[16:31], s[32:33], 64
        {load_lanes}
        s_add_u32 s36, s32, {HEADER_BYTES + LANE_BYTES * kernel.lanes}
        s_addc_u32 s37, s33, 0
        {wait}
        {copy_memory(arch, kernel, inward=True)}
        s_getpc_b64 s[34:35]
        s_add_u32 s34, s34, cases@rel32@lo+4
        s_addc_u32 s35, s35, cases@rel32@hi+12
        s_lshl_b32 s30, s30, 2
        s_load_dword s30, s[34:35], s30
        {wait}
        s_ashr_i32 s31, s30, 31
        s_add_u32 s34, s34, s30
        s_addc_u32 s35, s35, s31
        {call_case_for_each_lane(kernel) if scalar else call_case(kernel)}
        {wait}
        {copy_memory(arch, kernel, inward=False)}
        {store_lanes}
        {"" if scalar else store_header}
        s_endpgm"""


def segment_sizes(kernel):
    lds = kernel.memory_bytes if kernel.setting == Setting.LDS else 0
    return lds, MEMORY_BYTES_PER_LANE if kernel.setting == Setting.SCRATCH else 0


def descriptor(arch, kernel):
    lds, scratch = segment_sizes(kernel)
    mode = kernel.mode
    fields = {
        "group_segment_fixed_size": lds,
        "private_segment_fixed_size": scratch,
        "kernarg_size": 8,
        "user_sgpr_kernarg_segment_ptr": 1,
        "next_free_vgpr": 112,
        "next_free_sgpr": 56,
        "float_round_mode_32": int(mode.rounding[0]),
        "float_round_mode_16_64": int(mode.rounding[1]),
        "float_denorm_mode_32": mode.denormals[0],
        "float_denorm_mode_16_64": mode.denormals[1],
    }
    fields |= (
        {"accum_offset": 104} if arch.family == Family.CDNA else {"wavefront_size32": int(kernel.lanes == 32)}
    )
    if arch.family != Family.RDNA4:
        fields |= {"dx10_clamp": int(mode.dx10_clamp), "ieee_mode": int(mode.ieee)}
    if sets_up_scratch(arch, kernel):
        names = ["user_sgpr_private_segment_buffer", "user_sgpr_flat_scratch_init"]
        fields |= dict.fromkeys([*names, "system_sgpr_private_segment_wavefront_offset"], 1)
    elif scratch:
        fields["enable_private_segment"] = 1
    lines = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    return f".rodata\n.p2align 6\n.amdhsa_kernel {kernel.name}\n{lines}.end_amdhsa_kernel\n"


def metadata(kernel):
    lds, scratch = segment_sizes(kernel)
    return (
        f"  - {{.name: {kernel.name}, .symbol: {kernel.name}.kd,"
        " .kernarg_segment_size: 8, .kernarg_segment_align: 8, .sgpr_count: 56, .vgpr_count: 112,"
        f" .group_segment_fixed_size: {lds}, .private_segment_fixed_size: {scratch},"
        f" .wavefront_size: {kernel.lanes}, .max_flat_workgroup_size: {kernel.lanes},"
        " .args: [{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}]}\n"
    )


def source(arch: Arch, cases):
    """A whole code object's assembly. The cases all have one wave size."""
    kernels = list(dict.fromkeys(case.kernel for case in cases))
    parts = []
    for kernel in kernels:
        head = f".text\n.globl {kernel.name}\n.protected {kernel.name}\n.p2align 8\n"
        parts += [head, function(kernel.name, code(arch, kernel)), descriptor(arch, kernel)]
    parts.append(".text\n")
    for number, case in enumerate(cases):
        before = f"{case.before}\n{PAUSE}\n" if case.before else ""
        after = f"{PAUSE}\n{case.after}\n" if case.after else ""
        parts.append(function(f"case{number}", f"{before}{case.line}\n{after}{RETURN}"))
    parts += [case_table(len(cases)), ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n"]
    return "".join([*parts, *map(metadata, kernels), ".end_amdgpu_metadata\n"])
