"""Every op and kernel that this process has declared."""

import os
import sys
from types import FrameType, ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .kernels import Kernel
    from .op import Op

OPS: list["Op[..., Any]"] = []
KERNELS: list["Kernel"] = []


def files_on_stack() -> set[str]:
    """Those of the modules that are being imported, or are calling."""
    files = set()
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        files.add(os.path.realpath(frame.f_code.co_filename))
        frame = frame.f_back
    return files


def declared_by(module: ModuleType) -> tuple[list["Op[..., Any]"], list["Kernel"]]:
    """What importing the module declared, and the ops that it has imported by name with their kernels."""
    file = os.path.realpath(str(module.__file__))
    named = {id(value) for value in vars(module).values()}
    kernels = [
        one for one in KERNELS if file in one.files or id(one.op) in named or id(one.op.forward) in named
    ]
    used = named | {id(kernel.op) for kernel in kernels}
    return [op for op in OPS if file in op.files or id(op) in used], kernels
