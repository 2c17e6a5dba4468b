"""Prints the seconds of the quickest launch of the bundled matrix-core gemm. speed.py runs it under `exec`.

PYTHONPATH=benchmarks/peers python benchmarks/emu/bundled_matmul.py BUILD SIDE TIMES BACKEND VARIANT
"""

import sys
import time
from pathlib import Path

import numpy as np
from plugin_host import Device, Launcher, Problem


def main(build: Path, side: int, times: int, backend: str, variant: str) -> None:
    device = Device(build, backend, "lib/emu" if backend == "cuda" else "lib")
    problem = Problem(build, "gemm", f"dtype=f16 m={side} n={side} k={side}")
    launcher = Launcher(device.plugin, device, problem, variant)
    addresses = [device.allocate(spec.size) for spec in problem.tensors]
    factors = np.random.default_rng(0).standard_normal((2, side, side)).astype(np.float16)
    for address, factor in zip(addresses, factors, strict=False):
        device.upload(address, factor.view(np.uint8))

    seconds = []
    for _ in range(times):
        device.finish()
        start = time.perf_counter()
        launcher(addresses, 0)
        device.finish()
        seconds.append(time.perf_counter() - start)

    y = device.download(addresses[2], problem.tensors[2].size).view(np.float16).reshape(side, side)
    x, w = factors.astype(np.float64)
    if not np.allclose(y, x @ w.T, rtol=2**-10, atol=2**-10):
        sys.exit("The product is wrong.")
    print(min(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), *sys.argv[4:])
