"""The command `kernelgate`, as pip installs it."""

import os
import sys
from pathlib import Path

from .locations import program


def main() -> None:
    # `report` looks for a Python on the path, and this one has its libraries.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    os.environ.setdefault("KERNELGATE_PYTHON", sys.executable)
    os.execv(program(), [str(program()), *sys.argv[1:]])


if __name__ == "__main__":
    main()
