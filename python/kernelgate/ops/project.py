"""Imports a user's file, with the library that lies around it."""

import hashlib
import importlib
import importlib.util
import os
import sys
from pathlib import Path
from types import ModuleType

from .. import emulator
from ..building import BuildError, folder_for, locked, run_tool
from ..extensions.setup_script import builds_extensions, offer_extensions

# `pr` sets these: the top of the working tree, and that of the side which this worker checks.
HEAD_TREE, OWN_TREE = (os.environ.get(f"KERNELGATE_{side}_TREE", "") for side in ("HEAD", "OWN"))
SOURCE_SUFFIXES = {".py", ".c", ".cc", ".cpp", ".cu", ".hip", ".h", ".hpp", ".cuh"}


def root_of(file: Path) -> Path:
    """The nearest folder above it that is a project or a repository, or else its own."""
    for folder in file.parents:
        is_top = bool(OWN_TREE) and folder == Path(OWN_TREE).resolve()
        if is_top or any((folder / marker).exists() for marker in ("setup.py", "pyproject.toml", ".git")):
            return folder
    return file.parent


def in_base(path: Path) -> Path | None:
    """The base's own version of a file or folder of the working tree, if this is the base and it has one."""
    if HEAD_TREE == OWN_TREE or not path.is_relative_to(head := Path(HEAD_TREE).resolve()):
        return None
    own = Path(OWN_TREE, path.relative_to(head))
    return own if own.exists() and not path.is_relative_to(OWN_TREE) else None


def built_by_setup_script(root: Path) -> Path:
    """Each side of `pr` needs its own build of the extensions, where a real device runs them."""
    folder = folder_for("setup", root, sys.executable)
    sources = sorted(file for file in root.rglob("*") if file.suffix in SOURCE_SUFFIXES and file.is_file())
    state = hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()
    with locked(folder):
        if not (folder / state).exists():
            for stamp in folder.glob("?" * len(state)):
                stamp.unlink()
            command = [
                sys.executable,
                "setup.py",
                "build",
                "--force",
                f"--build-base={folder}",
                f"--build-lib={folder / 'lib'}",
            ]
            if (done := run_tool(*command, folder=root)).returncode != 0:
                raise BuildError(f"{root / 'setup.py'} fails:\n{done.stdout}{done.stderr}")
            (folder / state).touch()
    return folder / "lib"


def use_library_around(file: Path) -> None:
    """It comes before an installed copy, so each side of a comparison has its own."""
    root = root_of(file)
    sys.path[:] = [str(in_base(Path(entry).resolve()) or entry) for entry in sys.path]
    sys.path[:0] = [str(folder) for folder in (root, root / "src") if folder.is_dir()]
    if emulator.DEVICE:
        offer_extensions(root)
        return
    # Two copies of a project may load extensions of the same name.
    os.environ["TORCH_EXTENSIONS_DIR"] = str(folder_for("torch_extensions", root, file, sys.executable))
    if OWN_TREE and os.environ["KERNELGATE_BACKEND"] and builds_extensions(root):
        sys.path.insert(0, str(built_by_setup_script(root)))


def import_file(file: Path) -> ModuleType:
    top = file.parent
    while (top / "__init__.py").exists():
        top = top.parent
    # After a build of the project, whose packages have the extensions in them.
    sys.path.insert(0 if top == file.parent else len(sys.path), str(top))
    name = ".".join(file.relative_to(top).with_suffix("").parts).removesuffix(".__init__")
    if (module := sys.modules.get(name)) and Path(getattr(module, "__file__", None) or "").resolve() == file:
        return module
    spec = importlib.util.spec_from_file_location(f"{name}_of_kernelgate" if module else name, file)
    assert spec is not None and spec.loader is not None
    if top != file.parent:
        importlib.import_module(name.rpartition(".")[0] or name)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
