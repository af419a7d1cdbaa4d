"""`--set`: inputs become constants."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from saturate.errors import SaturateError, suggest
from saturate.formats.entry import ENTRY, argument_attrs, declare_names, entry_function, input_names
from saturate.interpreter.literals import parse_literal
from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Module, Op, Value
from saturate.ir.functions import signature_of
from saturate.ir.types import Type, function_type
from saturate.ops import dtypes
from saturate.ops.facts import Constant, meet_types
from saturate.transforms.graphs import sole_graph, substitute, wrap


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
    chosen = (
        [module.functions[name] for name in functions] if functions else [entry_function(module)]
    )
    values = {name.removesuffix(":0"): text for name, text in fixed.items()}
    known = [name for function in chosen for name in input_names(function)]
    for name in values:
        if name not in known:
            raise SaturateError(f"{module.path} has no input {name}{suggest(name, known)}")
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


def constant_op(value: Attr, type: Type) -> Op:
    return Op("tf.Const", (), [type], Attrs({"value": value}, ("value",)))


def define_arguments(function: Op, definitions: Mapping[Value, Op]) -> None:
    """Have the function use the results of ops without operands in place of some arguments."""
    graph, added, replacements = sole_graph(function), [], {}
    for argument, op in definitions.items():
        added.append(wrap(op) if graph else op)
        if op.results[0].type is not argument.type:  # users, such as a return, may need that type
            identity = Op("tf.Identity", added[-1].results[:1], [argument.type])
            added.append(wrap(identity) if graph else identity)
        replacements[argument] = added[-1].results[0]
        if graph:
            _return_through(graph, function, argument.index)
    substitute(graph or function, replacements)
    (graph or function).body.ops[:0] = added


def _return_through(graph: Op, function: Op, index: int) -> None:
    """Where the argument is returned directly, have the graph fetch it."""
    argument, returned = function.body.args[index], function.body.ops[-1]
    if argument in returned.operands:
        graph.body.ops[-1].operands.insert(len(graph.results), argument)
        graph.results.append(Value(argument.type, graph, len(graph.results)))
        substitute(returned, {argument: graph.results[-1]})


def keep_arguments(function: Op, indices: Sequence[int]) -> None:
    """Only these, in this order."""
    attrs, names = argument_attrs(function), input_names(function)
    arguments = function.body.args = [function.body.args[index] for index in indices]
    for index, argument in enumerate(arguments):
        argument.index = index
    results = signature_of(function)[1]
    changed = {"function_type": Attr.of(function_type([v.type for v in arguments], results))}
    if "arg_attrs" in function.attrs:
        changed["arg_attrs"] = Attr.of([attrs[index] for index in indices])
    if ENTRY in function.attrs:
        declare_names(function, inputs=[names[index] for index in indices])
    function.attrs = function.attrs.updated(changed).without("tf._input_shapes")
