"""For benchmarks/emu: prints the seconds of the quickest launch of Triton's fp16 matmul.

python -m tests.emu.triton.time_matmul PROGRAM FOLDER SIDE TIMES ARCH
"""

import sys
from pathlib import Path

from .workloads import matmul

program, folder, side, times = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
workload = matmul(sys.argv[5], side, side, side, tile=128)
done, seconds, output = workload.run(program, folder, times=times)
if done.returncode != 0 or not workload.is_right(output):
    sys.exit(f"Triton's matmul failed:\n{done.stdout}{done.stderr}")
print(min(seconds))
