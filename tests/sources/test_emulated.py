"""A user's source on the emulator: which archs run, and what that settles for the simulator and the gate."""

import csv
import shlex
import shutil
import subprocess

import pytest

CASE = ("--filter", "silu_mul/dtype=f32 rows=2 cols=70")
# The simulator's headers have no textures, and HIP's do.
BEYOND_THE_SIMULATOR = """#include <cuda_runtime.h>
#include <kernelgate/kernel.hpp>
__global__ void k(const float* x, const float* y, float* z, long count) {
  const long i = blockIdx.x * 64L + threadIdx.x;
  if (i < count) z[i] = x[i] / (1 + expf(-x[i])) * y[i];
}
KG_KERNEL("silu_mul", "mine", [](const kg::Call& call) {
  cudaResourceDesc texture{};
  static_cast<void>(texture);
  const kg::Tensor x = call.tensor("x");
  k<<<(x.count() + 63) / 64, 64, 0, call.stream()>>>(x.data<float>(), call.tensor("y").data<float>(),
                                                     call.tensor("z").data<float>(), x.count());
});
"""


@pytest.fixture
def check(kernelgate, root, emulator):
    """Checks one variant of amd_only.hip. Every call uses the same build for gfx942."""

    def run(variant, *words, code=0):
        source = root / "tests/fixtures/sources/amd_only.hip"
        words = ("--arch", "gfx942", "--variant", variant, *CASE, "--shrink", "0", "--json", *words)
        return kernelgate("check", source, *words, code=code)

    return run


@pytest.fixture
def library(kernelgate, root, emulator):
    source = root / "tests/fixtures/sources/amd_only.hip"
    return kernelgate("build", source, "--plugin", "emu", "--arch", "gfx942", "--json").json["plugins"][0][
        "path"
    ]


def checked(result):
    """The status and the cause of the one case on each arch."""
    return {c["arch"]: (c["status"], c["cause"]) for c in result.json["cases"] if c["case"] != "compile"}


def rows_of(folder):
    return [row for path in folder.glob("*/check*.csv") for row in csv.DictReader(path.open())]


def test_the_archs_to_emulate(kernelgate, tmp_path, devices, emulator):
    (tmp_path / "k.hip").write_text("__global__ void k() {}\n")

    def planned(*words, **how):
        plugins = kernelgate("build", "k.hip", "--dry-run", "--json", *words, **how).json["plugins"]
        return [plugin["archs"] for plugin in plugins if plugin["backend"] == "hip"]

    assert planned() == planned("--plugin", "emu") == [["gfx942", "gfx1100"]]
    assert planned("--plugin", "emu", "--plugin", "hip", "--arch", "gfx950,gfx1030") == [
        ["gfx950", "gfx1030"]
    ]
    assert planned(env={"GPU_TARGETS": "gfx1201"}) == [["gfx1201"]]
    assert planned("--plugin", "sim") == []
    devices("rocm_agent_enumerator", "gfx90a\\n")
    assert planned() == [["gfx90a"], ["gfx942", "gfx1100"]]
    assert planned("--plugin", "emu") == [["gfx942", "gfx1100"]]
    assert planned("--plugin", "hip") == [["gfx90a"]]


def test_assembly_is_left_to_the_emulator(check, kernelgate, tmp_path):
    result = check("assembly")
    left = ("unsupported", "emulated")
    assert checked(result) == {"emu-gfx942": ("pass", ""), "wave32": left, "wave64": left}
    assert "gfx942 emulated" in result.stderr.splitlines()[-1]
    (row,) = (row for row in rows_of(tmp_path / "results") if row["backend"] == "emu")
    assert row["device"] == row["arch"] == "emu-gfx942"
    assert row["caveats"].startswith("emulated: ")
    compiled = {case["variant"] for case in result.json["cases"] if case["status"] == "compiled_only"}
    assert "assembly" not in compiled
    assert "for_gfx950" in compiled
    kernelgate("gate", "results", "results", "--markdown", "comment.md")
    assert "on the emulator, not on a GPU" in (tmp_path / "comment.md").read_text()
    check("assembly", "--plugin", "sim", code=3)


def test_what_the_emulator_lacks_has_no_verdict_by_name(check):
    said = " ".join(check("privileged", "--plugin", "emu", code=3).json["no_verdict"])
    assert "s_rfe_b64" in said
    assert "emu-gfx942" in said


def test_a_missing_wait_names_its_line_replays_and_can_be_waived(check, kernelgate):
    (failure,) = check("no_wait", "--plugin", "emu", code=1).json["failures"]
    assert failure["check"] == "wait"
    assert "amd_only.hip:" in failure["where"]
    again = kernelgate(*shlex.split(failure["replay"])[1:], "--json", code=1).json
    assert [(one["check"], one["arch"]) for one in again["failures"]] == [("wait", "emu-gfx942")]
    waived = check("waived", "--plugin", "emu", code=None).json
    assert "wait" not in {one["check"] for one in waived["failures"]}
    assert "waiver" in {caveat["kind"] for caveat in waived["caveats"]}


def test_a_built_plugin_runs_on_the_device_that_is_named(kernelgate, library, tmp_path):
    words = ("--plugin", library, "--variant", "for_*", *CASE, "--json")
    kernelgate("check", *words, "--device", "emu-*")
    [row] = rows_of(tmp_path / "results")
    assert (row["variant"], row["arch"], row["status"], row["fallback"]) == (
        "for_gfx942",
        "emu-gfx942",
        "pass",
        "1",
    )
    assert "no code for emu-gfx950" in kernelgate("check", *words, "--device", "emu-gfx950", code=3).stdout
    assert "--device emu-gfx942" in kernelgate("check", *words, code=3).stdout
    assert "never timed" in kernelgate("bench", *words, "--device", "emu-gfx942", code=3).stdout


def test_inside_exec_the_card_is_an_emulated_one(kernelgate, program, tmp_path, emulator):
    if "gfx942" not in kernelgate("inspect", "hip", "--json", code=None).stdout:
        pytest.skip("the hip plugin was not built for gfx942")
    inner = (program, "run", "--plugin", "hip", *CASE, "--out", "inner")
    kernelgate("exec", "--device", "emu-gfx942", "--", *inner, code=None)
    rows = rows_of(tmp_path / "inner")
    assert {(row["backend"], row["arch"], row["status"]) for row in rows} == {("emu", "emu-gfx942", "pass")}
    kinds = {path.name.partition("-")[0] for path in (tmp_path / "inner").glob("*/*.csv")}
    assert kinds == {"check", "cost", "lines"}


def test_source_that_the_simulator_cannot_compile_is_judged(kernelgate, tmp_path, emulator):
    (tmp_path / "k.cu").write_text(BEYOND_THE_SIMULATOR)
    words = ("check", "k.cu", "--arch", "gfx942", *CASE, "--json")
    result = kernelgate(*words)
    assert checked(result) == {"emu-gfx942": ("pass", "")}
    assert "so the emulator judges it" in result.stderr
    assert "ran nothing in its place" in kernelgate(*words, "--device", "wave64", code=3).stdout


@pytest.mark.long
@pytest.mark.parametrize(
    ("cuda_only", "code", "said"),
    [("int fine;", 3, "only the AMD branch"), ("int broken", 1, "does not compile")],
)
def test_the_emulator_does_not_vouch_for_lines_that_only_cuda_has(
    kernelgate, tmp_path, emulator, cuda_only, code, said
):
    (tmp_path / "k.cu").write_text(f"{BEYOND_THE_SIMULATOR}#ifndef USE_ROCM\n{cuda_only}\n#endif\n")
    assert said in kernelgate("check", "k.cu", "--arch", "gfx942", *CASE, code=code).stdout


@pytest.mark.long
def test_an_arch_that_the_emulator_lacks_stays_compiled_only(check):
    result = check("assembly", "--arch", "gfx1030", "--plugin", "emu")
    compiled = {
        c["arch"] for c in result.json["cases"] if (c["variant"], c["case"]) == ("assembly", "compile")
    }
    assert compiled == {"gfx1030"}
    assert "Compiled only:\n  hip gfx1030\n" in result.stderr


@pytest.mark.long
def test_a_guessed_arch_that_lacks_an_instruction_is_skipped(kernelgate, tmp_path, emulator):
    (tmp_path / "k.hip").write_text('__global__ void k() { asm volatile("v_accvgpr_write_b32 a0, 0"); }\n')

    def statuses(*words, code):
        plugins = kernelgate("build", "k.hip", "--plugin", "emu", "--json", *words, code=code).json["plugins"]
        return {plugin["archs"][0]: plugin["status"] for plugin in plugins}

    assert statuses(code=0) == {"gfx942": "compiled_only", "gfx1100": "skipped"}
    assert statuses("--arch", "gfx942,gfx1100", code=1) == {"gfx942": "compiled_only", "gfx1100": "failed"}


@pytest.mark.long
def test_instances_are_compiled_for_the_emulator(kernelgate, root, statuses, emulator):
    words = ("--device", "emu-gfx1100", "--plugin", "emu", "--configs", "default", "--json")
    assert statuses(kernelgate("check", root / "examples/per_case", *words).json) == {
        ("templated", "emu-gfx1100"): {"pass"}
    }


@pytest.mark.long
def test_a_pull_request_may_move_a_kernel_beyond_the_simulator(kernelgate, root, tmp_path, emulator):
    folder = tmp_path / "k"
    folder.mkdir()
    for name in ("suite.cpp", "row_sum.cu"):
        shutil.copy(root / "scripts/ci/rehearsal" / name, folder)
    source = folder / "row_sum.cu"
    ported = source.read_text().replace("__shfl_xor_sync(0xffffffff, ", "__shfl_xor(")
    source = source.rename(folder / "row_sum.hip")
    source.write_text(ported)
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "k"], [*identity, "commit", "-qm", "The base"]):
        subprocess.run(["git", *words], cwd=tmp_path, check=True)

    pr = ("pr", "HEAD", "k", "--arch", "gfx942", "--filter", "row_sum/dtype=f32 rows=2 cols=70", "--json")
    source.write_text(ported.replace("float sum = 0;", 'float sum;\n  asm("v_mov_b32 %0, 0" : "=v"(sum));'))
    kernelgate(*pr)
    source.write_text(ported.replace("float sum = 0;", 'float sum;\n  asm("v_mov_b32 %0, 1.0" : "=v"(sum));'))
    assert {finding["arch"] for finding in kernelgate(*pr, code=1).json["findings"]} == {"emu-gfx942"}
