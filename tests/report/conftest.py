"""Made-up results with one of everything, their site, and a browser to open it in."""

import csv
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

BROWSERS = ("chromium-headless-shell", "chromium", "google-chrome", "google-chrome-stable")
CUDA = {"backend": "cuda", "device": "Test Card A", "arch": "sm_90"}
HIP = {"backend": "hip", "device": "Test Card B", "arch": "gfx942"}
SIM = {"backend": "sim", "device": "wave64", "arch": "wave64"}
NIGHTS = 12
# The night from which a case on CUDA is slower, and by what factor.
SLOWDOWNS = {("rope", 16): (11, 1.08), ("softmax", 1024): (11, 1.5), ("scan", 128): (5, 1.2)}


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)


def stamp(night, run):
    date = datetime.now(UTC) - timedelta(days=NIGHTS - 1 - night, minutes=10 - run)
    return {
        "run": f"night{night}-{run}",
        "date": f"{date:%Y-%m-%dT%H:%M:%SZ}",
        "commit": f"c0ffee{night:02}" + "0" * 32,
    }


def timings(night, noise):
    for run in range(1, 6):
        for target, peak in ((CUDA, 3000), (HIP, 4000)):
            for intensity, op in enumerate(("rope", "scan", "softmax"), 1):
                for rows in (16, 128, 1024):
                    if (target, op, rows, night) == (HIP, "scan", 16, 11):
                        continue
                    since, factor = SLOWDOWNS.get((op, rows), (0, 1)) if target is CUDA else (0, 1)
                    size = rows * 1e6
                    time = (3 + size / peak / 900) * (factor if night >= since else 1) * noise.gauss(1, 0.001)
                    rate = size / time / 1e3
                    yield (
                        stamp(night, run)
                        | target
                        | {
                            "op": op,
                            "case": f"dtype=f16 rows={rows}",
                            "timer": "graph",
                            "time_us": time,
                            "config": "threads=128",
                            "bytes": size,
                            "flops": size * intensity,
                            "gb_per_s": rate,
                            "gflop_per_s": rate * intensity,
                            "roofline_pct": 100 * rate / peak,
                            "peak_gb_per_s": peak,
                            "peak_gflop_per_s": 50000,
                            "driver": "580.2" if night >= 5 else "570.1",
                        }
                    )


def checks(night):
    broken = {
        "status": "fail",
        "check": "out of bounds",
        "reason": "write out of bounds\ny[7,0] is 2 bytes past the end, written at rope.cu:41",
        "replay": "kernelgate check --plugin sim --device wave64 --seed 1 --filter 'rope/dtype=f16 rows=7'",
    }
    for target, op, more in (
        (CUDA, "rope", {"bound_used": 0.42}),
        (HIP, "rope", {"fallback": 1}),
        (SIM, "rope", broken if night >= 9 else {}),
        (CUDA, "scan", {}),
        (HIP, "scan", {"status": "known_failure", "reason": "assumes 32 lanes"}),
        (SIM, "scan", {}),
        (CUDA, "softmax", {}),
        (SIM, "softmax", {"status": "unsupported", "reason": "inline PTX"}),
        ({"backend": "hip", "device": "", "arch": "gfx1100"}, "softmax", {"status": "compiled_only"}),
    ):
        row = {
            "op": op,
            "case": "dtype=f16 rows=7",
            "level": "full",
            "status": "pass",
            "compiler": "testcc 13.0",
        }
        yield stamp(night, 0) | target | row | more


def tuning(run, best):
    for target in (CUDA, HIP):
        for rows in (16, 128):
            for threads in (64, 128, 256, 512):
                yield (
                    stamp(0, run)
                    | target
                    | {
                        "op": "rope",
                        "case": f"dtype=f16 rows={rows}",
                        "config": f"threads={threads}",
                        "time_us": "" if threads == 512 else 10 if threads == best else 15,
                        "status": "failed" if threads == 512 else "timed",
                        "default": int(threads == 256),
                        "chosen": int(threads == best),
                    }
                )


@pytest.fixture(scope="session", name="write_csv")
def write_csv_fixture():
    return write_csv


@pytest.fixture(scope="session")
def nights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    noise = random.Random(1)
    for night in range(NIGHTS):
        write_csv(folder / f"bench-{night}.csv", list(timings(night, noise)))
        write_csv(folder / f"check-{night}.csv", list(checks(night)))
    write_csv(folder / "tuning-1.csv", list(tuning(1, best=64)))
    write_csv(folder / "tuning-2.csv", list(tuning(2, best=128)))
    return folder


@pytest.fixture(scope="session")
def site(program, nights, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    (folder / "kernelgate.toml").write_text('[gate]\nrequired_archs = ["sm_90", "gfx90a"]\n')
    subprocess.run([program, "report", nights, "--out", "site"], cwd=folder, check=True)
    return folder / "site"


@pytest.fixture(scope="session")
def browser():
    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    if not found:
        pytest.skip("no Chromium or Chrome on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Opens pages from disk with no network, and fails the test on any error, dialog or outside request."""
    context = browser.new_context(offline=True)
    page = context.new_page()
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url)
    )

    def open_page(path, width=1280):
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert trouble == []
