"""Exits 0 if this interpreter can draw the report. It imports none of the libraries, which takes long."""

import sys
from importlib.metadata import version


def release(package: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version(package).split(".")[:2])


if __name__ == "__main__":
    sys.exit(sys.version_info < (3, 10) or release("matplotlib") < (3, 6) or release("jinja2") < (3, 0))
