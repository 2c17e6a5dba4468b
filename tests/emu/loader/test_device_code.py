"""printf, assert, variables and source lines, in code objects of each kind that clang makes."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from ..hip_module import launch, run_on_emulator

SOURCE = Path(__file__).parent / "device_code.hip"
# The device, the target and the flags. Each build differs from the usual one in several ways at once.
BUILDS = {
    "usual": ("gfx942", "gfx942", []),
    "bare": ("gfx1100", "gfx11-generic", ["-g0", "--offload-compress", "-mprintf-kind=buffered"]),
    "old": ("gfx90a", "gfx90a:xnack-", ["-g", "-mcode-object-version=4"]),
    "unoptimised": ("gfx1201", "gfx1201", ["-O0"]),
    "generic": ("gfx950", "gfx9-4-generic", ["-fgpu-rdc"]),
}
QUICK = ["usual", "bare", "old"]
in_every_build = pytest.mark.parametrize(
    "kind", [kind if kind in QUICK else pytest.param(kind, marks=pytest.mark.long) for kind in BUILDS]
)


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    return f"{SOURCE.name}:{1 + [line.endswith(f'here: {mark}') for line in lines].index(True)}"


@pytest.fixture
def run(emulate, hip_program):
    def in_build(kind, *scenario, **how):
        device, target, flags = BUILDS[kind]
        return emulate(hip_program(SOURCE, [target], flags), *scenario, device=f"emu-{device}", **how)

    return in_build


@pytest.fixture
def finding(run):
    def only(kind, scenario):
        (kernel,) = run(kind, scenario, options=["--json"], code=1).json["kernels"]
        (found,) = kernel["findings"]
        return found

    return only


@in_every_build
def test_printf_comes_before_what_the_host_prints_next(run, kind):
    *lines, last = run(kind, "prints").stdout.splitlines()
    rest = "a string that is longer than the 56 bytes of one packet's payload| 2.50|-1099511627776|k"
    assert sorted(lines) == [f"{who}: {rest}" for who in ("0.0", "0.33", "1.0", "1.33")]
    assert last == "the host"


@pytest.mark.parametrize("kind", ["usual", "bare"])
def test_every_thread_prints_once(run, kind):
    assert sorted(map(int, run(kind, "prints_much").stdout.split())) == list(range(40 * 256))


@in_every_build
@pytest.mark.parametrize("scenario", ["variables", "hidden_arguments", "grid_sync", "host_rounds_otherwise"])
def test_right_uses_give_no_finding(run, kind, scenario):
    assert "with 0 findings" in run(kind, scenario).stderr


@in_every_build
def test_a_failed_assert_is_quoted(finding, kind):
    found = finding(kind, "asserts")
    assert "`static_cast<int>(threadIdx.x) < limit' failed" in found["title"] + found["detail"]
    assert found["where"] == line_of("assert") or kind == "bare"


@in_every_build
def test_an_overrun_names_the_variable_and_the_place(finding, kind):
    found = finding(kind, "overruns")
    assert found["detail"].startswith("counts[3] (byte 12) is 4 bytes past the end")
    if kind == "bare":
        assert re.fullmatch(r"overrun\+0x[0-9a-f]+", found["where"])
    else:
        assert found["detail"].endswith(f"at {line_of('put')} (from {line_of('overrun')})")


def test_the_tail_of_a_wide_scalar_load_is_out_of_bounds_only_if_it_is_used(run, finding):
    assert "with 0 findings" in run("usual", "sums_three").stderr
    found = finding("usual", "sums_four")
    assert (found["check"], found["where"]) == ("bounds", line_of("wide load"))


def test_a_race_on_a_variable_is_found(finding):
    found = finding("usual", "races")
    assert (found["check"], found["where"]) == ("race", line_of("race"))
    assert found["detail"].startswith("counts[0]")


def test_a_kernel_may_not_write_a_constant(finding):
    assert finding("usual", "writes_a_constant")["detail"].startswith("scales[1] (byte 4) is read-only")


@pytest.mark.parametrize("size", [16, 100_000])
def test_malloc_gives_no_verdict(run, size):
    (kernel,) = run("usual", "allocates", size, options=["--json"], code=3).json["kernels"]
    assert kernel["findings"] == []
    assert "malloc or new in device code" in kernel["unsupported"][0]["detail"]


def test_coverage_counts_the_functions_of_a_program(build, emulator, hip_program):
    def coverage(arch):
        command = [build / "bin/emu_coverage", arch, hip_program(SOURCE)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    done = coverage("gfx942")
    assert done.returncode == 0
    assert re.fullmatch(r"(\d\d) of \1 functions for gfx942 use only implemented instructions\n", done.stdout)
    refused = coverage("gfx1100")
    assert (refused.returncode, "no code for gfx1100, only for gfx942" in refused.stderr) == (2, True)


def test_an_instruction_that_is_lacking_is_listed_and_gives_no_verdict(
    program, build, emulator, rocm, tmp_path
):
    source = """extern "C" __attribute__((global)) void plain() {}
extern "C" __attribute__((global)) void textured() { asm("image_load v0, v0, s[0:7] dmask:1 dim:1D"); }"""
    words = [rocm["compiler"], "-x", "hip", "-", "--offload-arch=gfx1100", "--offload-device-only", "-O2"]
    code = tmp_path / "code"
    subprocess.run([*words, "-nogpuinc", "-nogpulib", "-o", code], input=source, text=True, check=True)

    listed = subprocess.run([build / "bin/emu_coverage", "gfx1100", code], capture_output=True, check=False)
    assert listed.returncode == 1
    assert listed.stdout.startswith(b"textured: image_load\n")
    assert b"1 of 2 functions" in listed.stdout

    launches = [launch(kernel, [1], 32, []) for kernel in ("plain", "textured")]
    done, _ = run_on_emulator(program, "gfx1100", code.read_bytes(), launches, tmp_path)
    plain, textured = json.loads(done.stdout)["kernels"]
    assert (done.returncode, plain["status"], textured["status"]) == (3, "pass", "unsupported")
    assert "image_load" in textured["reason"]


def test_a_waiver_names_a_function_with_its_namespaces_even_if_it_is_inlined(
    kernelgate, emulator, rocm, cache
):
    words = [
        "--plugin",
        "emu",
        "--arch",
        "gfx942",
        "--filter",
        "silu_mul/dtype=f32 rows=2 cols=70",
        "--shrink",
        "0",
    ]
    done = kernelgate(
        "check",
        SOURCE.with_name("waived.hip"),
        *words,
        "--json",
        code=1,
        env={"KERNELGATE_CACHE": str(cache)},
    )
    failures = {(failure["variant"], failure["check"]) for failure in done.json["failures"]}
    assert failures == {("other_namespace", "race"), ("other_variable", "race")}
    passed = {case["variant"] for case in done.json["cases"] if case["status"] == "pass"}
    assert passed == {"by_kernel", "by_helper", "by_short_name"}
