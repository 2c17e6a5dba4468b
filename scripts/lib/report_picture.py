"""Makes docs/images/report.png: the overview and the page on archs of a site, side by side.

Usage: build/venv/bin/python scripts/lib/report_picture.py SITE docs/images/report.png
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH, HEIGHT, GAP = 1000, 1180, 16


def main(site: Path, out: Path) -> None:
    picture = Image.new("RGB", (2 * WIDTH + GAP, HEIGHT), "#c9d1db")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
        for place, name in enumerate(("index.html", "archs.html")):
            page.goto((site.resolve() / name).as_uri(), wait_until="networkidle")
            picture.paste(Image.open(io.BytesIO(page.screenshot())), (place * (WIDTH + GAP), 0))
    out.parent.mkdir(parents=True, exist_ok=True)
    picture.save(out, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
