"""A module's ops and kernels, as a plugin of the ABI."""

import sys
from types import ModuleType

import torch

from .. import autotuning, emulator
from . import abi, device, registry
from .declarations import DeclarationError
from .fingerprints import fingerprint_of_kernels
from .kernel_table import KernelTable
from .kernels import Kernel
from .suite_table import SuiteTable


def compiler_versions() -> str:
    names = {"torch": "PyTorch", "triton": "Triton", "tilelang": "TileLang"}
    return ", ".join(
        f"{title} {sys.modules[name].__version__}" for name, title in names.items() if name in sys.modules
    )


class PluginTable:
    def __init__(self, module: ModuleType) -> None:
        ops, kernels = registry.declared_by(module)
        self.suites = {op: SuiteTable(op) for op in ops}
        names = [op.name for op in ops]
        for name in {name for name in names if names.count(name) > 1}:
            raise DeclarationError(f"two ops are called '{name}'; give one another with name=")
        # A worker for a C++ plugin wants only the ops.
        kernels = kernels if device.BACKEND else []
        served = [op for op in ops if any(kernel.op is op for kernel in kernels)]
        baselines = [Kernel(op, op.function, "(baseline)", {}, is_baseline=True) for op in served]
        suite_by_name = {op.name: suite for op, suite in self.suites.items()}
        fingerprint = fingerprint_of_kernels() if kernels else ""
        self.kernels = [
            KernelTable(one, suite_by_name.get(one.op.name), fingerprint) for one in kernels + baselines
        ]
        if "triton" in sys.modules:
            autotuning.allow_pinning(sys.modules["triton"])
        runtime = f"HIP {torch.version.hip}" if device.BACKEND == "hip" else f"CUDA {torch.version.cuda}"
        self.table = abi.make(
            abi.Plugin,
            abi_major=abi.MAJOR,
            abi_minor=abi.MINOR,
            backend=device.BACKEND if kernels else None,
            compiler=compiler_versions(),
            runtime="" if device.BACKEND == "cpu" else runtime,
            archs=emulator.ARCH,
            kernels=abi.pointers(abi.Kernel, [one.table for one in self.kernels]),
            kernel_count=len(self.kernels),
            suites=abi.pointers(abi.Suite, [one.table for one in self.suites.values()]),
            suite_count=len(self.suites),
            attach=device.attach,
        )
