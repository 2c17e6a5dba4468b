"""Builds and loads an extension.

A large one takes an hour to compile, and a test needs little of it. So at first only the files that bind it
to Python are compiled, and each other one when a function of it is first called. Each such part is a shared
library.
"""

import ctypes
import functools
import hashlib
import importlib.util
import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import torch

from .. import comparing, emulator
from ..building import BuildError, Step, folder_for, locked, make, write_if_changed
from ..locations import root
from ..pytorch import device_library
from ..vendor_sdk import sdk
from . import hipify, toolchain
from .extension import Extension, is_for_gpu
from .symbols import Symbol, defined_in, needed_by, stubs_for

# A file that matches does something as it is loaded, so it cannot wait for a call.
BINDS = re.compile(
    r"PYBIND11_MODULE|TORCH_LIBRARY|PyInit_|PyMODINIT_FUNC"
    r"|REGISTER\w*\s*\(|\bRegist(er|r)\w*[ <]\w*[(>{]|\(\(constructor"
)
# What lies in PyTorch's libraries for the GPU, or in a closed one of the vendor's.
OF_REAL_DEVICE = re.compile(r"(at|c10)::|(cu|hip|roc)(blas|dnn|fft|rand|solver|sparse)|miopen|nccl")
LIBRARY_OF_REAL_DEVICE = re.compile(
    r"-l(cuda|cudart\w*|amdhip64|(c10|torch)_(cuda|hip)|(cu|hip|roc)(blas|dnn|fft|rand|solver|sparse)\w*|MIOpen|[nr]ccl)"
)
PROCESS = ctypes.CDLL(None)
LIBRARIES: dict[str, "Library"] = {}


class Library:
    def __init__(self, extension: Extension, needs_runtime: bool = True) -> None:
        if extension.links_device_code:
            emulator.refuse(f"{extension.name} links its device code, so the emulator cannot run it")
        self.extension = extension
        self.runtime = [pytorch_runtime()] if needs_runtime else []
        identity = (extension, emulator.ARCH, device_library.TORCH, torch.__version__, sdk())
        self.folder = folder_for(extension.name, *identity)
        self.handles: list[ctypes.CDLL] = []
        self.sources, self.includes = {source: source for source in extension.sources}, extension.includes
        self.unloaded = list(extension.sources)
        binding = [source for source in extension.sources if BINDS.search(self.text_of(source))]
        self.is_lazy = (
            bool(binding)
            and sum(is_for_gpu(source) for source in extension.sources if source not in binding) > 1
        )
        LIBRARIES[self.folder.name] = self
        for path, text in extension.texts.items():
            if "__global__" in text:
                emulator.note(emulator.Record.SOURCE, str(path))
        with locked(self.folder):
            if emulator.IS_AMD:
                self.sources, self.includes = hipify.translate(extension, self.folder)
            self.path = self.load_part(binding if self.is_lazy else extension.sources)

    def text_of(self, source: Path) -> str:
        return self.extension.texts[Path(os.path.normpath(source))]

    def module(self) -> ModuleType:
        spec = importlib.util.spec_from_file_location(self.extension.name, self.path)
        assert spec is not None and spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        uses_tf32 = any("tf32" in text.lower() for text in self.extension.texts.values())
        for name, function in inspect.getmembers(module, inspect.isbuiltin):
            setattr(module, name, comparing.watched(name, function, uses_tf32=lambda result: uses_tf32))
        return module

    def compiled(self, sources: list[Path]) -> list[Path]:
        steps = []
        for source in sources:
            output = self.folder / f"{source.stem}-{hashlib.sha256(bytes(source)).hexdigest()[:6]}.o"
            command = toolchain.compile_command(self.extension, self.sources[source], self.includes)
            title, digest = f"{source.name} for {emulator.ARCH}", self.extension.digest_of(source)
            steps.append(Step(title, output, [self.sources[source]], command, digest=digest))
        make(steps)
        return [step.output for step in steps]

    def likely_to_define(self, symbol: Symbol) -> list[Path]:
        """The unloaded sources, with those first that look most like its definition."""
        name, words = re.escape(symbol.name), set(re.findall(r"\w+", symbol.text))
        body = re.compile(
            rf"\b{name}\s*(<[^;{{}}]*>)?\s*\([^;{{}}]*\)\s*(const\s*)?[{{:]"
            if symbol.is_function
            else rf"\b{name}\b"
        )

        def likeness(source: Path) -> tuple[bool, bool, int]:
            text = self.text_of(source)
            return bool(body.search(text)), symbol.name in text, len(words & set(re.findall(r"\w+", text)))

        return sorted(self.unloaded, key=likeness, reverse=True)

    def source_defining(self, symbol: Symbol) -> Path | None:
        return next(
            (
                source
                for source in self.likely_to_define(symbol)
                if symbol in defined_in(*self.compiled([source]))
            ),
            None,
        )

    @functools.cached_property
    def words(self) -> set[str]:
        return {word for text in self.extension.texts.values() for word in re.findall(r"\w+", text)}

    def is_kernel(self, symbol: Symbol) -> bool:
        """A kernel is known to the runtime by its address, so no stub can stand for it."""
        declaration = re.compile(rf"__global__[^;{{}}]*\b{re.escape(symbol.name)}\s*\(")
        return any(symbol.name in text and declaration.search(text) for text in self.extension.texts.values())

    def missing_from(self, objects: list[Path]) -> Iterator[Symbol]:
        defined = {symbol for file in objects for symbol in defined_in(file)}
        for symbol in {symbol for file in objects for symbol in needed_by(file)} - defined:
            if (
                not hasattr(PROCESS, symbol.mangled) and not hasattr(pytorch_for_python(), symbol.mangled)
            ) or is_of_real_device(symbol):
                yield symbol

    def load_part(self, sources: list[Path]) -> Path:
        """Takes in the sources that define its variables too."""
        objects = self.compiled(sources)
        self.unloaded = [source for source in self.unloaded if source not in sources]
        stubbed = []
        for symbol in self.missing_from(objects):
            is_own = self.is_lazy and not is_of_real_device(symbol) and not symbol.name.startswith("_")
            if is_of_real_device(symbol) and not symbol.is_function:
                emulator.refuse(f"{self.extension.name} uses {symbol.qualified_name}, which is not emulated")
            elif is_own and (not symbol.is_function or self.is_kernel(symbol)):
                if source := self.source_defining(symbol):
                    return self.load_part([*sources, source])
            elif is_of_real_device(symbol) or (is_own and symbol.name in self.words):
                stubbed.append(symbol)
        path = self.linked(objects, stubbed)
        # The parts share their variables, as the files of one library would.
        self.handles.append(
            ctypes.CDLL(
                str(path), ctypes.RTLD_GLOBAL if self.is_lazy or not self.runtime else ctypes.RTLD_LOCAL
            )
        )
        return path

    def linked(self, objects: list[Path], stubbed: list[Symbol]) -> Path:
        stubs = objects[0].with_suffix(".s")
        write_if_changed(stubs, stubs_for(stubbed, self.folder.name).encode())
        own = [flag for flag in self.extension.link_flags if not LIBRARY_OF_REAL_DEVICE.fullmatch(flag)]
        libraries = [
            *self.runtime,
            device_library.path(),
            Path(emulator.runtime_path()),
            root() / "lib/libemukernels.so",
        ]
        binding = "-Wl,-Bsymbolic-functions" if self.is_lazy else "-Wl,-Bsymbolic"
        command: list[str | Path] = [*device_library.host_compiler(), "-shared", binding]
        command += [*objects, stubs, *own, *libraries]
        command += [*device_library.TORCH_LIBRARIES, "-ltorch_python", *toolchain.helper_libraries()]
        output = objects[0].with_suffix(".so")
        make([Step("link", output, [*objects, stubs], command, is_compiler=False)])
        return output

    def function(self, symbol: Symbol) -> int:
        """For a stub's first call."""
        if not is_of_real_device(symbol):
            with locked(self.folder):
                if not any(hasattr(handle, symbol.mangled) for handle in self.handles) and (
                    source := self.source_defining(symbol)
                ):
                    self.load_part([source])
            for handle in self.handles:
                if hasattr(handle, symbol.mangled):
                    return ctypes.cast(handle[symbol.mangled], ctypes.c_void_p).value or 0
            raise BuildError(f"no source of {self.extension.name} defines {symbol.text}")
        emulator.refuse(f"{symbol.qualified_name} is not emulated")


@functools.cache
def pytorch_for_python() -> ctypes.CDLL:
    return ctypes.CDLL(str(device_library.TORCH / "lib/libtorch_python.so"))


def is_of_real_device(symbol: Symbol) -> bool:
    """Whatever of PyTorch this process can already see is the CPU's, or ours."""
    if not OF_REAL_DEVICE.match(symbol.qualified_name):
        return False
    return not symbol.mangled.startswith("_Z") or not hasattr(PROCESS, symbol.mangled)


def find_function(owner: bytes, mangled: bytes, reason: "ctypes._Pointer[ctypes.c_void_p]") -> int:
    try:
        return LIBRARIES[owner.decode()].function(Symbol.demangled(mangled.decode()))
    except Exception as error:  # It goes on as an exception of C++.
        reason[0] = ctypes.addressof(emulator.kept_text(str(error)))
        return 0


FINDER_CALLBACK = ctypes.CFUNCTYPE(
    ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p, ctypes.POINTER(ctypes.c_void_p)
)(find_function)


@functools.cache
def pytorch_runtime() -> Path:
    """What an extension takes from PyTorch's libraries for the GPU."""
    device_library.load().kernelgate_set_function_finder(FINDER_CALLBACK)
    source = device_library.SOURCES / "extension_runtime.cpp"
    flags = [f"-DKERNELGATE_TORCH_MINOR={torch.__version__.split('.')[1]}"]
    return Library(Extension("runtime", [source], [], flags, [], []), needs_runtime=False).path
