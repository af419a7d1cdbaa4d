"""Changes to the arguments of a function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.core import Op, Value
from saturate.ir.entry import ENTRY, argument_attrs, declare_names, input_names
from saturate.ir.functions import signature_of
from saturate.ir.types import Type, function_type
from saturate.transforms.graphs import sole_graph, substitute, wrap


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
