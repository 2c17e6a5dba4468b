"""Times the bundled kernels beside PyTorch eager, torch.compile, CUB and cuBLAS, and checks the references
against PyTorch and NumPy.

Needs an NVIDIA GPU, the cuda plugin, and PyTorch and NumPy, which nothing else in the project does.
"""

import argparse
import importlib.util
import sys
from pathlib import Path

NO_VERDICT = 3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build or install folder")
    parser.add_argument("--out", type=Path, default=Path("results"), help="for stored tuning, and peers.csv")
    parser.add_argument("--filter", action="append", default=[], metavar="GLOB", help="a pattern on op/case")
    parser.add_argument("--no-compile", action="store_true", help="leave torch.compile out")
    options = parser.parse_args()
    if missing := [name for name in ("torch", "numpy") if importlib.util.find_spec(name) is None]:
        print(f"The peers are not installed: pip install {' '.join(missing)}", file=sys.stderr)
        return NO_VERDICT

    from side_by_side import compare

    return 0 if compare(options.build.resolve(), options.out, options.filter, not options.no_compile) else 1


if __name__ == "__main__":
    sys.exit(main())
