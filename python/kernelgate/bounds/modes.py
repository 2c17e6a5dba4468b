"""Follows each op of a function, so that its results get their bounds."""

import contextlib
import functools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.multiprocessing.reductions import StorageWeakRef
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from . import movement, pointwise, reductions  # noqa: F401  (each adds its rules)
from .real import Real, round_to
from .rules import KERNEL, RULES
from .shadow import Moved, NoRuleError, is_exact, planes_of, real, shadow_of, store

aten = torch.ops.aten
# On a storage whose bits were copied for a view of another type, and on the copy's: a reference to that view.
RETYPED = "kernelgate_retyped"


def tensors_in(value: Any) -> list[Tensor]:
    """Those of nested tuples, lists and dictionaries, in their order."""
    if isinstance(value, Tensor):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, (tuple, list)) else ()
    return [tensor for item in items for tensor in tensors_in(item)]


class OpMode(TorchDispatchMode):  # type: ignore[misc]
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """PyTorch would otherwise take seconds to import its compiler."""
        return False


def as_other_type(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """Its bits. Those of an element that is not exact are open."""
    if shadow_of(tensor) is None:
        return tensor.clone().view(dtype)
    a = real(tensor)
    bits = (a.value.to(tensor.dtype) if tensor.is_floating_point() else tensor.clone()).view(dtype)
    if a.error.any() and dtype.itemsize != tensor.itemsize:
        raise NoRuleError("the bits of a rounded value, in a type of another size")
    if a.error.any():
        store(bits, Real(bits.double(), torch.where(a.error > 0, math.inf, a.error), bits.double().abs()))
    return bits


def retyped(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    """One shadow cannot serve two types, so this stands for a view only while neither side is written."""
    bits = as_other_type(tensor, dtype)
    setattr(tensor.untyped_storage(), RETYPED, StorageWeakRef(bits.untyped_storage()))
    setattr(bits.untyped_storage(), RETYPED, StorageWeakRef(bits.untyped_storage()))
    return bits


def refuse_writes_to_retyped(op: Any, arguments: Any, options: dict[str, Any]) -> None:
    for at, parameter in enumerate(op._schema.arguments):
        if parameter.alias_info and parameter.alias_info.is_write:
            for tensor in tensors_in(arguments[at] if at < len(arguments) else options.get(parameter.name)):
                copy = getattr(tensor.untyped_storage(), RETYPED, None)
                if copy is not None and not copy.expired():
                    raise NoRuleError("a write to a tensor that is also viewed as another type")


@functools.cache
def is_composite(op: Any) -> bool:
    return bool(op.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd))


class Bounding(OpMode):
    """PyTorch still runs each op, for the shapes, types and errors that it would have."""

    def __init__(self) -> None:
        super().__init__()
        self.taken_apart: list[Any] = []

    def __torch_dispatch__(self, op: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        # Within the parts of another op, PyTorch leaves these whole. Some pass for views, and yet convert.
        if is_composite(op):
            with self:
                return op.decompose(*arguments, **options)
        if any(tensor.is_complex() for tensor in tensors_in(arguments)) or op is aten.view_as_complex.default:
            raise NoRuleError("complex numbers")
        if op is aten.view.dtype and arguments[1] != arguments[0].dtype:
            return retyped(*arguments)
        if op.is_view or torch.Tag.inplace_view in op.tags or op is aten._unsafe_view.default:
            return op(*arguments, **options)
        if torch.Tag.nondeterministic_seeded in op.tags:
            raise NoRuleError(f"random numbers, from {op.overloadpacket}")
        if op._schema.is_mutable:
            refuse_writes_to_retyped(op, arguments, options)
        name = op.overloadpacket.__name__ if op.namespace == "aten" else str(op)
        name = name if name.endswith("__") else name.removesuffix("_")
        operands = tensors_in([arguments, options])
        has_rule = name in RULES or name in movement.MOVES or name in movement.ADDS
        has_floats = any(tensor.is_floating_point() for tensor in operands)
        # An op that makes whole numbers from exact ones needs no rule.
        may_be_exact = not has_floats or not (has_rule or op._schema.is_mutable)
        if may_be_exact and "empty" not in name and all(map(is_exact, operands)):
            result = op(*arguments, **options)
            if not any(tensor.is_floating_point() or tensor.is_complex() for tensor in tensors_in(result)):
                return result
        if not has_rule:
            return self.take_apart(op, name, arguments, options)

        # Before the op, which may overwrite an operand.
        try:
            if name in RULES:
                wanted = RULES[name](
                    *arguments, **{key: value for key, value in options.items() if key != "out"}
                )
            else:
                wanted = movement.Movement(name, op, arguments, options).result()
        except (IndexError, RuntimeError, TypeError):
            op(*arguments, **options)  # If the mistake is the function's, PyTorch names it.
            raise NoRuleError(f"{op} with these arguments") from None
        result = op(*arguments, **options)
        if isinstance(result, Tensor):
            store(result, wanted)
            return result
        for tensor, part in zip(result, wanted, strict=True):
            if part is not None:
                store(tensor, part)
        return result

    def take_apart(self, op: Any, name: str, arguments: Any, options: dict[str, Any]) -> Any:
        """Runs the op as the simpler ones that PyTorch defines it by."""
        if op is aten._local_scalar_dense.default:
            raise NoRuleError("item() of a value that rounding could change")
        parts: Any = decomposition_table.get(op) or getattr(op, "impl_aten", None)
        is_in_place = op.namespace == "aten" and op.overloadpacket.__name__ != name and hasattr(aten, name)
        if op in self.taken_apart or not (parts or is_in_place):
            raise NoRuleError(str([*self.taken_apart, op][0].overloadpacket))
        self.taken_apart.append(op)
        try:
            with self:
                if is_in_place:
                    return arguments[0].copy_(getattr(aten, name)(*arguments, **options))
                result = parts(*arguments, **options)
            if result is NotImplemented:
                raise NoRuleError(str(self.taken_apart[0].overloadpacket))
            return result
        finally:
            self.taken_apart.pop()


def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Any = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: Any = None,
    enable_gqa: bool = False,
) -> Tensor:
    """As on a GPU: the scores stay in fp32, and the weights are rounded for the second product."""
    if enable_gqa:
        key, value = (one.repeat_interleave(query.shape[-3] // one.shape[-3], -3) for one in (key, value))
    scores = query.float() @ key.float().mT * (query.shape[-1] ** -0.5 if scale is None else scale)
    if is_causal:
        attn_mask = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
    if attn_mask is None:
        weights = scores.softmax(-1)
    else:
        is_masked = ~attn_mask if attn_mask.dtype == torch.bool else attn_mask == -math.inf
        scores = (
            scores.masked_fill(is_masked, -math.inf) if attn_mask.dtype == torch.bool else scores + attn_mask
        )
        # PyTorch gives zeros for a query that may see no key.
        sees_nothing = is_masked.all(-1, keepdim=True)
        weights = scores.masked_fill(sees_nothing, 0).softmax(-1).masked_fill(sees_nothing, 0)
    return torch.nn.functional.dropout(weights, dropout_p).to(value.dtype) @ value


class OnHost(TorchFunctionMode):  # type: ignore[misc]
    """Keeps a function that names a GPU on the CPU, and stops it where values would leave PyTorch."""

    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        if function in (Tensor.numpy, Tensor.tolist, Tensor.__array__):
            with _disable_current_modes():
                if not is_exact(arguments[0]) or (
                    function is not Tensor.tolist and arguments[0].is_floating_point()
                ):
                    raise NoRuleError(f"floats that leave PyTorch, through {function.__name__}()")
        if function is Tensor.cuda:
            return arguments[0]
        if function is torch.nn.functional.scaled_dot_product_attention:
            function = attention
        if function is Tensor.to:
            arguments = ["cpu" if type(one) in (str, int, torch.device) else one for one in arguments]
        names_a_device = options.get("device") is not None
        return function(*arguments, **(options | {"device": "cpu"} if names_a_device else options))


@contextlib.contextmanager
def bounding(has_fast_math: bool = False) -> Iterator[None]:
    KERNEL.has_fast_math = has_fast_math
    with OnHost(), Bounding():
        yield


def rounded(tensor: Tensor) -> Tensor:
    """Says that a kernel must round this value to the tensor's type. It is otherwise free not to."""
    result = tensor.clone()
    with _disable_current_modes():
        if shadow_of(result) is not None and result.is_floating_point() and result.itemsize == 2:
            exact = round_to(result.dtype, Real(*planes_of(result)[:3]))
            store(result, Moved([exact.value, exact.error, exact.magnitude, torch.zeros_like(exact.value)]))
    return result
