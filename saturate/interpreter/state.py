"""The state of one run, and the ops that read and change it."""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from saturate.analysis.resources import ANONYMOUS, full_name
from saturate.interpreter.foreign import Session
from saturate.interpreter.literals import literal
from saturate.interpreter.values import Ref, Variable, boxed
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Op
from saturate.ops.primitives import Array, BadValue, Unsupported
from saturate.ops.primitives import random as philox
from saturate.ops.primitives.errors import require
from saturate.ops.primitives.indexing import check_indices, gather
from saturate.ops.primitives.operands import same_shapes, scalar
from saturate.ops.primitives.registry import Call

UNINITIALIZED = "is not initialized"
_COUNTERS_PER_ELEMENT = 256  # what a random op reserves of its stream for each call


class CheckFailed(Exception):
    """An Assert or a CheckNumerics ends the run."""


class State:
    def __init__(self, seed: int) -> None:
        self.variables: dict[str, Variable] = {}
        self.printed: list[str] = []
        self.drew = False
        self._random = random.Random(seed)
        self._unnamed: dict[Hashable, Variable] = {}
        self._counters: dict[Op, int] = {}
        self.session = Session()
        self.tables: dict[Hashable, Sequence[Array]] = {}
        """The handles that TensorFlow has made, by name."""

    def handle(self, op: Op) -> Array | Ref:
        if name := full_name(op):
            variable = self.variables.setdefault(name, Variable(name))
        elif op.attrs.value("shared_name") == ANONYMOUS:
            variable = Variable(None, origin=op)
        else:
            # To a VarHandleOp, the empty name is a name like any other.
            key = (op.name, op.attrs.value("container", "")) if op.name == "tf.VarHandleOp" else op
            variable = self._unnamed.setdefault(key, Variable(None, origin=key))
        return boxed(variable) if op.name == "tf.VarHandleOp" else Ref(variable)

    def stream(self, op: Op) -> tuple[Attrs, int]:
        """For a random op of TensorFlow's: attributes with seeds, and which draw this is."""
        if not (op.attrs.value("seed") or op.attrs.value("seed2")):
            self.drew = True
            return op.attrs.updated({"seed": Attr.of(self._random.getrandbits(31) + 1)}), 1
        self._counters[op] = self._counters.get(op, 0) + 1
        return op.attrs, self._counters[op]

    def draw(self, op: Op, call: Call, shape: Array) -> Array:
        key, stream = (call.attr(name, 0) % 2**64 for name in ("seed", "seed2"))
        if key == stream == 0:
            self.drew, key = True, self._random.getrandbits(64)
        start = self._counters.get(op, 0)
        result = np.asarray(DRAWS[op.name](call, shape, key, stream << 64 | start))
        self._counters[op] = start + _COUNTERS_PER_ELEMENT * result.size
        return result.astype(call.numpy_dtype())


DRAWS = {"tf.RandomUniform": philox.uniform, "tf.RandomStandardNormal": philox.normal}

Apply = Callable[..., Array]
"""`apply(name, *operands)` runs a pure op whose result has the first operand's dtype."""


class VariableOp(NamedTuple):
    """`function(call, apply, contents, *operands)` gives the new contents, or else the result."""

    function: Callable[..., Any]
    writes: bool
    needs_contents: bool = True


def _assign(call: Call, apply: Apply, old: Array | None, new: Array) -> Array:
    if old is not None and call.attr("validate_shape", False):
        same_shapes(old, new)
    return new


def _update(name: str) -> VariableOp:
    def update(call: Call, apply: Apply, old: Array, change: Array) -> Array:
        same_shapes(old, change)
        return apply(name, old, change)

    return VariableOp(update, writes=True)


def _scatter(name: str | None) -> VariableOp:
    def scatter(call: Call, apply: Apply, old: Array, indices: Array, updates: Array) -> Array:
        shape = indices.shape + old.shape[1:]
        require(old.ndim and updates.shape in ((), shape), "the updates have the wrong shape")
        check_indices(indices, len(old))
        new, rows = old.copy(), np.broadcast_to(updates, shape)
        for at in np.ndindex(indices.shape):
            row, change = new[int(indices[at]), ...], rows[(*at, ...)]
            row[...] = apply(name, row.copy(), change) if name else change
        return new

    return VariableOp(scatter, writes=True)


def _descend(call: Call, apply: Apply, old: Array, rate: Array, gradient: Array) -> Array:
    require(rate.ndim == 0, "the learning rate must be a scalar")
    same_shapes(old, gradient)
    return apply("tf.Sub", old, apply("tf.Mul", gradient, rate))


_IS_INITIALIZED = VariableOp(lambda call, apply, x: x is not None, False, needs_contents=False)
_ON_REFS_AND_RESOURCES = {
    "ScatterUpdate": _scatter(None),
    "ScatterAdd": _scatter("tf.AddV2"),
    "ScatterSub": _scatter("tf.Sub"),
    "ApplyGradientDescent": VariableOp(_descend, writes=True),
}
VARIABLE_OPS = {
    "tf.ReadVariableOp": VariableOp(lambda call, apply, x: x, writes=False),
    "tf.VariableShape": VariableOp(lambda call, apply, x: x.shape, writes=False),
    "tf.ResourceGather": VariableOp(lambda call, apply, x, at: gather(call, x, at), writes=False),
    "tf.VarIsInitializedOp": _IS_INITIALIZED,
    "tf.IsVariableInitialized": _IS_INITIALIZED,
    "tf.DestroyResourceOp": VariableOp(lambda call, apply, x: None, True, needs_contents=False),
    **{
        f"tf.{name}{suffix}": op
        for suffix in ("", "VariableOp")
        for name, op in {
            "Assign": VariableOp(_assign, writes=True, needs_contents=False),
            "AssignAdd": _update("tf.AddV2"),
            "AssignSub": _update("tf.Sub"),
        }.items()
    },
    **{
        f"tf.{prefix}{name}": op
        for prefix in ("", "Resource")
        for name, op in _ON_REFS_AND_RESOURCES.items()
    },
}


def contents_of(variable: Variable) -> Array:
    if variable.contents is None:
        raise BadValue(f"{variable} {UNINITIALIZED}")
    return variable.contents


def _assert(state: State, attrs: Attrs, condition: Array, *data: Array) -> list[Array]:
    require(condition.size == 1, "the condition must be a scalar")
    if not condition.item():
        raise CheckFailed(" ".join(["assertion failed", *(literal(x, 8) for x in data)]))
    return []


def _check_numerics(state: State, attrs: Attrs, x: Array) -> list[Array]:
    if not np.isfinite(x).all():
        raise CheckFailed(f"{attrs.value('message', '')}: a tensor had NaN or infinite values")
    return [x]


def _print_v2(state: State, attrs: Attrs, text: Array) -> list[Array]:
    end = attrs.value("end", "\n").removesuffix("\n")
    state.printed.append(scalar(text).decode(errors="replace") + end)
    return []


def _print(state: State, attrs: Attrs, x: Array, *data: Array) -> list[Array]:
    if attrs.value("first_n", -1) >= 0:
        raise Unsupported("there is no kernel for first_n")
    summarize = attrs.value("summarize", 3)
    shown = (literal(each.ravel()[: summarize if summarize >= 0 else None]) for each in data)
    state.printed.append(attrs.value("message", "") + "".join(shown))
    return [x]


CHECKS: dict[str, Callable[..., list[Array]]] = {
    "tf.Assert": _assert,
    "tf.CheckNumerics": _check_numerics,
    "tf.CheckNumericsV2": _check_numerics,
}
PRINTS: dict[str, Callable[..., list[Array]]] = {"tf.PrintV2": _print_v2, "tf.Print": _print}
