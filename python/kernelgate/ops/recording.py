"""Records the cases with which a real model calls an op, as a shapes file."""

import contextlib
import csv
import fcntl
import functools
import inspect
import io
import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import torch

from . import registry
from .declarations import Case, TensorSpec, evaluate, names_in
from .op import Op, text_of

Listener = Callable[[dict[str, Any]], None]


class MismatchError(Exception):
    """A call is no case of the op."""


def tensors_of_call(op: Op[..., Any], given: dict[str, Any]) -> dict[str, torch.Tensor]:
    """By name where the names agree, and otherwise in order. A module's parameters come last."""
    modules = [one for one in given.values() if isinstance(one, torch.nn.Module)]
    given = given | {
        name: one for module in modules[:1] for name, one in module.named_parameters() if name not in given
    }
    left = [one for name, one in given.items() if isinstance(one, torch.Tensor) and name not in op.tensors]
    found = {name: given[name] if name in given else left.pop(0) if left else None for name in op.tensors}
    for name, spec in op.tensors.items():
        if found[name] is None and not (spec.is_optional or spec.when or spec.is_output):
            raise MismatchError(f"it has no tensor for {name}")
    return {name: one for name, one in found.items() if isinstance(one, torch.Tensor)}


def shape_as_declared(name: str, spec: TensorSpec, tensor: torch.Tensor) -> list[int]:
    """Further leading dimensions, such as a batch's, are folded into the first."""
    extra = tensor.dim() - len(spec.dims or ())
    if extra < 0 or (extra > 0 and not spec.dims):
        raise MismatchError(f"{name} has {tensor.dim()} dimensions")
    return [math.prod(tensor.shape[: extra + 1]), *tensor.shape[extra + 1 :]] if spec.dims else []


def solve(expression: str, name: str, case: Case, wanted: int) -> int:
    """The least value of `name` at which an expression that rises with it reaches `wanted`."""
    low, high = 1, 1 << 40
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if evaluate(expression, {**case, name: middle}) >= wanted else (middle + 1, high)
        )
    return low


def case_of_call(op: Op[..., Any], given: dict[str, Any]) -> dict[str, str]:
    tensors = tensors_of_call(op, given)
    case = op.fixed_values() | {name: given[name] for name in [*op.options, *op.sizes] if name in given}
    case |= {f"has_{name}": name in tensors for name, spec in op.tensors.items() if spec.is_optional}
    dims: list[tuple[int | str, int]] = []
    for name, tensor in tensors.items():
        spec = op.tensors[name]
        if spec.dtype in op.options:
            case.setdefault(str(spec.dtype), tensor.dtype)
        dims += zip(spec.dims or (), shape_as_declared(name, spec, tensor), strict=True)
    # A plain name tells its size, and then an expression may have only one left.
    for dim, size in sorted(dims, key=lambda pair: (not str(pair[0]).isidentifier(), len(names_in(pair[0])))):
        unknown = list({name for name in names_in(dim) if name not in case})
        if len(unknown) == 1:
            case[unknown[0]] = size if dim == unknown[0] else solve(str(dim), unknown[0], case, size)
        if len(unknown) <= 1 and evaluate(dim, case) != size:
            raise MismatchError(f"{dim} would be both {evaluate(dim, case)} and {size}")
    for name, values in op.options.items():
        if name in case and text_of(case[name]) not in map(text_of, values):
            raise MismatchError(f"{name} is {text_of(case[name])}, which the op does not list")
    return {name: text_of(case[name]) if name in case else "" for name in [*op.options, *op.sizes]}


def code_of(watched: Any) -> CodeType | None:
    function = getattr(watched, "func", watched)
    function = getattr(getattr(function, "__self__", function), "forward", function)
    return getattr(inspect.unwrap(function), "__code__", None)


@contextlib.contextmanager
def watching_python(codes: set[CodeType], listener: Listener) -> Iterator[None]:
    """However the model came by the functions. A call within another of them does not count again."""
    outermost: list[FrameType] = []

    def profile(frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and not outermost and frame.f_code in codes:
            outermost.append(frame)
            names, more, _, values = inspect.getargvalues(frame)
            listener(
                {name: values[name] for name in names}
                | {str(at): one for at, one in enumerate(values.get(more or "", ()))}
            )
        elif event == "return" and outermost and frame is outermost[0]:
            outermost.clear()

    earlier = sys.getprofile()
    sys.setprofile(profile)
    try:
        yield
    finally:
        sys.setprofile(earlier)


@contextlib.contextmanager
def watching_compiled(function: Any, listener: Listener) -> Iterator[None]:
    """Python tells no arguments of such a call, so the function is replaced in each module that has it."""

    @functools.wraps(function)
    def watched(*arguments: Any, **options: Any) -> Any:
        listener({str(at): one for at, one in enumerate(arguments)} | options)
        return function(*arguments, **options)

    namespaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    places = [
        (names, name) for names in namespaces for name, value in list(names.items()) if value is function
    ]
    for names, name in places:
        names[name] = watched
    try:
        yield
    finally:
        for names, name in places:
            names[name] = function


def table_in(content: bytes, file: Path, keys: list[str]) -> tuple[str, list[str], list[dict[str, str]]]:
    """Its delimiter, columns and rows. A heading names a key whatever its case."""
    text = content.decode("utf-8-sig", "replace").lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = [
        [cell.strip() for cell in line]
        for line in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    ]
    known = {name.lower(): name for name in ["op", *keys]}
    columns = [name if name in keys else known.get(name.lower(), name) for name in lines[0]] if lines else []
    if columns and (missing := [name for name in keys if name not in columns]):
        raise ValueError(
            f"{file} has no column {', '.join(missing)} in its first line; record to another file"
        )
    return delimiter, columns, [dict(zip(columns, line, strict=False)) for line in lines[1:]]


def add_rows(file: Path, op_name: str, rows: list[dict[str, str]]) -> None:
    """The file's own text stays as it is."""
    keys = list(rows[0])
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", newline="", encoding="utf-8") as out:
        fcntl.flock(out, fcntl.LOCK_EX)  # Each rank of a model may be recording.
        content = file.read_bytes()
        delimiter, columns, present = table_in(content, file, keys)
        # A row with an empty cell for its op would hold for every op.
        op_cell = {"op": op_name} if "op" in columns and "op" not in keys else {}
        known = [
            {name: row.get(name, "") for name in keys}
            for row in present
            if not op_cell or row.get("op", "") in (op_name, "")
        ]
        writer = csv.DictWriter(out, columns or keys, delimiter=delimiter, lineterminator="\n")
        if not columns:
            writer.writeheader()
        elif not content.endswith(b"\n"):
            out.write("\n")
        writer.writerows(row | op_cell for row in rows if row not in known)


@contextlib.contextmanager
def recording(op: Op[..., Any], file: str | os.PathLike[str], watched: Sequence[Any]) -> Iterator[None]:
    watched = watched or [op.function, *(kernel.function for kernel in registry.KERNELS if kernel.op is op)]
    file = Path(file)
    if file.exists():  # Before the model runs, so that no recording is lost.
        table_in(file.read_bytes(), file, [*op.options, *op.sizes])
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    mismatches: dict[str, None] = {}

    def listen(given: dict[str, Any]) -> None:
        try:
            row = case_of_call(op, given)
            rows[tuple(row.values())] = row
        except MismatchError as error:
            mismatches[str(error)] = None

    try:
        with contextlib.ExitStack() as stack:
            for function in watched:
                if code_of(function) is None:
                    stack.enter_context(watching_compiled(function, listen))
            stack.enter_context(watching_python({code for one in watched if (code := code_of(one))}, listen))
            yield
    finally:
        if rows:
            add_rows(file, op.name, list(rows.values()))
    if not rows:
        why = "; ".join(mismatches) or "none of the watched functions was called"
        raise RuntimeError(f"no case of {op.name} was recorded: {why}")
    if untold := {name for row in rows.values() for name, cell in row.items() if not cell}:
        names = ", ".join(sorted(untold))
        warnings.warn(
            f"the calls of {op.name} did not tell {names}; empty cells take the default", stacklevel=3
        )
    for reason in mismatches:
        warnings.warn(f"a call was not recorded for {op.name}: {reason}", stacklevel=3)
