"""Poisons and guards the tensors that a kernel allocates on a real device. The emulator does so by itself."""

import contextlib
import functools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .. import emulator
from .device import IS_CARD, Opened, span_of

# As in the harness's own outputs: NaN or -1, and on the second call a number.
POISON, SECOND_POISON = 0xFF, 0x5A
SLACK_BYTES = 4096
aten = torch.ops.aten


@functools.cache
def side_stream() -> Any:
    return torch.cuda.Stream()


@contextlib.contextmanager
def at_once() -> Iterator[None]:
    """What is enqueued within is done at the end, even if the harness is holding its own stream."""
    if not IS_CARD:
        yield
        return
    with torch.cuda.stream(side_stream()):
        yield
    side_stream().synchronize()


class GuardedTensors:
    def __init__(self, is_second_call: bool) -> None:
        self.poison = SECOND_POISON if is_second_call else POISON
        self.made: list[tuple[torch.Tensor, int, torch.Tensor, str]] = []
        self.bytes = 0
        self.key = Opened.device.type.upper()
        self.plain_empty = torch.library.get_kernel(aten.empty.memory_format, self.key)

    def empty_strided(
        self, keys: Any, shape: Sequence[int], strides: Sequence[int], **options: Any
    ) -> torch.Tensor:
        itemsize = (options.get("dtype") or torch.get_default_dtype()).itemsize
        span = span_of(shape, strides)
        # Each is kept until it is checked, and an autotuner may make many.
        if span == 0 or options.get("pin_memory") or self.bytes > Opened.memory_bytes // 4:
            return self.plain_empty.call_boxed(keys, [span], **options).as_strided_(shape, strides)
        with at_once():
            tensor = self.plain_empty.call_boxed(keys, [span + SLACK_BYTES // itemsize], **options)
            slack = tensor.view(torch.uint8).fill_(self.poison)[span * itemsize :]
        self.bytes += span * itemsize
        self.made.append((tensor.as_strided_(shape, strides), tensor.numel(), slack, emulator.script_line()))
        return tensor

    def empty(
        self, keys: Any, shape: Sequence[int], memory_format: Any = None, **options: Any
    ) -> torch.Tensor:
        strides = torch.empty(shape, device="meta", memory_format=memory_format).stride()
        return self.empty_strided(keys, shape, strides, **options)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """An extension's own calls of `empty` come this way too."""
        library = torch.library.Library("aten", "IMPL")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # That PyTorch's kernels are being replaced.
                library.impl(aten.empty.memory_format, self.empty, self.key, with_keyset=True)
                library.impl(aten.empty_strided.default, self.empty_strided, self.key, with_keyset=True)
            yield
        finally:
            library._destroy()

    def first_overrun(self) -> str:
        """One that PyTorch has resized may use its slack."""
        for tensor, count, slack, line in self.made:
            if tensor.numel() == count and not bool((slack == self.poison).all()):
                return (
                    f"memory past the end of a tensor of shape {list(tensor.shape)} was overwritten; "
                    f"it was allocated at {line}"
                )
        return ""
