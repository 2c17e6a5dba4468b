"""Starts pytest as its own command does."""

import sys

if __name__ == "__main__":
    del sys.path[0]
    import pytest

    sys.exit(pytest.main())
