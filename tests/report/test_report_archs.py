"""The page that sets archs side by side, and the estimates on the other pages, as a browser shows them."""

import subprocess

import pytest

from .conftest import CUDA, stamp
from .test_report_pages import HOSTILE, SHOWN, rows

MI300X = {"backend": "emu", "device": "emu-gfx942", "arch": "emu-gfx942"}
CASE = {"variant": "mine", "case": "rows=4096"}
# Each op's share of the roofline: measured on the card, then estimated at the first and the second commit.
SHARES = {
    "norm": (80, 75, 75),
    "rope": (90, 80, 20),
    "tiny": (60, 2, 2),
    "poor": (8, 2, 2),
    "scan": (70, 70, 70),
}


def costs(night):
    for op, shares in SHARES.items():
        share = shares[1 + night]
        numbers = {
            "estimate_cycles": 80_000 / share,
            "roofline_pct": share,
            "limit": "launch" if op == "tiny" else "cache",
        }
        counts = {"needed_bytes": 6400, "transactions": 8000 / share}
        yield stamp(10 + night, 0) | MI300X | CASE | {"op": op} | numbers | counts


def states():
    for arch, kernel, line, state, reason, flags in [
        ("sm_90", "add", 3, "passes", "", ""),
        ("gfx942", "add", 3, "passes", "", "lanes: k.cu:5: its mask has 32 lanes"),
        ("sm_90", "mma", 9, "compiles", "nothing ran it", ""),
        ("gfx942", "mma", 9, "blocked", f"k.cu:12: {HOSTILE}", ""),
    ]:
        place = {"arch": arch, "kernel": kernel, "file": "k.cu", "line": line}
        yield stamp(11, 0) | place | {"state": state, "reason": reason, "flags": flags}


@pytest.fixture(scope="module")
def results(tmp_path_factory, write_csv):
    folder = tmp_path_factory.mktemp("archs")
    today = stamp(11, 0) | CASE
    timings = [
        today | CUDA | {"op": op, "timer": "graph", "time_us": 12.5, "roofline_pct": shares[0]}
        for op, shares in SHARES.items()
    ]
    checks = [
        today | target | {"op": op, "status": "fail" if (op, target) == ("scan", MI300X) else "pass"}
        for op in SHARES
        for target in (CUDA, MI300X)
    ]
    write_csv(folder / "bench-1.csv", timings)
    write_csv(folder / "check-1.csv", checks)
    for night in (0, 1):
        label = f"2026010{night + 1}T030000000-0123456789ab"
        write_csv(folder / f"cost-{label}.csv", list(costs(night)))
        write_csv(folder / f"lines-{label}.csv", [row | {"where": "src/k.cu:41"} for row in costs(night)])
    write_csv(folder / f"port/port-{label}.csv", [row for row in states() if row["arch"] == "sm_90"])
    write_csv(folder / f"port/amd/port-{label}.csv", [row for row in states() if row["arch"] != "sm_90"])
    return folder


@pytest.fixture(scope="module")
def drawn(program, results, tmp_path_factory):
    folder = tmp_path_factory.mktemp("archs-site")
    subprocess.run([program, "report", results, "--out", "site"], cwd=folder, check=True)
    return folder / "site"


@pytest.mark.parametrize("name", ["index.html", "archs.html", "history.html"])
def test_the_pages_fit_a_phone(visit, drawn, name):
    assert visit(drawn / name, 360).evaluate("document.documentElement.scrollWidth") <= 360


def test_measured_and_estimated_stand_side_by_side_and_say_which_they_are(visit, drawn):
    page = visit(drawn / "index.html")
    page.click("nav a:text('Archs')")
    assert rows(page, "#costs")[0] == (
        "norm mine rows=4096 ✓ passed 80% measured: 12.5 µs ≅ emulated 75% estimated; limit: cache"
    )


def test_only_a_kernel_that_is_far_behind_a_good_share_is_much_worse(visit, drawn):
    [gap] = rows(visit(drawn / "archs.html"), "#much-worse")
    assert gap.startswith("rope mine rows=4096 emu emu-gfx942 20% estimated")
    assert "cuda sm_90 90% measured" in gap


def test_a_kernel_that_fails_on_one_arch_is_listed(visit, drawn):
    assert rows(visit(drawn / "archs.html"), "#lone-failures") == [
        "scan mine emu emu-gfx942 (emulated) cuda sm_90"
    ]


def test_kernels_whose_states_differ_come_first_and_reasons_stay_text(visit, drawn):
    assert rows(visit(drawn / "archs.html"), "#port") == [
        f"mma k.cu:9 ! blocked k.cu:12: {SHOWN} ◇ compiles nothing ran it",
        "add k.cu:3 ≅ passes lanes: k.cu:5: its mask has 32 lanes ≅ passes",
    ]


@pytest.mark.parametrize(("name", "section"), [("index.html", "#dearer"), ("history.html", "#cost-steps")])
def test_a_dearer_case_is_shown_with_its_line_and_commits(visit, drawn, name, section):
    [change] = rows(visit(drawn / name), section)
    assert "+300.0% k.cu:41 is uncoalesced: it moves 4 times the bytes that it needs" in change
    assert change.endswith("c0ffee10..c0ffee11")
    assert "src/k.cu:41 is uncoalesced" in (drawn / "summary.md").read_text()


def test_the_headline_has_it_only_where_the_project_opts_in(kernelgate, results, drawn, tmp_path):
    assert "` 1 check failed `" in (drawn / "summary.md").read_text()
    (tmp_path / "kernelgate.toml").write_text('[gate]\ncost_archs = ["gfx942"]\n')
    assert kernelgate("report", results, "--json").json["summary"] == "1 check failed, 1 case got dearer"


def test_the_states_of_a_port_alone_make_a_report(kernelgate, results, visit, tmp_path):
    assert kernelgate("report", results / "port", "--json").json["verdict"] == "inconclusive"
    assert len(rows(visit(tmp_path / "site/archs.html"), "#port")) == 2


def test_the_example_results_have_several_archs_a_failure_and_a_regression(kernelgate, root, visit, tmp_path):
    folder = root / "examples/results"
    assert (
        kernelgate("report", folder, "--config", folder / "kernelgate.toml", "--json").json["verdict"]
        == "fail"
    )
    assert rows(visit(tmp_path / "site/index.html"), "#dearer")[0].startswith("silu_mul")
    page = visit(tmp_path / "site/archs.html")
    assert rows(page, "#lone-failures")[0].startswith("rms_norm portable emu emu-gfx942")
    assert rows(page, "#costs")[0].count("estimated") == 2 and "measured" in rows(page, "#costs")[0]
