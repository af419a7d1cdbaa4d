"""Builtins on what surrounds a match: its root, functions, places, and the run."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from saturate.analysis.trips import MAX_TRIPS
from saturate.rewrite.attributes import decode
from saturate.rewrite.builtins.registry import as_term, builtin
from saturate.rewrite.query import IN_STEP, TRIPS, IslandInfo, NewPlace, Restructure
from saturate.rewrite.values import Graph, Key, Made, OpName, Term, Unknown, plain

if TYPE_CHECKING:
    from saturate.rewrite.evaluator import Evaluator
    from saturate.transforms.symbols import FunctionInfo


class Inline(NamedTuple):
    function: str
    arguments: tuple[Term, ...]


builtin("inline(function, term*) -> change")(lambda name, *args: Inline(name, args))
builtin("inline_region(int) -> change")(lambda index: Restructure("region", index))
builtin("route(int) -> change")(lambda index: Restructure("route", index))
builtin("lift() -> change")(lambda: Restructure("lift"))
builtin("join_conds() -> change")(lambda: Restructure("join"))
builtin("unroll() -> change")(lambda: Restructure("unroll"))

builtin("liveness(island) -> any")(lambda island: Key(island.liveness))
builtin("graph_of(island) -> graph")(lambda island: Graph(island.graph, island.only_islands))
builtin("ops(island) -> list")(lambda island: list(map(OpName, island.ops)))
builtin("only_islands(graph) -> bool")(lambda graph: graph.only_islands)
builtin("body_of(island) -> place")(lambda island: NewPlace("body_of", (island.graph,)))
builtin("under(any*) -> place")(lambda *keys: NewPlace("under", tuple(map(_hashable, keys))))


@builtin("attribute(island, string) -> any")
def _attribute(island: IslandInfo, name: str) -> Any:
    held = dict(island.attributes).get(name)
    if held is None:
        raise Unknown("the name of an island's attribute must be written out in the rule file")
    values = ["" if attr is None else decode(attr.value) for attr in held] or [""]
    return values[0] if len(values) == 1 else values


def _hashable(value: Any) -> Hashable:
    if isinstance(value, Key | Graph):
        return value.key
    value = plain(value)
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return value if isinstance(value, Hashable) else repr(value)


@builtin("device(any) -> string", contextual=True)
def _device(evaluator: Evaluator, value: Any) -> str:
    if isinstance(value, IslandInfo):
        return value.device
    term = as_term(value[0] if isinstance(value, list) else value)
    return evaluator.device if isinstance(term.source, Made) else term.device


@builtin("stays_on_device(term) -> bool", contextual=True)
def _stays_on_device(evaluator: Evaluator, term: Term) -> bool:
    return evaluator.device in ("", _device(evaluator, term))


@builtin("tfr(op, list) -> list", contextual=True)
def _tfr(evaluator: Evaluator, op: str, operands: list[Term]) -> list[Term]:
    """A TFR library is read as definitions that call this."""
    from saturate.rewrite.tfr_rules import expanded

    return expanded(evaluator, op, operands)


@builtin("has_attribute(string) -> bool", contextual=True)
def _has_attribute(evaluator: Evaluator, name: str) -> bool:
    return evaluator.root is not None and name in evaluator.root.attrs


@builtin("has_trait(op, string) -> bool", contextual=True)
def _has_trait(evaluator: Evaluator, name: str, trait: str) -> bool:
    op = evaluator.ops.lookup(str(name))
    return op is not None and trait in op.traits


@builtin("in_step(term, term) -> bool")
def _in_step(a: Term, b: Term) -> bool:
    if not any(mark.startswith(IN_STEP) for mark in a.marks & b.marks):
        raise Unknown("the variables are not known to be equal in every iteration")
    return True


@builtin("trips() -> number", contextual=True)
def _trips(evaluator: Evaluator) -> int:
    for mark in evaluator.marks:
        if mark.startswith(TRIPS):
            return int(mark.removeprefix(TRIPS))
    raise Unknown(f"constants do not end the loop within {MAX_TRIPS} iterations")


@builtin("as_one() -> number", contextual=True)
def _as_one(evaluator: Evaluator) -> float:
    if evaluator.as_one is None:
        raise Unknown("`as_one` is for the cost of a pattern of several ops")
    return evaluator.as_one


builtin("may_lift() -> bool", contextual=True)(lambda e: e.setting.may_lift)
builtin("for_runtime() -> bool", contextual=True)(lambda e: e.setting.for_runtime)
builtin("is_timed() -> bool", contextual=True)(lambda e: e.setting.is_timed)
builtin("is_granted(string) -> bool", contextual=True)(lambda e, name: name in e.setting.granted)


def _function(evaluator: Evaluator, name: str) -> FunctionInfo:
    if evaluator.program is None or name not in evaluator.program.functions:
        raise Unknown(f"the program does not define @{name}")
    return evaluator.program.functions[name]


builtin("uses(function) -> number", contextual=True)(lambda e, f: _function(e, f).uses)
builtin("op_count(function) -> number", contextual=True)(lambda e, f: _function(e, f).size)
builtin("is_private(function) -> bool", contextual=True)(lambda e, f: _function(e, f).is_private)
builtin("can_inline(function) -> bool", contextual=True)(lambda e, f: _function(e, f).can_inline)
