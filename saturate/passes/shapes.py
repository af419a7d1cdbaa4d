"""`tf-shape-inference`: write what the shape analysis knows into the program's types."""

from __future__ import annotations

from saturate.analysis.dataflow import GRAPH, ISLAND, SINK, SOURCE
from saturate.analysis.shapes import infer_facts
from saturate.errors import SaturateError
from saturate.ir.core import Module, Op, Value
from saturate.ir.functions import update_signature
from saturate.ir.types import Shape, tensor
from saturate.ops.facts import Fact, meet
from saturate.ops.table import BUILTIN
from saturate.transforms.graphs import is_straight_line


def infer_shapes(module: Module, input_arg_shapes: str = "") -> None:
    """Refine the types of values and functions as far as is known."""
    if input_arg_shapes:
        _set_input_shapes(module, input_arg_shapes)
    facts = infer_facts(module, BUILTIN)
    exactly_called = {
        name for op in module.op.walk() if not _is_lenient(op) for name in op.attrs.symbols
    }
    for name, function in module.functions.items():
        if not function.regions[0]:
            continue
        keeps_signature = name in exactly_called or not is_straight_line(function)
        pinned = _pinned_values(function, keeps_signature)
        refinable = [] if keeps_signature else list(function.body.args)
        refinable += [value for op in function.walk() if _is_lenient(op) for value in op.results]
        for value in refinable:
            if value in facts and value not in pinned:
                value.type = facts[value].type
        _match_terminators(function)
        if not keeps_signature:
            update_signature(function)


def _is_lenient(op: Op) -> bool:
    """Whether the op stays valid when the types of its operands and results are refined."""
    return op.name.startswith(("tf.", "tf_executor.")) and op.name not in (SOURCE, SINK)


def _pinned_values(function: Op, keeps_signature: bool) -> set[Value]:
    """The values that some user needs at exactly their present type."""
    pinned: set[Value] = set()
    for op in function.walk():
        if _is_lenient(op) or (op.name == "func.return" and not keeps_signature):
            continue
        for value in op.operands:
            pinned.add(value)
            while value.op is not None and value.op.name in (GRAPH, ISLAND):
                passed_on = value.op.body.ops[-1].operands
                if value.index >= len(passed_on):  # an island's control
                    break
                value = passed_on[value.index]
                pinned.add(value)
    return pinned


def _match_terminators(root: Op) -> None:
    """Give graphs and islands the types of what they pass on."""
    for op in (op for region in root.regions for block in region for op in block.ops):
        if op.regions:
            _match_terminators(op)  # the verifier bounds the depth of regions
        if op.name in (GRAPH, ISLAND):
            for result, value in zip(op.results, op.body.ops[-1].operands):
                result.type = value.type


def _set_input_shapes(module: Module, text: str) -> None:
    """Give the arguments of `main` the shapes in `text`: `1,?,3:8` is two of them."""
    main = module.functions.get("main")
    shapes = [_parse_shape(part) for part in text.split(":")]
    if main is None or not main.regions[0]:
        raise module.error(module.op, "Input shapes provided but no `main` function found.")
    if len(main.body.args) != len(shapes):
        counts = f"{len(shapes)} shapes for {len(main.body.args)} arguments"
        raise module.error(main, f"input-arg-shapes gives {counts}")
    for arg, shape in zip(main.body.args, shapes):
        if arg.type.element is None:
            raise module.error(main, f"argument {arg.index} is not a tensor, so it has no shape")
        given = tensor(arg.type.element, shape)
        refined = meet(Fact(arg.type), Fact(given))
        if refined is None:
            raise module.error(main, f"argument {arg.index} is a {arg.type} and never a {given}")
        arg.type = refined.type


def _parse_shape(text: str) -> Shape:
    dims = [dim.strip() for dim in text.split(",")] if text.strip() else []
    if not all(dim in ("?", "-1") or dim.isdecimal() for dim in dims):
        raise SaturateError(f"input-arg-shapes takes sizes and '?', as in 1,?,3:8, not {text!r}")
    return tuple(int(dim) if dim.isdecimal() else None for dim in dims)
