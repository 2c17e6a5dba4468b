"""Kernels in C++, judged by the bundled ops as examples/python writes them in PyTorch."""

import ast
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/python/bundled_ops.py"
OPS = ["rms_norm", "softmax", "silu_mul", "argmax", "index", "store", "scan", "sort", "cast"]


def test_each_takes_at_most_fifteen_lines():
    functions = [node for node in ast.parse(EXAMPLE.read_text()).body if isinstance(node, ast.FunctionDef)]
    lengths = {node.name: node.end_lineno - node.decorator_list[0].lineno + 1 for node in functions}
    assert len(lengths) == len(OPS) and max(lengths.values()) <= 15, lengths


@pytest.mark.parametrize(
    ("plugin", "ops", "least_caught"),
    [
        ("libcpuplanted.so", ["softmax", "argmax"], 4),
        pytest.param("libsimplanted.so", OPS, 50, marks=pytest.mark.long),
    ],
)
def test_they_give_the_verdicts_of_the_suites_on_the_planted_bugs(job, build, plugin, ops, least_caught):
    def verdicts(*words):
        filters = [f"--filter={op}" for op in ops]
        cases = job(
            "check", "--plugin", build / "lib" / plugin, "--fail-fast", "--shrink", "0", *filters, *words
        ).summary["cases"]
        kernels = [((one["arch"], one["op"], one["variant"]), one["status"]) for one in cases]
        failed = {kernel for kernel, status in kernels if status in ("fail", "crash", "hang")}
        return failed, {kernel for kernel, status in kernels if status == "pass"} - failed

    failed, passed = verdicts()
    assert verdicts("--suite", EXAMPLE) == (failed, passed)
    assert len(failed) >= least_caught and any(variant == "twin" for _, _, variant in passed)
