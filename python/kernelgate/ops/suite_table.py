"""An op, as a suite of the ABI."""

import contextlib
import ctypes
import itertools
import math
import threading
from collections.abc import Iterator
from typing import Any

import torch

from ..bounds.shadow import NoRuleError
from . import abi
from .abi import CaseUse, KeyKind, Role, TensorFlag, ValueKind
from .declarations import Case, DeclarationError, names_in
from .errors import Status, StatusError, write
from .fingerprints import fingerprint_of_op
from .inputs import fill_of, made_by_user, reason_against
from .judging import Judge, item_count
from .kernels import Unsupported, listed
from .op import Op, text_of
from .probing import Signature, first_signature, probe
from .problem import Problem
from .splitting import Parts, split

# Beyond these, the reference would take gigabytes or minutes, so the sizes make no case.
MOST_ELEMENTS, MOST_STEPS = 1 << 24, 5000
LEAST_ELEMENTS_FOR_THREADS = 1 << 18


def size_kinds(op: Op[..., Any]) -> dict[str, KeyKind]:
    """A size is a width if the first matrix that has it has it last, or else if a vector of data does."""
    shapes = sorted((spec.dims or () for spec in op.tensors.values()), key=lambda dims: len(dims) < 2)
    has_matrix = bool(shapes) and len(shapes[0]) > 1
    kinds = {}
    for name in op.sizes:
        dims = next((dims for dims in shapes if any(name in names_in(dim) for dim in dims)), ())
        is_width = bool(dims) and name in names_in(dims[-1]) and (len(dims) > 1 or not has_matrix)
        kinds[name] = KeyKind.WIDTH if is_width else KeyKind.COUNT
    return kinds


def keys_of(op: Op[..., Any]) -> list[Any]:
    def option(name: str) -> Any:
        kind = KeyKind.DTYPE if name == "dtype" else KeyKind.OPTION
        return abi.make(abi.Key, kind=kind, name=name, values="|".join(map(text_of, op.options[name])))

    def size(name: str, kind: KeyKind) -> Any:
        given = op.sizes[name]
        # An empty batch is common, and an empty row is not.
        least = 0 if name == next(iter(op.sizes)) and (kind == KeyKind.COUNT or len(op.sizes) == 1) else 1
        return abi.make(
            abi.Key,
            kind=kind,
            name=name,
            values="|".join(map(str, given.also)),
            least=least if given.least is None else given.least,
            most=given.most or 0,
            multiple=given.multiple,
            typical=given.typical,
        )

    options = list(map(option, op.options))
    leading = "dtype" in op.options
    return [*options[:leading], *itertools.starmap(size, size_kinds(op).items()), *options[leading:]]


def case_of(op: Op[..., Any], values: list[Any]) -> Case:
    """From the ABI's values of the keys."""
    case = op.fixed_values()
    for value in values:
        name = value.name.decode()
        if name in op.sizes:
            case[name] = value.integer
        elif name in op.options:
            # The key comes after a scalar of the same name, and wins.
            for one in op.options[name]:
                if text_of(one) == value.text.decode():
                    case[name] = one
    return case


def scalars_of(problem: Problem) -> list[Any]:
    """The reference's numbers, for a kernel in C++."""
    numbers = problem.op.arguments({}, problem.case)
    return [
        abi.make(abi.Value, name=name, kind=ValueKind.REAL, real=value, text="")
        if isinstance(value, float)
        else abi.make(abi.Value, name=name, kind=ValueKind.INTEGER, integer=value, real=value, text="")
        for name, value in numbers.items()
        if isinstance(value, (int, float))
    ]


def tensor_specs_of(problem: Problem) -> list[Any]:
    return [
        abi.make(
            abi.TensorSpec,
            role=slot.role,
            name=slot.name,
            dtype=abi.dtype_of(slot.dtype),
            ndim=len(slot.dims),
            shape=abi.array(ctypes.c_int64, slot.shape(problem.case)),
            fill=None if slot.role == Role.OUTPUT else ctypes.pointer(fill_of(slot.spec, problem.case)),
            flags=TensorFlag.FIXED_DTYPE | (TensorFlag.DENSE if slot.spec.is_dense else 0),
            may_alias="|".join(slot.spec.may_alias),
            may_fuse=slot.spec.may_fuse,
        )
        for slot in problem.slots
    ]


@contextlib.contextmanager
def threads_for(parts: Parts) -> Iterator[None]:
    """On small tensors, waking PyTorch's threads takes longer than the work."""
    usual = torch.get_num_threads()
    torch.set_num_threads(usual if parts.largest_tensor() > LEAST_ELEMENTS_FOR_THREADS else 1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


class Description:
    """All that the harness is told of a case."""

    def __init__(self, parts: Parts) -> None:
        problem = parts.problem
        self.parts, self.tensors, self.scalars = parts, tensor_specs_of(problem), scalars_of(problem)
        flops, unit = problem.flops()
        is_empty = any(0 in slot.shape(problem.case) for slot in problem.slots)
        self.work = abi.make(
            abi.Work,
            unit=unit,
            items=item_count(parts),
            bytes=problem.bytes(),
            flops=0 if is_empty else flops,
            is_slow_to_check=1,
        )


class SuiteTable:
    def __init__(self, op: Op[..., Any]) -> None:
        self.op = op
        self.signatures: dict[tuple[str, ...], Signature | None] = {}
        # The harness asks for the same few cases again and again. A case's handle is its place here, from 1.
        self.descriptions: list[Description] = []
        self.handles: dict[tuple[bytes, ...], int] = {}
        self.generated: dict[str, tuple[tuple[int, int], torch.Tensor]] = {}
        self.lock = threading.Lock()  # PyTorch's generator is the process's.
        self.judging = threading.Lock()  # The harness's threads would only fight over Python's own lock.
        keys = keys_of(op)
        uses = [
            (CaseUse.QUICK, op.settings.cases),
            (CaseUse.TIME_GPU, op.settings.timed),
            (CaseUse.TIME_CPU, op.settings.timed),
        ]
        self.cases = [
            abi.make(abi.ListedCase, text=text, use=use) for use, texts in uses for text in listed(texts)
        ]
        self.table = abi.make(
            abi.Suite,
            op=op.name,
            summary=op.summary,
            keys=abi.pointers(abi.Key, keys),
            key_count=len(keys),
            cases=abi.array(abi.ListedCase, self.cases),
            case_count=len(self.cases),
            describe=self.describe,
            generate=self.generate,
            reference=self.reference,
            fingerprint=lambda suite, text: write(text, fingerprint_of_op(op, self.signature)),
        )

    def signature(self, case: Case) -> Signature | None:
        options = {name: value for name, value in case.items() if name not in self.op.sizes}
        key = tuple(text_of(case[name]) for name in self.op.options)
        if key not in self.signatures:
            try:
                self.signatures[key] = probe(self.op, options)
            except Unsupported:
                self.signatures[key] = None
            except DeclarationError:
                raise
            except Exception:  # Each case with these options then shows the error.
                self.signatures[key] = first_signature(self.op)[1]
        return self.signatures[key]

    def parts_of(self, case: Case) -> Parts:
        reason = reason_against(self.op, case)
        signature = None if reason else self.signature(case)
        if signature is None:
            raise StatusError(Status.UNSUPPORTED, reason or "its reference takes no case with these options")
        if not signature.takes_no_rows and case[next(iter(self.op.sizes))] == 0:
            raise StatusError(Status.UNSUPPORTED, "its reference takes no empty tensors")
        parts = split(Problem(self.op, case, signature))
        steps = signature.steps.at({**case, **parts.extents})[0]
        if parts.largest_tensor() > MOST_ELEMENTS:
            raise StatusError(
                Status.UNSUPPORTED,
                f"its reference would hold a tensor of over 2^{math.log2(MOST_ELEMENTS):.0f} elements, "
                "and cannot be run in parts",
            )
        if steps > max(MOST_STEPS, 2 * len(signature.samples[0].trace.names)):
            raise StatusError(Status.UNSUPPORTED, f"its reference would loop over {steps:.0f} ops")
        return parts

    def describe(self, suite: int, values: Any, sink_pointer: Any, handle: Any) -> None:
        given = values[: self.table.key_count]
        key = tuple(value.text for value in given)
        if key not in self.handles:
            try:
                self.descriptions.append(Description(self.parts_of(case_of(self.op, given))))
            except DeclarationError as error:
                raise StatusError(Status.ERROR, str(error)) from None
            self.handles[key] = len(self.descriptions)
        handle[0], sink = self.handles[key], sink_pointer[0]
        description = self.descriptions[handle[0] - 1]
        for tensor in description.tensors:
            sink.tensor(sink.host, tensor)
        for scalar in description.scalars:
            sink.scalar(sink.host, scalar)
        sink.work(sink.host, description.work)

    def generate(self, handle: int, index: int, key: int, first: int, count: int, to: int) -> None:
        problem = self.descriptions[handle - 1].parts.problem
        slot = problem.slots[index]
        with self.lock:
            if slot.name not in self.generated or self.generated[slot.name][0] != (handle, key):
                self.generated[slot.name] = (
                    (handle, key),
                    made_by_user(slot.name, slot.spec, problem.case, key),
                )
            tensor = self.generated[slot.name][1]
        ctypes.memmove(to, tensor.data_ptr() + first * tensor.itemsize, count * tensor.itemsize)

    def reference(self, handle: int, item: int, io: Any) -> None:
        try:
            parts = self.descriptions[handle - 1].parts
            with self.judging, threads_for(parts):
                Judge(parts, io[0]).check(item)
        except NoRuleError as error:
            raise StatusError(
                Status.UNSUPPORTED, f"there is no rule for the bound of {error}, which the reference uses"
            ) from None
        except DeclarationError as error:
            raise StatusError(Status.ERROR, str(error)) from None
