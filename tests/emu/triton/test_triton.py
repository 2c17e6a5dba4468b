"""Triton's code on the emulator: its results, and what is found when a wait or a barrier is taken out."""

import collections
import importlib
import json
import shutil

import pytest

from .ordering import Ordering, removable
from .tracing import disassemble, trace

pytestmark = pytest.mark.long

ARCHS = ["gfx942", "gfx950", "gfx90a", "gfx1100", "gfx1201"]
NVIDIA_ARCHS = ["sm_80", "sm_90"]
S_NOP = (0xBF800000).to_bytes(4, "little")


@pytest.fixture(scope="module")
def workloads(build, emulator):
    """It is imported late because Triton reads these variables."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRITON_CACHE_DIR", str(build / "triton-cache"))
        patch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
        yield importlib.import_module(".workloads", __package__)


def assert_passes(workload, program, folder):
    done, _, output = workload.run(program, folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert workload.is_right(output)


# Multiples of 16 give wide accesses and buffer instructions. Other sizes give narrow accesses under the exec
# mask.
@pytest.mark.parametrize("arch", ARCHS + NVIDIA_ARCHS)
@pytest.mark.parametrize(
    ("kernel", "sizes"),
    [
        ("matmul", (128, 64, 96)),
        ("matmul", (80, 112, 144)),
        ("matmul", (67, 131, 45)),
        ("matmul", (144, 208, 176, "bf16", 128, 64)),
        ("matmul", (33, 17, 70, "bf16", 32, 16)),
        ("matmul", (48, 80, 48, "fp32")),
        ("softmax", (3, 2048)),
        ("softmax", (5, 1040)),
        ("softmax", (7, 781)),
        ("softmax", (2, 1)),
        ("attention", (2, 128)),
        ("attention", (1, 144)),
        ("attention", (2, 101)),
    ],
    ids=str,
)
def test_results_are_right_with_no_finding(workloads, program, tmp_path, arch, kernel, sizes):
    assert_passes(getattr(workloads, kernel)(arch, *sizes), program, tmp_path)


@pytest.mark.parametrize("side", [16, 32])
@pytest.mark.parametrize(
    "kinds", [("e4m3", "e5m2"), ("e2m1", "e2m1"), ("e5m2", "e2m1"), ("e2m1", "e4m3")], ids=str
)
def test_scaled_products_are_right_on_gfx950(workloads, program, tmp_path, side, kinds):
    """AMD's calculator does not know these layouts, but Triton does."""
    workload = workloads.scaled_matmul("gfx950", side, *kinds)
    assert f"v_mfma_scale_f32_{side}x{side}" in workload.compiled.asm["amdgcn"]
    assert_passes(workload, program, tmp_path)


@pytest.mark.parametrize("arch", ARCHS)
@pytest.mark.parametrize(
    ("kernel", "sizes"), [("matmul", (80, 48, 144)), ("softmax", (2, 2032)), ("attention", (1, 112))], ids=str
)
def test_each_missing_wait_or_barrier_is_found_or_harmless(workloads, program, tmp_path, arch, kernel, sizes):
    """There must be a finding exactly where the rules of ordering.py see a fault. Run with -s for the
    counts."""
    workload = getattr(workloads, kernel)(arch, *sizes)
    code = workload.compiled.asm["hsaco"]
    (tmp_path / "kernel.hsaco").write_bytes(code)
    objdump = shutil.which("llvm-objdump-22") or "llvm-objdump-20"
    instructions, to_offset = disassemble(objdump, tmp_path / "kernel.hsaco", arch)
    wave_size = workload.compiled.metadata.warp_size
    blocks = [
        Ordering(trace(instructions, workload, index), wave_size, arch.startswith("gfx9"))
        for index in range(workload.grid[0])
    ]
    assert [block.fault() for block in blocks] == [None] * len(blocks)
    assert_passes(workload, program, tmp_path)

    counts, disagreements = collections.Counter(), []
    for removed in removable(instructions):
        mutant = bytearray(code)
        for instruction in removed:
            mutant[instruction.address + to_offset : instruction.address + to_offset + 4] = S_NOP
        fault = next(filter(None, (block.fault(removed) for block in blocks)), None)
        done, _, output = workload.run(program, tmp_path, bytes(mutant))
        kinds = {
            finding["check"] for row in json.loads(done.stdout)["kernels"] for finding in row["findings"]
        }
        agrees = (
            done.returncode == 1 and kinds & {"wait", "race", "uninitialised"}
            if fault
            else done.returncode == 0 and workload.is_right(output)
        )
        if not agrees:
            disagreements.append(f"without {removed[0]}: {fault or 'no fault'}, but\n{done.stdout}")
        executes = any(block.executes(removed) for block in blocks)
        outcome = "found" if fault else "harmless" if executes else "never executed"
        counts["barriers" if "barrier" in removed[0].name else "waits", outcome] += 1
    print(
        f"\n{arch} {kernel}:", ", ".join(f"{count} {' '.join(key)}" for key, count in sorted(counts.items()))
    )
    assert not disagreements, "\n".join(disagreements)
    assert counts["barriers", "found"] > 0
    assert counts["waits", "found"] > 0
