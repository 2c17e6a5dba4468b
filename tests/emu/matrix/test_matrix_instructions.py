"""Every matrix instruction, assembled by LLVM and run on the emulator. record_digests.py gives the
sources."""

import subprocess

import numpy as np
import pytest

from ..hip_module import launch, run_on_emulator
from .matrix_cases import EXACT, EXTRA, REGISTERS, ROUNDED, A, B, C, digest, inputs, read_cases

CASES = read_cases()
# More wait states than a matrix instruction needs on either side.
PAUSE = r"s_nop 7\ns_nop 7\ns_nop 7\n"
SOURCE = """
kernel void run(global uint* state, int number) {
  state += (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x()) * %(registers)d;
  typedef uint16 __attribute__((aligned(16))) Sixteen;
  global Sixteen* sums = (global Sixteen*)(state + 20);
  const uint16 factors = *(global Sixteen*)state;
  const uint4 extra = *(global uint4*)(state + 16);
  uint16 low = sums[0], high = sums[1];
#define RUN(text) __asm__ volatile(text : "+{v[20:35]}"(low), "+{v[36:51]}"(high) \\
                                        : "{v[0:15]}"(factors), "{v[16:19]}"(extra) : %(clobbered)s)
  switch (number) {
    %(cases)s
  }
  sums[0] = low;
  sums[1] = high;
}
"""


@pytest.fixture
def execute(program, emulator, rocm, tmp_path):
    """Runs each pair of assembly and waves, as [wave, register, lane], and returns the waves afterwards."""

    def run(arch, wave_size, trials):
        cases = "\n".join(
            f'case {n}: RUN("{PAUSE}{text}\\n{PAUSE}"); break;' for n, (text, _) in enumerate(trials)
        )
        clobbered = '"a0", "a1", "a2", "a3"' if arch.startswith("gfx9") else '"memory"'
        source = SOURCE % {"registers": REGISTERS, "cases": cases, "clobbered": clobbered}
        command = [
            rocm["compiler"],
            "-x",
            "cl",
            "-O1",
            "-nogpulib",
            "--target=amdgcn-amd-amdhsa",
            f"-mcpu={arch}",
        ]
        command += ["-mwavefrontsize64"] * (wave_size == 64)
        subprocess.run([*command, "-", "-o", tmp_path / "code"], input=source, text=True, check=True)
        launches = [
            launch("run", (len(waves),), wave_size, [waves.transpose(0, 2, 1).tobytes(), number])
            for number, (_, waves) in enumerate(trials)
        ]
        done, results = run_on_emulator(program, arch, (tmp_path / "code").read_bytes(), launches, tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return [
            np.frombuffer(state, np.uint32).reshape(-1, 64, REGISTERS).transpose(0, 2, 1)
            for _, (state,) in results
        ]

    return run


@pytest.mark.parametrize(("arch", "wave_size"), sorted({(case.arch, case.wave_size) for case in CASES}))
def test_each_form_gives_the_recorded_bits(execute, arch, wave_size):
    trials = [
        (case, title, ranges, recorded)
        for case in CASES
        for title, ranges, recorded in [
            ("exact", EXACT, case.exact_digest),
            ("rounded", ROUNDED, case.rounded_digest),
        ]
        if (case.arch, case.wave_size) == (arch, wave_size) and recorded
    ]
    results = execute(
        arch, wave_size, [(case.instruction, inputs(case, ranges)) for case, _, ranges, _ in trials]
    )
    pairs = zip(trials, results, strict=True)
    assert not [
        (title, case.instruction)
        for (case, title, _, recorded), waves in pairs
        if digest(case, waves) != recorded
    ]


def uniform(a, b, c, extra=(0, 0)):
    """One wave, in which every word of an operand is the same."""
    waves = np.zeros((1, REGISTERS, 64), np.uint32)
    waves[0, A:B], waves[0, B:EXTRA], waves[0, C:] = a, b, c
    waves[0, EXTRA], waves[0, EXTRA + 1] = extra
    return waves


def f32(value):
    return int(np.float32(value).view(np.uint32))


F16_ONES, BF16_ONES, FP8_ONES, NAN = 0x3C003C00, 0x3F803F80, 0x38383838, 0x7FC00000
SCALED = "v_mfma_scale_f32_16x16x128_f8f6f4 v[20:23], v[0:7], v[8:15], v[20:23], v16, v17 op_sel_hi:[0,0,0]"
# Assembly, its operands, and what each lane of v20 must then hold.
EXAMPLES = {
    "gfx950": [
        ("v_mfma_f32_16x16x16_f16 v[20:23], v[0:1], v[8:9], 2.0", (F16_ONES, F16_ONES, NAN), f32(18)),
        ("v_mfma_i32_16x16x32_i8 v[20:23], v[0:1], v[8:9], -3", (0x01010101, 0x02020202, 9), 61),
        (
            "v_mfma_f64_4x4x4_4b_f64 v[22:23], v[0:1], v[8:9], 1.0\\n" + PAUSE + "v_mov_b32 v20, v23",
            (0, 0, 5),
            0x3FF00000,
        ),
        # D overlaps both A and B.
        ("v_mfma_f32_16x16x16_f16 v[20:23], v[20:21], v[22:23], 0", (0, 0, F16_ONES), f32(16)),
        (
            "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[8:9], 1.0\\n"
            f"v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[8:9], a[0:3]\\n{PAUSE}v_accvgpr_read_b32 v20, a3",
            (F16_ONES, F16_ONES, 0),
            f32(33),
        ),
        (SCALED, (FP8_ONES, FP8_ONES, f32(1), (254, 0)), f32(129)),
        (SCALED, (FP8_ONES, FP8_ONES, 0, (0, 107)), f32(2.0**-140)),
        (SCALED, (FP8_ONES, FP8_ONES, 0, (254, 127)), f32(np.inf)),
        (SCALED, (FP8_ONES, FP8_ONES, 0, (127, 255)), NAN),
    ],
    # Each step adds 2 to 4096, or to 512, which is too little to change an f16, or a bf16.
    "gfx1100": [
        ("v_wmma_f32_16x16x16_f16 v[20:27], v[0:7], v[8:15], 1.0", (F16_ONES, F16_ONES, NAN), f32(17)),
        (
            "v_wmma_f16_16x16x16_f16 v[20:27], v[0:7], v[8:15], 1.0",
            (F16_ONES, F16_ONES, 0x12345678),
            0x12344C40,
        ),
        ("v_wmma_f16_16x16x16_f16 v[20:27], v[0:7], v[8:15], v[20:27]", (F16_ONES, F16_ONES, 0x6C00), 0x6C00),
        ("v_wmma_f16_16x16x16_f16 v[20:27], v[0:7], v[8:15], v[20:27]", (0x5C005C00, 0x5C005C00, 0), 0x7C00),
        (
            "v_wmma_bf16_16x16x16_bf16 v[20:27], v[0:7], v[8:15], v[20:27]",
            (BF16_ONES, BF16_ONES, 0x4401),
            0x4401,
        ),
        ("v_wmma_f32_16x16x16_f16 v[20:27], v[0:7], v[8:15], 0", (0x00010001, F16_ONES, 0), f32(2.0**-20)),
        ("v_wmma_f32_16x16x16_bf16 v[20:27], v[0:7], v[8:15], 0", (0x00400040, BF16_ONES, 0), 0),
    ],
    # Its steps add 4, and it keeps subnormals.
    "gfx1201": [
        ("v_wmma_f16_16x16x16_f16 v[20:23], v[0:3], v[8:11], 1.0", (F16_ONES, F16_ONES, 0), 0x4C404C40),
        (
            "v_wmma_f16_16x16x16_f16 v[20:23], v[0:3], v[8:11], v[20:23]",
            (F16_ONES, F16_ONES, 0x70006C00),
            0x70006C04,
        ),
        ("v_wmma_f32_16x16x16_bf16 v[20:27], v[0:3], v[8:11], 0", (0x00400040, BF16_ONES, 0), f32(2.0**-123)),
    ],
}


@pytest.mark.parametrize("arch", EXAMPLES)
def test_constants_overlaps_and_extremes(execute, arch):
    wave_size = 64 if arch.startswith("gfx9") else 32
    results = execute(arch, wave_size, [(text, uniform(*operands)) for text, operands, _ in EXAMPLES[arch]])
    for (text, _, expected), waves in zip(EXAMPLES[arch], results, strict=True):
        assert set(waves[0, C, :wave_size].tolist()) == {expected}, text
