"""Turns `torch.cuda` towards the emulated device. It stands on what PyTorch has for any accelerator."""

import collections
import ctypes
import functools
from collections.abc import Callable
from typing import Any

import torch

from .. import emulator
from . import device_library
from .properties import Properties, properties

LIBRARY = device_library.load()
CUDA = torch._C._autograd.DeviceType.CUDA.value
HIP_VERSION, CUDA_VERSION = "7.2.0", "13.0"


class Stream(torch.Stream):  # type: ignore[misc]
    """Its id is the runtime's handle."""

    def __new__(cls, device: Any = None, priority: int = 0, **identity: int) -> "Stream":
        given = identity or {
            "device": torch.device("cuda", torch.cuda._get_device_index(device, optional=True))
        }
        made: Stream = super().__new__(cls, **given)
        return made

    @property
    def cuda_stream(self) -> int:
        return int(self.stream_id)

    def record_event(self, event: Any = None) -> Any:
        event = event or Event()
        event.record(self)
        return event


class Event(torch.Event):  # type: ignore[misc]
    def __new__(cls, enable_timing: bool = False, *others: object, **more: object) -> "Event":
        # `elapsed_time` takes no object of a subclass.
        made: Event = torch.Event("cuda", enable_timing=enable_timing)
        return made


def stream_with(stream_id: int, device: Any = None) -> Stream:
    return Stream(
        stream_id=stream_id,
        device_index=torch.cuda._get_device_index(device, optional=True),
        device_type=CUDA,
    )


def current_stream(device: Any = None) -> Stream:
    return stream_with(LIBRARY.kernelgate_current_stream(), device)


def free_and_total_memory(device: Any = None) -> tuple[int, int]:
    return properties().total_memory - LIBRARY.kernelgate_tensor_bytes(), properties().total_memory


def exchange_device(index: int) -> int:
    return int(LIBRARY.kernelgate_exchange_device(index)) if index >= 0 else -1


def memory_statistics(device: int) -> dict[str, Any]:
    counts = {
        "all": {"current": LIBRARY.kernelgate_tensor_bytes(), "peak": LIBRARY.kernelgate_peak_tensor_bytes()}
    }
    return collections.defaultdict(int, allocated_bytes=counts, reserved_bytes=counts)


def new_storage(cls: type, *sizes: Any, device: Any = None, **options: Any) -> Any:
    """PyTorch's CPU build makes a storage only on the devices that it was built for."""
    if device is not None and torch.device(device).type == "cuda":
        return torch.empty(sizes or (0,), dtype=torch.uint8, device=device).untyped_storage()
    return torch._C.StorageBase.__new__(
        cls, *sizes, **options, **({} if device is None else {"device": device})
    )


def giving(value: object) -> Callable[..., Any]:
    return lambda *arguments, **options: value


def lacking(what: str) -> Callable[..., Any]:
    return lambda *arguments, **options: emulator.refuse(f"{what} is not emulated")


def replace_bindings() -> None:
    """These are the C++ functions that `torch.cuda` is written on."""
    bindings = {
        "getDeviceCount": giving(1),
        "getDevice": lambda: LIBRARY.kernelgate_exchange_device(-1),
        "setDevice": exchange_device,
        "exchangeDevice": exchange_device,
        "maybeExchangeDevice": exchange_device,
        "hasPrimaryContext": giving(True),
        "getArchFlags": giving(emulator.ARCH),
        "synchronize": lambda: torch.accelerator.synchronize(),
        "getCurrentRawStream": lambda index: LIBRARY.kernelgate_current_stream(),
        "setStream": lambda stream_id, **device: LIBRARY.kernelgate_set_stream(ctypes.c_int64(stream_id)),
        "isCurrentStreamCapturing": giving(False),
        "memoryStats": memory_statistics,
        "resetPeakMemoryStats": lambda device: LIBRARY.kernelgate_reset_peak(),
        "getCurrentBlasHandle": lacking("the vendor's BLAS"),
    }
    for name in (
        "init",
        "emptyCache",
        "ipc_collect",
        "resetAccumulatedMemoryStats",
        "sleep",
        "clearCublasWorkspaces",
    ):
        bindings[name] = giving(None)
    for name, function in bindings.items():
        setattr(torch._C, f"_cuda_{name}", function)


def replace_functions() -> None:
    functions: dict[str, Callable[..., Any]] = {
        "_is_compiled": giving(True),
        "_is_in_bad_fork": giving(False),
        "_nvml_based_avail": giving(False),
        "_exchange_device": exchange_device,
        "_maybe_exchange_device": lambda index: exchange_device(index),  # Dynamo tells the two apart.
        "_get_device_properties": giving(properties()),
        "get_device_properties": giving(properties()),
        "_CudaDeviceProperties": Properties,
        "device_count": giving(1),
        "is_bf16_supported": giving(True),
        "is_current_stream_capturing": giving(False),
        "mem_get_info": free_and_total_memory,
        "Stream": Stream,
        "Event": Event,
        "current_stream": current_stream,
        "default_stream": functools.partial(stream_with, 0),
        "ExternalStream": stream_with,
    }
    for module in (torch.cuda, torch.cuda.memory, torch.cuda.streams):
        for name, function in functions.items():
            if module is torch.cuda or hasattr(module, name):
                setattr(module, name, function)
    torch.cuda.CUDAGraph.__new__ = lacking("a graph of PyTorch's ops")


def refuse_nccl() -> None:
    groups = torch.distributed.distributed_c10d
    new_group = groups._new_process_group_helper

    def new_group_of_host(
        size: int, rank: int, ranks: Any, backend: Any, *others: Any, **options: Any
    ) -> Any:
        if "nccl" in str(backend) or backend == groups.Backend.UNDEFINED:
            emulator.refuse("NCCL is not emulated")
        return new_group(size, rank, ranks, backend, *others, **options)

    groups._new_process_group_helper = new_group_of_host


def adapt() -> None:
    torch.version.hip = HIP_VERSION if emulator.IS_AMD else None
    torch.version.rocm = torch.version.hip
    torch.version.cuda = None if emulator.IS_AMD else torch.version.cuda or CUDA_VERSION
    replace_bindings()
    replace_functions()
    if torch.distributed.is_available():
        refuse_nccl()
    torch.cuda._initialized = True
    torch.UntypedStorage.__new__ = staticmethod(new_storage)

    generator = torch.Generator("cuda:0")
    LIBRARY.kernelgate_set_default_generator(ctypes.c_void_p(generator._cdata))
    torch.cuda.default_generators = (generator,) * LIBRARY.kernelgate_device_numbers()
    # The backward pass then has the test's own frames above it, and needs no thread that a fork would lose.
    torch.autograd.set_multithreading_enabled(False)
