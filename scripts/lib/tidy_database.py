"""Writes the compile commands that clang-tidy can follow: one for each of the given source files.

A kernel file is compiled for CUDA, for HIP and for the simulator. Only the last is plain C++.

Usage: tidy_database.py BUILD OUT FILE...
"""

import json
import shlex
import sys
from itertools import pairwise
from pathlib import Path


def is_for_a_gpu(words: list[str]) -> bool:
    languages = {value for flag, value in pairwise(words) if flag == "-x"}
    return bool(languages & {"cu", "cuda", "hip"}) or Path(words[0]).name in {"nvcc", "hipcc"}


def main(build: Path, out: Path, files: set[Path]) -> None:
    chosen: dict[Path, dict[str, str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        if source in files and not is_for_a_gpu(shlex.split(entry["command"])):
            chosen.setdefault(source, entry)
    out.mkdir(parents=True, exist_ok=True)
    (out / "compile_commands.json").write_text(json.dumps(list(chosen.values()), indent=1))
    # Largest first, so that no core idles at the end.
    for source in sorted(chosen, key=lambda path: -path.stat().st_size):
        print(chosen[source]["file"], end="\0")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), {Path(word).resolve() for word in sys.argv[3:]})
