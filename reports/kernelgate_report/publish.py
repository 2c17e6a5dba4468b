"""Puts a new site in the place of the last one, and touches no other file."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

MANIFEST = ".kernelgate-report"


class OccupiedError(Exception):
    """The site would overwrite a file that no report wrote."""


def files_under(folder: Path) -> set[str]:
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@contextlib.contextmanager
def staged(site: Path) -> Iterator[Path]:
    """Yields an empty folder, whose files then move into `site`. After an error the old site is whole."""
    site.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=site) as scratch:
        yield Path(scratch)
        new = files_under(Path(scratch))
        manifest = site / MANIFEST
        listed = manifest.read_text(errors="replace").splitlines() if manifest.exists() else []
        old = set(listed) & files_under(site) if listed else set()
        for name in sorted(new - old):
            if (site / name).exists():
                raise OccupiedError(f"{name} is there and is not from a report; choose another --out")

        # Listed before they are moved, so that the next report can replace them if this one is killed.
        manifest.write_text("\n".join(sorted(new | old)))
        for name in new:
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).replace(site / name)
        for name in old - new:
            (site / name).unlink()
        manifest.write_text("\n".join(sorted(new)))
