"""`new` and `build`: choosing targets, the cache, and what translation may not hide."""

import shlex
import shutil
import subprocess

import pytest

SHUFFLE = "__global__ void k(float* x) {\n  x[0] = __shfl_down_sync(0xffffffff, x[0], 1);\n}\n"
ODD = 'it\'s "an ödd", $name #1'


def archs(result):
    """Those of each GPU backend's first plugin."""
    return {p["backend"]: p["archs"] for p in result.json["plugins"][::-1] if p["backend"] != "sim"}


def test_a_new_op_passes_anywhere_and_a_fault_replays(kernelgate, tmp_path):
    kernelgate("new", "my_op")
    assert "exists already" in kernelgate("new", "my_op", code=2).stderr
    folder = (tmp_path / "my_op").rename(tmp_path / ODD)
    passed = kernelgate("check", "--plugin", "sim", "--out", tmp_path / "out", "--json", cwd=folder).json
    assert {case["op"] for case in passed["cases"]} == {"my_op"}

    kernel = folder / "kernel.cu"
    kernel.write_text(kernel.read_text().replace("bias[col]", "bias[col + 1]"))
    line = next(n for n, text in enumerate(kernel.read_text().splitlines(), 1) if "col + 1" in text)
    failed = kernelgate("check", ODD, "--plugin", "sim", "--fail-fast", "--json", code=1).json
    failure = next(f for f in failed["failures"] if f["where"].endswith(f"kernel.cu:{line}"))
    again = kernelgate(*shlex.split(failure["replay"])[1:], "--json", code=1).json
    assert [case["case"] for case in again["cases"]] == [failure["smallest"]]


TWO_FAULTS = """#include <kernelgate/kernel.hpp>
__global__ void faulty(const float* x, float* z, int cols) {
  __shared__ int slot;
  slot = threadIdx.x;
  __syncthreads();
  if (cols == 9 && threadIdx.x == 0) z[0] = x[cols] + slot;
}
KG_KERNEL("silu_mul", "faulty", [](const kg::Call& call) {
  const kg::Tensor x = call.tensor("x");
  faulty<<<1, 2, 0, call.stream()>>>(x.data<float>(), call.tensor("z").data<float>(), x.size(1));
});
"""


def test_a_fault_that_only_follows_another_is_shown_too(kernelgate, tmp_path):
    (tmp_path / "k.cu").write_text(TWO_FAULTS)
    cases = [f"--filter=silu_mul/dtype=f32 rows=1 cols={cols}" for cols in (8, 9, 10)]
    result = kernelgate("check", "k.cu", "--plugin", "sim", "--variant", "*@cuda", *cases, code=1)
    race, both = result.stdout.split("\nFAIL ")[1:]
    assert "1 more case with this cause" in race
    assert "k.cu:6" not in race
    assert "also read out of bounds" in both
    assert "k.cu:6" in both
    assert "smallest failing case" not in both
    assert both.endswith("3 failed (CUDA branch; no GPU was used)\n")


def test_targets_come_from_options_then_variables_then_devices(kernelgate, tmp_path, devices, emulator, nvcc):
    (tmp_path / "k.cu").write_text(SHUFFLE)

    def plan(*words, **more):
        return kernelgate("build", "k.cu", "--dry-run", "--json", *words, **more)

    emulated = {"hip": ["gfx942", "gfx1100"]}
    assert archs(plan()) == {"cuda": ["sm_90"], **emulated}
    for backend in ("cuda", "hip"):
        assert "--arch" in plan("--plugin", backend, code=2).stderr
    devices("nvidia-smi", "8.9\\n8.9\\n")
    assert archs(plan()) == {"cuda": ["sm_89"], **emulated}
    assert archs(plan(env={"TORCH_CUDA_ARCH_LIST": "8.0;9.0+PTX"})) == {
        "cuda": ["sm_80", "sm_90"],
        **emulated,
    }
    assert "CUDA_HOME" in plan(env={"CUDA_HOME": str(tmp_path)}, code=2).stderr
    devices("nvidia-smi", "")
    devices("rocm_agent_enumerator", "gfx000\\ngfx90a:sramecc+:xnack-\\n")
    assert archs(plan()) == {"cuda": ["sm_90"], "hip": ["gfx90a"]}
    assert archs(plan("--arch", "gfx1100", env={"GPU_TARGETS": "gfx1201"})) == {"hip": ["gfx1100"]}


def test_the_cache_follows_headers_and_flags_under_concurrent_builds(
    kernelgate, program, root, tmp_path, monkeypatch
):
    monkeypatch.setenv("KERNELGATE_CACHE", str(tmp_path / "empty-cache"))
    source = (root / "examples/c_plugin/silu_mul.c").read_text()
    # The translator cannot follow this include, so only the compiler's own list can notice a change.
    (tmp_path / "op.c").write_text('#define NAME "one.h"\n#include NAME\n' + source.replace("(1 +", "(ONE +"))
    (tmp_path / "one.h").write_text("#define ONE 1\n")
    builds = [
        subprocess.Popen([program, "build", "op.c"], cwd=tmp_path, stderr=subprocess.PIPE) for _ in range(4)
    ]
    logs = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0] * 4
    assert b"".join(logs).count(b"compiling") == 1
    assert kernelgate("build", "op.c", "--json").json["plugins"][0]["cached"]
    assert not kernelgate("build", "op.c", "-D", "X", "--json").json["plugins"][0]["cached"]
    kernelgate("check", "op.c")
    (tmp_path / "one.h").write_text("#define ONE 2\n")
    kernelgate("check", "op.c", "--fail-fast", code=1)


@pytest.fixture
def one_arch(monkeypatch):
    """Each further arch would cost another pass of HIP's compiler."""
    monkeypatch.setenv("GPU_TARGETS", "gfx942")


def test_a_bare_file_lists_its_kernels_and_rejected_lines(kernelgate, tmp_path, hip, one_arch):
    (tmp_path / "k.cu").write_text("#include <cuda_runtime.h>\n" + SHUFFLE)
    built = kernelgate("build", "k.cu", "--emit", "ported", "--json").json
    assert [(k["name"], k["instances"]) for k in built["kernels"]] == [("k", 1)]
    assert [line["where"] for line in built["rejected"]] == [f"{tmp_path}/k.cu:3"]
    assert "KG_KERNEL" in kernelgate("check", "k.cu", code=3).stdout
    assert kernelgate("build", "ported/k.cu", "--no-translate", "--json").json["rejected"] == []
    assert "would overwrite" in kernelgate("build", "k.cu", "--emit", ".", code=2).stderr


@pytest.mark.parametrize(("name", "words"), [("k.hip", []), ("k.cu", ["--no-translate"])])
def test_rocms_own_rules_reject_a_narrow_mask(kernelgate, tmp_path, one_arch, name, words):
    (tmp_path / name).write_text(SHUFFLE)
    built = kernelgate("build", name, *words, "--json", code=1).json
    for plugin in built["plugins"]:
        if "cuda" not in (plugin["branch"], plugin["backend"]) and plugin["status"] != "skipped":
            assert plugin["errors"][0]["where"].endswith(f"{name}:2")


def test_an_arch_that_does_not_compile_fails_alone(kernelgate, tmp_path, hip):
    (tmp_path / "k.hip").write_text('#ifdef __gfx1100__\n#error "no RDNA"\n#endif\n__global__ void k() {}\n')
    (tmp_path / "kernelgate.toml").write_text('backends = ["hip"]\n[hip]\narchs = ["gfx942", "gfx1100"]\n')
    cases = kernelgate("check", ".", "--json", code=1).json["cases"]
    assert {case["arch"]: case["status"] for case in cases}["gfx1100"] == "fail"
    assert "fail" not in {case["status"] for case in cases if case["arch"] == "gfx942"}


def test_what_cannot_be_carried_over_is_named(kernelgate, tmp_path, hip):
    (tmp_path / "k.cu").write_text(
        '__device__ void unused() { asm("membar.gl;"); }\n'
        '__global__ void k(int* x) {\n  asm("mov.u32 %0, %%smid;" : "=r"(*x));\n}\n'
    )
    built = kernelgate("build", "k.cu", "--plugin", "hip", "--arch", "gfx942", code=1)
    assert "k.cu:3: inline PTX" in built.stdout
    assert "k.cu:1" not in built.stdout


def test_what_hip_lacks_is_supplied_and_listed(kernelgate, tmp_path, hip, one_arch):
    (tmp_path / "k.cu").write_text(
        "#include <cuda_fp16.h>\n"
        "#include <cuda/atomic>\n"
        "float scale(int n) { return rsqrtf(n); }\n"
        "__global__ void __launch_bounds__(64) k(half2* x, int* flag) {\n"
        "  register cuda::atomic_ref<int, cuda::thread_scope_device> word(*flag);\n"
        "  while (word.load(cuda::memory_order_acquire) == 0) __nanosleep(32);\n"
        "  x[word.fetch_add(1)] = __hmax2(x[0], x[1]);\n"
        "}\n"
    )
    built = kernelgate("build", "k.cu", "--json").json
    assert {plugin["status"] for plugin in built["plugins"]} == {"compiled_only"}
    assert {int(line["where"].split(":")[-1]) for line in built["rejected"]} >= {2, 3, 5, 6}


def test_pytorchs_headers_give_the_toolkits_version(kernelgate, tmp_path, nvcc):
    (tmp_path / "k.cu").write_text("#include <torch/all.h>\nstatic_assert(CUDA_VERSION > 10000);\n")
    (plugin,) = kernelgate("build", "k.cu", "--plugin", "cuda", "--arch", "sm_90", "--json").json["plugins"]
    assert plugin["status"] == "compiled_only"


def test_nvcc_takes_hip_source_from_an_odd_folder(kernelgate, root, tmp_path, nvcc):
    shutil.copytree(root / "examples/hip", tmp_path / ODD)
    words = ["--plugin", "cuda", "--arch", "sm_90", "-I", ODD, "-D", 'TEXT="a, b"', "--out", "libs", "--json"]
    (plugin,) = kernelgate("build", ODD, *words).json["plugins"]
    assert (plugin["status"], plugin["translated"]) == ("compiled_only", True)
    assert "silu_mul_kernel" in kernelgate("inspect", "libs").stdout
