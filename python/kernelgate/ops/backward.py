"""The op that gives another's gradients."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import torch

from ..bounds.modes import tensors_in
from .abi import Values
from .calling import Binding
from .declarations import Case, DeclarationError, Expression, TensorSpec, evaluate, output
from .kernels import KernelOptions
from .op import Function, Op, text_of
from .probing import first_signature, probe

if TYPE_CHECKING:
    from typing_extensions import Unpack


def taking(names: Sequence[str], function: Callable[[dict[str, Any]], Any]) -> Callable[..., Any]:
    """A function with those parameters, which hands them to `function` by name."""

    def call(*values: Any) -> Any:
        return function(dict(zip(names, values, strict=True)))

    kind = inspect.Parameter.POSITIONAL_ONLY
    vars(call)["__signature__"] = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    return call


class Backward(Op[..., Any]):
    """It takes `grad_out`, then the forward op's arguments, and returns `grad_x` for each float input x."""

    def __init__(self, forward: Op[..., Any]) -> None:
        case, signature = first_signature(forward)
        results = [one for one in signature.returned if one.dtype.is_floating_point]
        if not results:
            raise DeclarationError(f"{forward.name} returns no float tensor, so it has no gradient")
        self.positions = {f"grad_{one.name}": one.position for one in results}
        self.incoming_dims: dict[tuple[str, ...], dict[str, tuple[Expression, ...]]] = {}  # By the options.
        self.inputs = [
            name
            for name, spec in forward.tensors.items()
            if spec.has_gradient
            and not spec.is_output
            and evaluate(spec.dtype or "dtype", case).is_floating_point
        ]
        self.origin = self.forward = forward
        incoming = {
            f"grad_{one.name}": TensorSpec(
                one.dims, dtype_option(forward, case, one.dtype), low=-3.5, high=3.5, values=Values(0)
            )
            for one in results
        }
        outgoing = {
            f"grad_{name}": output(when=presence(name, forward.tensors[name])) for name in self.inputs
        }
        declared = {name: one for name, one in forward.declared.items() if name not in forward.returned}
        reference = self.differentiating(forward.call_reference)
        reference.__doc__ = f"The gradients of {forward.name}"
        super().__init__(
            reference,
            incoming | declared | forward.constants | forward.tensors | outgoing,
            dataclasses.replace(forward.settings, name=f"{forward.name}_backward", flops=None, bytes=None),
        )

    def tensors_of(self, case: Case) -> dict[str, TensorSpec]:
        """An option such as a loss's reduction may change the shape of a result, and so of its gradient."""
        key = tuple(text_of(case[name]) for name in self.origin.options)
        if key not in self.incoming_dims:
            signature = None
            with contextlib.suppress(Exception):  # Each case with these options then shows the error.
                signature = probe(
                    self.origin, {name: one for name, one in case.items() if name not in self.sizes}
                )
            self.incoming_dims[key] = {
                f"grad_{one.name}": one.dims for one in (signature.returned if signature else ())
            }
        dims = self.incoming_dims[key]
        return {
            name: dataclasses.replace(spec, dims=dims[name]) if name in dims else spec
            for name, spec in super().tensors_of(case).items()
        }

    def differentiating(
        self, call: Callable[[dict[str, Any]], Any], more: Sequence[str] = ()
    ) -> Callable[..., Any]:
        def gradients(values: dict[str, Any]) -> Any:
            leaves = {
                name: values[name].detach().requires_grad_()
                for name in self.inputs
                if values[name] is not None
            }
            with torch.enable_grad():
                results = tensors_in(call(values | leaves))
                pairs = [
                    (results[at], values[name])
                    for name, at in self.positions.items()
                    if results[at].requires_grad
                ]
                if not pairs:
                    raise RuntimeError("its result has no gradient; it needs a torch.autograd.Function")
                outputs, incoming = zip(*pairs, strict=True)
                return torch.autograd.grad(outputs, list(leaves.values()), incoming, materialize_grads=True)

        return taking([*self.positions, *self.origin.parameters, *more], gradients)

    def through_autograd(self, function: Function, /, **options: Unpack[KernelOptions]) -> Function:
        """Declares as a kernel the backward pass of a forward one, such as an autograd function."""
        tunables, parameters = list(options.get("tune", ())), list(self.origin.parameters)
        kernel = self.differentiating(
            Binding(function, parameters + tunables, parameters, tunables), tunables
        )
        kernel.__name__ = getattr(function, "__name__", "python")
        vars(kernel)["differentiated"] = function
        self.kernel(kernel, **options)
        return function


def presence(name: str, spec: TensorSpec) -> str | None:
    return " and ".join([f"has_{name}"] * spec.is_optional + [f"({spec.when})"] * bool(spec.when)) or None


def dtype_option(forward: Op[..., Any], case: Case, dtype: torch.dtype) -> Any:
    """Autograd converts a gradient that is of another type, so this need only be the usual one."""
    return next((name for name in forward.options if case[name] is dtype), dtype)
