"""The commands that compile an extension for the emulated arch, against PyTorch's real headers."""

import functools
import os
import re
import sysconfig
from pathlib import Path

from .. import emulator
from ..building import folder_for, run_tool, write_if_changed
from ..pytorch.device_library import TORCH, TORCH_HEADERS, host_compiler
from ..vendor_sdk import clang_for_hip, sdk
from .extension import Extension, is_for_gpu

ARCH_OPTION = re.compile(
    r"-gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code|--offload-arch|--amdgpu-target|--threads|-t"
)
# PyTorch's headers name the types of the vendors' closed libraries, which a compiler's package may lack.
# These headers stand last on the path, and declare no function.
LIBRARY_HEADERS = {
    "cublas": ["cublas_v2.h", "cublasLt.h"],
    "cusparse": ["cusparse.h"],
    "cusolver": ["cusolverDn.h", "cusolver_common.h"],
    "hipblas": ["hipblas/hipblas.h", "hipblaslt/hipblaslt.h"],
    "hipsparse": ["hipsparse/hipsparse.h"],
    "hipsolver": ["hipsolver/hipsolver.h"],
}
# Libraries often have a function that names each of these, in a header that all their sources include.
STATUSES = [
    *("SUCCESS", "NOT_INITIALIZED", "ALLOC_FAILED", "INVALID_VALUE", "MAPPING_ERROR", "EXECUTION_FAILED"),
    *("INTERNAL_ERROR", "NOT_SUPPORTED", "ARCH_MISMATCH"),
]


@functools.cache
def placeholder_headers() -> Path:
    folder = folder_for("placeholders", LIBRARY_HEADERS, STATUSES)
    for library, headers in LIBRARY_HEADERS.items():
        statuses = ", ".join(f"{library.upper()}_STATUS_{name}" for name in STATUSES)
        lines = [
            f"#ifndef KG_PLACEHOLDER_{library}",
            f"#define KG_PLACEHOLDER_{library}",
            *(f"typedef struct {library}Context *{library}{part}Handle_t;" for part in ("", "Lt", "Dn")),
            f"typedef enum {{ {statuses} }} {library}Status_t;",
            "#endif\n",
        ]
        for header in headers:
            write_if_changed(folder / header, "\n".join(lines).encode())
    return folder


def without_archs(flags: list[str]) -> list[str]:
    kept = []
    words = iter(flags)
    for word in words:
        if not ARCH_OPTION.fullmatch(word.partition("=")[0]):
            kept.append(word)
        elif "=" not in word:
            next(words, None)
    return kept


def with_current_standard(flags: list[str]) -> list[str]:
    """PyTorch's headers compile under no standard before C++20."""
    raised = [re.sub(r"^(--?std=(c|gnu)\+\+)1\w$", r"\g<1>20", flag) for flag in flags]
    return raised if any(flag.startswith(("-std=", "--std")) for flag in flags) else ["-std=c++20", *flags]


def nvcc_command(flags: list[str]) -> list[str]:
    from torch.utils.cpp_extension import COMMON_NVCC_FLAGS

    number = emulator.ARCH.removeprefix("sm_")
    asked = " ".join([*flags, os.environ.get("TORCH_CUDA_ARCH_LIST", "").replace(".", "")])
    number += "a" * (f"{number}a" in asked)
    archs = [f"-gencode=arch=compute_{number},code={kind}_{number}" for kind in ("sm", "compute")]
    return [sdk()["compiler"], *COMMON_NVCC_FLAGS, "-Xcompiler=-fPIC", "-lineinfo", *archs]


def hip_command() -> list[str]:
    from torch.utils.cpp_extension import COMMON_HIPCC_FLAGS

    compiler, *options = clang_for_hip()
    words = [compiler, "-x", "hip", *options[:2], f"--offload-arch={emulator.ARCH}", *options[2:]]
    return [*words, *COMMON_HIPCC_FLAGS, "-Xarch_device", "-gline-tables-only"]


@functools.cache
def helper_libraries() -> list[str]:
    """HIP's bfloat16 makes clang call helpers on the host that an older libgcc lacks."""
    if not emulator.IS_AMD:
        return []
    path = Path(run_tool(sdk()["compiler"], "--rtlib=compiler-rt", "-print-libgcc-file-name").stdout.strip())
    return [str(path)] if path.is_file() else []


def system_flags() -> list[str]:
    from torch.utils.cpp_extension import COMMON_HIP_FLAGS

    from .hipify import pytorch_headers

    folders = [*TORCH_HEADERS, Path(sysconfig.get_path("include")), Path(sdk()["headers"])]
    if emulator.IS_AMD:
        folders.insert(0, pytorch_headers())
    else:  # PyTorch's ordinary build comes with the headers of NVIDIA's libraries.
        folders += sorted(TORCH.parent.glob("nvidia/*/include"))
    flags = [
        word
        for folder in (*folders, placeholder_headers())
        if folder != Path("/usr/include")
        for word in ("-isystem", str(folder))
    ]
    flags += ["-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE", "-DC10_HIP_NO_CMAKE_CONFIGURE_FILE"]
    if emulator.IS_AMD:
        major, minor, *_ = map(int, sdk()["version"].split(".")[:2])
        flags += [
            *COMMON_HIP_FLAGS,
            f"-DTORCH_HIP_VERSION={100 * major + minor}",
            f"-DROCM_VERSION={10000 * major + 100 * minor}",
        ]
    return flags


def compile_command(extension: Extension, source: Path, includes: list[Path]) -> list[str]:
    """Less the output. `source` and `includes` may be the translations of the extension's."""
    if is_for_gpu(source):
        flags = without_archs(extension.gpu_flags)
        words = hip_command() if emulator.IS_AMD else nvcc_command(extension.gpu_flags)
    else:
        flags, words = extension.cxx_flags, [*host_compiler(), "-fPIC"]
    if source.suffix == ".c":
        words += ["-x", "c"]
    else:
        flags = with_current_standard(flags)
    names = [f"-DTORCH_EXTENSION_NAME={extension.name.rpartition('.')[2]}", "-DTORCH_API_INCLUDE_EXTENSION_H"]
    return [
        *words,
        *names,
        *(f"-I{folder}" for folder in includes),
        *system_flags(),
        *flags,
        "-c",
        str(source),
    ]
