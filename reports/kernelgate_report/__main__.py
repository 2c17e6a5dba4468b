"""Usage: python -m kernelgate_report DATA SITE VERSION. `kernelgate report` writes DATA and runs this.

The answer is left in DATA too, as verdict.txt or error.txt.
"""

import sys
from pathlib import Path

from .data import load
from .publish import OccupiedError, staged
from .site import write_site


def main(data: Path, site: Path, version: str) -> int:
    try:
        with staged(site) as folder:
            verdict = write_site(load(data, version), folder)
    except (OSError, OccupiedError) as error:
        (data / "error.txt").write_text(f"cannot write the report to {site}: {error}", errors="replace")
        return 2
    (data / "verdict.txt").write_text(f"{verdict.state}\n{verdict.headline}", encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]))
