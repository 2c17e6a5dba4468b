"""Makes the modules that TVM-FFI and TileLang build hold code that the emulator can run."""

import functools
import os
from types import ModuleType
from typing import Any

from . import comparing, emulator
from .locations import cache
from .vendor_sdk import cuda_home_that_keeps_ptx, vendor_home


@functools.cache
def prepare_environment() -> None:
    """They read it as they are imported."""
    emulator.library()
    os.environ["TVM_FFI_CACHE_DIR"] = str(cache() / "python" / f"tvm-ffi-{emulator.ARCH}")
    os.environ["TILELANG_CACHE_DIR"] = str(cache() / "python" / f"tilelang-{emulator.ARCH}")
    # Its converter for PyTorch's tensors would be linked to the real device's library.
    os.environ["TVM_FFI_DISABLE_TORCH_C_DLPACK"] = "1"
    if (home := vendor_home()) is None:
        return
    if emulator.IS_AMD:
        os.environ["PATH"] += f"{os.pathsep}{home}/bin"
        os.environ["TVM_FFI_ROCM_ARCH_LIST"] = emulator.ARCH
        flags = os.environ.get("HIPCC_COMPILE_FLAGS_APPEND", "")
        os.environ["HIPCC_COMPILE_FLAGS_APPEND"] = f"{flags} -gline-tables-only"
    else:
        number = emulator.ARCH.removeprefix("sm_")
        os.environ["TVM_FFI_CUDA_ARCH_LIST"] = f"{number[:-1]}.{number[-1]}"
        os.environ["CUDA_HOME"] = cuda_home_that_keeps_ptx()


def adapt(tvm_ffi: ModuleType) -> None:
    get_function = tvm_ffi.Module.get_function

    def get_watched(module: Any, name: str, *more: Any, **options: Any) -> Any:
        return comparing.watched(name, get_function(module, name, *more, **options))

    if comparing.IS_ON:
        tvm_ffi.Module.get_function = get_watched
