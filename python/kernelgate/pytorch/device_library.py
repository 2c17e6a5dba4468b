"""Builds and loads the C++ half of the device. It has to be compiled for the PyTorch that is installed."""

import ctypes
import functools
import os
import shlex
import shutil
import sys
from pathlib import Path

import torch

from .. import emulator
from ..building import BuildError, Step, Words, folder_for, locked, make

SOURCES = Path(__file__).with_name("native")
TORCH = Path(torch.__file__).parent
# conda keeps the headers with those of its other packages.
TORCH_INCLUDE = TORCH / "include" if (TORCH / "include/ATen").exists() else Path(sys.prefix, "include")
TORCH_HEADERS = [TORCH_INCLUDE, TORCH_INCLUDE / "torch/csrc/api/include"]
TORCH_LIBRARIES = [
    f"-L{TORCH / 'lib'}",
    "-Xlinker",
    "-rpath",
    "-Xlinker",
    str(TORCH / "lib"),
    "-lc10",
    "-ltorch_cpu",
]


def host_compiler() -> list[str]:
    words = shlex.split(os.environ.get("CXX", "")) or ["c++"]
    if not shutil.which(words[0]):
        emulator.refuse(f"there is no C++ compiler '{words[0]}'; install g++, or set CXX")
    return words


@functools.cache
def path() -> Path:
    compiler = host_compiler()
    folder = folder_for("pytorch", TORCH, torch.__version__, SOURCES, compiler)
    flags = ["-std=c++20", "-fPIC", "-w", *(f"-I{headers}" for headers in TORCH_HEADERS)]
    steps = []
    # Only the generator is worth the time that optimising takes.
    for name, level in (("operators", 0), ("device", 0), ("lazy_calls", 0), ("dlpack", 0), ("philox", 2)):
        source = SOURCES / f"{name}.cpp"
        command: Words = [*compiler, *flags, f"-O{level}", "-c", source]
        steps.append(Step(f"{name}.cpp of the device", folder / f"{name}.o", [source], command))
    objects = [step.output for step in steps]
    link: Words = [*compiler, "-shared", *objects, *TORCH_LIBRARIES, "-ldl"]
    try:
        with locked(folder):
            make(
                [*steps, Step("link", folder / "libkernelgate_pytorch.so", objects, link, is_compiler=False)]
            )
    except BuildError as error:
        first = next((line for line in str(error).splitlines() if "error" in line), "")
        emulator.refuse(
            f"the device for PyTorch {torch.__version__} does not compile with {compiler[0]}: {first}"
        )
    return folder / "libkernelgate_pytorch.so"


@functools.cache
def load() -> ctypes.CDLL:
    emulator.library()
    library = ctypes.CDLL(str(path()), ctypes.RTLD_GLOBAL)
    library.kernelgate_current_stream.restype = ctypes.c_int64
    library.kernelgate_tensor_bytes.restype = ctypes.c_int64
    library.kernelgate_peak_tensor_bytes.restype = ctypes.c_int64
    library.kernelgate_install_device(b"hip" if emulator.IS_AMD else b"cuda")
    library.kernelgate_install_operators()
    return library
