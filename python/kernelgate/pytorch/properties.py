"""What `torch.cuda.get_device_properties` gives, as the emulator's runtime reports it."""

import ctypes
import functools
from types import SimpleNamespace

from .. import emulator

# The numbers of the attributes in CUDA and in HIP.
ATTRIBUTES = {
    "major": (75, 23),
    "minor": (76, 61),
    "multi_processor_count": (16, 63),
    "warp_size": (10, 87),
    "max_threads_per_block": (1, 56),
    "max_threads_per_multi_processor": (39, 57),
    "regs_per_multiprocessor": (82, 72),
    "shared_memory_per_block": (8, 74),
    "shared_memory_per_block_optin": (97, 75),
    "shared_memory_per_multiprocessor": (81, 10002),
    "L2_cache_size": (38, 19),
    "clock_rate": (13, 5),
    "memory_clock_rate": (36, 60),
    "memory_bus_width": (37, 59),
}


class Properties(SimpleNamespace):
    """Dynamo knows by this type that they are constant."""


@functools.cache
def properties() -> Properties:
    runtime = emulator.library()
    get_attribute = runtime.hipDeviceGetAttribute if emulator.IS_AMD else runtime.cudaDeviceGetAttribute
    get_name = runtime.hipDeviceGetName if emulator.IS_AMD else runtime.cuDeviceGetName
    get_bytes = runtime.hipDeviceTotalMem if emulator.IS_AMD else runtime.cuDeviceTotalMem_v2

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        get_attribute(ctypes.byref(value), number, 0)
        return value.value

    name, total_bytes = ctypes.create_string_buffer(256), ctypes.c_size_t()
    get_name(name, len(name), 0)
    get_bytes(ctypes.byref(total_bytes), 0)
    return Properties(
        name=name.value.decode(),
        gcnArchName=emulator.ARCH if emulator.IS_AMD else name.value.decode(),
        total_memory=total_bytes.value,
        uuid=emulator.DEVICE,
        is_integrated=0,
        is_multi_gpu_board=0,
        **{field: attribute(numbers[emulator.IS_AMD]) for field, numbers in ATTRIBUTES.items()},
    )
