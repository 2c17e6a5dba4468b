"""Cases from the bundled suites, and calls into a plugin's kernels, for tensors that someone else owns."""

import ctypes as c
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import plugin_abi as abi
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def settings(text: str) -> dict[str, str]:
    """The words of a case or a configuration."""
    return dict(word.split("=") for word in text.split())


@dataclass
class Spec:
    name: str
    role: int
    dtype: Any
    shape: tuple[int, ...]
    fill: Any
    exact: bool

    @property
    def width(self) -> int:
        return int(self.dtype.bits) // 8

    @property
    def size(self) -> int:
        return math.prod(self.shape) * self.width

    def view(self, address: int) -> Any:
        array = c.c_int64 * len(self.shape)
        strides = [math.prod(self.shape[d + 1 :]) for d in range(len(self.shape))]
        return abi.Tensor(address, 0, 0, len(self.shape), self.dtype, array(*self.shape), array(*strides), 0)


class Problem:
    """One case of a bundled op, with dense tensors."""

    def __init__(self, build: Path, op: str, case: str) -> None:
        library = abi.load(build / "lib/libkernelgatesuites.so")
        self.suite = next(
            s.contents for s in library.suites[: library.suite_count] if s.contents.op == op.encode()
        )
        self.op, self.case = op, case
        self.keys = settings(case)
        keys = [key.contents for key in self.suite.keys[: self.suite.key_count]]
        keys += [key.contents for key in self.suite.conventions[: self.suite.convention_count]]
        for key in keys:
            if key.name.decode() not in self.keys:
                self.keys[key.name.decode()] = key.values.decode().split("|")[0]
        values = [abi.value(key.name.decode(), self.keys[key.name.decode()]) for key in keys]

        self.tensors: list[Spec] = []
        self.scalars: dict[str, Any] = {}
        self.items, self.bytes = 0, 0.0
        sink = abi.Sink(
            c.sizeof(abi.Sink),
            0,
            None,
            abi.OnTensor(self._tensor),
            abi.OnScalar(self._scalar),
            abi.OnWork(self._work),
        )
        self.handle = c.c_void_p()
        abi.call(
            self.suite.describe,
            c.byref(self.suite),
            (abi.Value * len(values))(*values),
            c.byref(sink),
            c.byref(self.handle),
        )
        self.attributes = [*self.scalars.values(), *values]
        self.bytes = self.bytes or sum(
            spec.size * (2 if spec.role == abi.INOUT else 1) for spec in self.tensors
        )

    def _tensor(self, _: int, given: Any) -> None:
        spec = given.contents
        dtype, fill = abi.DType.from_buffer_copy(spec.dtype), abi.Fill.from_buffer_copy(spec.fill.contents)
        shape = tuple(spec.shape[: spec.ndim])
        self.tensors.append(
            Spec(spec.name.decode(), spec.role, dtype, shape, fill, spec.flags & abi.FIXED_DTYPE != 0)
        )

    def _scalar(self, _: int, given: Any) -> None:
        scalar = given.contents
        self.scalars[scalar.name.decode()] = abi.Value(
            scalar.name, scalar.kind, 0, scalar.integer, scalar.real, b""
        )

    def _work(self, _: int, given: Any) -> None:
        self.items, self.bytes = given.contents.items, given.contents.bytes

    def real(self, name: str) -> float:
        """A scalar of the suite, or a key of the case."""
        return float(self.scalars[name].real if name in self.scalars else self.keys[name])

    def flag(self, key: str) -> bool:
        return self.keys[key] != "0"


class Device:
    """The first device of a bundled plugin."""

    def __init__(self, build: Path, backend: str, folder: str = "lib") -> None:
        self.plugin = abi.load(build / folder / f"lib{backend}kernels.so")
        self.services = self.plugin.services.contents
        self.info = abi.DeviceInfo(c.sizeof(abi.DeviceInfo))
        abi.call(self.services.device_info, 0, c.byref(self.info))
        abi.call(self.services.open, 0)

    def allocate(self, size: int) -> int:
        memory = c.c_void_p()
        abi.call(self.services.allocate, max(size, 1), c.byref(memory))
        return memory.value or 0

    def upload(self, address: int, data: Bytes) -> None:
        abi.call(self.services.copy, address, data.ctypes.data, data.size, abi.TO_DEVICE, None)

    def download(self, address: int, size: int) -> Bytes:
        data = np.empty(size, np.uint8)
        abi.call(self.services.copy, data.ctypes.data, address, size, abi.TO_HOST, None)
        return data

    def finish(self) -> None:
        abi.call(self.services.finish)

    def fill(self, problem: Problem, spec: Spec, address: int, seed: int, values: int = 0) -> None:
        """The suite's own data. `values` is one of its sets of hard values."""
        if spec.fill.kind == abi.FILL_SUITE:
            data = np.empty(spec.size, np.uint8)
            key = c.c_uint64((seed + 1) * 0x9E3779B97F4A7C15)
            abi.call(
                problem.suite.generate,
                problem.handle,
                problem.tensors.index(spec),
                key,
                0,
                math.prod(spec.shape),
                data.ctypes.data,
            )
            self.upload(address, data)
            return
        fill = abi.Fill.from_buffer_copy(spec.fill)
        fill.key = (seed + zlib.crc32(spec.name.encode())) * 0xBF58476D1CE4E5B9
        fill.values &= values
        fill.limit = min(fill.limit, 6e4)
        abi.call(self.services.fill, c.byref(spec.view(address)), c.byref(fill), None)


class Launcher:
    """One kernel of a plugin, on one case and in one configuration."""

    def __init__(self, plugin: Any, device: Device, problem: Problem, variant: str, config: str = "") -> None:
        kernels = [kernel.contents for kernel in plugin.kernels[: plugin.kernel_count]]
        self.kernel = next(k for k in kernels if (k.op, k.variant) == (problem.op.encode(), variant.encode()))
        if plugin.attach:
            abi.call(plugin.attach, c.byref(device.services), c.byref(device.info))
        self.problem = problem
        tunables = [tunable.contents for tunable in self.kernel.tunables[: self.kernel.tunable_count]]
        chosen = {tunable.name.decode(): str(tunable.values[0]) for tunable in tunables} | settings(config)
        self.call = abi.Call(c.sizeof(abi.Call), len(problem.tensors), device=c.pointer(device.info))
        self.call.attribute_count, self.call.config_count = len(problem.attributes), len(chosen)
        self.call.attributes = (abi.Value * len(problem.attributes))(*problem.attributes)
        self.call.config = (abi.Value * len(chosen))(*(abi.value(*item) for item in chosen.items()))
        self._bind([256] * len(problem.tensors))

        size, state = c.c_uint64(), c.c_void_p()
        if self.kernel.workspace:
            abi.call(self.kernel.workspace, c.byref(self.kernel), c.byref(self.call), c.byref(size))
        self.workspace_bytes = self.call.workspace_bytes = size.value
        if self.kernel.prepare:
            abi.call(self.kernel.prepare, c.byref(self.kernel), c.byref(self.call), c.byref(state))
        self.call.state = state

    def _bind(self, addresses: list[int]) -> None:
        pairs = zip(self.problem.tensors, addresses, strict=True)
        arguments = [
            abi.Argument(spec.name.encode(), spec.view(address), spec.role) for spec, address in pairs
        ]
        self.call.arguments = (abi.Argument * len(arguments))(*arguments)

    def __call__(self, addresses: list[int], workspace: int, stream: int = 0) -> None:
        self._bind(addresses)
        self.call.workspace, self.call.stream = workspace, stream
        abi.call(self.kernel.launch, c.byref(self.kernel), c.byref(self.call))
