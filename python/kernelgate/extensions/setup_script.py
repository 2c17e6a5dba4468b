"""Lets a project import the extensions of its setup.py, with nothing installed.

Run as a program, this lists them: setup_script OUTPUT.
"""

import os
import pickle
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .. import emulator
from . import finder
from .extension import Extension

IS_LISTING_VARIABLE = "KERNELGATE_IS_LISTING_EXTENSIONS"


class Search:
    is_done = False


def builds_extensions(folder: Path) -> bool:
    return (folder / "setup.py").is_file() and b"cpp_extension" in (folder / "setup.py").read_bytes()


def offer_extensions(folder: Path) -> None:
    """Only the first call counts."""
    script = folder / "setup.py"
    if Search.is_done or IS_LISTING_VARIABLE in os.environ:
        return
    Search.is_done = True
    if not builds_extensions(folder):
        return
    with tempfile.NamedTemporaryFile() as listing:
        command = [sys.executable, "-m", __name__, listing.name]
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | {IS_LISTING_VARIABLE: "1"},
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            last_line = done.stderr.strip().rpartition("\n")[2]
            emulator.note(emulator.Record.UNSUPPORTED, str(script), f"{script} fails: {last_line}")
            return
        packages, extensions = pickle.loads(listing.read()) if os.path.getsize(listing.name) else ("", [])
    if extensions:
        finder.offer(extensions, folder / packages)
        sys.path.insert(0, str(folder / packages))


def extension_from(given: Any) -> Extension:
    """`given` is one of setuptools."""
    flags = given.extra_compile_args
    flags = flags if isinstance(flags, dict) else {"cxx": flags, "nvcc": flags}
    macros = [f"-D{name}" if value is None else f"-D{name}={value}" for name, value in given.define_macros]
    macros += [f"-U{name}" for name in given.undef_macros]
    link = [f"-L{Path(folder).absolute()}" for folder in given.library_dirs] + [
        f"-l{name}" for name in given.libraries
    ]
    return Extension(
        given.name,
        sorted(Path(source).absolute() for source in given.sources),
        [Path(folder).absolute() for folder in given.include_dirs],
        ["-O2", *macros, *flags.get("cxx", ())],
        [*macros, *flags.get("nvcc", ())],
        [*(str(Path(file).absolute()) for file in given.extra_objects), *link, *given.extra_link_args],
        links_device_code=given.links_device_code,
    )


def list_extensions(output: Path) -> None:
    import setuptools
    from torch.utils import cpp_extension

    def write_listing(ext_modules: Any = None, package_dir: Any = None, **others: Any) -> None:
        own = [extension_from(given) for given in ext_modules or () if hasattr(given, "is_for_pytorch")]
        output.write_bytes(pickle.dumps(((package_dir or {}).get("", ""), own)))

    vars(setuptools).update(setup=write_listing)
    if cpp_extension.ROCM_HOME:
        os.environ["ROCM_PATH"] = cpp_extension.ROCM_HOME
        os.environ["PYTORCH_ROCM_ARCH"] = emulator.ARCH
        os.environ["PATH"] += f"{os.pathsep}{cpp_extension.ROCM_HOME}/bin"
    sys.argv = ["setup.py", "build_ext"]
    runpy.run_path(str(Path("setup.py").absolute()), run_name="__main__")


if __name__ == "__main__":
    list_extensions(Path(sys.argv[1]))
