"""In a worker of `kernelgate mutate`, makes one file read as its edited copy."""

import linecache
import os
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType


def use_edited_file() -> None:
    original = os.environ.get("KERNELGATE_ORIGINAL_FILE")
    if not original:
        return
    text = Path(os.environ["KERNELGATE_EDITED_FILE"]).read_text(encoding="utf-8")
    usual_code = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        if not os.path.samefile(loader.path, original):
            return usual_code(loader, fullname)
        # Triton reads a kernel's source from this cache, and an entry with no time is never read again.
        linecache.cache[loader.path] = (len(text), None, text.splitlines(keepends=True), loader.path)
        return compile(text, loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
