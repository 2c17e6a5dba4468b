"""Where the rest of kernelgate is."""

import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).parent


def root() -> Path:
    """The folder that holds bin, lib and share: that of this copy, the wheel's, or the build's."""
    if PACKAGE.parts[-4:-1] == ("share", "kernelgate", "python"):
        return PACKAGE.parents[3]
    return PACKAGE / "native" if (PACKAGE / "native").exists() else Path(sys.prefix).parent


def program() -> Path:
    return root() / "bin/kernelgate"


def cache() -> Path:
    """`exec` chooses it."""
    return Path(os.environ["KERNELGATE_CACHE"])
