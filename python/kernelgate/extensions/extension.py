"""An extension as its author describes it."""

import functools
import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass
class Extension:
    name: str
    sources: list[Path]
    includes: list[Path]
    cxx_flags: list[str]
    gpu_flags: list[str]
    link_flags: list[str]
    version: list[str] = field(default_factory=list)  # Tells apart two that are otherwise described alike.
    links_device_code: bool = False

    @functools.cached_property
    def header_folders(self) -> list[Path]:
        """With those that the flags name."""
        flags = [flag for flag in self.cxx_flags + self.gpu_flags if flag.startswith("-I")]
        return [*self.includes, *(Path(flag[2:]).absolute() for flag in flags)]

    @functools.cached_property
    def texts(self) -> dict[Path, str]:
        return self.read_with_headers(self.sources)

    def digest_of(self, source: Path) -> str:
        return hashlib.sha256(repr(self.read_with_headers([source])).encode()).hexdigest()

    def read_with_headers(self, sources: list[Path]) -> dict[Path, str]:
        """The headers are those of the author's that the sources may include, under any branch."""
        texts: dict[Path, str] = {}
        pending = list(sources)
        while pending:
            path = Path(os.path.normpath(pending.pop()))
            if path in texts:
                continue
            texts[path] = path.read_text("utf-8-sig", errors="replace")
            for name in INCLUDE.findall(texts[path]):
                places = ((folder / name).absolute() for folder in (path.parent, *self.header_folders))
                pending += [place for place in places if place.is_file()][:1]
        return texts


def is_for_gpu(source: Path) -> bool:
    return source.suffix in (".cu", ".hip")
