"""Loading plugins, and saying why one cannot be used."""

import shutil
import subprocess

import pytest


def reason(kernelgate, path, code=3, **how):
    (entry,) = kernelgate("devices", "--plugin", path, "--json", code=code, **how).json["devices"]
    assert not entry["available"]
    return entry["reason"]


def test_no_file(kernelgate):
    assert reason(kernelgate, "libgone.so").startswith("no file: libgone.so")


@pytest.mark.parametrize("length", [0, 20, 3000])
def test_not_a_library(kernelgate, plugin, tmp_path, length):
    (tmp_path / "cut.so").write_bytes(plugin("frozen").read_bytes()[:length])
    assert reason(kernelgate, "cut.so").startswith("not a library")


def test_no_symbol(kernelgate, plugin):
    assert reason(kernelgate, plugin("no_symbol")).startswith("no symbol")


def test_wrong_version(kernelgate, plugin):
    assert "has 2.0 and this kernelgate takes 1.x" in reason(kernelgate, plugin("wrong_version"))


def test_a_later_minor_version(kernelgate, plugin):
    text = reason(kernelgate, plugin("later_minor"))
    assert text.startswith("wrong ABI version") and "has 1.999" in text and "use a later release" in text


def test_no_runtime(kernelgate, plugin):
    text = reason(kernelgate, plugin("no_runtime"))
    assert text.startswith("no runtime") and "libtest_runtime.so.6" in text


def test_another_major_version_of_the_runtime(kernelgate, plugin, tmp_path):
    shutil.copy(plugin("frozen"), tmp_path / "libtest_runtime.so.7")
    text = reason(kernelgate, plugin("no_runtime"), env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert "this machine has libtest_runtime.so.7; rebuild with: kernelgate build" in text


def test_no_driver_and_no_code(kernelgate, plugin):
    assert reason(kernelgate, plugin("mock_gpu"), env={"MOCK_DEVICES": "0"}) == "no driver"
    assert reason(kernelgate, plugin("mock_gpu"), env={"MOCK_NO_CODE": "1"}) == "no code for mock_1"


def test_a_device_that_does_not_open_gives_no_verdict(on):
    assert "no code for mock_1" in on("run", "mock_gpu", "tunable", env={"MOCK_NO_CODE": "1"}, code=3).stdout


@pytest.mark.parametrize(
    ("name", "code", "text"),
    [("wrong_version", 3, "wrong ABI version"), ("crash_on_load", 1, "crash while loading")],
)
def test_other_plugins_still_run(kernelgate, plugin, rows, name, code, text):
    assert (
        text in kernelgate("check", "--plugin", plugin(name), "--plugin", plugin("frozen"), code=code).stdout
    )
    (untested,) = [row for row in rows("check") if row["cause"] == "untested"]
    assert text in untested["reason"]
    statuses = [row["status"] for row in rows("check") if row != untested]
    assert statuses.count("pass") > 20 and set(statuses) == {"pass", "unsupported"}


@pytest.mark.parametrize("name", ["frozen", "short_tables"])
def test_a_plugin_of_the_first_release_runs(kernelgate, plugin, rows, name):
    kernelgate("run", "--plugin", plugin(name), "--runs", 1)
    assert [(row["op"], row["case"]) for row in rows("bench")] == [("negate", "n=65536")]
    assert {row["config"] for row in rows("tuning")} == {"chunk=64", "chunk=256"}
    assert {(row["status"], row["reason"]) for row in rows("check")} == {
        ("pass", ""),
        ("unsupported", "needs n a multiple of 2"),
    }


def test_suites_can_come_as_a_plugin(kernelgate, plugin):
    words = ["--plugin", plugin("faulty"), "--plugin", plugin("suites"), "--variant", "right"]
    assert "PASSED" in kernelgate("check", *words, "--filter", "positives").stdout


def test_the_host_links_no_vendor_library(program):
    needed = subprocess.run(["readelf", "-d", program], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in needed and not any(name in needed for name in ("cuda", "hip", "nvidia", "rocm"))


FOR_PYTHON = [f"kernelgate_{verb}" for verb in ("set", "mark", "enter", "spend", "note", "report", "leave")]


def test_each_plugin_exports_one_symbol(build):
    """The emulator is also the vendors' runtimes, and adds only the functions of those."""
    libraries = list((build / "lib").glob("lib*kernels.so"))
    assert libraries
    for library in libraries:
        table = subprocess.run(
            ["nm", "-D", "--defined-only", library], capture_output=True, text=True, check=True
        )
        names = [line.split()[-1] for line in table.stdout.splitlines()]
        if library.name == "libemukernels.so":
            names = [
                name
                for name in names
                if not name.startswith(
                    ("hip", "__hip", "_Z24hip", "amd_dbgapi_", "cu", "__cuda", *FOR_PYTHON)
                )
            ]
        assert names == ["kernelgate_plugin"], library


def test_list_names_every_backend_for_every_op(kernelgate):
    ops = {entry["op"]: entry["backends"] for entry in kernelgate("list", "--json").json["ops"]}
    assert {"index", "store", "rms_norm", "silu_mul", "rope"} <= set(ops)
    for backends in ops.values():
        assert list(backends) == ["cuda", "hip", "sim", "emu", "cpu"]
        assert backends["cpu"] == "native" and backends["sim"] in ("native", "fallback")


def test_list_shows_fallbacks_and_reasons(on):
    assert on("list", "mock_gpu", "uncaptured", "--json").json["ops"][0]["backends"] == {"cuda": "fallback"}
    text = on("list", "limited", "elsewhere excludes_all").stdout
    assert "unsupported" in text and "runs only on gfx9*" in text and "needs dtype to be f64" in text


def test_calibration_stores_its_timer(on, tmp_path, rows, root):
    (result,) = on("devices", "mock_gpu", "tunable", "--calibrate", "--json").json["calibration"]
    assert (result["graphs"], result["guards"], result["timer"], result["floor_pct"]) == (
        True,
        False,
        "graph",
        1,
    )
    (file,) = tmp_path.glob("results/mock_1/calibration-*.json")
    first_format = (root / "tests/fixtures/calibration/format1.json").read_text()
    file.write_text(first_format)
    on("bench", "mock_gpu", "tunable", "--runs", 1)
    assert {row["timer"] for row in rows("bench")} == {"events"}
    file.write_text(first_format.replace('"format": 1', '"format": 99'))
    assert "has format 99" in on("bench", "mock_gpu", "tunable", code=2).stderr


def test_calibration_sees_real_guards(on):
    (result,) = on("devices", "faulty", "right", "--calibrate", "--runs", 3, "--json").json["calibration"]
    assert (result["graphs"], result["guards"], result["timer"]) == (False, True, "wall")
