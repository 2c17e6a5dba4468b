"""Texts that change when an op or a kernel does."""

import contextlib
import hashlib
import inspect
import itertools
import sys
import sysconfig
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from ..emulator import FRAMEWORKS, is_users
from .declarations import Case
from .op import Op, text_of
from .probing import Signature, sample

MOST_CHOICES = 256


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


def meaning_of(value: Any) -> Any:
    """Code without its name, lines and comments; any other value as it is."""
    code = getattr(value, "__code__", value)
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [meaning_of(constant) for constant in code.co_consts]
    if isinstance(value, (list, tuple, frozenset)):
        return (sorted if isinstance(value, frozenset) else list)(repr(meaning_of(one)) for one in value)
    if hasattr(value, "__dataclass_fields__"):
        return [meaning_of(field) for field in vars(value).values()]
    return text_of(value) if callable(value) else value


def fingerprint_of_op(op: Op[..., Any], signature_of: Callable[[Case], Signature | None]) -> str:
    """It covers the declarations, the ops that the reference calls, and the user's functions that it runs."""
    functions: dict[CodeType, None] = {}

    def note(frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and is_users(frame) and frame.f_code.co_name != "<module>":
            functions[frame.f_code] = None

    steps: list[object] = []
    for values in itertools.islice(itertools.product(*op.options.values()), MOST_CHOICES):
        signature = signature_of(op.fixed_values() | dict(zip(op.options, values, strict=True)))
        if signature is None:
            continue
        steps += zip(signature.samples[0].trace.names, signature.samples[0].trace.scalars, strict=True)
        sys.setprofile(note)
        try:
            with contextlib.suppress(Exception):
                sample(op, signature.samples[0].case)
        finally:
            sys.setprofile(None)
    declared = [(name, meaning_of(one)) for name, one in (op.declared | op.constants).items()]
    return digest([declared, op.settings.where, steps, *map(meaning_of, functions)])


def loaded_files() -> list[Path]:
    """Of the modules that are neither Python's own nor PyTorch's."""
    files = [
        Path(file)
        for name, module in list(sys.modules.items())
        if name.partition(".")[0] not in FRAMEWORKS | sys.stdlib_module_names
        and isinstance(file := inspect.getattr_static(module, "__file__", None), str)
    ]
    return sorted(file for file in files if file.is_file())


def fingerprint_of_kernels() -> str:
    """It covers the project's modules and every compiled library that was not installed with Python."""
    installed = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))
    mapped = {
        Path(line.split(maxsplit=5)[-1])
        for line in Path("/proc/self/maps").read_text(errors="replace").splitlines()
        if "torch_extensions" in line
    }

    def identity(file: Path) -> object:
        is_installed = str(file).startswith(installed)
        return (
            (file.name, file.stat().st_size)
            if is_installed
            else hashlib.sha256(file.read_bytes()).hexdigest()
        )

    return digest(sorted(repr(identity(file)) for file in [*loaded_files(), *filter(Path.is_file, mapped)]))
