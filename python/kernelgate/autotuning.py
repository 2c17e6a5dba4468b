"""Under Triton's `autotune`, any configuration may be the one that a card picks.

Only a test can tell whether a result is right. So the pytest plugin runs a test in rounds, and each autotuner
takes its next configuration in each. For an op, the harness pins one. Elsewhere an autotuner runs them
all, and on the emulator it goes on with the first.
"""

import copy
import functools
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, ClassVar


@dataclass
class Round:
    number: int
    needed: int = 1  # The most configurations that an autotuner has had.
    chosen: dict[str, str] = field(default_factory=dict)  # By kernel.


class Rounds:
    current: Round | None = None


class Pinned:
    configs: ClassVar[dict[Any, Any]] = {}  # By autotuner.
    rehearses = False


def pruned_configs(autotuner: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> list[Any]:
    autotuner.nargs = dict(zip(autotuner.arg_names, arguments, strict=False))
    return list(autotuner.prune_configs(options))


def with_only(autotuner: Any, config: Any) -> Any:
    alone = copy.copy(autotuner)
    alone.configs, autotuner.best_config = [config], config
    return alone


def rehearse(alone: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
    """Tuning runs a kernel on the first call's own tensors, and undoes only what the library has named."""
    (config,) = alone.configs
    alone.do_bench = lambda launch, **_: launch()
    alone._bench(*arguments, config=config, **options)
    alone.pre_hook({**alone.nargs, **options, **config.all_kwargs()}, reset_only=True)


@functools.cache
def allow_pinning(triton: ModuleType) -> None:
    run = triton.runtime.Autotuner.run

    def run_pinned(self: Any, *arguments: Any, **options: Any) -> Any:
        if (config := Pinned.configs.get(self)) is None:
            return run(self, *arguments, **options)
        # Each case needs a default, so the first gives way to the first that the library keeps.
        kept = pruned_configs(self, arguments, options)
        if config not in kept and config != self.configs[0]:
            raise NotImplementedError("the library prunes this configuration")
        alone = with_only(self, config if config in kept else kept[0])
        if Pinned.rehearses and len(self.configs) > 1:
            rehearse(alone, arguments, options)
        return run(alone, *arguments, **options)

    triton.runtime.Autotuner.run = run_pinned


def adapt(triton: ModuleType) -> None:
    run = triton.runtime.Autotuner.run
    errors = triton.runtime.errors
    unusable = (errors.OutOfResources, errors.PTXASError, triton.compiler.errors.CompileTimeAssertionFailure)

    def run_this_rounds(self: Any, *arguments: Any, **options: Any) -> Any:
        self.cache_results = False  # The times are made up, and must not reach a real card.
        this_round = Rounds.current
        if this_round is None or len(self.configs) < 2:
            return run(self, *arguments, **options)
        configs = pruned_configs(self, arguments, options)
        this_round.needed = max(this_round.needed, len(configs))
        first = this_round.number % len(configs)
        *earlier, last = configs[first:] + configs[:first]

        def run_with(config: Any) -> Any:
            this_round.chosen[self.base_fn.__name__] = str(config)
            return run(with_only(self, config), *arguments, **options)

        for config in earlier:
            try:
                return run_with(config)
            except unusable:
                continue
        return run_with(last)

    triton.runtime.Autotuner.run = run_this_rounds
