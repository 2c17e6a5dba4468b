"""The parts of <kernelgate/abi.h> that a plugin in Python uses."""

import ctypes
import enum
from collections.abc import Sequence
from ctypes import (
    CFUNCTYPE,
    POINTER,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

import torch

from .errors import Message, guarded

MAJOR, MINOR, FILL_VERSION = 1, 2, 1

Role = enum.IntEnum("Role", "INPUT OUTPUT INOUT")
ValueKind = enum.IntEnum("ValueKind", "INTEGER REAL TEXT")
Fill = enum.IntEnum("Fill", "CONSTANT NORMAL UNIFORM INTEGERS DISTINCT BITS SEQUENCE SUITE")
Values = enum.IntFlag("Values", "ZEROS TINY LARGE WIDE SPIKES TIES SPECIAL MASKED EXACT CODES")
Peak = enum.IntEnum("Peak", "FMA MATRIX")
Needs = enum.IntEnum(
    "Needs", "ALIGNMENT CONTIGUOUS DTYPE RANGE MULTIPLE AT_LEAST AT_MOST ONE_OF ELEMENTS SETTLED"
)
Trait = enum.IntFlag(
    "Trait",
    "DETERMINISTIC CAPTURABLE MAY_ALIAS IN_PLACE_ONLY FLUSHES_SUBNORMALS FAST_MATH BIASED HOST_FUNCTION "
    "TAKES_VIEWS BASELINE",
)
KeyKind = enum.IntEnum("KeyKind", "DTYPE COUNT WIDTH OPTION")
CaseUse = enum.IntEnum("CaseUse", "QUICK FULL HUGE TIME_GPU TIME_CPU")
TensorFlag = enum.IntFlag("TensorFlag", "DENSE FIXED_DTYPE")

# Each type's name in a case, and its code.
DTYPES = {
    torch.float64: ("f64", 2),
    torch.float32: ("f32", 2),
    torch.float16: ("f16", 2),
    torch.bfloat16: ("bf16", 4),
    torch.float8_e4m3fn: ("e4m3fn", 10),
    torch.float8_e4m3fnuz: ("e4m3fnuz", 11),
    torch.float8_e5m2: ("e5m2", 12),
    torch.bool: ("bool", 6),
    **{getattr(torch, f"int{bits}"): (f"i{bits}", 0) for bits in (8, 16, 32, 64)},
    **{getattr(torch, f"uint{bits}"): (f"u{bits}", 1) for bits in (8, 16, 32, 64)},
}
TORCH_DTYPES = {(code, 8 * dtype.itemsize): dtype for dtype, (_, code) in DTYPES.items()}

# Each of these by its name in the header, so that a test can compare the two.
STRUCTS: dict[str, Any] = {"kg_message": Message}


def struct(c_name: str, /, **fields: Any) -> Any:
    STRUCTS[c_name] = type(c_name, (ctypes.Structure,), {"_fields_": list(fields.items())})
    return STRUCTS[c_name]


def list_of(entry: Any) -> Any:
    return POINTER(POINTER(entry))


def fallible(*parameters: Any) -> Any:
    return CFUNCTYPE(c_int32, *parameters, POINTER(Message))


DType = struct("kg_dtype", code=c_uint8, bits=c_uint8, lanes=c_uint16)
Tensor = struct(
    "kg_tensor",
    data=c_void_p,
    device_type=c_int32,
    device_id=c_int32,
    ndim=c_int32,
    dtype=DType,
    shape=POINTER(c_int64),
    strides=POINTER(c_int64),
    byte_offset=c_uint64,
)
Argument = struct("kg_argument", name=c_char_p, tensor=Tensor, role=c_int32, reserved=c_int32)
Value = struct(
    "kg_value", name=c_char_p, kind=c_int32, reserved=c_int32, integer=c_int64, real=c_double, text=c_char_p
)
FillSpec = struct(
    "kg_fill",
    size=c_uint32,
    version=c_uint32,
    kind=c_int32,
    values=c_uint32,
    key=c_uint64,
    low=c_double,
    high=c_double,
    first=c_int64,
    last=c_int64,
    limit=c_double,
    hole_share=c_double,
    hole=c_double,
)
DeviceInfo = struct(
    "kg_device_info",
    size=c_uint32,
    flags=c_uint32,
    name=c_char * 128,
    id=c_char * 64,
    arch=c_char * 32,
    driver=c_char * 64,
    device_type=c_int32,
    index=c_int32,
    wave_size=c_int32,
    processors=c_int32,
    max_block_threads=c_int32,
    clock_mhz=c_int32,
    max_shared_bytes=c_uint64,
    cache_bytes=c_uint64,
    memory_bytes=c_uint64,
)
Waiver = struct(
    "kg_waiver",
    size=c_uint32,
    reserved=c_uint32,
    kind=c_char_p,
    kernel=c_char_p,
    buffer=c_char_p,
    reason=c_char_p,
)
Call = struct(
    "kg_call",
    size=c_uint32,
    argument_count=c_uint32,
    arguments=POINTER(Argument),
    attributes=POINTER(Value),
    config=POINTER(Value),
    attribute_count=c_uint32,
    config_count=c_uint32,
    device=POINTER(DeviceInfo),
    stream=c_void_p,
    workspace=c_void_p,
    workspace_bytes=c_uint64,
    state=c_void_p,
    is_timed=c_uint32,
    reserved=c_uint32,
)
Tunable = struct("kg_tunable", size=c_uint32, value_count=c_uint32, name=c_char_p, values=POINTER(c_int64))
Precondition = struct(
    "kg_precondition",
    size=c_uint32,
    kind=c_int32,
    subject=c_char_p,
    amount=c_int64,
    low=c_double,
    high=c_double,
    text=c_char_p,
)
OnCall = fallible(c_void_p, POINTER(Call))
Kernel = struct(
    "kg_kernel",
    size=c_uint32,
    traits=c_uint32,
    op=c_char_p,
    variant=c_char_p,
    fingerprint=c_char_p,
    archs=c_char_p,
    fallback_on=c_char_p,
    tunables=list_of(Tunable),
    preconditions=list_of(Precondition),
    waivers=list_of(Waiver),
    tunable_count=c_uint32,
    precondition_count=c_uint32,
    waiver_count=c_uint32,
    extra_roundings=c_uint32,
    error_factor=c_double,
    accuracy_reason=c_char_p,
    user=c_void_p,
    supports=OnCall,
    workspace=c_void_p,
    prepare=fallible(c_void_p, POINTER(Call), POINTER(c_void_p)),
    release=CFUNCTYPE(None, c_void_p, c_void_p),
    launch=OnCall,
    instance=c_void_p,
    rounding_dtype=DType,
    reserved=c_uint32,
    deliver=OnCall,
    conventions=c_char_p,
)
Key = struct(
    "kg_key",
    size=c_uint32,
    kind=c_int32,
    name=c_char_p,
    values=c_char_p,
    least=c_int64,
    most=c_int64,
    multiple=c_int64,
    typical=c_int64,
    hide_at_typical=c_uint32,
    reserved=c_uint32,
)
ListedCase = struct("kg_listed_case", text=c_char_p, use=c_int32, reserved=c_int32)
TensorSpec = struct(
    "kg_tensor_spec",
    size=c_uint32,
    role=c_int32,
    name=c_char_p,
    dtype=DType,
    ndim=c_int32,
    shape=POINTER(c_int64),
    fill=POINTER(FillSpec),
    flags=c_uint32,
    alignment=c_uint32,
    may_alias=c_char_p,
    may_fuse=c_char_p,
)
Work = struct(
    "kg_work",
    size=c_uint32,
    unit=c_int32,
    items=c_int64,
    bytes=c_double,
    flops=c_double,
    is_slow_to_check=c_uint32,
    reserved=c_uint32,
)
Sink = struct(
    "kg_problem_sink",
    size=c_uint32,
    reserved=c_uint32,
    host=c_void_p,
    tensor=CFUNCTYPE(None, c_void_p, POINTER(TensorSpec)),
    scalar=CFUNCTYPE(None, c_void_p, POINTER(Value)),
    work=CFUNCTYPE(None, c_void_p, POINTER(Work)),
)
Read = CFUNCTYPE(None, c_void_p, c_int32, c_int32, c_int64, c_int64, c_void_p)
Expect = CFUNCTYPE(None, c_void_p, c_int32, c_int64, c_int64, c_void_p)
ReferenceIo = struct(
    "kg_reference_io",
    size=c_uint32,
    traits=c_uint32,
    host=c_void_p,
    read_values=Read,
    read_bits=Read,
    expect_values=Expect,
    expect_bits=Expect,
    judged=Expect,
)
Suite = struct(
    "kg_suite",
    size=c_uint32,
    key_count=c_uint32,
    op=c_char_p,
    summary=c_char_p,
    keys=list_of(Key),
    cases=POINTER(ListedCase),
    case_count=c_uint32,
    reserved=c_uint32,
    user=c_void_p,
    describe=fallible(c_void_p, POINTER(Value), POINTER(Sink), POINTER(c_void_p)),
    release=CFUNCTYPE(None, c_void_p),
    generate=fallible(c_void_p, c_int32, c_uint64, c_int64, c_int64, c_void_p),
    reference=fallible(c_void_p, c_int64, POINTER(ReferenceIo)),
    fingerprint=fallible(c_void_p, POINTER(Message)),
    conventions=list_of(Key),
    convention_count=c_uint32,
    reserved_2=c_uint32,
)
Plugin = struct(
    "kg_plugin",
    size=c_uint32,
    abi_major=c_uint16,
    abi_minor=c_uint16,
    backend=c_char_p,
    compiler=c_char_p,
    runtime=c_char_p,
    archs=c_char_p,
    note=c_char_p,
    services=c_void_p,
    kernels=list_of(Kernel),
    suites=list_of(Suite),
    kernel_count=c_uint32,
    suite_count=c_uint32,
    attach=fallible(c_void_p, POINTER(DeviceInfo)),
)


def make(kind: Any, /, **fields: Any) -> Any:
    """A struct that keeps alive what it is given. Texts are encoded, and functions become its callbacks."""
    types = dict(kind._fields_)
    made = kind(**({"size": ctypes.sizeof(kind)} if "size" in types else {}))
    for name, value in fields.items():
        if callable(value):
            value = types[name](guarded(value) if types[name]._restype_ else value)
        setattr(made, name, value.encode(errors="backslashreplace") if isinstance(value, str) else value)
    return made


def array(kind: Any, entries: Sequence[Any]) -> Any:
    return (kind * len(entries))(*entries)


def pointers(kind: Any, entries: Sequence[Any]) -> Any:
    return array(POINTER(kind), [ctypes.pointer(entry) for entry in entries])


def dtype_of(dtype: torch.dtype) -> Any:
    return DType(DTYPES[dtype][1], 8 * dtype.itemsize, 1)
