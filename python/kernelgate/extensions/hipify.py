"""Translates for AMD with PyTorch's own hipify, as a real port does. It works on copies in the cache."""

import contextlib
import functools
import io
import shutil
from pathlib import Path
from typing import Any

import torch

from ..building import Progress, folder_for, locked, write_if_changed
from ..pytorch.device_library import TORCH, TORCH_INCLUDE
from .extension import Extension

# The folders of PyTorch's headers that its build for ROCm translates.
TRANSLATED_HEADERS = ["c10/cuda", "ATen/cuda", "ATen/native/cuda", "ATen/hip", "THC", "torch/headeronly"]


def run_hipify(folder: Path, **options: Any) -> Any:
    from torch.utils.hipify import hipify_python

    hipify_python.HIPIFY_FINAL_RESULT.clear()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        return dict(hipify_python.hipify(str(folder), output_directory=str(folder), **options))


@functools.cache
def pytorch_headers() -> Path:
    folder = folder_for("rocm-headers", TORCH, torch.__version__)
    with locked(folder):
        if not (folder / "complete").exists():
            Progress.say("translating PyTorch's headers for ROCm")
            for part in TRANSLATED_HEADERS:
                if (TORCH_INCLUDE / part).exists():
                    shutil.copytree(TORCH_INCLUDE / part, folder / part, dirs_exist_ok=True)
            run_hipify(folder, hip_clang_launch=True)
            (folder / "complete").touch()
    return folder


def translate(extension: Extension, folder: Path) -> tuple[dict[Path, Path], list[Path]]:
    """The translation of each source, and the folders to include in place of the extension's."""
    mirror = folder / "translated"

    def copy_of(path: Path) -> Path:
        return mirror / path.relative_to(path.anchor)

    # Findings then name the author's files. The name is escaped, so that hipify leaves it alone.
    for path, text in extension.texts.items():
        name = "".join(f"\\{byte:03o}" for byte in bytes(path))
        write_if_changed(copy_of(path), f'#line 1 "{name}"\n{text}'.encode())
    includes = [copy_of(one) for one in extension.header_folders if copy_of(one).exists()]
    copies = {source: str(copy_of(source)) for source in extension.sources}
    results = run_hipify(
        mirror,
        header_include_dirs=list(map(str, includes)),
        extra_files=list(copies.values()),
        is_pytorch_extension=True,
        hipify_extra_files_only=True,
    )
    return {source: Path(results[copy].hipified_path or copy) for source, copy in copies.items()}, includes
