"""Builds rows.so with apache-tvm-ffi: from rows.cpp, or with --gpu from ../rows.cu."""

import argparse
import shutil
import tempfile
from pathlib import Path

import tvm_ffi.cpp

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu", action="store_true")
    gpu = parser.parse_args().gpu
    with tempfile.TemporaryDirectory() as scratch:
        library = tvm_ffi.cpp.build(
            "rows",
            cpp_files=[] if gpu else [str(HERE / "rows.cpp")],
            cuda_files=[str(HERE.parent / "rows.cu")] if gpu else [],
            build_directory=scratch,
        )
        shutil.copy(library, HERE / "rows.so")


if __name__ == "__main__":
    main()
