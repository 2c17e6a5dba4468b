"""Times every variant of the cuda plugin beside PyTorch eager and torch.compile, with one timer."""

import csv
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from check_references import check_references
from graph_timer import copies_for, copy_gb_per_s, peer_inputs, rotating_buffers, time_us
from plugin_host import Device, Launcher, Problem
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch_forms import FORMS, Form, Tensors, form_of

ROUNDS = 3
PYTORCH = ("eager", "compile")
ATTENTION = {"flash": SDPBackend.FLASH_ATTENTION, "cudnn": SDPBackend.CUDNN_ATTENTION}
LIBRARIES = ("cub", "cublas", *ATTENTION)
# PyTorch's kernels never start early, so ours are also timed without that.
IN_TURN = "in_turn"
# torch.compile hands these to the library that eager calls.
NOT_COMPILED = ("gemm", "sort", "hadamard", "attention", "gemm_fp8")

Configs = dict[tuple[str, str], dict[str, str]]


@dataclass
class Row:
    op: str
    case: str
    bytes: float
    times: dict[str, float]

    def best(self, names: tuple[str, ...]) -> float | None:
        return min((self.times[name] for name in names if name in self.times), default=None)

    @property
    def ours(self) -> float:
        return min(time for name, time in self.times.items() if name not in (*PYTORCH, *LIBRARIES, IN_TURN))

    @property
    def speedup(self) -> float | None:
        peer = self.best(PYTORCH)
        return peer / self.ours if peer else None


def tuned_configs(build: Path, out: Path, filters: list[str]) -> Configs:
    """For each timed case, the configuration of each variant. Tuning stored under `out` is reused."""
    words = [
        str(build / "bin/kernelgate"),
        "tune",
        "--plugin",
        "cuda",
        "--device",
        "0",
        "--json",
        "--out",
        str(out),
    ]
    done = subprocess.run(
        words + [f"--filter={f}" for f in filters], capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        print(done.stderr, file=sys.stderr)
        sys.exit(done.returncode)
    configs: Configs = {}
    for entry in json.loads(done.stdout)["tuned"]:
        configs.setdefault((entry["op"], entry["case"]), {})[entry["variant"]] = entry["config"]
    return configs


def compiled(form: Form) -> Form:
    from torch._inductor import config

    # Its choice of block sizes is made again on a quiet GPU, not taken from the workers.
    config.autotune_local_cache = False
    config.compile_threads = 1
    warnings.filterwarnings("ignore", module="torch._inductor")
    torch.compiler.reset()
    result: Form = torch.compile(form, dynamic=False, fullgraph=True)
    return result


def with_backend(form: Form, backend: SDPBackend) -> Form:
    def forced(tensors: Tensors) -> Tensors:
        with sdpa_kernel(backend):
            return form(tensors)

    return forced


def fill_compile_cache(build: Path, op: str, case: str) -> None:
    p = Problem(build, op, case)
    if form := form_of(p):
        compiled(form)(peer_inputs(p, rotating_buffers(Device(build, "cuda"), p, 1)[0]))
        torch.cuda.empty_cache()


def launch_of(device: Device, p: Problem, variant: str, config: str) -> Callable[[Tensors], object]:
    launcher = Launcher(device.plugin, device, p, variant, config)
    workspace = torch.empty(launcher.workspace_bytes, dtype=torch.uint8, device="cuda")

    def launch(tensors: Tensors) -> None:
        addresses = [tensors[spec.name].data_ptr() for spec in p.tensors]
        launcher(addresses, workspace.data_ptr(), torch.cuda.current_stream().cuda_stream)

    return launch


def time_case(device: Device, p: Problem, variants: dict[str, str], with_compile: bool) -> Row:
    sets = rotating_buffers(device, p, copies_for(device, p))
    field = {variant: (launch_of(device, p, variant, config), sets) for variant, config in variants.items()}
    if "early=1" in (config := variants.get("portable", "")):
        field[IN_TURN] = (launch_of(device, p, "portable", config.replace("early=1", "early=0")), sets)
    if form := form_of(p):
        inputs = [peer_inputs(p, tensors) for tensors in sets]
        field["eager"] = (form, inputs)
        if p.op == "attention":
            field |= {name: (with_backend(form, backend), inputs) for name, backend in ATTENTION.items()}
        if with_compile and p.op not in NOT_COMPILED:
            field["compile"] = (compiled(form), inputs)
    # In turn and with a fresh graph each time, so that neither the order nor one graph's luck decides.
    rounds = [{name: time_us(*entry) for name, entry in field.items()} for _ in range(ROUNDS)]
    return Row(p.op, p.case, p.bytes, {name: min(times[name] for times in rounds) for name in field})


def line_of(row: Row, copy_rate: float) -> str:
    times = [row.ours, *map(row.times.get, (IN_TURN, *PYTORCH)), row.best(LIBRARIES), row.speedup]
    cells = [f"{time:.2f}" if time else "" for time in times]
    return f"| {row.op} | {row.case} | {' | '.join(cells)} | {0.1 * row.bytes / row.ours / copy_rate:.0f}% |"


def write_csv(path: Path, device: Device, rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["device", "op", "case", "variant", "time_us", "bytes"])
        for row in rows:
            writer.writerows(
                [device.info.name.decode(), row.op, row.case, name, f"{time:.3f}", f"{row.bytes:.0f}"]
                for name, time in row.times.items()
            )


def compare(build: Path, out: Path, filters: list[str], with_compile: bool) -> bool:
    configs = tuned_configs(build, out, filters)
    to_compile = [key for key in configs if with_compile and key[0] in FORMS and key[0] not in NOT_COMPILED]
    with ProcessPoolExecutor(min(os.cpu_count() or 1, 14), multiprocessing.get_context("spawn")) as pool:
        jobs = [pool.submit(fill_compile_cache, build, *key) for key in to_compile]
        references_agree = check_references(build)
        for job in jobs:
            job.result()

    torch.cuda.init()
    device = Device(build, "cuda")
    copy_rate = copy_gb_per_s()
    print(
        f"\n{device.info.name.decode()}, PyTorch {torch.__version__}; "
        f"a copy of 1 GiB moves {copy_rate:.0f} GB/s\n"
    )
    print(
        "| Op | Case | Ours, us | With early=0 | Eager | Compiled | Best library | PyTorch / ours | Of copy |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    rows = []
    for (op, case), variants in configs.items():
        rows.append(time_case(device, Problem(build, op, case), variants, with_compile))
        print(line_of(rows[-1], copy_rate), flush=True)
        if rows[-1].bytes > 1e8:
            torch.cuda.empty_cache()
    write_csv(out / "peers.csv", device, rows)
    if speedups := [row.speedup for row in rows if row.speedup]:
        print(
            f"\nAgainst the better PyTorch form: "
            f"{statistics.geometric_mean(speedups):.2f} times as fast in "
            f"geometric mean, and {min(speedups):.2f} at worst."
        )
    return references_agree
