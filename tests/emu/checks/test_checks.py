"""The checks that only machine code needs. Each fault is run beside the nearest code that is right."""

import json
import subprocess

import pytest

from ..hip_module import launch, run_on_emulator

# v[0:1] is the address of the thread's 16 bytes of memory, v2 that of its 16 bytes of LDS, and v3 its number.
# s[20:21] is the address of all the memory. v4 is stored afterwards.
KERNEL = """
extern "C" __attribute__((global)) void case_%(number)d(int* memory) {
  const int thread = __builtin_amdgcn_workitem_id_x();
  int result = 1;
  __asm__ volatile("s_nop 7\\n%(text)s\\ns_nop 7\\ns_nop 7\\ns_nop 7" : "+{v4}"(result)
                   : "{v[0:1]}"(memory + 4 * thread), "{v2}"(16 * thread), "{v3}"(thread),
                     "{s[20:21]}"(memory)
                   : "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v40",
                     "s22", "s23", "s24", "s25", "vcc", "memory");
  memory[4 * thread] = result;
}
"""
LOAD, SECOND_LOAD = "global_load_dword v5, v[0:1], off", "global_load_dword v6, v[0:1], off offset:4"
WRITE = "ds_write_b32 v2, v3"
READ_OTHER_WAVE = "v_xor_b32 v5, 1024, v2; ds_read_b32 v4, v5; s_waitcnt lgkmcnt(0)"
WRITE_OTHER_WAVE = "v_xor_b32 v5, 1024, v2; v_add_u32 v6, 999, v3; ds_write_b32 v5, v6"
BARRIER = "s_waitcnt lgkmcnt(0); s_barrier"
COPY_OF_STRUCT = (
    "ds_write_b64 v2, v[2:3]; {}; ds_read_b128 v[8:11], v2; s_waitcnt lgkmcnt(0); v_mov_b32 v5, v10; "
    "v_mov_b32 v10, v5; global_store_dwordx4 v[0:1], v[8:11], off"
)
MFMA = "v_mfma_f32_16x16x4_f32 v[8:11], v3, v3, 0"
WMMA = "v_wmma_i32_16x16x16_iu4 v[4:11]"


def too_soon(first, second, states):
    """The manual asks for that many wait states between the two."""
    nops = ["s_nop 0"] * states
    return "hazard", "; ".join([first, "{}", second]), "; ".join(nops[1:]), "; ".join(nops)


# The finding, the code, and what stands at its {} in the faulty and in the right kernel.
FAULTS = {
    "gfx942": [
        ("wait", f"{LOAD}; {{}}; v_mov_b32 v4, v5", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0)"),
        ("wait", f"{LOAD}; {{}}; v_mov_b32 v5, 0", "", "s_waitcnt vmcnt(0)"),
        (
            "wait",
            f"{LOAD}; {SECOND_LOAD}; s_waitcnt vmcnt(1); v_mov_b32 v4, {{}}; s_waitcnt vmcnt(0)",
            "v6",
            "v5",
        ),
        # Scalar loads complete in any order.
        (
            "wait",
            "s_load_dword s22, s[20:21], 12; s_load_dword s23, s[20:21], 28; s_waitcnt lgkmcnt({}); "
            "v_mov_b32 v4, s22",
            "1",
            "0",
        ),
        ("race", f"{WRITE}; {{}}; s_barrier; {READ_OTHER_WAVE}", "", "s_waitcnt lgkmcnt(0)"),
        ("race", f"{WRITE}; s_waitcnt lgkmcnt(0); {{}}; {READ_OTHER_WAVE}", "", "s_barrier"),
        # Each wave has read both halves, so one's own read must not hide the other's.
        (
            "race",
            f"{WRITE}; {BARRIER}; {READ_OTHER_WAVE}; ds_read_b32 v4, v2; s_waitcnt lgkmcnt(0); {{}}; "
            f"{WRITE_OTHER_WAVE}",
            "",
            "s_barrier",
        ),
        ("race", "v_and_b32 v5, 0xfffffc00, v2; ds_write_b32 v5, {}", "v3", "v4"),
        (
            "race",
            "v_lshrrev_b32 v5, 6, v3; v_mov_b32 v6, 0; global_store_dword v6, {}, s[20:21] offset:4",
            "v5",
            "v4",
        ),
        # A compare-and-swap makes the read before it safe, even with dozens of other loads between.
        (
            "race",
            f"{WRITE}; v_mov_b32 v10, 0; global_load_dword v9, v10, s[20:21] offset:8; "
            + f"{SECOND_LOAD}; ds_read_b32 v7, v2; s_waitcnt 0; " * 40
            + "v_add_u32 v8, 1, v9; global_atomic_{}, s[20:21] offset:8",
            "add v10, v8",
            "cmpswap v10, v[8:9]",
        ),
        # One wave raises a flag in LDS. The other tests it once before the loop in which it waits for it.
        (
            "race",
            f"v_mov_b32 v5, 0; ds_write2_b32 v5, v5, v5 offset1:1; {BARRIER}; "
            "v_readfirstlane_b32 s22, v3; s_cmp_eq_u32 s22, 0; s_cbranch_scc1 1f; "
            "ds_write2_b32 v5, v4, v4 offset1:1; s_branch 2f; "
            "1: ds_read_b32 v6, v5 offset:{}; s_waitcnt lgkmcnt(0); "
            "3: ds_read_b32 v6, v5; s_waitcnt lgkmcnt(0); v_cmp_eq_u32 vcc, 0, v6; s_cbranch_vccnz 3b; 2:",
            "4",
            "0",
        ),
        ("uninitialised", "{}; v_add_u32 v4, v3, v40", "", "v_mov_b32 v40, 0"),
        ("uninitialised", "ds_write_b32 v2, {}; ds_read_b32 v4, v2; s_waitcnt lgkmcnt(0)", "v40", "v3"),
        ("uninitialised", "v_and_b32 v4, {}, v40", "-1", "0"),
        # A struct of a long and a bool is copied with its seven bytes of padding.
        ("uninitialised", COPY_OF_STRUCT, "", "ds_write_b8 v2, v3 offset:8"),
        # Only a copy is taken for padding, though a shift also leaves the low byte defined.
        (
            "uninitialised",
            "ds_write_b8 v2, v3; ds_read_b32 v5, v2; s_waitcnt lgkmcnt(0); {}",
            "v_lshlrev_b32 v4, 8, v5",
            "v_mov_b32 v4, v5",
        ),
        too_soon("v_mov_b32 v5, v3", "v_mov_b32_dpp v4, v5 row_shr:1", 2),
        too_soon("v_readfirstlane_b32 s22, v3", "v_readlane_b32 s23, v3, s22", 4),
        too_soon("v_cmp_eq_u32 vcc, 0, v3", "v_div_fmas_f32 v4, v3, v3, v3", 4),
        too_soon("v_exp_f32 v5, v3", "v_mov_b32 v4, v5", 1),
        too_soon(MFMA, "v_mov_b32 v4, v8", 10),
    ],
    "gfx1100": [
        ("wait", f"{LOAD}; {{}}; v_mov_b32 v4, v5", "s_waitcnt_vscnt null, 0", "s_waitcnt vmcnt(0)"),
        # A flat load counts among the vector loads even if it goes to LDS.
        (
            "wait",
            f"{WRITE}; s_mov_b64 s[22:23], src_shared_base; v_mov_b32 v8, v2; v_mov_b32 v9, s23; {LOAD}; "
            "flat_load_b32 v6, v[8:9]; s_waitcnt vmcnt({}); v_mov_b32 v4, v5; s_waitcnt 0",
            "2",
            "1",
        ),
        ("hazard", f"{WMMA}, v[2:3], v[2:3], 0; {{}}; {WMMA}, v[4:5], v[2:3], 0", "", "v_nop"),
    ],
    "gfx1201": [
        ("wait", f"{LOAD}; {{}}; v_mov_b32 v4, v5", "s_wait_dscnt 0", "s_wait_loadcnt 0"),
        (
            "race",
            f"{WRITE}; s_wait_dscnt 0; s_barrier_signal -1; {{}}; s_wait_dscnt 0",
            "v_xor_b32 v5, 1024, v2; ds_load_b32 v4, v5; s_barrier_wait -1",
            "s_barrier_wait -1; v_xor_b32 v5, 1024, v2; ds_load_b32 v4, v5",
        ),
    ],
}


@pytest.fixture
def findings_of(program, emulator, rocm, tmp_path):
    """Runs each piece of assembly in a block of 128 threads, and returns the kinds of its findings."""

    def run(arch, texts):
        source = "".join(
            KERNEL % {"number": n, "text": text.replace("; ", r"\n")} for n, text in enumerate(texts)
        )
        command = [rocm["compiler"], "-x", "hip", "-O1", "-nogpuinc", "-nogpulib", f"--offload-arch={arch}"]
        command += ["--cuda-device-only", "--no-gpu-bundle-output"]
        subprocess.run([*command, "-", "-o", tmp_path / "code"], input=source, text=True, check=True)
        launches = [launch(f"case_{n}", [1], 128, [bytes(2048)], 2048) for n in range(len(texts))]
        done, _ = run_on_emulator(program, arch, (tmp_path / "code").read_bytes(), launches, tmp_path)
        rows = {row["kernel"]: row for row in json.loads(done.stdout)["kernels"]}
        assert {row["status"] for row in rows.values()} <= {"pass", "fail"}, done.stdout
        return [{found["check"] for found in rows[f"case_{n}"]["findings"]} for n in range(len(texts))]

    return run


@pytest.mark.parametrize("arch", FAULTS)
def test_each_fault_is_found_and_its_twin_passes(findings_of, arch):
    expected = {}
    for check, code, faulty, right in FAULTS[arch]:
        expected |= {code.format(faulty): {check}, code.format(right): set()}
    assert dict(zip(expected, findings_of(arch, expected), strict=True)) == expected


@pytest.mark.parametrize(("stride", "offset", "inside"), [(16, 16, 127), (256, 0, 8)])
def test_a_read_past_lds_is_a_finding_only_if_its_value_is_kept(findings_of, stride, offset, inside):
    read = f"{WRITE}; {BARRIER}; v_mul_u32_u24 v5, {stride}, v3; ds_read_b32 v5, v5 offset:{offset}; "
    keep = "v_cmp_gt_u32 vcc, {}, v3; s_waitcnt lgkmcnt(0); s_nop 1; v_cndmask_b32 v4, v4, v5, vcc"
    texts = [read + keep.format(threads) for threads in (inside, inside + 1)]
    assert findings_of("gfx942", texts) == [set(), {"bounds"}]


@pytest.mark.parametrize("wrong", ["v_mov_b32 v5, 0x20000", "v_mov_b32 v5, 0xf00000; v_add_u32 v5, v5, v2"])
def test_only_a_literal_far_past_lds_reads_zeros(findings_of, wrong):
    read = "ds_read_b32 v4, v5; s_waitcnt lgkmcnt(0)"
    trap_unless_zero = "v_cmp_ne_u32 vcc, 0, v4; s_nop 4; s_cbranch_vccz 1; s_trap 2"
    texts = [f"v_mov_b32 v5, 0xf00000; {read}; {trap_unless_zero}", f"{wrong}; {read}"]
    assert findings_of("gfx942", texts) == [set(), {"bounds"}]


@pytest.mark.parametrize(
    ("arch", "read_clock"),
    [
        ("gfx942", "s_memtime {}"),
        ("gfx942", "s_memrealtime {}"),
        ("gfx1100", "s_sendmsg_rtn_b64 {}, sendmsg(MSG_RTN_GET_REALTIME)"),
    ],
)
def test_a_wait_for_time_to_pass_is_no_hang(findings_of, arch, read_clock):
    start, now = (f"{read_clock.format(pair)}; s_waitcnt lgkmcnt(0)" for pair in ("s[22:23]", "s[24:25]"))
    loop = f"{start}; 1: {now}; s_sub_u32 s24, s24, s22; s_cmp_lt_u32 s24, 1000000; s_cbranch_scc1 1b"
    assert findings_of(arch, [loop]) == [set()]
