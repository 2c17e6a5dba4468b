"""Tells `kernelgate port` how the setup.py of this folder compiles its GPU sources for the emulated arch.

Run as a program: commands OUTPUT. It compiles nothing.
"""

import dataclasses
import hashlib
import json
import os
import pickle
import sys
from pathlib import Path
from typing import Any

from .. import emulator
from ..building import folder_for, locked
from .extension import Extension, is_for_gpu
from .setup_script import IS_LISTING_VARIABLE, list_extensions


def units_of(extension: Extension, stamps: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Adds to `stamps` the file that tells which state of the sources was last translated."""
    from . import hipify, toolchain

    sources, includes = {source: source for source in extension.sources}, extension.includes
    if emulator.IS_AMD:
        folder = folder_for("port", extension)
        with locked(folder):
            sources, includes = hipify.translate(extension, folder)
            state = hashlib.sha256(repr(extension.texts).encode()).hexdigest()
            (folder / "state").write_text(state)
            stamps.append({"file": str(folder / "state"), "text": state})
    links = ["-fgpu-rdc" if emulator.IS_AMD else "-rdc=true"] * extension.links_device_code
    return [
        {
            "source": os.path.normpath(source),
            "includes": list(map(str, extension.header_folders)),
            "words": toolchain.compile_command(extension, given, includes)[:-2] + links,
            "input": str(given),
        }
        for source, given in sources.items()
        if is_for_gpu(source)
    ]


def write_commands(output: Path) -> None:
    os.environ[IS_LISTING_VARIABLE] = "1"
    output.write_bytes(pickle.dumps(("", [])))
    list_extensions(output)
    units, missing = [], []
    stamps: list[dict[str, str]] = []
    for extension in pickle.loads(output.read_bytes())[1]:
        present = [source for source in extension.sources if source.is_file()]
        missing += [
            str(source) for source in extension.sources if source not in present and is_for_gpu(source)
        ]
        if any(map(is_for_gpu, present)):
            units += units_of(dataclasses.replace(extension, sources=present), stamps)
    output.write_text(json.dumps({"units": units, "missing": missing, "stamps": stamps}))


if __name__ == "__main__":
    write_commands(Path(sys.argv[1]))
