"""Calls a kernel, for one case and configuration."""

import contextlib
import re
import sys
from typing import Any

import torch

from .. import autotuning
from ..bounds.modes import tensors_in
from ..building import BuildError
from ..emulator import NoVerdictError
from . import device
from .abi import DTYPES, Role, ValueKind
from .calling import Binding
from .declarations import DeclarationError
from .errors import Status, StatusError, summary
from .guards import GuardedTensors
from .kernels import Kernel, Unsupported, listed
from .op import Op
from .suite_table import SuiteTable, case_of

# A library may take the rows of one block to be no longer than this, and say so.
LONGEST_USUAL_SIZE = 16384
MOST_COMPILATIONS = 100_000
DTYPES_BY_NAME = {name: dtype for dtype, (name, _) in DTYPES.items()}
# A vendor's error passes through PyTorch and Triton as text alone.
DEVICE_ERROR = re.compile(
    r"(CUDA|HIP)( driver)? error|(cuda|hip)Error|CUDA_ERROR_|Triton Error|invalid configuration argument"
    r"|invalid argument$|invalid device function|too many resources requested|no kernel image"
    r"|illegal memory access|misaligned address",
    re.MULTILINE,
)


def tuned_values(call: Any) -> dict[str, int]:
    return {value.name.decode(): value.integer for value in call.config[: call.config_count]}


def plain_value(value: Any) -> Any:
    text = value.text.decode()
    numbers = {ValueKind.INTEGER: value.integer, ValueKind.REAL: value.real}
    return numbers.get(value.kind, DTYPES_BY_NAME.get(text, text))


def is_refusal(error: Exception, kernel: Kernel, given: list[torch.Tensor]) -> bool:
    """A library may turn down what is unusual by raising. On any other case, that is a failure."""
    if isinstance(error, BuildError) or DEVICE_ERROR.search(str(error)):
        return False
    if isinstance(error, (Unsupported, NotImplementedError, *listed(kernel.options.get("refuses", ())))):
        return True
    if isinstance(error, (AttributeError, NameError, ImportError)):  # No layout is turned down with these.
        return False
    if any(
        not tensor.is_contiguous() or tensor.data_ptr() % 16 != 0 or tensor.numel() == 0 for tensor in given
    ):
        return True
    is_check = type(error) in (AssertionError, ValueError, RuntimeError)
    return is_check and any(max(tensor.shape, default=0) > LONGEST_USUAL_SIZE for tensor in given)


def copy_in_same_layout(tensor: torch.Tensor) -> torch.Tensor:
    if tensor.numel() == 0:
        return tensor.clone()
    offset = tensor.data_ptr() % 16 // tensor.itemsize
    span = device.span_of(tensor.shape, tensor.stride())
    return tensor.new_empty(offset + span).as_strided(tensor.shape, tensor.stride(), offset).copy_(tensor)


def allow_recompiling() -> None:
    """After a few shapes, `torch.compile` would give up, and run PyTorch's ops in the kernel's place."""
    if dynamo := sys.modules.get("torch._dynamo"):
        dynamo.config.recompile_limit = dynamo.config.accumulated_recompile_limit = MOST_COMPILATIONS


class Launcher:
    def __init__(
        self, kernel: Kernel, suite: SuiteTable | None, call: Any, autotuned: dict[Any, Any]
    ) -> None:
        self.kernel, self.autotuned = kernel, autotuned
        self.buffers = [device.Buffer(argument) for argument in call.arguments[: call.argument_count]]
        attributes = call.attributes[: call.attribute_count]
        own_tunables = kernel.options.get("tune", {})
        tuned = {
            name: type(own_tunables[name][0])(value)
            for name, value in tuned_values(call).items()
            if name in own_tunables
        }
        names = [buffer.name for buffer in self.buffers]
        if suite is None:
            # The suite's scalars come before its keys, and win.
            self.values = {value.name.decode(): plain_value(value) for value in reversed(attributes)} | tuned
            in_order = [buffer.name for buffer in self.buffers if buffer.role != Role.OUTPUT]
            positions: dict[str, int] = {}
        else:
            op: Op[..., Any] = suite.op
            case = case_of(op, attributes)
            self.values = (
                dict.fromkeys([*op.tensors, *op.returned]) | dict(case) | op.arguments({}, case) | tuned
            )
            in_order = list(op.parameters)
            signature = suite.signature(case)
            positions = {one.name: one.position for one in signature.returned} if signature else {}
        self.binding = Binding(
            kernel.function, [*names, *self.values], in_order, tuned, lacks_are_none=suite is None
        )
        self.check_binding(tuned, is_bundled=suite is None)
        outputs = [index for index, buffer in enumerate(self.buffers) if buffer.role == Role.OUTPUT]
        returned = [index for index in outputs if names[index] not in self.binding.used]
        in_turn = not positions or len(returned) < len(positions)
        # For each output that the kernel returns, its place among the tensors of its result.
        self.returned = {
            index: turn if in_turn else positions[names[index]] for turn, index in enumerate(returned)
        }
        self.results: dict[tuple[int | None, ...], list[torch.Tensor]] = {}  # By the outputs' addresses.
        self.guards: GuardedTensors | None = None
        self.launches = 0
        device.use_stream(call.stream)
        allow_recompiling()

    def check_binding(self, tuned: dict[str, int], is_bundled: bool) -> None:
        for name in tuned.keys() - self.binding.used:
            raise DeclarationError(f"the kernel has no parameter for its tunable '{name}'")
        for name in (
            set(listed(self.kernel.options.get("overwrites", ())))
            - {one.name for one in self.buffers}
            - self.values.keys()
        ):
            raise DeclarationError(f"`overwrites` names '{name}', which is no tensor of the op")
        for buffer in self.buffers:
            if is_bundled and buffer.role != Role.OUTPUT and buffer.name not in self.binding.used:
                raise StatusError(Status.UNSUPPORTED, f"it has no parameter for the tensor {buffer.name}")

    def addresses_of_returned(self, call: Any) -> tuple[int | None, ...]:
        return tuple(call.arguments[index].tensor.data for index in self.returned)

    def launch(self, call: Any) -> None:
        arguments = call.arguments
        given = {
            buffer.name: buffer.at(arguments[index].tensor.data)
            for index, buffer in enumerate(self.buffers)
            if buffer.name in self.binding.used
        }
        is_guarded = not (
            call.is_timed
            or device.IS_EMULATED
            or (device.IS_CARD and torch.cuda.is_current_stream_capturing())
        )
        self.guards = GuardedTensors(is_second_call=self.launches == 1) if is_guarded else None
        autotuning.Pinned.configs = self.autotuned
        autotuning.Pinned.rehearses = self.launches == 0 and not call.is_timed
        self.launches += 1
        try:
            with self.guards.in_use() if self.guards else contextlib.nullcontext():
                copies = {
                    name: copy_in_same_layout(given[name])
                    for name in listed(self.kernel.options.get("overwrites", ()))
                    if name in given
                }
                result = self.binding(self.values | given | copies)
        except NoVerdictError:
            return  # The emulator has told the harness.
        except Exception as error:
            if is_refusal(error, self.kernel, list(given.values())):
                raise StatusError(
                    Status.UNSUPPORTED, str(error) if isinstance(error, Unsupported) else summary(error)
                ) from None
            raise
        if not call.is_timed:
            device.raise_unread_error()
        if self.returned:
            self.results[self.addresses_of_returned(call)] = self.outputs_in(result)

    def outputs_in(self, result: Any) -> list[torch.Tensor]:
        tensors = tensors_in(result)
        outputs = []
        for index, position in self.returned.items():
            buffer = self.buffers[index]
            if position >= len(tensors):
                raise StatusError(
                    Status.ERROR,
                    f"the kernel returned no tensor for {buffer.name}, and has no parameter of that name",
                )
            got = tensors[position].detach()
            if (list(got.shape), got.dtype, got.device.type) != (
                buffer.shape,
                buffer.dtype,
                device.Opened.device.type,
            ):
                raise StatusError(
                    Status.ERROR,
                    f"the kernel returned {buffer.name} as {got.dtype} {list(got.shape)} "
                    f"on {got.device.type}, "
                    f"and not as {buffer.dtype} {buffer.shape} on {device.Opened.device.type}",
                )
            outputs.append(got)
        return outputs

    def deliver(self, call: Any) -> None:
        if self.guards and (overrun := self.guards.first_overrun()):
            raise StatusError(Status.ERROR, overrun)
        for index, result in zip(
            self.returned, self.results.get(self.addresses_of_returned(call), ()), strict=False
        ):
            target = self.buffers[index].at(call.arguments[index].tensor.data)
            # In place, the result may be the very memory of the output.
            target.copy_(result.clone() if result.data_ptr() == target.data_ptr() else result)
