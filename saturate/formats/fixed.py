"""`--set` and `--shape`: inputs become constants, or get shapes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from saturate.analysis.dataflow import GRAPH, ISLAND
from saturate.analysis.effects import KEEP
from saturate.analysis.shapes import infer_facts
from saturate.errors import SaturateError, suggest
from saturate.interpreter.literals import parse_literal
from saturate.ir.core import Module, Op
from saturate.ir.entry import entry_function, input_names
from saturate.ir.functions import is_private, signature_of, update_signature
from saturate.ir.limits import MAX_RANK
from saturate.ir.types import Shape, Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import Constant, meet_types
from saturate.ops.table import BUILTIN
from saturate.ops.traits import VARIABLES
from saturate.transforms.arguments import constant_op, define_arguments, keep_arguments
from saturate.transforms.graphs import is_straight_line
from saturate.transforms.specialize import specialize

T = TypeVar("T")


def fix_inputs(
    module: Module,
    fixed: Mapping[str, str],
    functions: Sequence[str] | None = None,
    ignores: bool = False,
) -> Module:
    """A copy, in which `functions` (by default the entry) no longer take the fixed inputs.

    If it `ignores` them, they are still passed.
    """
    if not fixed:
        return module
    module = module.copy()
    chosen, values = _inputs(module, fixed, functions)
    for function in chosen:
        names = input_names(function)
        constants = {
            argument: _constant(name, values[name], argument.type)
            for name, argument in zip(names, function.body.args)
            if name in values
        }
        define_arguments(function, {v: constant_op(c.attr, c.type) for v, c in constants.items()})
        if not ignores:
            keep_arguments(function, [i for i, name in enumerate(names) if name not in values])
    return module


def _constant(name: str, text: str, type: Type) -> Constant:
    """A single value fills a static shape."""
    if type.element is None or not dtypes.has_numpy(type.dtype):
        raise SaturateError(f"cannot set {name}: a {type} has no constants")
    try:
        array = parse_literal(text, type.dtype)
    except SaturateError as error:
        raise SaturateError(f"cannot set {name}: {error}") from None
    if array.ndim == 0 and type.is_static:
        array = np.broadcast_to(array, [dim or 0 for dim in type.shape or ()])
    constant = Constant.from_array(array)
    if meet_types(constant.type, type) is None:
        raise SaturateError(f"cannot set {name}: it is a {type}, and {text} is a {constant.type}")
    return constant


def refuse_valueless_variables(module: Module) -> None:
    """For `--freeze`, of a program that has no checkpoint."""
    public = (f for f in module.functions.values() if not is_private(f))
    if any(type.is_resource for f in public for type in signature_of(f)[0]) or any(
        op.name in VARIABLES for op in module.op.walk()
    ):
        raise SaturateError(
            f"{module.path} holds no values for its variables\n"
            "  help: freeze the SavedModel or the concrete function that it came from"
        )


def parse_shape(name: str, given: object) -> Shape:
    """From `1x224x224x3`, with `?` for a size that stays open, or from a sequence of sizes."""
    sizes: Any = given
    if isinstance(given, str):
        words = re.split(r"\s*[xX,×]\s*", given.strip(" []()")) if given.strip(" []()") else []
        sizes = [
            int(w) if w.isdecimal() else None if w in ("?", "-1", "None") else w for w in words
        ]
    has_rank = isinstance(sizes, Iterable) and getattr(sizes, "rank", 0) is not None
    sizes = list(sizes) if has_rank else [""]
    are_sizes = (n is None or (isinstance(n, Integral) and -1 <= int(n) < 2**31) for n in sizes)
    if len(sizes) <= MAX_RANK and all(are_sizes):
        return tuple(None if n in (None, -1) else int(n) for n in sizes)
    raise SaturateError(f"the shape of {name} must be like 1x224x224x3 or ?x128, not {given!r}")


def show_shape(shape: Shape) -> str:
    return "x".join("?" if size is None else str(size) for size in shape or ())


def fix_shapes(
    module: Module, shapes: Mapping[str, Shape], functions: Sequence[str] | None = None
) -> Module:
    """A copy, in which inputs of `functions` (by default the entry) have these shapes."""
    if not shapes:
        return module
    module = module.copy()
    chosen, wanted = _inputs(module, shapes, functions)
    for function in chosen:
        for name, argument in zip(input_names(function), function.body.args):
            if name in wanted:
                argument.type = _narrowed(name, argument.type, wanted[name])
        keep_arguments(function, range(len(function.body.args)))
        update_signature(function)
    specialize(module)
    _narrow_results(module, [function.attrs["sym_name"].value for function in chosen])
    return module


def _narrow_results(module: Module, functions: Sequence[str]) -> None:
    probe = module.copy()
    for each in probe.op.walk():  # or nothing is inferred of a node that could be fed by name
        each.attrs = each.attrs.without(KEEP)
    facts = infer_facts(probe, BUILTIN)
    for name in functions:
        function, twin = module.functions[name], probe.functions[name]
        ends = zip(function.body.ops[-1].operands, twin.body.ops[-1].operands)
        for returned, probed in ends if is_straight_line(function) else ():
            chain = [returned]
            while (op := chain[-1].op) and op.name in (GRAPH, ISLAND):
                chain.append(op.body.ops[-1].operands[chain[-1].index])
            if op and op.name.startswith("tf.") and probed in facts and not probed.type.is_resource:
                for value in chain:
                    value.type = facts[probed].type
        update_signature(function)


def _narrowed(name: str, type: Type, shape: Shape) -> Type:
    found = type.element and meet_types(type, tensor(type.element, shape))
    if not found:
        raise SaturateError(f"{name} is a {type}, so it cannot have the shape {show_shape(shape)}")
    return found


def _inputs(
    module: Module, given: Mapping[str, T], functions: Sequence[str] | None
) -> tuple[list[Op], dict[str, T]]:
    """The functions, and what is given by the names of their inputs."""
    chosen = [module.functions[name] for name in functions or ()] or [entry_function(module)]
    values = {name.removesuffix(":0"): each for name, each in given.items()}
    known = [name for function in chosen for name in input_names(function)]
    for name in values:
        if name not in known:
            raise SaturateError(f"{module.path} has no input {name}{suggest(name, known)}")
    return chosen, values
