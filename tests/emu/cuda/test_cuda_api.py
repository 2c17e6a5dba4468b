"""CUDA's runtime on the emulator, and what is said of programs that cannot run on it."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("uses.cu")
SCENARIOS = re.findall(r"^SCENARIO\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
SHARED = ["-cudart", "shared"]
OVERRUN = """__global__ void k(int* to) { to[threadIdx.x] = 1; }
int main() { int* to; cudaMalloc(&to, 31 * sizeof *to); k<<<1, 32>>>(to); return cudaDeviceSynchronize(); }
"""


@pytest.fixture
def uses(cuda_program):
    return cuda_program(SOURCE, [*SHARED, "-arch=sm_90"])


@pytest.fixture
def overrun(tmp_path):
    (tmp_path / "overrun.cu").write_text(OVERRUN)
    return tmp_path / "overrun.cu"


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_right_use_passes(emulate, uses, scenario):
    done = emulate(uses, scenario, device="emu-sm_90")
    printed = {
        "properties": "NVIDIA H100 80GB HBM3 (emulated)|132|232448\n",
        "variables_and_printf": "7 2.5 text\n",
    }
    assert done.stdout == printed.get(scenario, "")


def test_a_launch_that_overlaps_must_wait(emulate, uses):
    assert (
        "race with the kernel before"
        in emulate(uses, "dependent_launch", "no wait", device="emu-sm_90", code=1).stderr
    )


@pytest.mark.parametrize("device", ["emu-sm_80", "emu-sm_90"])
def test_a_finding_names_its_line(emulate, cuda_program, overrun, device):
    said = emulate(cuda_program(overrun, [*SHARED, "-arch=sm_80"]), device=device, code=1).stderr
    assert re.search(r"write out of bounds.*thread 31 at overrun.cu:1", said, re.DOTALL)


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["-arch=sm_90"], "-cudart shared"),
        ([*SHARED, "-gencode=arch=compute_90,code=sm_90"], "-gencode arch=compute_90,code=compute_90"),
    ],
)
def test_a_program_that_cannot_run_is_told_its_flags(emulate, cuda_program, overrun, flags, advice):
    assert advice in emulate(cuda_program(overrun, flags), device="emu-sm_90", code=3).stderr


def test_a_closed_library_has_no_verdict_by_name(emulate, cuda_program, tmp_path):
    """As NVIDIA's libraries do, this one has a runtime of its own inside."""
    (tmp_path / "blas.cu").write_text(
        'extern "C" int cublasCreate_v2() { return cudaFree(nullptr) != cudaSuccess; }'
    )
    (tmp_path / "libcublas.so.13").write_bytes(
        cuda_program(tmp_path / "blas.cu", ["-shared", "-Xcompiler=-fPIC"]).read_bytes()
    )
    script = "import ctypes; ctypes.CDLL('./libcublas.so.13').cublasCreate_v2()"
    said = emulate("python3", "-c", script, device="emu-sm_90", code=3).stderr
    assert "cublasCreate_v2 of the closed library libcublas.so.13" in said


def test_the_emulator_exports_all_of_the_runtime(emulator, cuda):
    def exported(*words):
        return set(
            re.findall(r" [TWi] ((?:__)?cuda[A-Z]\w+)", subprocess.check_output(["nm", *words], text=True))
        )

    real = exported(cuda["runtime"])
    assert len(real) > 300
    assert real <= exported("-D", emulator)


def test_each_error_has_cudas_name_and_number(emulator, cuda):
    header = Path(cuda["headers"], "driver_types.h").read_text()
    numbers = dict(re.findall(r"^ +(cudaSuccess|cudaError\w+) += +(\d+)", header, re.MULTILINE))
    name_of = ctypes.CDLL(emulator).cudaGetErrorName
    name_of.restype = ctypes.c_char_p
    known = {
        name: str(number) for number in range(1000) if (name := name_of(number).decode()).startswith("cuda")
    }
    assert len(known) > 20
    assert known.items() <= numbers.items()
