"""The harness starts this in place of `kernelgate worker` when a job has Python files."""

import importlib
import os
import sys

# Python has followed the links to this folder, and the package finds the rest of a build by its own path.
sys.path[0] = os.path.dirname(__file__)
importlib.import_module("kernelgate.ops.worker").main()
