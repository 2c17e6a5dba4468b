"""Fixtures for the tests that compile a user's sources."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ARCH_LISTS = [
    "CUDAARCHS",
    "TORCH_CUDA_ARCH_LIST",
    "TVM_FFI_CUDA_ARCH_LIST",
    "GPU_TARGETS",
    "AMDGPU_TARGETS",
    "PYTORCH_ROCM_ARCH",
    "TVM_FFI_ROCM_ARCH_LIST",
    "HCC_AMDGPU_TARGET",
]


@pytest.fixture(autouse=True)
def devices(cache, tmp_path, monkeypatch):
    """A machine with no GPU. Calling it sets what a vendor's tool prints."""
    tools = tmp_path / "tools"
    tools.mkdir()

    def show(tool, text):
        (tools / tool).write_text(f"#!/bin/sh\nprintf '{text}'\n")
        (tools / tool).chmod(0o755)

    for tool in ("nvidia-smi", "amdgpu-arch", "rocm_agent_enumerator", "rocminfo"):
        show(tool, "")
    monkeypatch.setenv("PATH", f"{tools}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("KERNELGATE_CACHE", str(cache))
    monkeypatch.setenv("KERNELGATE_LOCK_DIR", str(tmp_path))
    for name in ARCH_LISTS:
        monkeypatch.delenv(name, raising=False)
    return show


@pytest.fixture(scope="session")
def installed_hip(program, tmp_path_factory):
    """The compiler and flags with which `build` compiles for gfx942, or None without a current ROCm."""
    source = tmp_path_factory.mktemp("hip") / "k.hip"
    source.write_text("__global__ void k() {}\n")
    words = [program, "build", source, "--plugin", "hip", "--arch", "gfx942", "--dry-run", "--json"]
    (plugin,) = json.loads(subprocess.run(words, capture_output=True, check=False).stdout)["plugins"]
    if plugin["status"] == "skipped":
        return None
    return plugin["commands"][0][: plugin["commands"][0].index("-MD")]


@pytest.fixture
def hip_compile(installed_hip):
    if not installed_hip:
        pytest.skip("ROCm 6.4 or later is not installed")
    return installed_hip


@pytest.fixture
def hip(hip_compile):
    if Path("/dev/kfd").exists():
        pytest.skip("this test needs a machine without an AMD GPU")


@pytest.fixture
def emulator(hip, build):
    if not (build / "lib/libemukernels.so").exists():
        pytest.skip("the emulator was not built")


@pytest.fixture
def nvcc():
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")


@pytest.fixture
def tvm_ffi(monkeypatch):
    monkeypatch.setenv("TVM_FFI_DISABLE_TORCH_C_DLPACK", "1")
    package = pytest.importorskip("tvm_ffi")
    monkeypatch.setenv("TVM_FFI_HOME", str(Path(package.__file__).parent))


@pytest.fixture
def statuses():
    """From `check --json`: the statuses of each variant and arch, less the unsupported cases."""

    def gather(document):
        found = {}
        for case in document["cases"]:
            if case["status"] != "unsupported":
                found.setdefault((case["variant"], case["arch"]), set()).add(case["status"])
        return found

    return gather
