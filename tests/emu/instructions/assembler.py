"""LLVM's assembler and linker, by way of ROCm's clang."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ERROR = re.compile(r"^<stdin>:(\d+):\d+: error: (.*)", re.MULTILINE)
PRINTED = re.compile(r"^\t(\w+?)(?:_e32|_e64)?(?:_dpp|_sdwa)?\b.*; encoding: \[(.{19})", re.MULTILINE)


@dataclass(frozen=True)
class Verdict:
    """LLVM's own name for an instruction and the first word of its encoding, or else its error."""

    name: str = ""
    word: int = 0
    error: str = ""


@dataclass(frozen=True)
class Assembler:
    clang: Path

    def run(self, arch, lanes, source, *words):
        """On RDNA a 16-bit operand must name its half of a register."""
        features = [] if arch.startswith("gfx9") else ["+real-true16", f"+wavefrontsize{lanes}"]
        flags = [word for feature in features for word in ("-target-feature", feature)]
        command = [
            self.clang,
            "-cc1as",
            "-triple",
            "amdgcn-amd-amdhsa",
            "-target-cpu",
            arch,
            *flags,
            *words,
            "-",
        ]
        return subprocess.run(command, input=source, capture_output=True, text=True, check=False)

    def try_lines(self, arch, lanes, lines):
        done = self.run(arch, lanes, "\n".join(lines) + "\n", "-filetype", "asm", "-show-encoding", "-o", "-")
        errors = {int(line) - 1: Verdict(error=error) for line, error in ERROR.findall(done.stderr)}
        printed = PRINTED.findall(done.stdout)
        assert len(printed) + len(errors) == len(lines), done.stderr[-2000:]
        taken = (
            Verdict(name, int.from_bytes(bytes.fromhex(word.replace("0x", "").replace(",", "")), "little"))
            for name, word in printed
        )
        return [errors.get(number) or next(taken) for number in range(len(lines))]

    def link(self, arch, lanes, source, folder):
        """The bytes of a code object. Its source is left in `folder`."""
        stem = folder / f"{arch}-wave{lanes}"
        stem.with_suffix(".s").write_text(source)
        done = self.run(arch, lanes, source, "-filetype", "obj", "-o", f"{stem}.o")
        assert done.returncode == 0, done.stderr[:2000]
        subprocess.run(
            [self.clang.with_name("ld.lld"), "-shared", f"{stem}.o", "-o", f"{stem}.hsaco"], check=True
        )
        return stem.with_suffix(".hsaco").read_bytes()
