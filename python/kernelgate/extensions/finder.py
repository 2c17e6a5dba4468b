"""Leads a project to our builds of its extensions, past any for a real card that the user has installed."""

import os
import sys
from collections.abc import Sequence
from importlib.abc import Loader
from importlib.machinery import FileFinder, ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .extension import Extension

if TYPE_CHECKING:
    from .library import Library


class OfferedExtension(Loader):
    """It is not built until it is loaded, since a project may look for several and load one."""

    def __init__(self, extension: Extension, packages: Path) -> None:
        self.extension = extension
        self.parts = tuple(extension.name.split("."))
        self.usual_file = f"{packages.joinpath(*self.parts)}.so"
        self.built: Library | None = None

    def library(self) -> "Library":
        from .library import Library

        self.built = self.built or Library(self.extension)
        return self.built

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self.library().module()

    def exec_module(self, module: ModuleType) -> None:
        """It has run already."""

    def spec(self) -> ModuleSpec:
        return ModuleSpec(self.extension.name, self, origin=self.usual_file)


OFFERED: dict[str, OfferedExtension] = {}


def offered_at(file: Path) -> OfferedExtension | None:
    """Such as "ops._C" for a file ops/_C.abi3.so, unless that ops is part of another package."""
    parts = (*file.parent.parts, file.name.partition(".")[0])
    for offered in OFFERED.values():
        outer, own = parts[: -len(offered.parts)], parts[-len(offered.parts) :]
        if own == offered.parts and not Path(*outer, "__init__.py").exists():
            return offered
    return None


class ExtensionFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return OFFERED[name].spec() if name in OFFERED else None


def offer(extensions: list[Extension], packages: Path) -> None:
    """Some projects search their own folder for a library, and never import it."""
    find_file = FileFinder.find_spec

    def find_offered(finder: FileFinder, name: str, target: ModuleType | None = None) -> ModuleSpec | None:
        offered = offered_at(Path(finder.path, name.rpartition(".")[2]))
        if offered and f".{offered.extension.name}".endswith(f".{name}"):
            return offered.spec()
        return find_file(finder, name, target)

    OFFERED.update({extension.name: OfferedExtension(extension, packages) for extension in extensions})
    sys.meta_path.insert(0, ExtensionFinder())
    FileFinder.find_spec = find_offered  # type: ignore[method-assign, assignment]


def redirect_load_library(torch: ModuleType) -> None:
    load = type(torch.ops).load_library

    def load_offered(ops: Any, path: str | os.PathLike[str]) -> Any:
        offered = offered_at(Path(path).absolute())
        return load(ops, str(offered.library().path) if offered else path)

    type(torch.ops).load_library = load_offered
