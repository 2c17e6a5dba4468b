"""Writes the compile commands that clang-tidy can follow: one for each of the given source files.

A kernel file is compiled for CUDA, for HIP and for the simulator. Only the last is plain C++.

Usage: tidy_database.py BUILD OUT FILE...
"""

import importlib.metadata
import json
import re
import shlex
import sys
import sysconfig
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTORCH_FOLDERS = ["python", "tests/emu/package/projects"]


def is_for_a_gpu(words: list[str]) -> bool:
    languages = {value for flag, value in pairwise(words) if flag == "-x"}
    return bool(languages & {"cu", "cuda", "hip"}) or Path(words[0]).name in {"nvcc", "hipcc"}


def is_for_code_generation(word: str) -> bool:
    """Such flags mean nothing to clang-tidy, and it refuses the many that only g++ has."""
    return word.startswith(("-f", "-g", "-mtune", "--param")) and not word.startswith("-fsanitize=")


def original(source: Path) -> Path:
    """A bundled kernel is compiled through a generated file that defines its fingerprint and includes it."""
    if source.parent.name != "fingerprinted" or not source.exists():
        return source
    return Path(source.parent, re.findall('#include "(.*)"', source.read_text())[-1]).resolve()


def parts(source: Path) -> set[Path]:
    """Many sources are compiled together, through a generated file that includes them."""
    if source.parent.name != "Unity":
        return {source}
    return {original(Path(name).resolve()) for name in re.findall('#include "(.*)"', source.read_text())}


def includes_pytorch(source: Path) -> bool:
    """Such a file is compiled only when a test runs, so the build has no command for it."""
    return source.suffix == ".cpp" and any(source.is_relative_to(ROOT / folder) for folder in PYTORCH_FOLDERS)


def pytorch_command(source: Path) -> list[str]:
    packages = Path(sysconfig.get_path("purelib"))
    torch = packages / "torch/include"
    folders = [torch, torch / "torch/csrc/api/include", Path(sysconfig.get_path("include"))]
    folders += packages.glob("nvidia/*/include")
    minor = importlib.metadata.version("torch").split(".")[1]
    macros = [f"-DKERNELGATE_TORCH_MINOR={minor}", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"]
    return ["c++", "-std=c++20", *macros, *(f"-isystem{folder}" for folder in folders), "-c", str(source)]


def main(build: Path, out: Path, files: set[Path]) -> None:
    chosen: dict[Path, dict[str, object]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        if is_for_a_gpu(words):
            continue
        source = original(Path(entry["directory"], entry["file"]).resolve())
        if parts(source) & files:
            kept = [
                str(source) if word == entry["file"] else word
                for word in words
                if not is_for_code_generation(word)
            ]
            chosen.setdefault(
                source, {"directory": entry["directory"], "file": str(source), "arguments": kept}
            )
    for source in filter(includes_pytorch, files):
        chosen[source] = {"directory": str(ROOT), "file": str(source), "arguments": pytorch_command(source)}
    out.mkdir(parents=True, exist_ok=True)
    (out / "compile_commands.json").write_text(json.dumps(list(chosen.values()), indent=1))
    # Largest first, so that no core idles at the end.
    for source in sorted(chosen, key=lambda path: -sum(part.stat().st_size for part in parts(path))):
        print(source, end="\0")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), {Path(word).resolve() for word in sys.argv[3:]})
