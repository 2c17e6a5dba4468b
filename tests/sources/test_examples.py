"""Every example, and with them each form that a real library's files take."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

BOTH_BRANCHES = [("@cuda", "wave32"), ("@amd", "wave32"), ("@amd", "wave64")]


def everywhere(variant):
    return {(variant + branch, arch): {"pass"} for branch, arch in BOTH_BRANCHES}


@pytest.fixture
def check(kernelgate, root):
    def run(example, *words, code=0):
        return kernelgate("check", root / "examples" / example, "--json", *words, code=code)

    return run


def test_the_wave64_bug_shows_only_at_wave64(check, statuses):
    result = check("wave64/broken", "--plugin", "sim", code=1)
    assert statuses(result.json) == {**everywhere("tutorial"), ("tutorial@amd", "wave64"): {"pass", "fail"}}
    assert [Path(line["where"]).name for line in result.json["rejected"]] == ["rms_norm.cu:9"]
    assert "as translated" in result.stderr.splitlines()[-1]


def test_its_fix_passes_on_the_simulator_and_the_emulator(check, statuses, emulator, nvcc):
    result = check("wave64/fixed").json
    emulated = {("tutorial", arch): {"pass"} for arch in ("emu-gfx942", "emu-gfx1100", "emu-sm_90")}
    assert statuses(result) == everywhere("tutorial") | emulated
    assert result["rejected"] == []


def test_hip_source_has_only_an_amd_branch(check, statuses):
    result = check("hip", "--plugin", "sim")
    assert statuses(result.json) == {("plain_hip@amd", arch): {"pass"} for arch in ("wave32", "wave64")}
    assert "translated" not in result.stderr


def test_a_plugin_in_c_is_checked_and_timed(kernelgate, root):
    result = kernelgate("run", root / "examples/c_plugin", "--runs", "1", "--json").json
    assert {entry["variant"] for entry in result["timed"]} == {"plain_c"}


def test_a_pytorch_extension(check, statuses):
    result = check("pytorch", "--plugin", "sim")
    assert statuses(result.json) == everywhere("extension")
    assert any(case["reason"] == "x must be contiguous" for case in result.json["cases"])
    assert "reciprocal replaced by the binding" in result.stderr


def test_a_pytorch_extension_compiles_for_both_vendors(kernelgate, root, hip, nvcc):
    words = ["--plugin", "hip", "--plugin", "cuda", "--arch", "gfx1100,sm_80", "--json"]
    built = kernelgate("build", root / "examples/pytorch", *words).json
    assert [plugin["status"] for plugin in built["plugins"]] == ["compiled_only"] * 2


def test_pytorchs_types_and_wave_size_compile_in_device_code(kernelgate, root, hip, nvcc):
    words = ["--plugin", "hip", "--plugin", "cuda", "--plugin", "sim"]
    words += ["--arch", "gfx942,gfx1100,sm_80", "-D", "NDEBUG"]
    # As PyTorch's extension builder defines them.
    for name in ("HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS", "BFLOAT16_CONVERSIONS"):
        words += ["-D", f"__CUDA_NO_{name}__"]
    built = kernelgate("build", root / "tests/pytorch/device_forms.cu", *words, "--json").json
    assert {plugin["status"] for plugin in built["plugins"]} == {"compiled_only"}


def test_the_stand_ins_views_refusals_and_failures(kernelgate, root):
    words = ["--plugin", "sim", "--device", "wave64", "--shrink", "0", "--json"]
    case = "silu_mul/dtype=f32 rows=6 cols=4 pad=x:1"
    source = root / "tests/fixtures/sources/torch_forms.hip"
    cases = kernelgate("check", source, "--filter", case, *words, code=1).json["cases"]
    found = {case["variant"].removesuffix("@amd"): case for case in cases}
    assert found["views"]["status"] == "pass", found["views"]["reason"]
    assert (found["refuses"]["status"], found["refuses"]["reason"]) == (
        "unsupported",
        "no shape [6, 4] today",
    )
    assert found["helpers"]["status"] == "pass", found["helpers"]["reason"]
    assert found["over_bounds"]["status"] == "fail"
    assert "__launch_bounds__ allows 6" in found["over_bounds"]["reason"]
    assert found["bad_launch"]["status"] == "fail"
    assert found["assembly"]["status"] == "unsupported"
    assert "v_mov_b32" in found["assembly"]["reason"]
    assert found["undefined"]["status"] == "fail"
    assert "calls elsewhere" in found["undefined"]["reason"]


def test_templates_are_compiled_per_case(check, statuses):
    words = ["--plugin", "sim", "--device", "wave64", "--configs", "default", "--timeout", "1"]
    result = check("per_case", *words).json
    assert statuses(result) == {("templated@amd", "wave64"): {"pass"}}
    passed = " ".join(case["case"] for case in result["cases"] if case["status"] == "pass")
    assert "cols=64" in passed
    assert "cols=4096" in passed


def test_a_host_function_with_its_own_suite(check, statuses):
    assert statuses(check("host_function", "--plugin", "sim").json) == everywhere("sorted")


def test_tvm_ffi_source_runs_on_the_simulator(check, statuses, tvm_ffi):
    result = check("tvm_ffi", "--plugin", "sim").json
    assert statuses(result) == everywhere("tvm_ffi")
    assert any("masked=1" in case["case"] and case["status"] == "pass" for case in result["cases"])


def test_a_module_built_by_tvm_ffi(kernelgate, root, tmp_path, tvm_ffi):
    folder = shutil.copytree(root / "examples/tvm_ffi/module", tmp_path / "module")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run([sys.executable, folder / "build.py"], check=True, env={**os.environ, "PATH": path})
    result = kernelgate("run", folder, "--runs", "1", "--json").json
    assert {(entry["backend"], entry["op"]) for entry in result["timed"]} == {
        ("cpu", "index"),
        ("cpu", "store"),
    }

    config = folder / "kernelgate.toml"
    config.write_text(config.read_text().replace('only = ["index=i32"]\n', ""))
    cases = kernelgate("check", folder, "--filter", "index", "--json").json["cases"]
    declined = [case for case in cases if case["status"] == "unsupported"]
    assert all("index=i64" in case["case"] and "must be int32" in case["reason"] for case in declined)
    assert {case["status"] for case in cases} >= {"pass", "unsupported"}

    config.write_text(config.read_text().replace('"store"', '"stor"'))
    assert "exports no function 'stor'" in kernelgate("check", folder, code=2).stderr
