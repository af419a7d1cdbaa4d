"""Sketches of what a rule's patterns match, and of the programs in its tests."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any, Literal

from dsl import tree
from dsl.patterns import binders, is_repetition, list_names
from saturate.authoring.sides import program_of
from saturate.authoring.verify.instance import CONST
from saturate.authoring.verify.sketch import Apply, Hints, Leaf, Result, Sketch, Use
from saturate.ir.core import Value
from saturate.ir.types import Type
from saturate.ops.definition import EffectKind, InferenceError, OpDef
from saturate.ops.dtypes import RESOURCE
from saturate.ops.facts import Constant
from saturate.ops.table import OpTable
from saturate.rewrite import attributes
from saturate.rewrite.evaluator import DTYPES, Env, Evaluator, Exhausted
from saturate.rewrite.new_ops import has_several_results
from saturate.rewrite.units import Unit
from saturate.rewrite.values import Unknown, deeply_plain

_OPEN = object()
_MAX_CASE_DEPTH = 2
_CLOSED = (tree.Literal, tree.Items, tree.Unary, tree.Binary, tree.Name, tree.Call)
"""Nodes that may have a value without a match."""


def mentioned(unit: Unit, node: tuple[Any, ...]) -> Iterator[tuple[Any, Unit]]:
    """The nodes inside `node` and inside the definitions and analyses that it leads to."""
    pending, seen = [(node, unit)], set()
    while pending:
        outer, scope = pending.pop()
        for inner in tree.walk(outer):
            yield inner, scope
            if isinstance(inner, tree.Name) and inner.id in scope.scope and inner.id not in seen:
                seen.add(inner.id)
                declaration, home = scope.scope[inner.id]
                pending.append((declaration, home))


def names_in(unit: Unit, node: tuple[Any, ...]) -> set[str]:
    return {inner.id for inner, _ in mentioned(unit, node) if isinstance(inner, tree.Name)}


def hints_of(rule: tree.Rule, unit: Unit, ops: OpTable) -> Hints:
    def values(*nodes: Any) -> list[Any]:
        found = []
        for node, scope in mentioned(unit, nodes):
            if isinstance(node, _CLOSED):
                with suppress(Unknown, Exhausted):
                    found.append(Evaluator(scope, ops).value(node, {}))
        return found

    computed = values(rule.clauses, rule.right)
    found = values(rule.left, rule.families) + computed
    return Hints(
        tuple(dict.fromkeys(n for n in found if type(n) in (int, float))),
        tuple(x for x in found if type(x) is list and all(type(item) is int for item in x)),
        tuple(dict.fromkeys(x for x in found if type(x) is str and x in DTYPES.values())),
        tuple(sorted({n for n in computed if type(n) is int and n > 2})),
    )


class PatternSketcher:
    """Draws arities, and which names stand for the same value. `family` binds the `for` names."""

    def __init__(self, unit: Unit, ops: OpTable, family: Env, rng: Random, depth: int = 0) -> None:
        self.evaluator, self.family = Evaluator(unit, ops), family
        self.rng, self.depth = rng, depth
        self.names: dict[tuple[str, int], Use] = {}
        self.lists: frozenset[str] = frozenset()
        self.analysed: dict[str, tuple[tree.Analysis, Unit]] = {}
        self.length = rng.choice((1, 2, 2, 2, 3))
        """Of a run of operands."""

    def sketch(
        self,
        roots: Sequence[tree.Expr],
        clauses: Sequence[tree.Expr | tree.Clause],
        lists: frozenset[str] | None = None,
    ) -> Sketch:
        """`lists` is given for a rule with any number of roots."""
        self.lists = lists or list_names(binders(roots, self.family, self._has_several_results))
        self._find_analysed(clauses)
        if isinstance(roots[0], tree.Spread):
            return [self._use(roots[0].value, index) for index in range(max(self.length, 2))]
        return [self._use(root, 0) for root in roots]

    def _find_analysed(self, clauses: Sequence[tree.Expr | tree.Clause]) -> None:
        """A name that a guard may ask an analysis about is often built from one of its cases."""
        unit = self.evaluator.unit
        for clause in clauses:
            for node, scope in mentioned(unit, clause):
                if isinstance(node, tree.Call) and node.callee.id in scope.scope:
                    declaration, home = scope.scope[node.callee.id]
                    names = [n.id for n in tree.walk(clause) if isinstance(n, tree.Name)]
                    asked = [n.id for n in node.args if isinstance(n, tree.Name) and n.id in names]
                    if isinstance(declaration, tree.Analysis):
                        self.analysed |= dict.fromkeys(asked or names, (declaration, home))

    def _op(self, callee: tree.Name) -> OpDef:
        op = self.evaluator.op_called(callee, self.family)
        if op is None:
            raise InferenceError(f"{callee.id} is not an op")
        return op

    def _has_several_results(self, callee: tree.Name) -> bool:
        return has_several_results(self._op(callee))

    def _fixed(self, node: tree.Expr) -> Any:
        """The value that a part of a pattern demands, unless it binds a name."""
        if isinstance(node, tree.Name) and node.id == "_":
            return _OPEN
        try:
            return deeply_plain(self.evaluator.value(node, self.family))
        except Unknown:
            return _OPEN

    def _key(self, name: tree.Name, repetition: int) -> tuple[str, int]:
        return name.id, repetition if name.id in self.lists else 0

    def _use(self, node: tree.Expr, repetition: int) -> Use:
        match node:
            case tree.Name():
                return self._named(node, repetition, None)
            case tree.Named(name, pattern):
                use = self.names[self._key(name, repetition)] = self._use(pattern, repetition)
                return use
            case tree.Prefixed(keyword, value):
                fixed = self._fixed(value)
                leaf = Leaf(True, keyword == "splat", None if fixed is _OPEN else fixed)
                is_term = fixed is _OPEN and keyword == "const" and isinstance(value, tree.Name)
                return self._named(value, repetition, leaf) if is_term else leaf  # type: ignore[arg-type]
            case tree.Index(value, position):
                fixed = self._fixed(position)
                return self._result(value, repetition, "any" if fixed is _OPEN else fixed)
            case tree.After(effect, write):
                earlier, later = (self._result(part, repetition, 0) for part in (write, effect))
                later.of.after = earlier.of
                return later
            case tree.Call():
                return Result(self._apply(node, repetition))
        raise InferenceError("this pattern matches no term")

    def _result(self, node: tree.Expr, repetition: int, at: int | Literal["any", "all"]) -> Result:
        use = self._use(node, repetition)
        if not isinstance(use, Result):
            raise InferenceError("this pattern is not an op")
        return Result(use.of, at)

    def _named(self, name: tree.Name, repetition: int, constant: Leaf | None) -> Use:
        key = self._key(name, repetition)
        if key in self.names:
            use = self.names[key]
            if constant and isinstance(use, Leaf):
                use.is_constant = True
            return use
        if constant:
            use = constant
        elif name.id in self.analysed and self.depth < _MAX_CASE_DEPTH and self.rng.random() < 0.8:
            use = self._case_of(*self.analysed[name.id])
        elif self.names and self.rng.random() < 0.05:
            use = self.rng.choice(list(self.names.values()))
        else:
            use = Leaf()
        if name.id != "_":
            self.names[key] = use
        return use

    def _case_of(self, analysis: tree.Analysis, unit: Unit) -> Use:
        case, ops = self.rng.choice(analysis.cases), self.evaluator.ops
        family = self.rng.choice(list(Evaluator(unit, ops).iterate(case.families, {})) or [{}])
        sketcher = PatternSketcher(unit, ops, family, self.rng, self.depth + 1)
        return sketcher.sketch([case.pattern], [*case.clauses, *filter(None, [case.value])])[0]

    def _apply(self, node: tree.Call, repetition: int) -> Apply:
        op = self._op(node.callee)
        runs = sum(isinstance(arg, tree.Spread) for arg in node.args)
        spare = (
            None if any(a.variadic for a in op.inputs) else len(op.inputs) - len(node.args) + runs
        )
        operands: list[Use] = []
        for arg in node.args:
            if not isinstance(arg, tree.Spread):
                operands.append(self._use(arg, repetition))
            elif not is_repetition(arg, self._has_several_results):
                operands.append(self._result(arg.value, repetition, "all"))
            else:
                runs -= 1
                count = self._run_length(arg, len(node.args) == 1, spare, is_last=not runs)
                spare = spare and spare - count
                operands += [self._use(arg.value, index) for index in range(count)]
        applied = Apply(op, operands)
        if op.inputs and op.inputs[0].dtype == RESOURCE and self.rng.random() < 0.3:
            # Unless the pattern says `after`, anything may have happened to the variable.
            write = self.evaluator.ops.lookup("tf.AssignVariableOp")
            applied.after = write and Apply(write, [operands[0], Leaf()])
        self._set_attributes(applied, node.attributes)
        stated = self._fixed(node.result) if node.result else None
        if isinstance(stated, str | Type):
            applied.dtype = stated if isinstance(stated, str) else stated.dtype
        return applied

    def _run_length(
        self, run: tree.Spread, is_alone: bool, spare: int | None, is_last: bool
    ) -> int:
        if spare is not None:
            return spare if is_last else self.rng.randint(0, max(spare, 0))
        if isinstance(run.value, tree.Name) and not is_alone and self.rng.random() < 0.6:
            return self.rng.choice((0, 1, 1, 2))
        return self.length

    def _set_attributes(self, applied: Apply, node: tree.Attributes | None) -> None:
        op, named = applied.op, set()
        for name, value, _ in node.entries if node else ():
            named.add(name.id.partition(".")[0])
            if "." not in name.id and (fixed := self._fixed(value)) is not _OPEN:
                definition = op.attrs.get(name.id)
                if definition is not None and definition.derived:
                    applied.attrs[name.id] = fixed
                elif attr := attributes.encode(fixed, definition.kind if definition else "any"):
                    applied.attrs[name.id] = attr
        has_rest = node is not None and node.rest is not None
        applied.free = [
            name
            for name, attr in op.attrs.items()
            if not attr.derived and name not in applied.attrs
            if has_rest or name in named or attr.default is None
        ]


def open_attributes(sketch: Sketch) -> Iterator[tuple[str, str]]:
    """Each with the name of its op."""
    pending = [use.of for use in sketch if isinstance(use, Result)]
    for node in pending:
        yield from ((node.op.name, name) for name in node.free)
        pending += [use.of for use in node.operands if isinstance(use, Result)]
        pending += [node.after] if node.after else []


def sketch_of_test(test: tree.Test, unit: Unit, ops: OpTable) -> Sketch:
    """Raises `Unknown` if the test is ill-typed."""
    assert not isinstance(test.before, tree.Mlir)
    body = program_of(test.before, test, Evaluator(unit, ops), None).module.functions["main"].body
    uses: dict[Value, Use] = {value: Leaf.of_input(value.type) for value in body.args}
    *computed, returned = body.ops
    effect = None
    for op in computed:
        types = [value.type for value in op.results]
        if op.name == CONST and (constant := Constant.from_attr(op.attrs["value"])):
            uses[op.results[0]] = Leaf(True, value=constant.array, dtype=types[0].dtype)
            continue
        operands = [uses[value] for value in op.operands]
        applied = Apply.settled(ops.lookup(op.name), operands, op.attrs, types)
        if applied.op.effect is not EffectKind.PURE:
            applied.after, effect = effect, applied
        uses |= {value: Result(applied, value.index) for value in op.results}
    return [uses[value] for value in returned.operands] + ([Result(effect)] if effect else [])
