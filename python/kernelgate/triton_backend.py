"""Triton runs on the emulator through its own drivers. This supplies the little that they lack."""

import functools
import hashlib
import os
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from . import autotuning, comparing, emulator
from .building import compiling
from .locations import root

# Every function that has been decorated with triton.jit.
JIT_FUNCTIONS: list[Any] = []
LOADED_NAMES: set[str] = set()


def fat_binary(ptx: str, cubin: bytes, arch: int) -> bytes:
    """Triton loads only the cubin. The emulator runs the PTX, and counts the registers in the cubin."""

    def entry(kind: int, code: bytes) -> bytes:
        code += bytes(8 - len(code) % 8)
        return struct.pack("<HHIQ12xI32x", kind, 0x101, 64, len(code), arch) + code

    entries = entry(1, ptx.encode()) + entry(2, cubin)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def adapt_loading(compiled_kernel: Any) -> None:
    load = compiled_kernel._init_handles

    def load_both(self: Any) -> None:
        if self.module is None:
            LOADED_NAMES.add(self.name)
            # Kernels in several files may share a name.
            if function := getattr(self.src, "fn", None):
                emulator.note(emulator.Record.SOURCE, function.fn.__code__.co_filename)
            emulator.library().kernelgate_note_kernel_of_triton(self.name.encode())
        if self.module is None and "ptx" in self.asm:
            self.kernel = fat_binary(self.asm["ptx"], self.asm["cubin"], self.metadata.target.arch)
        load(self)

    compiled_kernel._init_handles = load_both


def cache_by_file(source_type: Any) -> None:
    """Compiled code names its file. Triton's cache would serve that of another checkout, with its path."""
    digest = source_type.hash

    def digest_with_file(self: Any) -> str:
        return hashlib.sha256(os.fsencode(digest(self) + self.fn.fn.__code__.co_filename)).hexdigest()

    source_type.hash = digest_with_file


def list_functions(jit_function: Any) -> None:
    initialise = jit_function.__init__

    def initialise_and_list(self: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, *arguments, **options)
        JIT_FUNCTIONS.append(self)

    jit_function.__init__ = initialise_and_list


def compare_launches(jit_function: Any) -> None:
    run = jit_function.run

    def uses_tf32(kernel: Any) -> bool:
        return "= tf32" in kernel.asm.get("ttgir", "")

    def run_watched(self: Any, *arguments: Any, **options: Any) -> Any:
        launch: Callable[..., Any] = functools.partial(run, self)
        if not options.get("warmup"):
            launch = comparing.watched(self.fn.__name__, launch, self.arg_names, uses_tf32)
        return launch(*arguments, **options)

    jit_function.run = run_watched


def package_of(function: Any) -> str:
    return str(function.__module__).partition(".")[0]


def note_kernels() -> None:
    """Those in this folder, and in packages that have launched one. What another one names is a helper."""
    functions = [jit.fn for jit in JIT_FUNCTIONS]
    packages = {package_of(function) for function in functions if function.__name__ in LOADED_NAMES}

    def is_own(function: Any) -> bool:
        file = Path(function.__code__.co_filename)
        is_here = file.is_relative_to(Path.cwd()) and not file.is_relative_to(sys.prefix)
        return is_here or package_of(function) in packages - emulator.FRAMEWORKS

    helpers = {name for function in functions for name in function.__code__.co_names}
    for name in {function.__name__ for function in functions if is_own(function)} - helpers:
        emulator.note(emulator.Record.DEFINED, name)


def run_once(
    function: Callable[[], object], *arguments: Any, quantiles: list[float] | None = None, **options: Any
) -> Any:
    """In place of do_bench, since the emulator is never timed."""
    function()
    return [1.0] * len(quantiles) if quantiles and len(quantiles) > 1 else 1.0


def adapt(triton: ModuleType) -> None:
    emulator.library()
    os.environ["TRITON_LIBCUDA_PATH"] = str(root() / "lib/emu")
    os.environ["TRITON_LIBHIP_PATH"] = str(root() / "lib/emu/libamdhip64.so")
    os.environ["TRITON_DEFAULT_BACKEND"] = "amd" if emulator.IS_AMD else "nvidia"
    adapt_loading(triton.compiler.CompiledKernel)
    triton.compiler.compile = compiling()(triton.compiler.compile)
    cache_by_file(triton.compiler.ASTSource)
    list_functions(triton.JITFunction)
    if comparing.IS_ON:
        compare_launches(triton.JITFunction)
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = run_once
    autotuning.adapt(triton)
