"""Fixtures that compile a GPU program and run it on the emulator."""

import fcntl
import hashlib
import subprocess
from pathlib import Path

import pytest

from .instructions.assembler import Assembler


def find_sdk(root, name, otherwise):
    found = subprocess.run([root / "scripts/find-sdk", name], capture_output=True, text=True, check=False)
    if found.returncode != 0:
        pytest.skip(otherwise)
    return dict(line.split("=", 1) for line in found.stdout.splitlines())


@pytest.fixture(scope="session")
def rocm(root):
    """What scripts/find-sdk says of ROCm: its root, headers, version, compiler, runtime and device_libs."""
    return find_sdk(root, "hip", "ROCm 6.4 or later is not installed")


@pytest.fixture(scope="session")
def cuda(root):
    """The same of CUDA."""
    return find_sdk(root, "cuda", "nvcc is not installed")


def compiled(words, version, source, cache):
    """The output of a compiler, which is kept until the file, a header of the tests or the flags change."""
    texts = [
        path.read_text()
        for path in (
            source,
            *sorted(Path(__file__).parent.glob("runtime/*.hpp")),
            *sorted(source.parent.glob("*.hpp")),
        )
    ]
    key = hashlib.sha256(repr((words, version, texts)).encode()).hexdigest()[:16]
    output = cache / "programs" / key / source.stem
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            partial = output.with_suffix(".partial")
            done = subprocess.run([*words, "-o", partial], capture_output=True, text=True, check=False)
            assert done.returncode == 0, done.stderr
            partial.rename(output)
    return output


@pytest.fixture(scope="session")
def cuda_program(cuda, cache):
    def compile_with(source, flags):
        libraries = Path(cuda["runtime"]).parent
        words = [cuda["compiler"], source, "-std=c++20", "-lineinfo", f"-L{libraries}", *flags]
        return compiled(words, cuda["version"], source, cache)

    return compile_with


@pytest.fixture(scope="session")
def hip_program(rocm, cache):
    """Compiles a source file as a user would, with an RPATH to ROCm and line tables, and returns the path."""

    def build(source, archs=("gfx942",), flags=()):
        source, libraries = Path(source), Path(rocm["runtime"]).parent
        words = [rocm["compiler"], "-x", "hip", source, "-std=c++20", "-O2", "-gline-tables-only"]
        words += [f"--rocm-path={rocm['root']}", *(f"--offload-arch={arch}" for arch in archs)]
        words += [f"--rocm-device-lib-path={rocm['device_libs']}"] if rocm["device_libs"] else []
        words += ["-isystem", rocm["headers"]] if rocm["headers"] != "/usr/include" else []
        words += [
            f"-L{libraries}",
            f"-Wl,--disable-new-dtags,-rpath,{libraries}",
            "-lamdhip64",
            "-pthread",
            *flags,
        ]
        return compiled(words, rocm["version"], source, cache)

    return build


@pytest.fixture
def emulate(kernelgate, emulator):
    """Runs a command under `kernelgate exec`, and asserts the exit code. The summary is in `stderr`."""

    def run(*command, device="emu-gfx942", options=(), **how):
        return kernelgate("exec", "--device", device, *options, "--", *command, **how)

    return run


@pytest.fixture(scope="session")
def assembler(rocm):
    return Assembler(Path(rocm["compiler"]).with_name("clang"))


@pytest.fixture(scope="session")
def implemented(build, emulator):
    """The names of the instructions that the emulator implements, for each arch."""
    lines = subprocess.check_output([build / "bin/list_instructions"], text=True).splitlines()
    return {arch: names for arch, *names in map(str.split, lines)}
