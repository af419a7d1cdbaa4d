"""The function to run, its arguments, and values for them."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from saturate.analysis.resources import full_name
from saturate.errors import SaturateError, suggest
from saturate.interpreter.literals import as_dtype
from saturate.ir.core import Module, Op
from saturate.ir.functions import is_private
from saturate.ir.limits import MAX_RANK
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import fits, subtype
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import is_inexact
from saturate.ops.primitives.registry import MAX_ELEMENTS
from saturate.ops.traits import VARIABLES

_DYNAMIC_SIZE = 2


class Input(NamedTuple):
    """An argument, or a named variable's contents before the run."""

    name: str
    type: Type
    """Of the tensor to supply; for a resource or a ref, of its contents."""
    is_variable: bool = False
    alias_of: int | None = None
    """The earlier argument that is the same variable."""

    def converted(self, value: Any) -> Array:
        """`value` as an array of this input's type."""
        try:
            known = dtypes.has_numpy(self.type.dtype)
            array = as_dtype(value, self.type.dtype) if known else np.asarray(value)
        except SaturateError as error:
            raise SaturateError(f"input {self.name}: {error}") from None
        if array.ndim > MAX_RANK:
            raise SaturateError(f"input {self.name} is past the limit of {MAX_RANK} dimensions")
        if not fits(array.shape, self.type.shape):
            raise SaturateError(
                f"input {self.name} is a {self.type}, not of shape {list(array.shape)}"
            )
        return array


def function_name(module: Module, name: str | None = None) -> str:
    """`name` if it can be run; by default `main`, the entry function or the only public one."""
    module.refuse_nested_functions()
    functions = {name: op for name, op in module.functions.items() if op.regions[0]}
    if name is not None:
        name = name.removeprefix("@")
        if name not in functions:
            hint = suggest(name, functions)
            raise SaturateError(f"{module.path} defines no function {name}{hint}")
        return name
    candidates = entry_names(module)
    if len(candidates) == 1 or "main" in candidates:
        return "main" if "main" in candidates else candidates[0]
    entries = [name for name in candidates if "tf.entry_function" in functions[name].attrs]
    if len(entries) == 1:
        return entries[0]
    if not candidates:
        raise SaturateError(f"{module.path} defines no function")
    listed = ", ".join(candidates[:10]) + (", ..." if len(candidates) > 10 else "")
    raise SaturateError(f"{module.path} has several functions; name one with --function: {listed}")


def entry_names(module: Module) -> list[str]:
    """The public functions; if there are none, all of them."""
    defined = {name: op for name, op in module.functions.items() if op.regions[0]}
    public = [n for n, op in defined.items() if not is_private(op)]
    return public or list(defined)


def _contents_type(type: Type) -> Type:
    if type.is_resource:
        return subtype(type) or tensor(dtypes.RESOURCE, None)
    return tensor(dtypes.value_dtype(type.dtype), type.shape if type.element else ())


def arguments_of(function: Op) -> list[Input]:
    arguments = function.body.args
    attrs = function.attrs.value("arg_attrs") or [{}] * len(arguments)
    names = function.attrs.value("tf.entry_function", {}).get("inputs", "").split(",")
    if len(names) != len(arguments):
        names = [""] * len(arguments)
    inputs, first_with_id = [], dict[int, int]()
    for index, (argument, name) in enumerate(zip(arguments, names)):
        unique_id = attrs[index].get("tf._resource_arg_unique_id")
        first = index if unique_id is None else first_with_id.setdefault(unique_id, index)
        is_variable = argument.type.is_resource or argument.type.is_ref
        alias = None if first == index else first
        inputs.append(
            Input(name or f"arg{index}", _contents_type(argument.type), is_variable, alias)
        )
    return inputs


def variables_of(module: Module) -> dict[str, Input]:
    """The variables that the program reaches by their shared names."""
    handles = (op for op in module.op.walk() if op.name in VARIABLES)
    named = ((full_name(op), _contents_type(op.results[0].type)) for op in handles)
    return {name: Input(name, type, is_variable=True) for name, type in named if name}


def check_supplied(wanted: Input) -> None:
    """Refuse an input for which no value can be made up."""
    if not dtypes.has_numpy(wanted.type.dtype):
        raise SaturateError(f"cannot make up a value for {wanted.name}, a {wanted.type}")
    if len(wanted.type.shape or ()) > MAX_RANK:
        raise SaturateError(f"{wanted.name} is past the limit of {MAX_RANK} dimensions")
    if np.prod([dim or 1 for dim in wanted.type.shape or ()], dtype=float) > MAX_ELEMENTS:
        raise SaturateError(f"{wanted.name} is past the limit of {MAX_ELEMENTS:,} elements")


def ordinary_array(
    dtype: str, shape: Iterable[int], random: np.random.Generator, is_weight: bool = False
) -> Array:
    """Values that real models can take: small indices, and weights that keep activations finite."""
    dims, target = tuple(shape), dtypes.to_numpy(dtype)
    if dtype == dtypes.STRING:
        return np.array(random.choice([b"a", b"b", b" Cd"], dims), object)
    values: Any
    if not dtypes.is_float(dtype) and not dtypes.is_complex(dtype):
        values = random.integers(0, 2 if dtypes.is_bool(dtype) else 4, dims)
    elif sum(dim > 1 for dim in dims) < 2:  # may be a variance or a decay rate
        values = random.uniform(0.5, 1, dims)
    else:
        is_depthwise = len(dims) == 4 and dims[3] == 1
        fan_in = math.prod(dims[: -2 if is_depthwise else -1]) if is_weight else 1
        values = random.standard_normal(dims, np.float32) / math.sqrt(fan_in or 1)
    return np.asarray(values).astype(target)


def random_input(wanted: Input, seed: int, key: str, scale: float = 1.0) -> Array:
    """Depends only on the type, the seed and `key`: giving one input does not change the rest.

    Floats are multiplied by `scale`, unless they are a variable's.
    """
    check_supplied(wanted)
    shape = (_DYNAMIC_SIZE if dim is None else dim for dim in wanted.type.shape or ())
    random = np.random.default_rng([seed, zlib.crc32(key.encode())])
    values = ordinary_array(wanted.type.dtype, shape, random, wanted.is_variable)
    if scale == 1 or wanted.is_variable or not is_inexact(values):
        return values
    with np.errstate(over="ignore"):
        return np.asarray(values * np.float64(scale)).astype(values.dtype)


def random_inputs(module: Module, function: str | None = None, seed: int = 0) -> list[Array]:
    arguments = arguments_of(module.functions[function_name(module, function)])
    return [random_input(each, seed, str(index)) for index, each in enumerate(arguments)]
