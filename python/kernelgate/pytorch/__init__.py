"""Gives PyTorch a `cuda` device whose memory is the emulator's."""

import functools
import os
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import comparing, emulator
from ..building import folder_for

RELEASES = ["2.13", "2.14", "2.15", "2.16"]


def compare_custom_ops(torch: ModuleType) -> None:
    def watching(call: Any) -> Any:
        def call_watched(op: Any, /, *arguments: Any, **options: Any) -> Any:
            is_own = str(op).partition(".")[0] in ("aten", "prims", "prim", "profiler")
            run = functools.partial(call, op)
            return (run if is_own else comparing.watched(str(op), run))(*arguments, **options)

        return call_watched

    for kind in (torch._ops.OpOverload, torch._ops.OpOverloadPacket):
        kind.__call__ = watching(kind.__call__)


def leave_out_inductor(torch: ModuleType) -> None:
    """Its kernels are PyTorch's own work, and trusted. Dynamo still runs, since tests look at its graphs."""
    compile_model = torch.compile

    @functools.wraps(compile_model)
    def compile_with_others(*arguments: Any, **options: Any) -> Any:
        if options.get("backend") in (None, "inductor"):
            options |= {"backend": "eager", "mode": None, "options": None}
        return compile_model(*arguments, **options)

    vars(torch).update(compile=compile_with_others)


def emulate_inductor(torch: ModuleType) -> None:
    """As an op's kernel its code is under test, so it must launch through Triton and allocate as usual."""
    # What it tunes by made-up times must not reach a real card.
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder_for("inductor", emulator.DEVICE, torch.__version__))
    os.environ["TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER"] = "0"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    torch._C._dynamo.guards._empty_strided_cuda = lambda sizes, strides, dtype: torch.empty_strided(
        sizes, strides, dtype=dtype, device="cuda"
    )


def adapt(torch: ModuleType) -> None:
    if ".".join(torch.__version__.split(".")[:2]) not in RELEASES:
        emulator.refuse(
            f"kernelgate works with PyTorch {RELEASES[0]} to {RELEASES[-1]}, and this is {torch.__version__}"
        )
    if torch.version.hip:
        emulator.refuse(
            "kernelgate needs PyTorch's ordinary build or its CPU build, and this one is for ROCm"
        )

    from ..extensions.finder import redirect_load_library
    from ..extensions.setup_script import offer_extensions
    from . import cuda_module, dlpack

    cuda_module.adapt()
    dlpack.adapt()
    (leave_out_inductor if emulator.JOURNAL else emulate_inductor)(torch)
    if comparing.IS_ON:
        comparing.seed_generators()
        compare_custom_ops(torch)
    redirect_load_library(torch)
    offer_extensions(Path.cwd())
