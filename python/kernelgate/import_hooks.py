"""Adapts PyTorch and Triton to the emulator at the moment that a program imports them."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each of our modules has a function `adapt`, which takes the other module once that has run.
ADAPTERS = {
    "torch": "kernelgate.pytorch",
    "torch.utils.cpp_extension": "kernelgate.extensions",
    "triton": "kernelgate.triton_backend",
    "tvm_ffi": "kernelgate.tvm_modules",
}


class AdaptingFinder:
    def __init__(self) -> None:
        self.is_searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in ("tilelang", "tvm_ffi"):
            importlib.import_module("kernelgate.tvm_modules").prepare_environment()
        if name not in ADAPTERS or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or spec.loader is None:
            return None
        run = spec.loader.exec_module

        def run_and_adapt(module: ModuleType) -> None:
            run(module)
            importlib.import_module(ADAPTERS[name]).adapt(module)

        spec.loader.exec_module = run_and_adapt  # type: ignore[method-assign]
        return spec


def install() -> None:
    # PyTorch's threads would otherwise spin on the cores that the emulator needs.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    sys.meta_path.insert(0, AdaptingFinder())
