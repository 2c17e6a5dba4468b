"""Usage: python -m kernelgate_report DATA SITE VERSION. `kernelgate report` writes DATA and runs this."""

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
        print(f"cannot write the report to {site}: {error}", file=sys.stderr)
        return 2
    print(verdict.state)
    print(" ".join(verdict.headline.split()))
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]))
