"""A user's CUDA source on the emulator."""

import shutil

import pytest

CASE = ("--filter", "silu_mul/dtype=f32 rows=2 cols=70", "--shrink", "0", "--json")
SOURCE = """#include <kernelgate/kernel.hpp>
template <bool kSyncs> __global__ void k(const float* x, const float* y, float* z, long count) {
  __shared__ float tile[256];
  const int mirror = 255 - threadIdx.x;
  if (threadIdx.x >= 128) for (long start = clock64(); clock64() - start < 100000;) {}
  if (mirror < count) asm("mov.f32 %0, %1;" : "=f"(tile[mirror]) : "f"(y[mirror]));
  if (kSyncs) __syncthreads();
  if (threadIdx.x < count) z[threadIdx.x] = x[threadIdx.x] / (1 + expf(-x[threadIdx.x])) * tile[threadIdx.x];
}
template <bool kSyncs> void launch(const kg::Call& call) {
  k<kSyncs><<<1, 256, 0, call.stream()>>>(call.tensor("x").data<float>(), call.tensor("y").data<float>(),
                                          call.tensor("z").data<float>(), call.tensor("x").count());
}
KG_KERNEL("silu_mul", "right", launch<true>);
KG_KERNEL("silu_mul", "racy", launch<false>);
"""


@pytest.fixture(autouse=True)
def source(tmp_path, nvcc, build):
    if not (build / "lib/libemukernels.so").exists():
        pytest.skip("the emulator was not built")
    (tmp_path / "k.cu").write_text(SOURCE)


def test_the_archs_to_emulate(kernelgate, devices, tmp_path):
    def planned(*words):
        plugins = kernelgate("build", "k.cu", "--dry-run", "--json", *words, code=None).json["plugins"]
        return [plugin["archs"] for plugin in plugins if plugin["backend"] == "cuda"]

    assert planned() == planned("--plugin", "emu") == [["sm_90"]]
    assert planned("--plugin", "emu", "--arch", "8.0,9.0a") == [["sm_80", "sm_90a"]]
    assert planned("--plugin", "sim") == planned("--arch", "gfx942") == []
    devices("nvidia-smi", "8.6\\n")
    assert planned() == [["sm_86"]]


def test_with_no_card_the_emulator_judges_inline_ptx(kernelgate, statuses):
    found = kernelgate(
        "check", "k.cu", "--plugin", "emu", "--plugin", "sim", "--arch", "sm_86", *CASE, code=1
    ).json
    assert statuses(found)["right", "emu-sm_90"] == {"pass"}
    (failure,) = (one for one in found["failures"] if one["arch"] == "emu-sm_90")
    assert failure["variant"] == "racy"
    assert "k.cu:" in failure["where"]
    assert {case["cause"] for case in found["cases"] if case["variant"] == "right@cuda"} == {"emulated"}


def test_a_device_is_built_for_as_the_project_says(kernelgate, tmp_path):
    (tmp_path / "kernelgate.toml").write_text('sources = ["k.cu"]\narchs = ["sm_80", "sm_90a", "gfx942"]\n')
    (tmp_path / "k.cu").write_text(
        SOURCE + "#if __CUDA_ARCH__ && !__CUDA_ARCH_FEAT_SM90_ALL\n#error\n#endif\n"
    )
    found = kernelgate("check", "--device", "emu-sm_90", "--variant", "right", *CASE).json
    assert [case["arch"] for case in found["cases"] if case["status"] == "pass"] == ["emu-sm_90"]


def test_a_built_plugin_names_its_twin(kernelgate, tmp_path):
    (plugin,) = kernelgate(
        "build", "k.cu", "--plugin", "cuda", "--arch", "sm_86", "--out", "out", "--json"
    ).json["plugins"]
    (twin,) = (tmp_path / "out/emu").iterdir()
    words = ("--device", "emu-sm_90", "--variant", "right", *CASE)
    assert f"give --plugin {twin}" in kernelgate("check", "--plugin", plugin["path"], *words, code=3).stderr
    kernelgate("check", "--plugin", twin, *words)


def test_a_cards_failure_is_replayed_to_name_its_line(kernelgate, tmp_path):
    if kernelgate("devices", "--plugin", "cuda", code=None).returncode != 0:
        pytest.skip("no NVIDIA GPU")
    shutil.rmtree(tmp_path / "tools")
    said = kernelgate("check", "k.cu", "--plugin", "cuda", *CASE, code=1).stderr
    assert "replayed on emu-sm_" in said
    assert "k.cu:8" in said


def test_an_error_of_the_driver_that_the_launcher_handles_is_no_failure(kernelgate, tmp_path):
    probe = """#include <cuda.h>
void probe(const kg::Call& call) {
  void* entry = nullptr;
  cudaGetDriverEntryPointByVersion("cuDeviceGet", &entry, 12000, 0);
  CUdevice device;
  if (reinterpret_cast<decltype(&cuDeviceGet)>(entry)(&device, 99) != CUDA_SUCCESS) launch<true>(call);
}
KG_KERNEL("silu_mul", "probes", probe);
"""
    (tmp_path / "k.cu").write_text(SOURCE + probe)
    found = kernelgate("check", "k.cu", "--device", "emu-sm_90", "--variant", "probes", *CASE).json
    assert [case["status"] for case in found["cases"] if case["arch"] == "emu-sm_90"] == ["pass"]


@pytest.mark.parametrize(("more", "code"), [(0, 0), (1, 1)])
def test_groups_of_blocks_may_meet_if_each_group_fits_the_card(kernelgate, tmp_path, more, code):
    meeting = f"""__global__ void meet(int* arrived, int size) {{
  atomicAdd(arrived + blockIdx.x / size, 1);
  while (atomicAdd(arrived + blockIdx.x / size, 0) < size) {{}}
}}
void meet_first(const kg::Call& call) {{
  const int size = call.device().processors + {more}, bytes = call.device().max_shared_bytes - 1024;
  cudaMemsetAsync(call.workspace(), 0, 20, call.stream());
  cudaFuncSetAttribute(meet, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  meet<<<5 * size, 1, bytes, call.stream()>>>(call.workspace<int>(), size);
  launch<true>(call);
}}
KG_KERNEL("silu_mul", "meets", meet_first).workspace([](const kg::Call&) {{ return std::size_t{{20}}; }});
"""
    (tmp_path / "k.cu").write_text(SOURCE + meeting)
    kernelgate("check", "k.cu", "--device", "emu-sm_90", "--variant", "meets", *CASE, code=code)
