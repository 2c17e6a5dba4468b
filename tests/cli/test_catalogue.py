"""Every bundled op passes its quick level on each backend that needs no GPU."""

import pytest


@pytest.mark.parametrize(("backend", "devices"), [("cpu", 1), ("sim", 2)])
def test_every_op_passes_the_quick_level(kernelgate, root, backend, devices):
    cases = kernelgate("check", "--plugin", backend, "--json").json["cases"]
    verified = {(case["op"], case["arch"]) for case in cases if case["evidence"]}
    ops = {entry["op"] for entry in kernelgate("list", "--plugin", backend, "--json").json["ops"]}
    assert len(ops) >= len(list(root.glob("suites/*.cpp")))
    assert {op for op, _ in verified} == ops
    assert len(verified) == devices * len(ops)


@pytest.mark.parametrize(
    "case",
    [
        "rms_norm/dtype=bf16 rows=65600 cols=64 pad=x:33024+y:33024",
        "cast/dtype=e4m3fn to=f32 rows=422708 cols=5120",
    ],
)
def test_a_huge_case_has_a_verdict_in_every_configuration_on_the_simulator(kernelgate, case):
    found = kernelgate(
        "check", "--plugin", "sim", "--device", "wave32", "--filter", case, "--configs", "all", "--json"
    )
    assert [one["status"] for one in found.json["cases"]] == ["pass"]
