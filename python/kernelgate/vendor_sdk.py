"""The vendor's compiler for the emulated arch."""

import functools
import shlex
from pathlib import Path

from . import emulator
from .building import folder_for, locked, run_tool, write_if_changed
from .locations import cache, root

# For a ROCm that has only clang. It takes .cu and .cpp for HIP, as hipcc does.
HIPCC = """#!/bin/bash
[[ $1 != --version ]] || {{ echo "HIP version: {version}" && exec {compiler} --version; }}
words=()
for word in "$@"; do
  case $word in
    --genco) words+=(--offload-device-only) ;;
    *.cu | *.cpp | *.cc) words+=(-x hip "$word" -x none) ;;
    *) words+=("$word") ;;
  esac
done
exec {command} -Qunused-arguments $HIPCC_COMPILE_FLAGS_APPEND "${{words[@]}}"
"""
# The emulator runs PTX, which neither a cubin nor the code for one card holds.
NVCC = """#!/bin/bash
words=() arch={number}
[[ $* != *sm_{number}a* ]] || arch={number}a
for word in "$@"; do
  case $word in
    --ptx | -ptx) exec {compiler} "$@" -lineinfo ;;
    --cubin | -cubin) word=--fatbin ;;
    -arch=sm_$arch) word=-gencode=arch=compute_$arch,code=sm_$arch ;;
  esac
  words+=("$word")
done
exec {compiler} "${{words[@]}}" -lineinfo "-gencode=arch=compute_$arch,code=compute_$arch"
"""


@functools.cache
def find_sdk() -> tuple[dict[str, str], str]:
    """The facts about the vendor's compiler, or else the reason that there is none."""
    found = run_tool(root() / "share/kernelgate/find-sdk", "hip" if emulator.IS_AMD else "cuda")
    facts = dict(line.partition("=")[::2] for line in found.stdout.splitlines())
    return (facts, "") if found.returncode == 0 else ({}, found.stderr.strip() or facts.get("reason", ""))


def sdk() -> dict[str, str]:
    facts, reason = find_sdk()
    return facts or emulator.refuse(
        f"an extension needs {'a HIP compiler' if emulator.IS_AMD else 'nvcc'}: {reason}"
    )


def clang_for_hip() -> list[str]:
    """hipcc optimises unless it is told otherwise."""
    facts = sdk()
    words = [facts["compiler"], "-O3", f"--rocm-path={facts['root']}"]
    return words + [f"--rocm-device-lib-path={facts['device_libs']}"] * bool(facts["device_libs"])


@functools.cache
def vendor_home() -> str | None:
    """For CUDA_HOME or ROCM_HOME. It has bin, include and lib."""
    facts, _ = find_sdk()
    if not facts or not emulator.IS_AMD:
        return str(Path(facts["compiler"]).parents[1]) if facts else None
    if Path(facts["root"], "bin/hipcc").exists():
        return facts["root"]
    home = folder_for("rocm", facts)
    command = shlex.join([*clang_for_hip(), f"-I{facts['headers']}"])
    script = HIPCC.format(version=facts["version"], compiler=shlex.quote(facts["compiler"]), command=command)
    return fill_home(
        home, "hipcc", script, {"include": Path(facts["headers"]), "lib": Path(facts["runtime"]).parent}
    )


def cuda_home_that_keeps_ptx() -> str:
    """For libraries that run nvcc themselves."""
    nvcc = Path(sdk()["compiler"])
    if nvcc.is_relative_to(cache()):  # The process that started this one has chosen it.
        return str(nvcc.parents[1])
    script = NVCC.format(number=emulator.ARCH.removeprefix("sm_"), compiler=shlex.quote(str(nvcc)))
    others = {*nvcc.parents[1].iterdir(), *nvcc.parent.iterdir()} - {nvcc.parent, nvcc}
    links = {str(path.relative_to(nvcc.parents[1])): path for path in others}
    return fill_home(folder_for("cuda", script), "nvcc", script, links)


def fill_home(home: Path, compiler: str, script: str, links: dict[str, Path]) -> str:
    with locked(home):
        write_if_changed(home / "bin" / compiler, script.encode())
        (home / "bin" / compiler).chmod(0o755)
        for name, target in links.items():
            if not (home / name).is_symlink():
                (home / name).symlink_to(target)
    return str(home)
