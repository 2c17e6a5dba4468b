"""Compiles files into the cache. Ninja knows which are up to date."""

import contextlib
import fcntl
import hashlib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import emulator
from .locations import cache

Words = Sequence[str | Path]
MOST_ERRORS = 10


class BuildError(RuntimeError):
    """A compiler or a linker failed."""


@dataclass
class Step:
    """`command` makes `output`. If it is a compiler's, it is given the options that list its headers."""

    title: str
    output: Path
    inputs: Sequence[Path]
    command: Words
    is_compiler: bool = True
    digest: str = ""  # Of the inputs. Ninja alone misses a file that is replaced by an older one.


class Progress:
    """Compiling may take minutes. The pytest plugin replaces these, to show that and to keep waiting."""

    say: Callable[[str], object] = staticmethod(lambda text: os.write(2, f"kernelgate: {text}\n".encode()))
    pause: Callable[[bool], object] = staticmethod(lambda is_paused: None)


def folder_for(name: str, *identity: object) -> Path:
    folder = cache() / "python" / f"{name}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_if_changed(path: Path, data: bytes) -> None:
    if not path.exists() or path.read_bytes() != data:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """However long it takes, the test is not taken for one that hangs."""
    Progress.pause(True)
    try:
        yield
    finally:
        Progress.pause(False)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keeps other processes out of the folder."""
    with compiling(), (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def tool_environment() -> dict[str, str]:
    """A compiler has no use for the emulator."""
    return {name: value for name, value in os.environ.items() if name != "LD_AUDIT"}


def run_tool(*command: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        cwd=folder,
        env=tool_environment(),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )


def ninja_lines(step: Step) -> str:
    def escaped(path: Path) -> str:
        return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

    listing = ["-MD", "-MF", f"{step.output.name}.d"] * step.is_compiler
    command = shlex.join(map(str, [*step.command, *listing, "-o", step.output.name]))
    lines = [
        f"build {escaped(Path(step.output.name))}: {'compile' if step.is_compiler else 'run'} "
        + " ".join(
            escaped(Path(path.name) if path.parent == step.output.parent else path) for path in step.inputs
        ),
        f"  line = {command.replace('$', '$$')} # {step.digest}",
        f"  title = {step.title.replace('$', '$$')}",
    ]
    return "\n".join(lines) + "\n"


RULES = """rule run
  command = $line
  description = $title
rule compile
  command = $line
  description = $title
  depfile = $out.d
"""


def ninja_program() -> Path:
    """`exec` may have started a Python in which kernelgate is not installed."""
    try:
        import ninja
    except ModuleNotFoundError:
        emulator.refuse(f"{sys.executable} lacks the package ninja; install that, or kernelgate's wheel")
    return Path(ninja.BIN_DIR, "ninja")


def make(steps: Sequence[Step]) -> None:
    """All the outputs must be in one folder, which the caller has locked."""
    folder = steps[0].output.parent
    (folder / "build.ninja").write_bytes(os.fsencode(RULES + "".join(map(ninja_lines, steps))))
    jobs = os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
    command: Words = [ninja_program(), "-C", folder, "-j", jobs]
    planned = run_tool(*command, "-n").stdout
    if titles := [step.title for step in steps if step.is_compiler and f"] {step.title}\n" in planned]:
        Progress.say(f"compiling {', '.join(titles)}")
    if (done := run_tool(*command, "--quiet")).returncode != 0:
        (folder / "build.log").write_text(done.stdout + done.stderr)
        lines = (done.stdout + done.stderr).splitlines()
        errors = [line for line in lines if re.search(r"\berror\b.*:|undefined reference", line)] or lines
        raise BuildError("\n".join([*errors[:MOST_ERRORS], f"All the output is in {folder / 'build.log'}"]))
