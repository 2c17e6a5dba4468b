"""Builds what `torch.utils.cpp_extension` describes. Nothing is written outside the cache."""

import inspect
import os
import shlex
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import emulator
from ..locations import cache
from ..vendor_sdk import vendor_home
from .extension import Extension


def inline_folder() -> Path:
    """Where `load_inline` writes its sources."""
    return cache() / "python/inline"


def load(given: dict[str, Any]) -> Any:
    """In place of the function behind `load` and `load_inline`. Those hand their flags to a shell."""
    import torch

    from .library import Library

    def flags(kind: str) -> list[str]:
        return shlex.split(" ".join(given[f"extra_{kind}"] or ()))

    if given["is_standalone"]:
        emulator.refuse("an extension that is a program of its own is not supported")
    sources = [given["sources"]] if isinstance(given["sources"], str) else given["sources"]
    paths = [Path(source).absolute() for source in sources]
    extension = Extension(
        given["name"],
        paths,
        [Path(folder).absolute() for folder in given["extra_include_paths"] or ()],
        cxx_flags=flags("cflags"),
        gpu_flags=flags("cuda_cflags"),
        link_flags=flags("ldflags"),
        version=[path.read_text() for path in paths if path.is_relative_to(inline_folder())],
    )
    library = Library(extension)
    if given["is_python_module"]:
        return library.module()
    torch.ops.load_library(library.path)
    return str(library.path)


def describe(name: str, sources: list[str], *others: Any, **options: Any) -> Any:
    """In place of CUDAExtension and CppExtension, which would write their translations beside the sources."""
    import setuptools

    links_device_code = any([options.pop("dlink", False), options.pop("dlink_libraries", None)])
    made: Any = setuptools.Extension(name, list(map(str, sources)), *others, **options)
    made.is_for_pytorch, made.links_device_code = True, links_device_code
    return made


def refuse_to_install(command: object) -> None:
    emulator.refuse(
        "kernelgate builds the extensions of setup.py by itself when they are first imported, "
        "and installs nothing; run the tests or the script in that folder"
    )


def adapt(cpp_extension: ModuleType) -> None:
    os.environ["TORCH_EXTENSIONS_DIR"] = str(inline_folder())
    home = vendor_home()
    signature = inspect.signature(cpp_extension._jit_compile)
    vars(cpp_extension).update(
        _jit_compile=lambda *arguments, **options: load(signature.bind(*arguments, **options).arguments),
        CUDAExtension=describe,
        CppExtension=describe,
        CUDA_HOME=None if emulator.IS_AMD else home,
        ROCM_HOME=home if emulator.IS_AMD else None,
        HIP_HOME=home if emulator.IS_AMD else None,
        IS_HIP_EXTENSION=emulator.IS_AMD,
    )
    cpp_extension.BuildExtension.run = refuse_to_install
