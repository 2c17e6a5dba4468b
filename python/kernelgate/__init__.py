"""Checks GPU kernels from Python: PyTorch ops (docs/python.md), and a library's tests (docs/pytest.md).

The package is imported before pytest starts, so: PYTEST_DONT_REWRITE
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .bounds.modes import rounded
    from .ops.declarations import (
        DeclarationError,
        derived,
        generated,
        indices,
        lengths,
        offsets,
        output,
        packed,
        page_table,
        size,
        tensor,
    )
    from .ops.kernels import Unsupported
    from .ops.op import Op, bundled, op
else:

    def __getattr__(name: str) -> Any:
        """These need PyTorch, which the command and the pytest plugin must not import."""
        if name not in __all__:
            raise AttributeError(f"module 'kernelgate' has no attribute '{name}'")
        modules = (
            importlib.import_module(f".{one}", __name__)
            for one in ("ops.declarations", "ops.kernels", "ops.op", "bounds.modes")
        )
        return next(getattr(module, name) for module in modules if hasattr(module, name))


__all__ = [
    "DeclarationError",
    "Op",
    "Unsupported",
    "bundled",
    "derived",
    "generated",
    "indices",
    "lengths",
    "offsets",
    "op",
    "output",
    "packed",
    "page_table",
    "rounded",
    "size",
    "tensor",
]
