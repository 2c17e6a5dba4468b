"""The parts of kernelgate/abi.h that these benchmarks use, for ctypes. A struct may end early."""

import ctypes as c
from collections.abc import Callable
from pathlib import Path
from typing import Any

INPUT, OUTPUT, INOUT = 1, 2, 3
INTEGER, REAL, TEXT = 1, 2, 3
FILL_NORMAL, FILL_SUITE = 2, 8
KEY_COUNT, KEY_WIDTH = 2, 3
FIXED_DTYPE = 2
CAPTURABLE = 2
TO_DEVICE, TO_HOST = 1, 2

TYPES: dict[str, Any] = {
    "i32": c.c_int32, "u32": c.c_uint32, "i64": c.c_int64, "u64": c.c_uint64, "u8": c.c_uint8,
    "u16": c.c_uint16, "f64": c.c_double, "text": c.c_char_p, "pointer": c.c_void_p,
    "i64s": c.POINTER(c.c_int64),
}  # fmt: skip


def struct(fields: str, **types: Any) -> Any:
    """A C struct from "name:type" words. A name with no type has that of the name before it."""
    members, kind = [], None
    for word in fields.split():
        name, _, spelled = word.partition(":")
        kind = {**TYPES, **types}[spelled] if spelled else kind
        members.append((name, kind))
    return type("Struct", (c.Structure,), {"_fields_": members})


def listed(item: Any) -> Any:
    return c.POINTER(c.POINTER(item))


Message = struct("text:pointer capacity:u64")
DType = struct("code:u8 bits lanes:u16")
Tensor = struct(
    "data:pointer device_type:i32 device_id ndim dtype:dtype shape:i64s strides byte_offset:u64", dtype=DType
)
Argument = struct("name:text tensor:tensor role:i32 reserved", tensor=Tensor)
Value = struct("name:text kind:i32 reserved integer:i64 real:f64 text:text")
Fill = struct(
    "size:u32 version kind:i32 values:u32 key:u64 low:f64 high first:i64 last limit:f64 hole_share hole"
)
DeviceInfo = struct(
    "size:u32 flags name:long id:medium arch:short driver:medium device_type:i32 index wave_size "
    "processors max_block_threads clock_mhz max_shared_bytes:u64 cache_bytes memory_bytes",
    long=c.c_char * 128,
    medium=c.c_char * 64,
    short=c.c_char * 32,
)
Services = struct(
    "size:u32 reserved device_count:pointer device_info open telemetry allocate release allocate_guarded "
    "release_guarded copy fill checksum create_stream synchronize finish"
)
Call = struct(
    "size:u32 argument_count arguments:arguments attributes:values config attribute_count:u32 "
    "config_count device:device stream:pointer workspace workspace_bytes:u64 state:pointer",
    arguments=c.POINTER(Argument),
    values=c.POINTER(Value),
    device=c.POINTER(DeviceInfo),
)
Tunable = struct("size:u32 value_count name:text values:i64s")
Kernel = struct(
    "size:u32 traits op:text variant fingerprint archs fallback_on tunables:tunables "
    "preconditions:pointer waivers tunable_count:u32 precondition_count waiver_count extra_roundings "
    "error_factor:f64 accuracy_reason:text user:pointer supports workspace prepare release launch",
    tunables=listed(Tunable),
)
Key = struct("size:u32 kind:i32 name:text values least:i64 most multiple typical")
TensorSpec = struct(
    "size:u32 role:i32 name:text dtype:dtype ndim:i32 shape:i64s fill:fill flags:u32",
    dtype=DType,
    fill=c.POINTER(Fill),
)
Work = struct("size:u32 unit:i32 items:i64 bytes:f64 flops")
OnTensor, OnScalar, OnWork = (
    c.CFUNCTYPE(None, c.c_void_p, c.POINTER(kind)) for kind in (TensorSpec, Value, Work)
)
Sink = struct(
    "size:u32 reserved host:pointer tensor:tensor scalar:scalar work:work",
    tensor=OnTensor,
    scalar=OnScalar,
    work=OnWork,
)
Read = c.CFUNCTYPE(None, c.c_void_p, c.c_int32, c.c_int32, c.c_int64, c.c_int64, c.c_void_p)
Expect = c.CFUNCTYPE(None, c.c_void_p, c.c_int32, c.c_int64, c.c_int64, c.c_void_p)
ReferenceIo = struct(
    "size:u32 traits host:pointer read_values:read read_bits expect_values:expect expect_bits judged",
    read=Read,
    expect=Expect,
)
Suite = struct(
    "size:u32 key_count op:text summary keys:keys cases:pointer case_count:u32 reserved user:pointer "
    "describe release generate reference fingerprint conventions:keys convention_count:u32 reserved_2",
    keys=listed(Key),
)
Plugin = struct(
    "size:u32 abi_major:u16 abi_minor backend:text compiler runtime archs note services:services "
    "kernels:kernels suites:suites kernel_count:u32 suite_count attach:pointer",
    services=c.POINTER(Services),
    kernels=listed(Kernel),
    suites=listed(Suite),
)


class PluginError(Exception):
    """A call that did not answer KG_OK."""


def call(function: int, *arguments: Any) -> None:
    """Calls an entry of a table. Plain integers are passed as 64 bits, and the message is added."""
    reason = c.create_string_buffer(1024)
    entry: Callable[..., int] = c.CFUNCTYPE(c.c_int32)(function)
    passed = [c.c_int64(argument) if isinstance(argument, int) else argument for argument in arguments]
    if entry(*passed, c.byref(Message(c.addressof(reason), len(reason)))) != 0:
        raise PluginError(reason.value.decode())


def load(path: Path) -> Any:
    entry = c.CDLL(str(path)).kernelgate_plugin
    entry.restype = c.POINTER(Plugin)
    return entry().contents


def value(name: str, text: str) -> Any:
    if text.isdigit():
        return Value(name.encode(), INTEGER, 0, int(text), float(text), text.encode())
    return Value(name.encode(), TEXT, 0, 0, 0, text.encode())
