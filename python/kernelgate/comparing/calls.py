"""Records a test's calls on the first device, and checks them on the second."""

import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from .. import emulator
from . import FIRST_DEVICE, FOLDER_VARIABLE, Current, rounding
from .tensors import alias_of, are_alike, are_identical, bytes_behind, device_tensors

Tensors = dict[str, torch.Tensor]
LEAST_FREE_BYTES = 1 << 30


@dataclass
class Call:
    name: str
    run: Callable[[], Any]
    arguments: dict[str, Any]
    uses_tf32: Callable[[Any], bool]  # It takes the call's result.

    def __post_init__(self) -> None:
        self.tensors = device_tensors(self.arguments)

    def contents(self, result: object = None) -> Tensors:
        """Copies of the arguments and of the result."""
        torch.cuda.current_stream().synchronize()
        tensors = self.tensors | device_tensors({"the result": result})
        return {name: alias_of(tensor).clone() for name, tensor in tensors.items()}

    def save_memory(self) -> Callable[[], None]:
        """Returns a function that brings it back. A kernel may write outside the view that it is given."""
        saved = [(tensor, bytes_behind(tensor).clone()) for tensor in self.tensors.values()]

        def restore() -> None:
            for tensor, data in saved:
                bytes_behind(tensor)[: len(data)].copy_(data)

        return restore


def changes(before: Tensors, after: Tensors) -> Tensors:
    return {
        name: data
        for name, data in after.items()
        if name not in before or not are_identical(before[name], data)
    }


class CallWatcher:
    def __init__(self, test: str) -> None:
        self.test = test
        self.counts: Counter[str] = Counter()

    def file_of_next(self, call: Call) -> Path:
        self.counts[call.name] += 1
        key = repr((self.test, call.name, self.counts[call.name]))
        return Path(os.environ[FOLDER_VARIABLE], hashlib.sha256(key.encode()).hexdigest())

    def watch(self, call: Call) -> Any:
        raise NotImplementedError


class Recorder(CallWatcher):
    def watch(self, call: Call) -> Any:
        file, before = self.file_of_next(call), call.contents()
        result = call.run()
        record = (before, changes(before, call.contents(result)), call.uses_tf32(result))
        if shutil.disk_usage(file.parent).free < LEAST_FREE_BYTES:
            emulator.refuse(f"{file.parent} has no room for the calls that are to be compared")
        torch.save(record, file.with_suffix(".part"))
        file.with_suffix(".part").rename(file)
        return result


class Checker(CallWatcher):
    has_differed = False

    def watch(self, call: Call) -> Any:
        file = self.file_of_next(call)
        if self.has_differed:
            return call.run()
        own_inputs = call.contents()
        inputs, outputs, uses_tf32 = torch.load(file) if file.exists() else ({}, {}, False)
        shared = {
            name: data
            for name, data in inputs.items()
            if name in own_inputs and are_alike(data, own_inputs[name])
        }
        replaced = changes(own_inputs, shared)
        if not file.exists() or not all(
            rounding.are_close(data, own_inputs[name]) for name, data in replaced.items()
        ):
            Current.uncompared[call.name] += bool(own_inputs)
            return call.run()

        for name, data in replaced.items():
            alias_of(call.tensors[name]).copy_(data)
        restore_inputs = call.save_memory()
        result = call.run()
        here, there = call.contents(result), shared | outputs
        self.check(call, here, there, restore_inputs, uses_tf32 or call.uses_tf32(result))
        is_whole = all(name in here and are_alike(data, here[name]) for name, data in outputs.items())
        Current.compared += bool(there)
        Current.uncompared[f"part of {call.name}"] += not is_whole
        # The test goes on with this device's own values.
        for name in replaced.keys() - changes(replaced, here).keys():
            alias_of(call.tensors[name]).copy_(own_inputs[name])
        return result

    def check(
        self, call: Call, here: Tensors, there: Tensors, restore_inputs: Callable[[], None], uses_tf32: bool
    ) -> None:
        has_fp8 = any(
            one.dtype.is_floating_point and one.element_size() == 1 for one in call.tensors.values()
        )
        precision = rounding.OF_FP8_SUMS if has_fp8 else rounding.OF_TF32 if uses_tf32 else rounding.OF_FLOATS
        differing = [
            name for name in changes(here, there) if name in here and are_alike(here[name], there[name])
        ]
        trials: list[Tensors] = []

        def first_unexplained() -> str | None:
            for name in differing:
                moved = [
                    trial[name] for trial in trials if name in trial and are_alike(trial[name], here[name])
                ]
                if text := rounding.unexplained(here[name], there[name], moved, precision):
                    return name + text
            return None

        while (difference := first_unexplained()) and len(trials) < rounding.TRIALS:
            restore_outputs = call.save_memory()
            restore_inputs()
            generator = torch.Generator("cpu").manual_seed(len(trials))
            for tensor in {one.data_ptr(): one for one in call.tensors.values()}.values():
                rounding.disturb(alias_of(tensor), precision, generator)
            try:
                trials.append(call.contents(call.run()))
            finally:
                restore_outputs()
        if difference:
            title = f"its outputs differ from those on {FIRST_DEVICE}"
            detail = f"in call {self.counts[call.name]} of this test, with the same inputs, {difference}"
            self.has_differed = emulator.report_finding(call.name, "difference", title, detail)
