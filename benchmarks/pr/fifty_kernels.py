"""How long `pr` takes to judge a change to one kernel of fifty, with no GPU and a warm cache.

Usage: fifty_kernels.py PROGRAM NEW-FOLDER [options of pr]
"""

import json
import subprocess
import sys
import time
from pathlib import Path

KERNELS = 50
HEADER = """#pragma once
#include <cuda_runtime.h>
#include <kernelgate/kernel.hpp>
__device__ inline float silu(float x) { return x / (1 + expf(-x)); }
"""
SOURCE = """#include "common.cuh"
namespace {{
__global__ void gate_{number}(const float* x, const float* y, float* z, long count) {{
  const long i = blockIdx.x * {threads}L + threadIdx.x;
  if (i < count) z[i] = silu(x[i]) * y[i];
}}
void launch(const kg::Call& call) {{
  const long count = call.tensor("z").count();
  if (count == 0) return;
  gate_{number}<<<(count + {threads} - 1) / {threads}, {threads}, 0, call.stream()>>>(
      call.tensor("x").data<float>(), call.tensor("y").data<float>(), call.tensor("z").data<float>(), count);
}}
KG_KERNEL("silu_mul", "gate_{number}", launch).only("dtype", {{"f32"}}).only("limit", {{0}}).contiguous();
}}
"""
CHANGES = [
    ("the first run, which fills the cache", "i < count", "count > i", 0),
    ("a right change to a kernel", "silu(x[i]) * y[i]", "y[i] * silu(x[i])", 0),
    ("a wrong change to a kernel", "* y[i]", "* -y[i]", 1),
    ("a wrong change to a launcher", " - 1) /", " - 2) /", 1),
]


def make_repository(folder: Path) -> None:
    folder.mkdir()
    (folder / "common.cuh").write_text(HEADER)
    for number in range(KERNELS):
        (folder / f"gate_{number}.cu").write_text(SOURCE.format(number=number, threads=64 * (1 + number % 8)))
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost"]
    for words in (["init", "-q"], ["add", "."], [*identity, "commit", "-q", "-m", "Fifty kernels"]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def main(program: Path, folder: Path, options: list[str]) -> None:
    make_repository(folder)
    file = folder / "gate_17.cu"
    original = file.read_text()
    for name, old, new, expected in CHANGES:
        file.write_text(original.replace(old, new))
        start = time.monotonic()
        words = [str(program), "pr", "HEAD", "--json", *options]
        done = subprocess.run(words, cwd=folder, capture_output=True, check=False)
        if done.returncode != expected:
            sys.exit(f"{name}: it exits with {done.returncode}\n{done.stderr.decode()}")
        found = json.loads(done.stdout)
        states = {one["kernel"]: one["state"] for one in found["kernels"] if one["state"] != "unchanged"}
        print(f"{name}: {found['verdict']} in {time.monotonic() - start:.0f} s, {states}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
