"""`port` on small libraries, as they are."""

import json
import shutil

import pytest

NVIDIA_ONLY = """#include <cuda_runtime.h>
__device__ unsigned mixed(unsigned a) {
  asm("lop3.b32 %0, %0, 1, 2, 0xea;" : "+r"(a));
  return a;
}
__global__ void first(unsigned* x) { *x = mixed(*x); }
__global__ void second(unsigned* x) { x[1] = mixed(*x); }
__global__ void third(float* x) { asm("tanh.approx.f32 %0, %0;" : "+f"(*x)); }
"""
DOUBTFUL = """#include <cuda_runtime.h>
__global__ void sums(float* x) {
  const int lane = threadIdx.x % 32;
  x[lane] += __shfl_xor_sync(~0ULL, x[lane], 1);
}
__global__ void traps(float* x) {
#ifdef __HIP_DEVICE_COMPILE__
  __builtin_trap();
#endif
  *x = 1;
}
__global__ void empty(float* x) {
#if __CUDA_ARCH__ >= 800
  *x = 1;
#endif
}
__global__ void __launch_bounds__(1024) spills(volatile float* x) {
  float all[200];
#pragma unroll
  for (int i = 0; i < 200; ++i) all[i] = x[i + threadIdx.x];
#pragma unroll
  for (int i = 0; i < 200; ++i) x[threadIdx.x] = all[199 - i];
}
template <class T> __global__ void never_used(T* x) { *x = 1; }
"""
TRITON = "import triton\n\n\n@triton.jit\ndef fill(x):\n    triton.language.store(x, 1)\n"


@pytest.fixture
def library(root, emulator, tmp_path):
    return shutil.copytree(root / "tests/sources/library", tmp_path / "library")


@pytest.fixture
def port(library, kernelgate):
    def run(*words, code, arch="gfx942"):
        done = kernelgate("port", "library", "--arch", arch, "--json", *words, code=code)
        return done.json | {
            "by_name": {one["kernel"]: one for one in done.json["kernels"]},
            "log": done.stderr,
        }

    return run


def states(found):
    return {name: kernel["state"] for name, kernel in found["by_name"].items()}


def test_every_kernel_gets_one_state_and_blockers_are_ranked(library, port, tmp_path):
    (library / "nvidia.cu").write_text(NVIDIA_ONLY)
    (library / "fill.py").write_text(TRITON)
    (library / "gram.cu").write_text((library / "gram.cu").read_text().replace("= sums[i]", "= -sums[i]"))
    found = port("--sarif", "lines.sarif", code=1)
    assert states(found) == {
        "transpose": "passes",
        "gram": "fails",
        **dict.fromkeys(["negate", "clear", "fill"], "compiles"),
        **dict.fromkeys(["first", "second", "third"], "blocked"),
    }
    assert found["by_name"]["first"]["reason"] == "nvidia.cu:3: inline PTX `lop3.b32`"
    assert [(one["line"], one["kernels"]) for one in found["blockers"]] == [(3, 2), (8, 1)]
    assert found["blockers"][1]["counterpart"] == "tanhf"
    annotations = json.loads((tmp_path / "lines.sarif").read_text())["runs"][0]["results"]
    assert sorted(one["ruleId"] for one in annotations) == ["blocked", "blocked", "differs"]

    again = port(code=1)
    assert again["kernels"] == found["kernels"] and "checking the ops" not in again["log"]


def test_it_passes_only_if_every_kernel_ran_and_passed(library, port):
    assert port(code=3)["no_verdict"] == ["on gfx942, 2 kernels never ran"]
    (library / "unbound.cu").unlink()
    port(code=0)
    (library / "transpose.cu").write_text(
        (library / "transpose.cu").read_text().replace("__syncthreads();", "")
    )
    assert "race" in port(code=1)["by_name"]["transpose"]["reason"]


def test_what_compiles_and_is_doubtful_is_flagged(library, port):
    (library / "doubtful.cu").write_text(DOUBTFUL)
    kernels = port("--compile-only", code=3)["by_name"]
    flags = {name: [(flag["kind"], flag["line"]) for flag in one["flags"]] for name, one in kernels.items()}
    assert {name: own for name, own in flags.items() if own} == {
        "sums": [("lanes", 3)],
        "traps": [("trap", 6)],
        "empty": [("fallback", 12)],
        "spills": [("spills", 17)],
    }
    assert "makes no code of it" in kernels["never_used"]["reason"]


def test_what_blocks_amd_compiles_for_nvidia(library, port, nvcc):
    (library / "nvidia.cu").write_text(NVIDIA_ONLY)
    assert set(states(port("--compile-only", arch="sm_90", code=3)).values()) == {"compiles"}


def test_the_flags_come_from_compile_commands(library, port):
    (library / "deep/er").mkdir(parents=True)
    (library / "deep/er/width.h").write_text("constexpr int kWidth = WIDTH;\n")
    (library / "k.cu").write_text('#include "width.h"\n__global__ void wide(int* x) { *x = kWidth; }\n')
    assert "no header width.h" in port("--compile-only", code=1)["by_name"]["wide"]["reason"]
    entry = {
        "directory": str(library),
        "file": "k.cu",
        "command": "nvcc -I deep/er -DWIDTH=4 --use_fast_math -c k.cu",
    }
    (library / "compile_commands.json").write_text(json.dumps([entry]))
    kernels = port("--compile-only", code=3)["by_name"]
    assert kernels["wide"]["state"] == "compiles"
    assert "no source of the build includes it" in kernels["negate"]["reason"]


def test_shards_give_each_kernel_once(port):
    shards = [list(states(port("--compile-only", "--shard", f"{i}/2", code=3))) for i in (1, 2)]
    assert all(shards) and sorted(shards[0] + shards[1]) == ["clear", "gram", "negate", "transpose"]


def test_a_folder_with_no_kernel_has_no_verdict_and_a_file_is_bad_input(kernelgate, tmp_path):
    assert "no __global__ function and no Triton kernel" in kernelgate("port", ".", code=3).stdout
    (tmp_path / "k.cu").write_text("")
    assert "k.cu is not a folder" in kernelgate("port", "k.cu", code=2).stderr
