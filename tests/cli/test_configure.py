"""How CMake and the program choose the GPU SDKs, tried on stand-ins for them."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(probe NONE)
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)
set(CMAKE_FIND_LIBRARY_PREFIXES lib)
set(CMAKE_FIND_LIBRARY_SUFFIXES .so .a)
list(APPEND CMAKE_MODULE_PATH "{root}/cmake")
include(GpuPlugins)
message(STATUS "hip command: ${{KERNELGATE_hip_command}}")
"""
NVCC = '#!/bin/sh\necho "Cuda compilation tools, release 12.4, V12.4.99"\n'
HIP_VERSION = "#define HIP_VERSION_MAJOR {}\n#define HIP_VERSION_MINOR 4\n#define HIP_VERSION_PATCH 5\n"


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def cuda(tmp_path):
    folder = tmp_path / "my cuda"
    write(folder / "bin/nvcc", NVCC)
    write(folder / "include/cuda_runtime.h")
    write(folder / "lib64/libcudart_static.a")
    return folder


@pytest.fixture
def rocm(tmp_path):
    folder = tmp_path / "my rocm"
    write(folder / "lib/llvm/bin/clang++", "#!/bin/sh\n")
    write(folder / "include/hip/hip_version.h", HIP_VERSION.format(7))
    write(folder / "lib/libamdhip64.so")
    write(folder / "amdgcn/bitcode/ocml.bc")
    return folder


@pytest.fixture
def configure(root, tmp_path):
    write(tmp_path / "project/CMakeLists.txt", PROJECT.format(root=root))

    def run(works=True, env=None, **options):
        options = {"CUDA": "OFF", "HIP": "OFF", "EMU": "OFF", **options}
        done = subprocess.run(
            ["cmake", "-S", tmp_path / "project", "-B", tmp_path / "build", "-G", "Ninja"]
            + [f"-DKERNELGATE_{name}={value}" for name, value in options.items()],
            env={"PATH": os.environ["PATH"], **{name: str(value) for name, value in (env or {}).items()}},
            capture_output=True,
            text=True,
            check=False,
        )
        said = " ".join((done.stdout + done.stderr).split())
        assert (done.returncode == 0) == works, said
        return said

    return run


def test_the_environment_names_the_toolkit_and_is_remembered(configure, cuda):
    line = f"CUDA plugin: sm_80 sm_90; nvcc 12.4.99 at {cuda}/bin/nvcc"
    assert line in configure(CUDA="AUTO", env={"CUDA_HOME": cuda})
    assert line in configure(CUDA="AUTO")


def test_an_option_outranks_the_environment(configure, cuda, tmp_path):
    assert f"at {cuda}/bin/nvcc" in configure(CUDA="AUTO", CUDA_ROOT=cuda, env={"CUDA_HOME": tmp_path})


@pytest.mark.parametrize(("sdk", "variable"), [("CUDA", "CUDA_HOME"), ("HIP", "ROCM_PATH")])
def test_a_missing_sdk_is_dropped_unless_it_was_asked_for(configure, tmp_path, sdk, variable):
    said = configure(**{sdk: "AUTO"}, env={variable: tmp_path})
    assert f"{sdk} plugin: not built, since there is no" in said
    assert variable in said
    asked = f"The {sdk} plugin was asked for, but there is no"
    assert asked in configure(works=False, **{sdk: "ON"}, env={variable: tmp_path})
    assert asked in configure(works=False, **{sdk: "AUTO", f"{sdk}_ROOT": tmp_path})


def test_a_compiler_that_fails_is_quoted(configure, rocm):
    write(rocm / "lib/llvm/bin/clang++", "#!/bin/sh\necho 'error: invalid target ID' >&2\nexit 1\n")
    assert "cannot compile a kernel: error: invalid target ID" in configure(
        HIP="AUTO", env={"ROCM_HOME": rocm}
    )


def test_hip_headers_may_lie_apart(configure, rocm, tmp_path):
    write(tmp_path / "headers/hip/hip_version.h", HIP_VERSION.format(6))
    said = configure(HIP="ON", HIP_ROOT=rocm, HIP_INCLUDE_DIR=tmp_path / "headers")
    assert f"HIP 6.4.5 in {tmp_path}/headers, with {rocm}/lib/llvm/bin/clang++" in said
    assert f"-isystem;{tmp_path}/headers" in said


def test_a_current_rocm_is_preferred_and_an_old_one_names_the_fix(configure, rocm, tmp_path):
    write(tmp_path / "usr/include/hip/hip_version.h", HIP_VERSION.format(5))
    write(tmp_path / "tools/hipconfig")
    system = {"KERNELGATE_SYSTEM_ROOT": tmp_path, "PATH": f"{tmp_path}/tools:{os.environ['PATH']}"}
    said = configure(HIP="AUTO", env=system)
    assert f"not built, since HIP 5.4.5 in {tmp_path}/usr/include is too old" in said
    assert "scripts/install-deps hip" in said
    (tmp_path / "opt/kernelgate").mkdir(parents=True)
    rocm.rename(tmp_path / "opt/kernelgate/rocm")
    assert f"HIP 7.4.5 in {tmp_path}/opt/kernelgate/rocm/include" in configure(HIP="ON", env=system)


def test_hip_on_nvidia_takes_nvcc_and_its_archs(configure, cuda, rocm):
    options = {"HIP": "ON", "HIP_PLATFORM": "nvidia", "HIP_INCLUDE_DIR": rocm / "include"}
    assert "lacks hip/nvidia_detail" in configure(works=False, **options)
    (rocm / "include/hip/nvidia_detail").mkdir()
    said = configure(**options, CUDA_ROOT=cuda, CUDA_ARCHS="90")
    assert "HIP plugin: sm_90; HIP 7.4.5" in said
    assert f"hip command: {cuda}/bin/nvcc;" in said


def test_archs_are_read_as_people_spell_them(configure, cuda, rocm):
    said = configure(
        CUDA="ON",
        CUDA_ROOT=cuda,
        CUDA_ARCHS="8.6, 90-real;sm_120 sm_86",
        HIP="ON",
        HIP_ROOT=rocm,
        HIP_ARCHS="gfx000 gfx942:sramecc+:xnack-,gfx11-generic",
    )
    assert "CUDA plugin: sm_86 sm_90 sm_120;" in said
    assert "HIP plugin: gfx942:sramecc+:xnack- gfx11-generic;" in said


def test_wrong_values_are_named(configure, cuda, rocm):
    assert "'gfx942' in KERNELGATE_CUDA_ARCHS" in configure(
        False, CUDA="ON", CUDA_ROOT=cuda, CUDA_ARCHS="gfx942"
    )
    assert "'sm_90' in KERNELGATE_HIP_ARCHS" in configure(False, HIP="ON", HIP_ROOT=rocm, HIP_ARCHS="sm_90")
    assert "it must be AUTO, ON or OFF" in configure(False, CUDA="maybe")
    assert "it must be amd or nvidia" in configure(False, HIP="ON", HIP_PLATFORM="intel")


@pytest.fixture
def llvm(tmp_path):
    """Writes an llvm-config, and returns an environment in which it is the only one."""

    def install(name="llvm-config-20", version="20.1.2", libraries="echo /llvm/libLLVMMC.a"):
        answers = f"--version) echo {version} ;; --includedir) echo /llvm/include ;; *) {libraries} ;;"
        write(tmp_path / "tools" / name, f"#!/bin/sh\ncase $1 in {answers} esac\n")
        return {"PATH": tmp_path / "tools", "KERNELGATE_SYSTEM_ROOT": tmp_path}

    (tmp_path / "tools").mkdir()
    for tool in ("cmake", "ninja", "readlink", "sort", "uname"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool))
    return install


def test_the_emulator_needs_a_recent_llvm_with_its_libraries(configure, llvm, tmp_path):
    llvm("llvm-config", version="19.1.7")
    env = llvm("llvm-config-22", version="22.1.8", libraries="exit 1")
    assert "Emulator: not built, since there is no LLVM 20 or later" in configure(EMU="AUTO", env=env)
    assert "scripts/install-deps emu" in configure(works=False, EMU="ON", env=env)
    assert "Emulator: LLVM 20.1.2 in /llvm/include" in configure(EMU="AUTO", env=llvm())
    said = configure(works=False, EMU="AUTO", LLVM_CONFIG=tmp_path / "tools/llvm-config", env=env)
    assert "which KERNELGATE_LLVM_CONFIG names" in said


@pytest.mark.skipif(Path("/dev/kfd").exists() or Path("/dev/dxg").exists(), reason="this machine has a GPU")
def test_what_a_machine_with_no_card_builds_for_amd(configure, llvm, rocm, tmp_path):
    env = llvm()

    def built(**options):
        options = {"HIP": "AUTO", "EMU": "AUTO", "ONLY_RUNNABLE": "ON", **options}
        said = configure(env=env, **options)
        archs = re.search(r"HIP plugin: (gfx.*?);", said)
        return "Emulator: LLVM" in said, archs and archs[1]

    assert built(KERNELS="OFF") == (False, None)
    env["ROCM_PATH"] = rocm
    assert built(KERNELS="OFF") == (True, None)
    assert built(KERNELS="ON", ONLY_RUNNABLE="OFF") == (True, "gfx90a gfx942 gfx950 gfx1100 gfx1201")
    assert built(KERNELS="ON", EMU="ON") == (True, "gfx942 gfx1100")

    # What is no longer built must no longer be loaded.
    for name in ("hip", "emu", "sim"):
        write(tmp_path / f"build/lib/lib{name}kernels.so")
    assert built(KERNELS="ON") == (False, None)
    assert [path.name for path in (tmp_path / "build/lib").iterdir()] == ["libsimkernels.so"]


# The variables that can name each SDK, and then its usual folders, in order of preference.
VARIABLES = {
    "cuda": ["CUDACXX", "CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"],
    "hip": ["ROCM_PATH", "ROCM_HOME", "HIP_PATH"],
}
FOLDERS = {
    "cuda": ["on_path", "usr/local/cuda", "opt/cuda"],
    "hip": ["on_path", "opt/rocm", "usr", "opt/kernelgate/rocm"],
}


@pytest.mark.parametrize("backend", ["cuda", "hip"])
def test_cmake_and_the_program_choose_the_same_sdk(
    configure: Callable[..., str], program: Path, cuda: Path, rocm: Path, tmp_path: Path, backend: str
) -> None:
    """Offers an SDK in every way at once, and takes the chosen one away until none is left."""
    system = tmp_path / "system"
    places = ["option", *VARIABLES[backend], *FOLDERS[backend]]
    for place in places:
        shutil.copytree(cuda if backend == "cuda" else rocm, system / place)
    write(system / "on_path/bin/hipconfig")
    write(tmp_path / "k.cu", "__global__ void k() {}\n")
    # This machine's own nvcc and hipconfig stay off the path.
    (tmp_path / "tools").mkdir()
    for tool in ("cmake", "ninja", "g++", "readlink", "sort", "uname"):
        (tmp_path / "tools" / tool).symlink_to(shutil.which(tool) or tool)
    env = {name: str(system / name) for name in VARIABLES[backend]} | {
        "PATH": f"{system}/on_path/bin:{tmp_path}/tools",
        "KERNELGATE_SYSTEM_ROOT": str(system),
        "KERNELGATE_CACHE": str(tmp_path / "cache"),
    }
    if backend == "cuda":
        env["CUDACXX"] += "/bin/nvcc"
    option, arch, compiler = {
        "cuda": ("--cuda-home", "sm_90", "bin/nvcc"),
        "hip": ("--rocm-path", "gfx942", "lib/llvm/bin/clang++"),
    }[backend]

    for place in places:
        named = str(system / place) if place == "option" else ""
        said = configure(env=env, **{backend.upper(): "ON", f"{backend.upper()}_ROOT": named})
        assert f" {system}/{place}/{compiler} " in said
        words = ["build", "k.cu", "--plugin", backend, "--arch", arch, "--dry-run"]
        words += [option, named] if named else []
        plan = subprocess.check_output([str(program), *words], cwd=tmp_path, env=env, text=True)
        assert f"{system}/{place}/{compiler} -x " in plan
        env.pop(place, None)
        shutil.rmtree(system / place)
        shutil.rmtree(tmp_path / "build")


def test_a_new_variable_outranks_a_remembered_one(
    configure: Callable[..., str], cuda: Path, tmp_path: Path
) -> None:
    other = shutil.copytree(cuda, tmp_path / "other")
    configure(CUDA="ON", env={"CUDA_HOME": cuda})
    assert f"at {other}/bin/nvcc" in configure(CUDA="ON", env={"CUDA_PATH": other})
    assert f"at {other}/bin/nvcc" in configure(CUDA="ON")


def test_an_old_nvcc_is_refused_by_its_version(configure: Callable[..., str], cuda: Path) -> None:
    write(cuda / "bin/nvcc", NVCC.replace("12.4", "11.8"))
    assert "is version 11.8.99, and C++20 needs 12.0" in configure(CUDA="AUTO", env={"CUDA_HOME": cuda})
