"""Reaches the device's tensors directly, so that the emulator's checks see nothing of the comparison."""

import ctypes
from collections.abc import Iterator, Mapping

import torch


def bytes_behind(tensor: torch.Tensor) -> torch.Tensor:
    """All of its storage, as a tensor of the CPU."""
    storage = tensor.untyped_storage()
    memory = (ctypes.c_char * storage.nbytes()).from_address(storage.data_ptr())
    return torch.frombuffer(memory, dtype=torch.uint8)


def alias_of(tensor: torch.Tensor) -> torch.Tensor:
    """A dimension that was expanded has the size 1 again."""
    sizes = [size if stride else 1 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]
    alias = torch.empty(0, dtype=tensor.dtype, device="cpu")
    return alias.set_(bytes_behind(tensor).untyped_storage(), tensor.storage_offset(), sizes, tensor.stride())


def tensors_in(name: str, value: object) -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        has_memory = type(value).__torch_dispatch__ is torch.Tensor.__torch_dispatch__
        if has_memory and value.is_cuda and value.numel() > 0:
            yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from tensors_in(f"{name}[{key!r}]", item)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from tensors_in(f"{name}[{index}]", item)
    elif isinstance(base := getattr(value, "base", None), torch.Tensor):  # Triton's descriptors.
        yield from tensors_in(name, base)


def device_tensors(values: Mapping[str, object]) -> dict[str, torch.Tensor]:
    return dict(pair for name, value in values.items() for pair in tensors_in(name, value))


def bits_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.contiguous().view(-1).view(torch.uint8)


def are_alike(a: torch.Tensor, b: torch.Tensor) -> bool:
    return (a.shape, a.dtype) == (b.shape, b.dtype)


def are_identical(a: torch.Tensor, b: torch.Tensor) -> bool:
    return are_alike(a, b) and bool(torch.equal(bits_of(a), bits_of(b)))
