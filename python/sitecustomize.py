"""Python runs this as it starts, since `kernelgate exec` puts this folder first on its path."""

import importlib.machinery
import importlib.util
import os
import sys


def run_the_one_that_this_hides() -> None:
    others = [folder for folder in sys.path if not os.path.exists(f"{folder}/kernelgate/import_hooks.py")]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# The command may start any Python.
if sys.version_info[:2] >= (3, 10) and "KERNELGATE_EMU_DEVICE" in os.environ:
    from kernelgate import import_hooks

    import_hooks.install()
run_the_one_that_this_hides()
