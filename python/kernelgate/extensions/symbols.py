"""What an object file defines and needs, and stubs for the functions that it is linked without."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from ..building import run_tool

# A stub jumps through its slot. See pytorch/native/lazy_calls.cpp.
STUB = """
.text
.globl {symbol}
.hidden {symbol}
.type {symbol}, @function
{symbol}: lea 1f(%rip), %r11
  jmp *(%r11)
.data
.balign 8
1: .quad kernelgate_call_lazily, 2f, 3f
2: .asciz "{owner}"
3: .asciz "{symbol}"
"""


@dataclass(frozen=True)
class Symbol:
    mangled: str
    text: str = field(compare=False)

    @classmethod
    def demangled(cls, mangled: str) -> "Symbol":
        return cls(mangled, run_tool("c++filt", "--no-verbose", mangled).stdout.strip())

    @property
    def is_function(self) -> bool:
        """A name of C does not tell, and is taken for one."""
        return self.text == self.mangled or self.text.removesuffix(" const").endswith(")")

    @property
    def qualified_name(self) -> str:
        """With no result, template arguments or parameters."""
        text = self.text
        while (plainer := re.sub(r"<[^<>]*>|\[abi:\w+\]", "", text)) != text:
            text = plainer
        return text.partition("(")[0].rpartition(" ")[2]

    @property
    def name(self) -> str:
        return self.qualified_name.rpartition("::")[2].removeprefix("~")


def symbols_of(file: Path, kinds: str) -> set[Symbol]:
    """`kinds` has the letters by which nm lists them."""
    mangled, texts = (
        run_tool("nm", "--no-sort", "--extern-only", *more, file).stdout.splitlines()
        for more in ((), ("--demangle",))
    )
    kind, name = 17, 19  # The columns.
    return {
        Symbol(line[name:], text[name:])
        for line, text in zip(mangled, texts, strict=True)
        if line[kind] in kinds
    }


def defined_in(file: Path) -> set[Symbol]:
    return symbols_of(file, "BDRTVWu")


def needed_by(file: Path) -> set[Symbol]:
    return symbols_of(file, "U")


def stubs_for(symbols: Iterable[Symbol], owner: str) -> str:
    stubs = sorted(STUB.format(symbol=symbol.mangled, owner=owner) for symbol in symbols)
    return "".join(stubs) + '.section .note.GNU-stack, "", @progbits\n'
