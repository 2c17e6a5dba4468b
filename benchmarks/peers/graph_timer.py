"""The harness's rotating-graph timer, for anything that runs on PyTorch's current stream."""

import math
import statistics
from collections.abc import Callable

import plugin_abi as abi
import torch
from plugin_host import Device, Problem
from torch_forms import Tensors, dtype_of, with_tables

REPLAYS = 9
LEAST_COPIES, MOST_COPIES = 4, 128
# Long enough for the host to enqueue a replay behind it.
HOLD_CYCLES = 1_000_000


def copies_for(device: Device, p: Problem) -> int:
    return min(max(math.ceil(3 * int(device.info.cache_bytes) / p.bytes), LEAST_COPIES), MOST_COPIES)


def rotating_buffers(device: Device, p: Problem, copies: int) -> list[Tensors]:
    """Sets of filled tensors. They share a table of which one launch reads only a part."""
    sets: list[Tensors] = [{} for _ in range(copies)]
    for spec in p.tensors:
        shared = spec.role == abi.INPUT and spec.size > 2 * p.bytes
        for seed, tensors in enumerate(sets):
            if shared and seed > 0:
                tensors[spec.name] = sets[0][spec.name]
                continue
            tensors[spec.name] = torch.empty(spec.shape, dtype=dtype_of(spec), device="cuda")
            if spec.role != abi.OUTPUT:
                device.fill(p, spec, tensors[spec.name].data_ptr(), seed)
    device.finish()
    return sets


def peer_inputs(p: Problem, tensors: Tensors) -> Tensors:
    return with_tables(p, {spec.name: tensors[spec.name] for spec in p.tensors if spec.role != abi.OUTPUT})


def median_us(enqueue: Callable[[], object]) -> float:
    times = []
    for _ in range(REPLAYS + 1):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        enqueue()
        stop.record()
        stop.synchronize()
        times.append(1e3 * start.elapsed_time(stop))
    return float(statistics.median(times[1:]))


def time_us(launch: Callable[[Tensors], object], sets: list[Tensors]) -> float:
    """The median time of one launch, in a graph with a launch on each set."""
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        launch(sets[0])
        stream.synchronize()
        graph.capture_begin()
        try:
            # Kept, or else PyTorch would give every launch the same output, which would stay in the cache.
            outputs = [launch(tensors) for tensors in sets]
        finally:
            graph.capture_end()
        return median_us(graph.replay) / len(outputs)


def copy_gb_per_s() -> float:
    """Outside a graph, where the driver copies faster than inside one."""
    size = 1 << 30
    source = torch.ones(size, dtype=torch.uint8, device="cuda")
    target = torch.empty_like(source)
    return 2e-3 * size / median_us(lambda: target.copy_(source))
