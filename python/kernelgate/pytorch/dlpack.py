"""Hands the emulated device's tensors to other libraries as the vendor's own PyTorch would."""

import ctypes
from ctypes import c_char_p, c_void_p, py_object
from typing import Any

import torch
import torch.utils.dlpack

from .. import emulator
from . import device_library

TABLE_NAME = b"dlpack_exchange_api"
name_of = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))


def adapted(capsule: Any, leaves: bool) -> Any:
    if (name := name_of(capsule)) in (b"dltensor", b"dltensor_versioned"):
        tensor = c_void_p(pointer_in(capsule, name))
        device_library.load().kernelgate_adapt_capsule(tensor, name != b"dltensor", leaves)
    return capsule


def adapt() -> None:
    adapt_table = device_library.load().kernelgate_adapt_dlpack
    adapt_table.restype = c_void_p
    table = c_void_p(pointer_in(torch.Tensor.__dlpack_c_exchange_api__, TABLE_NAME))
    torch.Tensor.__dlpack_c_exchange_api__ = new_capsule(
        adapt_table(table, emulator.IS_AMD), TABLE_NAME, None
    )

    def giving_out(function: Any) -> Any:
        return lambda *arguments, **options: adapted(function(*arguments, **options), leaves=True)

    take_in = torch._C._from_dlpack
    torch._C._from_dlpack = lambda capsule: take_in(adapted(capsule, leaves=False))
    torch._C._to_dlpack_versioned = giving_out(torch._C._to_dlpack_versioned)
    torch.to_dlpack = torch.utils.dlpack.to_dlpack = torch._C._to_dlpack = giving_out(torch._C._to_dlpack)
