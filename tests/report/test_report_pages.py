"""The site as a browser shows it."""

import re
import shutil
from xml.etree import ElementTree

import pytest

HOSTILE = "</script><img src=x onerror=alert(1)> $\\frac$ {{7*7}} `|` @all ../\x07 行"
SHOWN = HOSTILE.replace("\x07", "\\x07")

LOAD_IMAGES = """() => Promise.all([...document.images].map(async image => {
  image.loading = "eager";
  await image.decode();
}))"""


def rows(page, section):
    return [" ".join(text.split()) for text in page.locator(f"{section} tbody tr:visible").all_inner_texts()]


def plot_text(path):
    return [text.strip() for text in ElementTree.parse(path).getroot().itertext()]


@pytest.mark.parametrize("width", [1280, 360])
def test_every_page_loads_whole_and_fits(visit, site, width):
    pages = sorted(site.glob("*.html"))
    assert len(pages) == 9
    for path in pages:
        page = visit(path, width)
        page.evaluate(LOAD_IMAGES)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path.name
        for link in page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"):
            file, _, anchor = link.partition("#")
            assert not anchor or f'id="{anchor}"' in (site / (file or path.name)).read_text(), link
            assert (site / (file or path.name)).is_file()


def test_the_verdict_leads_with_the_absent_arch(visit, site):
    page = visit(site / "index.html")
    order = page.eval_on_selector_all("main > section", "sections => sections.map(section => section.id)")
    assert order[:5] == ["verdict", "failures", "regressions", "lost", "coverage"]
    assert (
        page.inner_text("h1")
        == "Failed: gfx90a is absent, 1 check failed, 3 cases slowed, 1 case lost coverage"
    )
    assert "gfx90a" in page.inner_text("#gaps")


def test_a_failure_has_its_place_first_commit_and_replay(visit, site):
    page = visit(site / "index.html")
    text = page.inner_text("#failures")
    assert "rope on sim wave64 (simulated): out of bounds" in text
    assert re.search(r"since [-\d]{10}, c0ffee08\.\.c0ffee09", text)
    assert "rope.cu:41" in text
    page.click("#failures button")
    assert page.evaluate("getSelection().toString()").strip() == (
        "kernelgate check --plugin sim --device wave64 --seed 1 --filter 'rope/dtype=f16 rows=7'"
    )


def test_regressions_are_the_gates_by_size(visit, site, nights, kernelgate):
    gate = kernelgate("gate", nights, "--latest", "--json", code=1).json
    slower = [case for case in gate["cases"] if case["verdict"] == "slower"]
    assert [case["op"] for case in slower] == ["softmax", "scan", "rope"]
    page = visit(site / "index.html")
    for shown, case in zip(rows(page, "#regressions"), slower, strict=True):
        assert shown.startswith(f"{case['op']} {case['case']} cuda sm_90 +{100 * (case['ratio'] - 1):.1f}%")
        assert ("c0ffee04..c0ffee05" if case["op"] == "scan" else "c0ffee10..c0ffee11") in shown
    [lost] = rows(page, "#lost")
    assert lost.startswith("scan dtype=f16 rows=16 hip gfx942")


def test_an_old_step_is_dated_and_drawn(visit, site):
    [step] = rows(visit(site / "history.html"), "#steps")
    assert step.startswith("scan dtype=f16 rows=128 cuda sm_90 +20.")
    assert "c0ffee04..c0ffee05" in step
    assert "driver 570.1 -> 580.2" in step
    page = visit(site / "history.html")
    page.click("#steps tbody a:text('scan')")
    figure = page.locator("figure:target")
    assert "noise 0." in figure.inner_text()
    assert any(
        text.startswith("+20.") for text in plot_text(site / figure.locator("img").get_attribute("src"))
    )


def test_the_matrix_says_each_state_in_words(visit, site):
    page = visit(site / "index.html")
    headings = [text.split("\n")[0] for text in page.locator("#coverage thead th").all_inner_texts()]
    assert headings == ["Op", "gfx90a", "cuda sm_90", "hip gfx942", "hip gfx1100", "sim wave64"]
    assert page.locator("#coverage tbody .mark span").all_inner_texts() == [
        "not run", "passed", "fallback", "not run", "failed",
        "not run", "passed", "known failure", "not run", "simulated",
        "not run", "passed", "timed, not checked", "compiled only", "unsupported",
    ]  # fmt: skip
    signs = page.locator("#coverage .legend b").all_inner_texts()
    assert len(set(signs)) == len(signs) == 10


def test_the_simulators_branches_have_a_cell_each(visit, kernelgate, write_csv, tmp_path):
    common = {"run": 1, "backend": "sim", "op": "norm", "case": "n=1"}
    ran = (("wave32", "cuda", "pass"), ("wave32", "amd", "unsupported"), ("wave64", "amd", "fail"))
    write_csv(
        tmp_path / "check.csv",
        [
            common | {"device": arch, "arch": arch, "variant": f"mine@{branch}", "status": status}
            for arch, branch, status in ran
        ],
    )
    kernelgate("report", "check.csv")
    page = visit(tmp_path / "site/index.html")
    assert [" ".join(text.split()) for text in page.locator("#coverage thead th").all_inner_texts()[1:]] == [
        "sim wave32 simulated, CUDA branch",
        "sim wave32 simulated, AMD branch",
        "sim wave64 simulated, AMD branch",
    ]
    assert page.locator("#coverage tbody .mark span").all_inner_texts() == [
        "simulated",
        "unsupported",
        "failed",
    ]
    cuda, amd, _ = rows(visit(tmp_path / "site/op-norm.html"), "#checks")
    assert "CUDA branch" in cuda and "1 pass" in cuda and "AMD branch" in amd and "pass" not in amd


def test_only_a_warm_case_is_said_to_owe_its_share_to_the_cache(visit, kernelgate, write_csv, tmp_path):
    common = {"run": 1, "arch": "a", "op": "op", "time_us": 1, "bytes": 1e6}
    cases = (("large", "cold", 1000, 107), ("reads", "cold", 1100, 97), ("small", "warm", 1000, 250))
    write_csv(
        tmp_path / "bench.csv",
        [
            common
            | {"case": name, "cache": cache, "roofline_pct": share}
            | {"peak_gb_per_s": peak, "gb_per_s": peak * share / 100}
            for name, cache, peak, share in cases
        ],
    )
    kernelgate("report", "bench.csv")
    page = visit(tmp_path / "site/speed.html")
    assert [row.partition("%")[2].strip() for row in rows(page, "#times")] == [
        "above the measured ceiling",
        "",
        "warm cache",
    ]
    assert "cache" not in page.inner_text("#shares")
    [bandwidth] = (tmp_path / "site").glob("plots/bandwidth-*.svg")
    assert {"1,000 GB/s", "1,100 GB/s"} <= set(plot_text(bandwidth))


@pytest.mark.parametrize("width", [1280, 360])
def test_tables_sort_by_value_and_filter(visit, site, width):
    page = visit(site / "speed.html", width)
    page.fill("#times input", "SCAN f16")
    assert page.inner_text("#times output") == "3 of 9"
    sizes = lambda: [row.split()[2] for row in rows(page, "#times")]  # noqa: E731
    assert sizes() == ["rows=16", "rows=128", "rows=1024"]
    page.click("#times th:has-text('gfx942') button")
    assert sizes() == ["rows=128", "rows=1024", "rows=16"]  # The last has no time there.
    page.click("#times th:has-text('gfx942') button")
    assert sizes() == ["rows=1024", "rows=128", "rows=16"]


def test_archs_side_by_side_with_their_own_rooflines(visit, site):
    page = visit(site / "speed.html")
    assert "rope dtype=f16 rows=128 50.4 µs 85% 38.6 µs 83%" in rows(page, "#times")
    [roofline] = site.glob("plots/roofline-gfx942*.svg")
    assert {"slope: 4,000 GB/s", "50,000 GFLOP/s", "softmax"} <= set(plot_text(roofline))
    assert page.locator("#rooflines img").count() == 4


def test_tuning_shows_the_newest_search(visit, site):
    assert rows(visit(site / "tuning.html"), "#best")[0].count("threads=128 10.0 µs, 1.50\u00d7") == 2
    page = visit(site / "op-rope.html")
    assert "threads=512" in plot_text(site / page.locator("#tuning img").first.get_attribute("src"))
    assert "42%" in rows(page, "#checks")[1]


def test_what_ran_where(visit, site):
    checks, timings = [row for row in rows(visit(site / "machines.html"), "main") if "Test Card A" in row]
    assert "full checks 3 results testcc 13.0 c0ffee11" in checks
    assert "timings 45 results 580.2 c0ffee11" in timings


def test_a_long_name_does_not_push_the_times_out_of_sight(visit, kernelgate, write_csv, tmp_path):
    write_csv(tmp_path / "bench.csv", [{"run": 1, "arch": "a", "op": "op", "case": "n" * 300, "time_us": 1}])
    kernelgate("report", "bench.csv")
    cell = visit(tmp_path / "site/speed.html").locator("#times td").bounding_box()
    assert cell["x"] + cell["width"] <= 1280


def test_names_stay_text(visit, kernelgate, write_csv, tmp_path):
    names = dict.fromkeys(("backend", "device", "arch", "op", "variant", "case", "commit", "driver"), HOSTILE)
    rates = dict.fromkeys(("bytes", "flops", "gb_per_s", "gflop_per_s", "roofline_pct", "peak_gb_per_s"), 50)
    write_csv(
        tmp_path / "in/bench.csv", [names | rates | {"run": run, "time_us": 5 + run} for run in range(2)]
    )
    write_csv(
        tmp_path / "in/check.csv",
        [names | {"run": 1, "status": "fail", "reason": HOSTILE, "replay": HOSTILE}],
    )
    write_csv(
        tmp_path / "in/tuning.csv",
        [
            names | {"run": 1, "config": f"$\\frac$<b>{n}", "status": "timed", "time_us": n, "chosen": 2 - n}
            for n in (1, 2)
        ],
    )
    kernelgate("report", "in")
    assert {path.name for path in tmp_path.iterdir()} == {"in", "site"}
    for path in (tmp_path / "site").glob("*.html"):
        page = visit(path, 360)
        page.evaluate(LOAD_IMAGES)
        assert SHOWN in page.text_content("main"), path.name
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path.name
    [landscape] = (tmp_path / "site").glob("plots/tuning-*.svg")
    assert "$\\frac$<b>1" in plot_text(landscape)
    for line in (tmp_path / "site/summary.md").read_text().splitlines():
        outside_code = re.sub(r"(?<!`)(`+) .*? \1(?!`)", "", line)
        assert line.startswith("    ") or not {"<", "@"} & set(outside_code), line


def test_source_is_annotated_only_if_it_is_what_was_checked(visit, kernelgate, root, cache, tmp_path):
    kernel = shutil.copytree(root / "tests/sources/paths", tmp_path / "paths") / "kernels.cu"
    kernel.write_text(kernel.read_text().replace("// never in the kernel", "// never <b>here</b>"))
    words = ["--plugin=sim", "--device=wave32", "--variant=right@cuda"]
    kernelgate("check", "paths", *words, env={"KERNELGATE_CACHE": str(cache)})

    def never_ran(*options):
        kernelgate("report", "results", *options)
        page = visit(tmp_path / "site/index.html", 360)
        page.click("nav >> text=Coverage")
        page.click("text=paths/kernels.cu")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert "copy_rows<unsigned int, unsigned long>" in page.inner_text("ul")
        return " ".join(page.locator("tr.never").first.inner_text().split())

    number, shown = never_ran().split(" ", 1)
    assert shown == "never ran y[threadIdx.x] = 0; // never <b>here</b>"
    assert never_ran("--no-source") == f"{number} never ran"
    kernel.write_text("// Edited since.\n" + kernel.read_text())
    assert never_ran() == f"{number} never ran"
