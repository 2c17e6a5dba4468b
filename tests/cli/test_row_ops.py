"""The row kernels on the simulator, in every configuration, at shapes that reach each of their paths."""

import pytest

CASES = {
    "index": [
        "dtype=bf16 rows=70 cols=520 table_rows=11 masked=1",
        "dtype=f16 rows=5 cols=2051 table_rows=3 index=i64",
    ],
    "store": ["dtype=bf16 rows=70 cols=520 spare=3 skip=1", "dtype=f32 rows=3 cols=2051 spare=0"],
    "rms_norm": ["dtype=bf16 rows=33 cols=1032", "dtype=f32 rows=2 cols=4099 residual=1 alias=y:x"],
    "gated_rms_norm": ["dtype=bf16 rows=133 cols=128", "dtype=f16 rows=2 cols=4099 gate_first=1"],
    "silu_mul": ["dtype=bf16 rows=9 cols=2056 fused=y:x", "dtype=f32 rows=3 cols=769 limit=3"],
    "rope": [
        "dtype=bf16 tokens=5 heads=19 dim=256 kv_heads=4 rotary_pct=25 norm=1",
        "dtype=f16 tokens=41 heads=19 dim=128 kv_heads=1 fused=k:q",
        "dtype=bf16 tokens=130 heads=12 dim=96 kv_heads=4 rotary_pct=50 style=gptj alias=q_out:q",
        "dtype=f16 tokens=65 heads=12 dim=96 kv_heads=4 rotary_pct=50 norm=1 fused=k:q",
        "dtype=f32 tokens=3 heads=5 dim=301 style=gptj rotary_pct=50 norm=1 alias=q_out:q",
    ],
    "softmax": [
        "dtype=bf16 rows=33 cols=520",
        "dtype=f32 rows=7 cols=2051 values=masked alias=y:x",
        "dtype=f16 rows=5 cols=16392 values=zeros",
    ],
    "argmax": ["dtype=bf16 rows=33 cols=520 values=ties", "dtype=f32 rows=5 cols=10243 values=special"],
    "hadamard": ["dtype=f16 rows=9 cols=640 pad=x:8", "dtype=f32 rows=3 cols=128 offset=y:1"],
    "cast": ["dtype=bf16 to=e4m3fnuz rows=9 cols=2056 boundaries=1", "dtype=e5m2 to=f32 rows=3 cols=769"],
    "exl3_codebook": ["count=20000 book=2", "count=2051"],
    "exl3_reconstruct": ["k=48 n=384 bits=7 book=2", "k=16 n=128 bits=1 offset=packed:1"],
}


@pytest.mark.parametrize("op", CASES)
def test_every_configuration_is_clean_at_both_widths(kernelgate, op):
    filters = [f"--filter={op}/{case}" for case in CASES[op]]
    cases = kernelgate("check", "--plugin", "sim", "--configs", "all", "--json", *filters).json["cases"]
    assert sorted((case["arch"], case["status"]) for case in cases) == [
        (width, "pass") for width in ("wave32", "wave64") for _ in CASES[op]
    ]
