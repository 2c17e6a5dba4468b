"""The primitives and matrix products on inputs that span many tiles, and the references that judge them."""

import pytest

# Long enough that their references work in parts.
LONG = [
    "scan/dtype=i32 n=200001",
    "sort/dtype=i32 n=600001",
    "sort/dtype=i32 n=600001 pairs=1",
    "sort/dtype=f32 n=600001",
    "sort/dtype=int3 n=530001",
    "select/dtype=int3 n=250001",
    "run_length/dtype=u64 n=250001",
    "reduce_by_key/dtype=u64 n=250001 values=exact",
    "reduce/dtype=i32 n=1200001 operation=or",
]
SEVERAL_TILES = [
    "reduce/dtype=bf16 n=70001 offset=x:1",
    "scan/dtype=i32 n=140001 alias=y:x",
    "sort/dtype=i32 n=17001 pairs=1",
    "sort/dtype=int3 n=4500 pairs=1",
    "select/dtype=i32 n=110001",
    "run_length/dtype=u64 n=70001 runs=one",
    "reduce_by_key/dtype=u64 n=50001",
    "segmented_reduce/dtype=float3 segments=9 length=1100",
    "gemv/dtype=f16 n=5 k=16392",
    "gemm/dtype=bf16 m=131 n=133 k=24",
]


def filters(cases):
    return [word for case in cases for word in ("--filter", case)]


def test_long_inputs_pass_on_the_cpu(kernelgate):
    cases = kernelgate("check", "--plugin", "cpu", "--configs", "default", "--json", *filters(LONG)).json[
        "cases"
    ]
    assert [case["status"] for case in cases] == ["pass"] * len(LONG)


def test_every_configuration_is_clean_at_both_widths(kernelgate):
    done = kernelgate("check", "--plugin", "sim", "--configs", "all", "--json", *filters(SEVERAL_TILES))
    assert [case["status"] for case in done.json["cases"]] == ["pass"] * 2 * len(SEVERAL_TILES)


@pytest.mark.parametrize(
    ("variant", "case", "blamed"),
    [
        ("lost_carry", "scan/dtype=i32 n=200001", "y[100055]"),
        ("repeated_key", "sort/dtype=i32 n=600001", "sorted_keys[100055]"),
        ("repeated_key", "sort/dtype=i32 n=600001 pairs=1", "sorted_values[100055]"),
        ("swapped_tie", "sort/dtype=i32 n=600001 pairs=1", "belongs before"),
        ("swapped_tie", "sort/dtype=i32 n=100 pairs=1", "sorted_values["),
        ("low_halves", "run_length/dtype=u64 n=250001", "unique["),
        ("no_last", "reduce/dtype=i32 n=1200001 operation=or", "y[0]"),
    ],
)
def test_one_mistake_in_a_long_input_is_found(kernelgate, build, variant, case, blamed):
    plugin = build / "tests/libfaultyprimitives.so"
    done = kernelgate(
        "check", "--plugin", plugin, "--variant", variant, "--filter", case, "--shrink", 0, code=1
    )
    assert blamed in done.text
