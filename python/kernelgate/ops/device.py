"""The harness's device and buffers, as PyTorch sees them."""

import ctypes
import functools
import os
from collections.abc import Sequence
from typing import Any

import torch

from .. import emulator
from .abi import TORCH_DTYPES
from .errors import Status, StatusError

BACKEND = os.environ.get("KERNELGATE_BACKEND", "")
IS_EMULATED = bool(emulator.DEVICE)
IS_CARD = BACKEND in ("cuda", "hip") and not IS_EMULATED


class Opened:
    device = torch.device("cpu")
    memory_bytes = 0


def attach(services: int, info: Any) -> None:
    Opened.memory_bytes = info[0].memory_bytes
    # The backward pass must stay on the thread that the harness captures.
    torch.autograd.set_multithreading_enabled(False)
    if BACKEND == "cpu":
        return
    if IS_CARD and (not torch.cuda.is_available() or bool(torch.version.hip) != (BACKEND == "hip")):
        raise StatusError(
            Status.UNAVAILABLE,
            f"PyTorch {torch.__version__} cannot use this GPU; install one that can, or give --plugin emu",
        )
    Opened.device = torch.device("cuda", info[0].index if IS_CARD else 0)
    torch.cuda.set_device(Opened.device)
    torch.cuda.synchronize()


def use_stream(handle: int | None) -> None:
    if BACKEND != "cpu":
        torch.cuda.set_stream(torch.cuda.ExternalStream(handle or 0, Opened.device))


def span_of(shape: Sequence[int], strides: Sequence[int]) -> int:
    """Elements from a tensor's first to its last, padding included."""
    return (
        0 if 0 in shape else 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))
    )


class Buffer:
    """One of a case's tensors, whose address changes from call to call."""

    def __init__(self, argument: Any) -> None:
        view = argument.tensor
        self.name, self.role = argument.name.decode(), argument.role
        self.dtype = TORCH_DTYPES[view.dtype.code, view.dtype.bits]
        self.shape, self.strides = view.shape[: view.ndim], view.strides[: view.ndim]
        self.bytes = span_of(self.shape, self.strides) * self.dtype.itemsize

    def at(self, address: int | None) -> torch.Tensor:
        storage = torch._C._construct_storage_from_data_pointer(address or 0, Opened.device, self.bytes)
        return torch.empty(0, dtype=self.dtype, device=Opened.device).set_(
            storage, 0, self.shape, self.strides
        )


@functools.cache
def runtime_of_pytorch() -> ctypes.CDLL:
    return ctypes.CDLL(torch._C.__file__)


def raise_unread_error() -> None:
    """The cuda plugin has a runtime of its own, so it cannot see a launch that PyTorch's refused."""
    if IS_CARD and BACKEND == "cuda" and (code := runtime_of_pytorch().cudaGetLastError()):
        describe = runtime_of_pytorch().cudaGetErrorString
        describe.restype = ctypes.c_char_p
        raise StatusError(Status.ERROR, f"CUDA error: {describe(code).decode()}")


def give_back_memory() -> None:
    """The harness allocates beside PyTorch, which keeps all that it has once had."""
    if IS_CARD and torch.cuda.memory_reserved() > Opened.memory_bytes // 8:
        torch.cuda.empty_cache()
