"""HIP's API on the emulator, through a program that tests what each call does."""

import ctypes
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCE = HERE / "right_uses.hip"
SCENARIOS = sorted(set(re.findall(r"^SCENARIO\((\w+)\)", SOURCE.read_text(), re.MULTILINE)) - {"modules"})


@pytest.fixture
def right_uses(hip_program):
    return hip_program(SOURCE, archs=["gfx942", "gfx1100"])


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_right_use_passes(emulate, right_uses, scenario):
    assert "with 0 findings" in emulate(right_uses, scenario).stderr


def test_a_module_launches_in_every_way(emulate, right_uses, tmp_path):
    bundle = tmp_path / "bundle"
    subprocess.run(["objcopy", "-O", "binary", "--only-section=.hip_fatbin", right_uses, bundle], check=True)
    assert "1 kernel ran" in emulate(right_uses, "modules", bundle).stderr


@pytest.mark.parametrize(
    ("device", "properties"),
    [
        ("emu-gfx942", "AMD Instinct MI300X (emulated)|gfx942:sramecc+:xnack-|64|304\n"),
        ("emu-gfx1100", "Radeon RX 7900 XTX (emulated)|gfx1100|32|48\n"),
    ],
)
def test_the_device_is_the_chosen_card(emulate, right_uses, device, properties):
    assert emulate(right_uses, "properties", device=device).stdout == properties


def exported(library):
    lines = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True).splitlines()
    return {line.split()[2].split("@")[0]: line.split()[1] for line in lines}


def test_the_emulator_exports_all_of_hip_and_nothing_else(emulator, rocm):
    real, own = exported(rocm["runtime"]), exported(emulator)
    assert {name for name, kind in real.items() if kind != "A" and not name.startswith("hiprtc")} <= set(own)
    assert {
        name for name in own if not re.match(r"(__|_Z24)?(hip|cuda|cu)[A-Z]|amd_dbgapi_|kernelgate_", name)
    } == set()
    versions = {name for name, kind in real.items() if kind == "A"}
    for stand_in in ("libamdhip64.so", "libamdhip64.so.6", "libamdhip64.so.7"):
        assert versions <= set(exported(emulator.parent / "emu" / stand_in))


def test_each_error_has_rocms_name_and_number(emulator, rocm):
    header = Path(rocm["headers"], "hip/hip_runtime_api.h").read_text()
    names = {}
    for name, number in re.findall(r"^ +(hipSuccess|hipError\w+) =\s+(\d+)", header, re.MULTILINE):
        names.setdefault(int(number), name)
    name_of = ctypes.CDLL(emulator).hipGetErrorName
    name_of.restype = ctypes.c_char_p
    assert len(names) > 70
    assert {number: name_of(number).decode() for number in names} == names


def test_the_types_have_rocms_layouts_and_numbers(root, build, rocm):
    folders = [root / "plugins", build / "include", rocm["headers"]]
    words = ["g++", "-std=c++20", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", *(f"-I{one}" for one in folders)]
    done = subprocess.run([*words, HERE / "hip_layouts.cpp"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def test_the_hip_plugins_own_services_work(emulate, build):
    if not (build / "lib/libhipkernels.so").exists():
        pytest.skip("the hip plugin was not built")
    # An emulated card has no telemetry, and the test of guarded memory overruns it on purpose.
    others = "--gtest_filter=*Device*/hip:-*DescribesItself*:*GuardedMemory*:*FillsTheSameBits*"
    done = emulate(build / "bin/gpu_test", others)
    assert "[  PASSED  ] 7 tests" in done.stdout, done.text
    done = emulate(build / "bin/gpu_test", "--gtest_filter=*GuardedMemory*/hip", code=1)
    assert "[  PASSED  ] 1 test" in done.stdout, done.text
    assert "write out of bounds" in done.stderr
