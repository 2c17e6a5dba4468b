"""Whether rounding explains a difference, with no reference.

How much rounding moves a result depends on the kernel and on its data. So the call is repeated with its
inputs moved by about as much as a rounding moves them, and the difference is held against what that does.
"""

from collections.abc import Sequence

import torch

TRIALS = 4
# How many times the trials' effect a difference may be: over the whole tensor, and at its worst element.
OVERALL_FACTOR, WORST_FACTOR = 3, 4
# The relative error that is allowed. For floats it covers long sums and approximate instructions.
OF_DOUBLES, OF_FLOATS, OF_TF32, OF_FP8_SUMS = 2.0**-46, 2.0**-18, 2.0**-11, 2.0**-9


def numbers_of(tensor: torch.Tensor) -> torch.Tensor:
    return (torch.view_as_real(tensor) if tensor.is_complex() else tensor).double()


def step_at(numbers: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """From each number to the next of its type."""
    if not dtype.is_floating_point and not dtype.is_complex:
        return torch.zeros_like(numbers)
    limits = torch.finfo(dtype)
    return numbers.abs().clamp(min=limits.tiny).log2().floor().exp2() * limits.eps


def distance(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """Infinite where only one is a number."""
    same = (a == b) | (a.isnan() & b.isnan())
    return (a - b).abs().nan_to_num(torch.inf, torch.inf).masked_fill(same, 0)


def finite(numbers: torch.Tensor) -> torch.Tensor:
    return numbers.nan_to_num(0, 0, 0)


def are_close(a: torch.Tensor, b: torch.Tensor) -> bool:
    """Loosely: whether two inputs may be the results of one computation."""
    share = 0.02 if a.dtype.is_floating_point or a.dtype.is_complex else 0
    return bool(distance(numbers_of(a), numbers_of(b)).norm() <= share * finite(numbers_of(a)).norm())


def disturb(tensor: torch.Tensor, precision: float, generator: torch.Generator) -> None:
    """Whole numbers and 8-bit types stay, since no kernel rounds them further."""
    if (
        not tensor.dtype.is_floating_point
        or tensor.element_size() < 2
        or bool((finite(tensor) % 1 == 0).all())
    ):
        return
    numbers = tensor.double()
    noise = torch.randn(tensor.shape, generator=generator, dtype=torch.double, device="cpu")
    if tensor.element_size() == 2:
        moved = numbers + (noise / 2).round().clamp(-1, 1) * step_at(numbers, tensor.dtype) * (numbers != 0)
    else:
        moved = numbers * (1 + noise * (precision if tensor.element_size() == 4 else OF_DOUBLES))
    tensor.copy_(torch.where(moved.to(tensor.dtype).isfinite(), moved, numbers))


def unexplained(
    own: torch.Tensor, other: torch.Tensor, trials: Sequence[torch.Tensor], precision: float
) -> str | None:
    """Describes the difference, if it is more than rounding explains. More trials can only explain more."""
    here, there = numbers_of(own), numbers_of(other)
    apart, size = distance(here, there), torch.minimum(finite(here).abs(), finite(there).abs())
    steps = step_at(size, own.dtype)
    share = OF_DOUBLES if own.dtype == torch.double and precision == OF_FLOATS else precision
    least = size * share * own.dtype.is_floating_point
    effects = [least, *(finite(distance(here, numbers_of(trial))) for trial in trials)]
    overall = torch.hypot(OVERALL_FACTOR * max(effect.norm() for effect in effects), steps.norm())
    excess = apart - 2 * steps - WORST_FACTOR * max(effect.max() for effect in effects)
    if apart.norm() <= overall and excess.max() <= 0:
        return None
    worst = tuple(map(int, torch.unravel_index(excess.argmax(), excess.shape)))
    scale = max(float(finite(there).norm()), torch.finfo(torch.double).tiny)
    text = f"{list(worst) if worst else ''} is {here[worst]:.6g} here and {there[worst]:.6g} there"
    if overall < apart.norm() < torch.inf:
        found, explained = 100 * apart.norm() / scale, 100 * overall / scale
        return f"{text}; over all they are {found:.2g}% apart, and rounding explains {explained:.2g}%"
    return f"{text}; rounding cannot explain {int((excess > 0).sum())} of {apart.numel()} elements"
