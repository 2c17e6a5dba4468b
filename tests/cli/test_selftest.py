"""The planted bugs, on the devices that every machine has."""

import json
import subprocess

import pytest

# The bugs that only NVIDIA's devices have, with the emulator's checks.
ON_NVIDIA = {
    "reads-before-waiting": "race",
    "cp-async-not-awaited": "wait",
    "cp-async-no-barrier": "wait",
    "tma-not-awaited": "wait",
    "wgmma-not-awaited": "wait",
    "wgmma-source-overwritten": "wait",
    "tma-source-overwritten": "wait",
    "no-proxy-fence": "race",
    "mbarrier-never-completes": "hang",
}
# Where a bug stands for one mechanism, that one must be what catches it.
CHECKS = {
    "every-lane-stores": "race",
    "scratch-reused": "race",
    "barrier-in-uneven-loop": "barrier",
    "shuffle-in-branch": "mask",
    "rows-on-grid-y": "launch",
    "no-shared-opt-in": "launch",
    "destination-assumed-aligned": "alignment",
    "empty-grid": "launch",
    "default-stream": "stream",
    "escapes-capture": "graph",
    "masked-row-unwritten": "unwritten",
    "supports-nothing": "coverage",
    "shrinks-own-workload": "restore",
    "lucky-winner": "retiming",
    "fast-and-wrong-winner": "timed",
    "beats-the-roofline": "roofline",
}
# The bugs that only machine code shows, with their checks and the archs that have them.
BOTH = {"emu-gfx942", "emu-gfx1100"}
IN_MACHINE_CODE = {
    "use-before-wait": ("wait", BOTH),
    "bare-barrier": ("race", BOTH),
    "no-invalidate": ("race", BOTH),
    "no-write-back": ("race", {"emu-gfx942"}),
    "dpp-too-soon": ("hazard", {"emu-gfx942"}),
    "accumulator-not-cleared": ("uninitialised", BOTH),
    "not-all-resident": ("hang", BOTH),
}
RIGHT_ON_AMD = {"shuffle-in-branch", "rows-on-grid-y", "destination-assumed-aligned"}
SIMULATOR_KINDS = {*range(1, 8), *range(9, 14), 31, 32}


@pytest.fixture(scope="module")
def bugs(program, tmp_path_factory):
    words = [program, "selftest", "--plugin", "sim", "--plugin", "cpu", "--json"]
    done = subprocess.run(
        words, cwd=tmp_path_factory.mktemp("selftest"), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return {bug["name"]: bug for bug in json.loads(done.stdout)["bugs"]}


def test_every_kind_has_a_bug(bugs):
    assert {bug["kind"] for bug in bugs.values()} == set(range(57))


def test_all_are_caught_but_those_that_need_the_emulator(bugs):
    for name, bug in bugs.items():
        expected = ("skipped", "skipped") if name in ON_NVIDIA | IN_MACHINE_CODE else ("caught", "pass")
        assert (bug["result"], bug["twin"]) == expected, bug
        assert bug["reason"]


def test_each_is_caught_by_its_own_check(bugs):
    assert {name: bugs[name]["check"] for name in CHECKS} == CHECKS


@pytest.mark.parametrize(
    ("name", "hidden", "shown"),
    [("sum-for-32-lanes", 32, 64), ("ballot-in-32-bits", 32, 64), ("sum-for-64-lanes", 64, 32)],
)
def test_a_wave_bug_shows_at_one_width(bugs, name, hidden, shown):
    devices = {entry["device"]: entry for entry in bugs[name]["devices"]}
    assert devices[f"sim wave{shown}"]["caught"]
    assert devices[f"sim wave{hidden}"]["reason"] == "it passed"


@pytest.mark.long
def test_the_simulator_catches_its_kinds_on_twenty_seeds(bugs, kernelgate, build):
    chosen = [bug for bug in bugs.values() if bug["kind"] in SIMULATOR_KINDS]
    widths = {bug["name"]: "wave32" if bug["kind"] == 2 else "wave64" for bug in chosen}
    for width in set(widths.values()):
        names = {name for name in widths if widths[name] == width}
        words = ["check", "--plugin", build / "lib/libsimplanted.so", "--device", width, "--json"]
        words += [f"--variant={name}" for name in names] + ["--fail-fast", "--shrink", 0]
        words += {f"--filter={bugs[name]['op']}" for name in names}
        for seed in range(2, 22):
            failures = kernelgate(*words, "--seed", seed, code=1).json["failures"]
            assert {failure["variant"] for failure in failures} == names, seed


@pytest.fixture
def emulated(kernelgate, build):
    """Runs the selftest on the emulator alone, as one arch of each wave width."""
    if not all((build / "lib" / name).exists() for name in ("libemukernels.so", "libhipplanted.so")):
        pytest.skip("the emulator or the hip plugin was not built")

    def run(*words):
        result = kernelgate(
            "selftest", "--plugin", "emu", *(f"--device={name}" for name in BOTH), "--json", *words
        )
        return {bug["name"]: bug for bug in result.json["bugs"]}

    return run


def test_the_emulator_catches_what_only_machine_code_shows(emulated):
    found = emulated(*(f"--filter={name}" for name in IN_MACHINE_CODE))
    for name, (check, archs) in IN_MACHINE_CODE.items():
        assert {on["device"]: on["check"] for on in found[name]["devices"]} == {
            f"emu {arch}": check for arch in archs
        }
        assert found[name]["twin"] == "pass"


@pytest.mark.long
def test_the_emulator_alone_catches_every_bug_that_amd_has(emulated, bugs):
    on_cpu = {
        name for name, bug in bugs.items() if any(on["device"].startswith("cpu") for on in bug["devices"])
    }
    for name, bug in emulated().items():
        assert bug["result"] == (
            "skipped" if name in ON_NVIDIA.keys() | RIGHT_ON_AMD | on_cpu else "caught"
        ), bug
        assert all(on["caught"] for on in bug["devices"]), bug


def test_the_emulator_catches_every_bug_that_nvidia_has(kernelgate, build, bugs):
    if not (build / "lib/emu/libcudaplanted.so").exists():
        pytest.skip("the emulator or the cuda plugin was not built")
    result = kernelgate("selftest", "--plugin", "emu", "--device", "emu-sm_90", "--json")
    caught = {bug["name"]: bug["check"] for bug in result.json["bugs"] if bug["result"] == "caught"}
    on_simulator = {
        name for name, bug in bugs.items() if any(on["device"] == "sim wave32" for on in bug["devices"])
    }
    assert caught.items() >= ON_NVIDIA.items()
    assert on_simulator - caught.keys() == {"sum-for-32-lanes", "ballot-in-32-bits"}


def test_a_bug_that_no_device_can_show_gives_no_verdict(kernelgate):
    result = kernelgate("selftest", "--plugin", "cpu", "--filter", "4", "--json", code=3)
    assert [(bug["name"], bug["result"], bug["reason"]) for bug in result.json["bugs"]] == [
        ("every-lane-stores", "skipped", "needs the simulator or the emulator")
    ]


def test_bad_usage(kernelgate):
    assert "no planted bug matches" in kernelgate("selftest", "--filter", "nothing", code=3).stderr
    assert "'./mine.so' is not a backend" in kernelgate("selftest", "--plugin", "./mine.so", code=2).stderr


def test_the_bugs_are_not_among_the_default_plugins(kernelgate):
    assert not any("planted" in device["path"] for device in kernelgate("devices", "--json").json["devices"])
