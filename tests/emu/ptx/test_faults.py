"""The checks on PTX."""

import json

import pytest

from ..cuda_module import run_on_emulator
from .async_trials import WAIT, expecting
from .faults import FAULTS, FETCH, MULTIPLIED, PRODUCT, Fault


def skipping_warp(warp):
    """One warp of a wgmma does not wait for the copy of B. A is in registers."""
    product = PRODUCT.replace("%matrix, %matrix, 0;", "{%r0, %r0, %r0, %r0}, %matrix, 0;")
    skip = "shr.u32 %r2, %thread, 5; setp.eq.u32 %p1, %r2, ?; @%p1 bra over;"
    return Fault(
        "wait race", f"{expecting(2048)} {FETCH} {skip} {WAIT} over: {product} {MULTIPLIED}", str(warp), "9"
    )


CASES = FAULTS | {f"warp {warp} of a wgmma does not wait": skipping_warp(warp) for warp in range(4)}


@pytest.mark.parametrize("title", CASES)
def test_the_fault_is_found_and_its_twin_passes(program, emulator, tmp_path, title):
    fault = CASES[title]
    done, _ = run_on_emulator(program, "sm_90", [fault.launch(False), fault.launch(True)], tmp_path)
    rows = {row["kernel"]: row for row in json.loads(done.stdout)["kernels"]}
    assert rows["right"]["status"] == "pass", done.stderr
    assert {finding["check"] for finding in rows["faulty"]["findings"]} & set(fault.check.split()), (
        done.stderr
    )
