"""Checks the suites' references against PyTorch and NumPy in fp64, wherever they have the op."""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import plugin_abi as abi
import torch
from numpy.typing import NDArray
from plugin_host import Bytes, Device, Problem
from suite_reference import expectations, numbers
from torch_forms import Form, Tensors, dtype_of, form_of, with_tables

Arrays = dict[str, NDArray[Any]]

FLOATS = ("f32", "f16", "bf16")
ALL_FLOATS = (*FLOATS, "e4m3fn", "e4m3fnuz", "e5m2")
NORMS = ("", "weight=0", "bias=1 scale=3")
ROPES = ("", "kv_heads=2 rotary_pct=25 norm=1", "style=gptj rotary_pct=50")
ATTENTIONS = ("", "group=4 window=3 has_lse=1", "softcap=2 has_sinks=1 has_lse=1 marked=1")
OPTIONS = {
    "index": ["rows=9 cols=33 table_rows=11 " + more for more in ("", "index=i64 masked=1")],
    "store": ["rows=9 cols=33 spare=3 " + more for more in ("", "skip=1")],
    "rms_norm": ["rows=6 cols=769 " + more for more in (*NORMS, "residual=1")],
    "gated_rms_norm": ["rows=6 cols=129 " + more for more in (*NORMS, "gate_first=1")],
    "silu_mul": ["rows=6 cols=129", "rows=6 cols=129 limit=3"],
    "rope": ["tokens=5 heads=3 dim=80 " + more for more in ROPES],
    "softmax": ["rows=6 cols=769"],
    "argmax": ["rows=12 cols=769"],
    "hadamard": ["rows=3 cols=256", "rows=3 cols=256 scale=3"],
    "cast": [f"to={to} rows=1 cols=4096 boundaries={flag}" for to in ALL_FLOATS for flag in (0, 1)],
    "gemv": ["n=9 k=129"],
    "gemm": ["m=5 n=9 k=129"],
    "reduce": [f"n=1001 operation={name}" for name in ("sum", "min", "max")],
    "scan": ["n=1001", "n=1001 inclusive=1"],
    "sort": ["n=1001", "n=1001 pairs=1"],
    "attention": [
        f"queries={queries} keys=9 batch=3 kv_heads=2 dim=16 causal={causal} {more}"
        for queries in (5, 9, 12)
        for causal in (0, 1)
        for more in (*ATTENTIONS, "ragged=1 has_lse=1")
    ],
    "paged_attention": [
        f"sequences=12 keys=21 page_size=5 spare=1 kv_heads=2 dim=16 {more}"
        for more in (
            *ATTENTIONS,
            "group=4 filled=1",
            "cache=e4m3fn layout=hnd",
            "cache=e5m2",
            "cache=e4m3fnuz",
        )
    ],
    "gemm_w4a16": [
        f"m=5 k=160 n=24 packing={packing} {more}"
        for packing in ("gptq", "awq")
        for more in ("", "group=32", "group=0 zeros=0")
    ],
    "gemm_fp8": [f"m=5 k=272 n=131 scales={scales}" for scales in ("tensor", "row", "block")],
    "quantize": [f"rows=6 size=70 groups=3 to={to}" for to in ("e4m3fn", "i8", "e4m3fnuz", "mxfp4")],
    "moe_route": [
        "tokens=12 experts=40 " + more
        for more in ("", "top_k=8 renormalize=1", "scoring=sigmoid has_bias=1 renormalize=1")
    ],
    "moe_align": [
        "tokens=70 experts=12 " + more for more in ("", "top_k=8 load=few skip=1", "load=one block=64")
    ],
    "causal_conv1d": [
        f"channels=5 steps={steps} batch=2 {more}"
        for steps in (1, 2, 19)
        for more in ("has_bias=1 silu=1", "has_state=1", "width=2 channels_last=1 has_state=1")
    ],
}
DTYPES = {"cast": ALL_FLOATS, "reduce": ("i32", *FLOATS), "scan": ("i32",), "sort": ("i32", "f32")}
DTYPES |= dict.fromkeys(("attention", "paged_attention", "gemm_w4a16"), ("f16", "bf16"))
DTYPES |= {"gemm_fp8": ("e4m3fn", "e4m3fnuz"), "moe_align": ("i32", "i64")}
# Ordinary data, then zeros, a wide range, ties, and infinities and NaN, where the suite has them.
VALUE_SETS = (0, 1, 8, 32, 64)


def numpy_form(p: Problem) -> Form | None:
    def in_order(a: Arrays) -> Arrays:
        order = np.argsort(a["keys"], kind="stable")
        return {f"sorted_{name}": array[order] for name, array in a.items()}

    forms: dict[str, Callable[[Arrays], Arrays]] = {
        "argmax": lambda a: {"index": a["x"].argmax(-1)},
        "gemv": lambda a: {"y": a["w"] @ a["x"]},
        "gemm": lambda a: {"y": a["x"] @ a["w"].T},
        "sort": in_order,
        "scan": lambda a: {"y": a["x"].cumsum(dtype=np.int32) - (0 if p.flag("inclusive") else a["x"])},
    }
    if p.op == "index" and p.keys["dtype"] != "bf16" and not p.flag("masked"):
        forms["index"] = lambda a: {"out": a["table"][a["idx"]]}
    if p.op == "cast" and {p.keys["dtype"], p.keys["to"]} <= {"f32", "f16"}:
        forms["cast"] = lambda a: {"y": a["x"].astype(f"f{p.tensors[1].width}")}
    if p.op == "reduce":
        ufunc: Any = {"sum": np.add, "min": np.minimum, "max": np.maximum}[p.keys["operation"]]
        forms["reduce"] = lambda a: {"y": ufunc.reduce(a["x"], keepdims=True, dtype=a["x"].dtype)}

    def on_tensors(t: Tensors) -> Tensors:
        with np.errstate(all="ignore"):
            arrays = forms[p.op]({name: tensor.numpy() for name, tensor in t.items()})
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    return on_tensors if p.op in forms else None


def bytes_of(tensor: torch.Tensor) -> Bytes:
    data: Bytes = tensor.contiguous().flatten().view(torch.uint8).numpy().copy()
    return data


def disagreement(host: Device, p: Problem, form: Form, values: int) -> str:
    """The first run of elements where the reference and the form differ, or nothing."""
    given, inputs = {}, {}
    for spec in p.tensors:
        if spec.role != abi.OUTPUT:
            tensor = torch.empty(spec.shape, dtype=dtype_of(spec))
            host.fill(p, spec, tensor.data_ptr(), 1, values)
            inputs[spec.name] = bytes_of(tensor)
            given[spec.name] = tensor.double() if tensor.is_floating_point() and not spec.exact else tensor
    outputs = form(with_tables(p, given))
    results = {s.name: bytes_of(outputs[s.name].to(dtype_of(s))) for s in p.tensors if s.role != abi.INPUT}

    runs = expectations(p, inputs, results)
    for run in runs:
        name, width = run.spec.name, run.spec.width
        if run.bits is not None:
            agree = np.array_equal(run.bits, results[name][run.span.start * width : run.span.stop * width])
        else:
            theirs = outputs[name].flatten()[run.span].double().numpy()
            slack = 0 if run.magnitudes is None else 1e-12 * run.magnitudes
            with np.errstate(invalid="ignore"):
                agree = bool(np.all((theirs == run.values) | (np.abs(theirs - run.values) <= slack)))
        if not agree:
            shown = numbers(run.spec, results[name])[run.span][:4]
            return f"{name}[{run.span.start}...] is {shown}, not {run.values[:4]}"
    return "" if runs else "the reference expects nothing"


def trials(build: Path) -> Iterator[tuple[Problem, str, Form, int]]:
    for op, options in OPTIONS.items():
        for case in (f"dtype={dtype} {more}" for dtype in DTYPES.get(op, FLOATS) for more in options):
            p = Problem(build, op, case)
            sets = [bit for bit in VALUE_SETS if bit == 0 or any(s.fill.values & bit for s in p.tensors)]
            for peer, form in (("PyTorch", form_of(p)), ("NumPy", numpy_form(p))):
                yield from ((p, peer, form, values) for values in sets if form is not None)


def check_references(build: Path) -> bool:
    host = Device(build, "cpu")
    counts = {"PyTorch": 0, "NumPy": 0}
    wrong = 0
    for p, peer, form, values in trials(build):
        counts[peer] += 1
        if difference := disagreement(host, p, form, values):
            wrong += 1
            print(f"DIFFERS from {peer}: {p.op}/{p.case}, value set {values}: {difference}")
    print(
        f"References of {len(OPTIONS)} ops: "
        f"{counts['PyTorch']} comparisons with PyTorch {torch.__version__}, "
        f"{counts['NumPy']} with NumPy {np.__version__}, {wrong} differ",
        flush=True,
    )
    return wrong == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="the build or install folder")
    sys.exit(0 if check_references(parser.parse_args().build) else 1)
