"""Runs the planted bugs through what most kernel test suites do, and prints which of them it catches.

That is a few round shapes with each option, ordinary values, dense tensors in fresh zeroed memory, one call
on the default stream, and allclose at 1e-2. Needs a GPU and NumPy.
"""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import plugin_abi as abi
from plugin_host import Device, Launcher, Problem
from suite_reference import FLOAT, expectations, numbers

TOLERANCE = 1e-2
TIMEOUT_SECONDS = 20
MATRICES = ("rows=8 cols=256", "rows=32 cols=1024", "rows=128 cols=4096")
VECTORS = ("n=256", "n=4096", "n=65536")
HEADS = ("tokens=8 heads=8 dim=64", "tokens=32 heads=16 dim=128")
# For each op: what its planted kernels demand, the shapes, and the options that they take.
CASES = {
    "rms_norm": ("dtype=f16", MATRICES, [""]),
    "silu_mul": ("dtype=bf16", MATRICES, [""]),
    "softmax": ("dtype=f32", (*MATRICES, "rows=8 cols=32768"), [""]),
    "argmax": ("dtype=f32", MATRICES, [""]),
    "rope": ("dtype=f16 style=gptj context=2048", HEADS, ["", "rotary_pct=50", "norm=1"]),
    "index": ("dtype=f16 table_rows=1024", MATRICES, ["", "masked=1"]),
    "store": ("dtype=f16 spare=128", MATRICES, ["", "skip=1"]),
    "cast": ("dtype=f32 to=e4m3fnuz", MATRICES, [""]),
    "exl3_codebook": ("book=2", ("count=256", "count=4096"), [""]),
    "reduce": ("dtype=i32", VECTORS, ["", "operation=or"]),
    "scan": ("dtype=i32", VECTORS, ["", "inclusive=1"]),
    "sort": ("dtype=f32 pairs=1", ("n=128", "n=256", "n=512"), [""]),
}


def passes(device: Device, launcher: Launcher, p: Problem) -> bool:
    addresses = [device.allocate(spec.size) for spec in p.tensors]
    workspace = device.allocate(launcher.workspace_bytes)
    device.upload(workspace, np.zeros(launcher.workspace_bytes, np.uint8))
    for spec, address in zip(p.tensors, addresses, strict=True):
        device.upload(address, np.zeros(spec.size, np.uint8))
        if spec.dtype.code == FLOAT and spec.name != "inv_freq":
            spec.fill.kind, spec.fill.low, spec.fill.high = abi.FILL_NORMAL, -(12**0.5), 12**0.5
        if spec.role != abi.OUTPUT:
            device.fill(p, spec, address, 1)
    inputs = {s.name: device.download(a, s.size) for s, a in zip(p.tensors, addresses, strict=True)}
    launcher(addresses, workspace)
    device.finish()
    results = {s.name: device.download(a, s.size) for s, a in zip(p.tensors, addresses, strict=True)}
    got = {spec.name: numbers(spec, results[spec.name]) for spec in p.tensors if spec.role != abi.INPUT}
    runs = expectations(p, inputs, results)
    return all(np.allclose(got[run.spec.name][run.span], run.values, TOLERANCE, TOLERANCE) for run in runs)


def first_failure(build: Path, backend: str, op: str, variant: str) -> str:
    device = Device(build, backend)
    planted = abi.load(build / f"lib/lib{backend}planted.so")
    demands, shapes, options = CASES[op]
    for case in (f"{shape} {option}".strip() for shape in shapes for option in options):
        p = Problem(build, op, f"{demands} {case}")
        try:
            if not passes(device, Launcher(planted, device, p, variant), p):
                return f"wrong at {case}"
        except abi.PluginError as error:
            return f"{error} at {case}"
    return ""


def in_own_process(op: str, variant: str) -> str:
    """A bug may leave the device unusable, or never return."""
    words = [sys.executable, *sys.argv, "--only", op, variant]
    try:
        return subprocess.run(
            words, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT_SECONDS, check=True
        ).stdout.strip()
    except subprocess.TimeoutExpired:
        return "hangs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build or install folder")
    parser.add_argument("--plugin", default="cuda", choices=("cuda", "hip"))
    parser.add_argument(
        "--only", nargs=2, metavar=("OP", "BUG"), help="run one kernel, and print its failure"
    )
    options = parser.parse_args()
    if options.only:
        print(first_failure(options.build, options.plugin, *options.only))
        return 0

    planted = abi.load(options.build / f"lib/lib{options.plugin}planted.so")
    kernels = [
        (k.contents.op.decode(), k.contents.variant.decode()) for k in planted.kernels[: planted.kernel_count]
    ]
    with ThreadPoolExecutor(4) as pool:
        failures = dict(zip(kernels, pool.map(lambda kernel: in_own_process(*kernel), kernels), strict=True))
    bugs = {variant: failure for (_, variant), failure in failures.items() if variant != "twin"}
    for variant, failure in bugs.items():
        print(f"{variant:30} {'caught: ' + failure if failure else 'missed'}")
    print(f"{sum(map(bool, bugs.values()))} of {len(bugs)} caught")
    twins = [
        f"{op}: {failure}" for (op, variant), failure in failures.items() if variant == "twin" and failure
    ]
    print(f"corrected twins that fail: {'; '.join(twins) or 'none'}")
    return 1 if twins else 0


if __name__ == "__main__":
    sys.exit(main())
