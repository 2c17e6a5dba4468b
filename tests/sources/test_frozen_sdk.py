"""tests/fixtures/sdk-1.0, a project of the first release, builds as it stands and its declarations hold."""

import json
import subprocess
from pathlib import Path

import pytest


def run(*words):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def has_hip(installed_hip):
    """Whether the project is also compiled for AMD, and only compiled."""
    return bool(installed_hip) and not Path("/dev/kfd").exists()


@pytest.fixture(scope="module")
def built(root, build, has_hip, tmp_path_factory):
    out = tmp_path_factory.mktemp("sdk")
    options = [f"-DCMAKE_PREFIX_PATH={build}", f"-DGPU_BACKENDS={'sim;hip' if has_hip else 'sim'}"]
    run("cmake", "-S", root / "tests/fixtures/sdk-1.0", "-B", out, *options)
    run("cmake", "--build", out, "--parallel", 2)
    return out


@pytest.fixture
def check(kernelgate, built):
    """The cases of one variant, from the simulator's plugin for `facts` and otherwise from the cpu's."""

    def cases(variant, *filters, code=0, seed=1):
        on_gpu = filters[0].startswith("facts")
        (plugin,) = built.glob("gpu_kernels.d/*_sim.so" if on_gpu else "cpu/cpu_kernels.d/*_cpu.so")
        chosen = [f"--plugin={plugin}", f"--suite={built / 'libsuites.so'}", f"--variant={variant}"]
        chosen += [f"--filter={name}" for name in filters]
        return kernelgate("check", *chosen, f"--seed={seed}", "--shrink=0", "--json", code=code).json["cases"]

    return cases


def outcomes(cases):
    """For each case: the check that it failed, or else its status."""
    return [case["check"] if case["status"] == "fail" else case["status"] for case in cases]


def test_the_project_builds_and_passes_its_own_tests(built, has_hip):
    listed = json.loads(run("ctest", "--test-dir", built, "--show-only=json-v1"))["tests"]
    assert {test["name"] for test in listed} == {"gpu_kernels", "cpu_kernels", "program"}
    assert run("ctest", "--test-dir", built, "--verbose").count("PASSED") == 2
    archs = {folder.name for folder in built.glob("gpu_kernels.d/results/*/")}
    assert archs == {"wave32", "wave64", *(["gfx90a"] if has_hip else [])}


def holes_and_quartiles(check, data, n=4096, seed=1):
    (case,) = check("quartiles", f"copy/n={n} data={data}", code=3, seed=seed)
    holes, quartiles = case["reason"].removeprefix("holes ").split(" quartiles ")
    return int(holes), [float(word) for word in quartiles.split()]


@pytest.mark.parametrize(
    ("data", "wanted"),
    [
        ("uniform", [2, 2.5, 3, 3.5, 4]),
        ("generated", [5, 5.25, 5.5, 5.75, 6]),
        ("integers", [-3, -2, 0, 2, 3]),
        ("distinct", [1, 1024, 2048, 3072, 4096]),
    ],
)
def test_ordinary_data_is_spread_as_the_suite_says(check, data, wanted):
    assert holes_and_quartiles(check, data)[1] == pytest.approx(wanted, abs=0.05)


def test_holes_take_their_share(check):
    assert holes_and_quartiles(check, "uniform")[0] == 0
    holes, quartiles = holes_and_quartiles(check, "holes")
    assert holes / 4096 == pytest.approx(0.25, abs=0.03)
    assert quartiles[2:] == pytest.approx([2 + 2 / 3, 2 + 4 / 3, 4], abs=0.08)


@pytest.mark.parametrize(
    ("data", "seed", "elements"),
    [
        ("normal", 1, [-1.214537, -0.452577, 0.845001, 0.884566, 1.579395]),
        ("normal", 7, [-1.203146, 0.313162, 0.514818, 1.102529, 1.295701]),
        ("distinct", 1, [2234, 2925, 3183, 4068, 4096]),
        ("generated", 1, [5.194336, 5.428711, 5.526367, 5.598633, 5.620117]),
    ],
)
def test_a_stored_replay_command_gets_the_same_data(check, data, seed, elements):
    assert holes_and_quartiles(check, data, n=5, seed=seed)[1] == elements


def test_a_reference_can_judge_the_kernels_own_result(check):
    assert outcomes(check("mine_*", "pick/n=64")) == ["pass", "pass"]
    cases = check("second_element", "pick/n=64", code=1)
    assert "no maximum lies at 1" in cases[0]["reason"]


@pytest.mark.parametrize("function", ["erf", "tanh", "sin", "cos", "log"])
def test_a_function_has_a_tight_bound_that_fast_math_widens(check, function):
    cases = check("*", f"curve/n=256 f={function}", code=1)
    assert dict(zip((case["variant"] for case in cases), outcomes(cases), strict=True)) == {
        "mine": "pass",
        "approximate": "bound",
        "approximate_openly": "bound" if function == "erf" else "pass",
        "far_off_openly": "bound",
    }


def test_a_kernel_that_flushes_subnormals_fails_unless_it_says_so(check):
    both = ("copy/n=64", "copy/n=64 values=tiny")
    assert outcomes(check("flushes", *both, code=1)) == ["pass", "bound"]
    assert outcomes(check("flushes_openly", *both)) == ["pass", "unsupported"]


@pytest.mark.parametrize(("variant", "padded_output"), [("small", "unsupported"), ("small_x", "pass")])
def test_max_elements_limits_the_span_of_a_tensor(check, variant, padded_output):
    wanted = {
        "n=64": "pass",
        "n=65": "unsupported",
        "n=32 batch=2 pad=x:1": "unsupported",
        "n=32 batch=2 pad=y:1": padded_output,
    }
    cases = check(variant, *(f"copy/{name}" for name in wanted))
    assert {case["case"]: case["status"] for case in cases} == wanted


def test_a_size_added_later_is_named_only_away_from_its_typical_value(check):
    cases = check("mine", "copy/n=8 batch=1", "copy/n=8 batch=2", "blend/dtype=f32 rows=2 cols=24 alias=y:x")
    assert {case["case"] for case in cases} == {"n=8", "n=8 batch=2", "dtype=f32 rows=2 cols=24 alias=y:x"}


@pytest.mark.parametrize(
    ("variant", "is_noted"),
    [
        ("mine", False),
        ("wildcards", False),
        ("no_waiver", True),
        ("other_kind", True),
        ("other_function", True),
        ("other_buffer", True),
    ],
)
def test_a_waiver_excuses_only_what_it_names(kernelgate, built, variant, is_noted):
    """Every thread of the kernel stores 1 to one word."""
    (plugin,) = built.glob("gpu_kernels.d/*_sim.so")
    chosen = [f"--plugin={plugin}", f"--suite={built / 'libsuites.so'}", f"--variant={variant}"]
    result = kernelgate("check", *chosen, "--filter=facts/blocks=2", "--json").json
    assert outcomes(result["cases"]) == ["pass"] * 2
    notes = [caveat["text"] for caveat in result["caveats"] if caveat["kind"] == "note"]
    assert ["one same value to done" in note for note in notes] == [True] * is_noted
