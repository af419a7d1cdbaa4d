"""Every case of an elementwise rule, so that proofs of them all are a proof of the rule.

The instances that the search draws cannot show that: a rule may do something else at a shape that
none has. Here the rule is told nothing but dtypes, and there are finitely many of those. A guard
that asks for more may hold, and a right side that depends on more is not proved.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any, NamedTuple

from dsl import tree
from saturate.authoring.verify.firing import ELEMENTWISE, Firing, Side
from saturate.authoring.verify.instance import CONST, INPUT, Ref, Step, needed
from saturate.equiv.smt.elementwise import DIVISIONS
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.definition import OpDef
from saturate.ops.facts import Fact
from saturate.ops.table import OpTable
from saturate.rewrite import attributes
from saturate.rewrite.builtins import BUILTINS
from saturate.rewrite.builtins.registry import as_term
from saturate.rewrite.constants import constant_term, to_constant
from saturate.rewrite.evaluator import Env, Evaluator, Exhausted
from saturate.rewrite.recipes import as_replacement
from saturate.rewrite.rule import Alternative, Rule, expand_assumptions
from saturate.rewrite.units import Unit
from saturate.rewrite.values import Splat, Term, Unknown

ALL_DTYPES = tuple(dtypes.TF_NAMES.values())
_MAX_TYPINGS = len(ALL_DTYPES) ** 3
_MAX_LEAVES = 8
_ANSWERABLE = frozenset({"dtype", "list", "int", "ints", "number", "numbers", "string"})
"""A builtin with such parameters gives the same answer however much more is known."""
_ALSO_ANSWERABLE = ("min", "max", "count", "tensor", "zeros_like", "ones_like", "has_trait")


class Case(NamedTuple):
    firing: Firing
    """Of one element of each tensor."""
    is_elementwise: bool
    """Whether the right side is known and has the left's shape, so that one element settles it."""


def cases(rule: Rule, ops: OpTable) -> list[Case] | None:
    """All in which the rule may fire; None if they cannot be listed."""
    try:
        patterns = [_Pattern(rule.unit, ops, each) for each in rule.alternatives]
        if sum(pattern.count for pattern in patterns) > _MAX_TYPINGS:
            return None
        return [case for pattern in patterns for case in pattern.cases()]
    except (Unknown, Exhausted):
        return None


class _Blind(Evaluator):
    """Knows the dtypes of terms. Given `wide`, it also knows what follows from this: on some axis,
    the leaves in `wide` have a size that the others only reach by broadcasting."""

    wide: Collection[int] | None = None
    steps: Sequence[Step] = ()

    def value(self, node: tree.Expr, env: Env) -> Any:
        if isinstance(node, tree.Call) and (builtin := BUILTINS.get(name := node.callee.id)):
            kinds = {kind.rstrip("?*") for kind in builtin.parameters}
            if name not in _ALSO_ANSWERABLE and (builtin.contextual or kinds - _ANSWERABLE):
                if name in self.unit.scope or not self._is_ruled_out(name, node.args, env):
                    raise Unknown(f"{name} needs more than dtypes")
                return False
        return super().value(node, env)

    def holds(self, node: tree.Expr, env: Env) -> bool:
        try:
            return super().holds(node, env)
        except Unknown as unknown:  # of another kind, it would pass for an ill-typed right side
            raise Unknown(unknown.reason) from None

    def op_called(self, callee: tree.Name, env: Env) -> OpDef | None:
        op = super().op_called(callee, env)
        if op is not None and op.name not in ELEMENTWISE:
            raise Unknown(f"{op.name} is not elementwise")
        return op

    def _is_ruled_out(self, name: str, args: Sequence[tree.Expr], env: Env) -> bool:
        if self.wide is None or name not in ("is_scalar", "same_shape", "broadcasts_to"):
            return False
        slots = [x.source if isinstance(x, Term) else None for x in self.items(args, env)]
        if not all(isinstance(slot, int) for slot in slots):
            return False
        first, *second = (_is_wide(self.steps, slot, self.wide) for slot in slots)  # type: ignore[arg-type]
        return [first] != second if name == "same_shape" else first and not any(second)


def _is_wide(steps: Sequence[Step], step: int, wide: Collection[int]) -> bool:
    return any(index in wide for index in needed(steps, [step]))


class _Pattern:
    """Raises `Unknown` unless it is of elementwise ops with fixed attributes."""

    def __init__(self, unit: Unit, ops: OpTable, alternative: Alternative) -> None:
        self.unit, self.ops, self.alternative = unit, ops, alternative
        self.env = dict(alternative.family)
        self.nodes: list[tuple[Step, int, Any]] = []
        """Each with the index of its dtype in `choices`, and the value of a splat."""
        self.names: dict[str, int] = {}
        self.choices: list[Sequence[str]] = [ALL_DTYPES]
        self.alike: list[tuple[int, int]] = []
        if len(alternative.left) != 1:
            raise Unknown("it has several roots")
        self.root = self.names.setdefault("root", self._add(alternative.left[0], 0))
        self.leaves = [at for at, (step, _, _) in enumerate(self.nodes) if step.op == INPUT]
        if len(self.leaves) > _MAX_LEAVES or self.root != len(self.nodes) - 1:
            raise Unknown("it is too large, or renames its root")
        self.count = prod(map(len, self.choices))

    def _evaluator(self) -> _Blind:
        return _Blind(self.unit, self.ops)

    def _node(self, step: Step, choice: int, splat: Any = None) -> int:
        self.nodes.append((step, choice, splat))
        return len(self.nodes) - 1

    def _add(self, node: tree.Expr, choice: int) -> int:
        """What is not modelled of a leaf is left out, which makes the pattern match more."""
        leaf = Step(INPUT, NO_ATTRS, (), (), ())
        match node:
            case tree.Name(name) if name in self.names:
                self.alike.append((choice, self.nodes[self.names[name]][1]))
                return self.names[name]
            case tree.Name(name):
                at = self._node(leaf, choice)
                return at if name == "_" else self.names.setdefault(name, at)
            case tree.Named(name, pattern) if name.id not in self.names:
                at = self.names[name.id] = self._add(pattern, choice)
                return at
            case tree.Prefixed(keyword, value):
                fixed = self._evaluator().value_or_unknown(value, self.alternative.family)
                if keyword == "const" and type(value) is tree.Name and type(fixed) is Unknown:
                    return self._add(value, choice)
                is_fixed = keyword == "splat" and isinstance(fixed, int | float)
                return self._node(leaf, choice, fixed if is_fixed else None)
            case tree.Call(_, _, _, None):
                return self._op(node, choice)
        raise Unknown("this is not an elementwise pattern")

    def _op(self, node: tree.Call, choice: int) -> int:
        op = self._evaluator().op_called(node.callee, self.env)
        if op is None or len(op.inputs) != len(node.args):
            raise Unknown("this is not an elementwise op")
        choices = {op.outputs[0].type_attr: choice}
        operands = []
        for arg, pattern in zip((*op.outputs, *op.inputs), (None, *node.args)):
            if pattern is not None and not (arg.type_attr and arg.type_attr in choices):
                choices[arg.type_attr] = len(self.choices)
                self.choices.append(ALL_DTYPES)
            own = choices[arg.type_attr]
            allowed = [arg.dtype] if arg.dtype else op.attrs[arg.type_attr].allowed
            if {*allowed} - {*ALL_DTYPES}:
                raise Unknown(f"{op.name} takes a dtype that is not listed")
            self.choices[own] = [each for each in self.choices[own] if each in (allowed or [each])]
            operands += [] if pattern is None else [Ref(self._add(pattern, own))]
        attrs = self.ops.with_defaults(op.name, self._attributes(op, node.attributes))
        return self._node(Step(op.name, attrs, tuple(operands), (), ()), choice)

    def _attributes(self, op: OpDef, node: tree.Attributes | None) -> Attrs:
        own = {name: attr for name, attr in op.attrs.items() if not attr.derived}
        fixed = {}
        for name, pattern, _ in node.entries if node else ():
            value = self._evaluator().value(pattern, self.alternative.family)
            if name.id not in own or not isinstance(value, int | float):
                raise Unknown(f"`{name.id}` is open")
            fixed[name.id] = attributes.encode(value, own[name.id].kind)
        if node and node.rest:
            if own.keys() - fixed.keys():
                raise Unknown("some attribute is open")
            if node.rest.id != "_":
                self.env[node.rest.id] = attributes.Rest(op, {})
        return Attrs({name: attr for name, attr in fixed.items() if attr})

    def cases(self) -> Iterator[Case]:
        for chosen in product(*self.choices):
            if all(chosen[a] == chosen[b] for a, b in self.alike):
                types = [chosen[choice] for _, choice, _ in self.nodes]
                terms = {name: Term(_any(types[at]), at) for name, at in self.names.items()}
                if case := self._case(types, self.env | terms):
                    yield case

    def _case(self, types: Sequence[str], bound: Env) -> Case | None:
        evaluator, env = self._evaluator(), dict(bound)
        if (assumed := self._assumed(evaluator, env)) is None:
            return None
        steps = []
        for (step, _, splat), dtype in zip(self.nodes, types):
            if splat is not None and dtypes.has_numpy(dtype):
                try:
                    step = _constant(constant_term(to_constant(splat, dtype)).fact)
                except Unknown:
                    return None
            steps.append(step if step.op == CONST else _typed(step, dtype))
        instance, left = tuple(steps), Side((Ref(self.root),), ())
        try:
            new, shaped_like = self._replacement(evaluator, env, steps)
        except Unknown as unknown:
            unproved = Firing(instance, instance, left, left, assumed, self.root)
            return None if unknown.kind == "type" else Case(unproved, False)
        firing = Firing(instance, tuple(steps), left, Side((Ref(new),), ()), assumed, self.root)
        return Case(firing, self._keeps_shape(steps, shaped_like, bound))

    def _assumed(self, evaluator: _Blind, env: Env) -> frozenset[str] | None:
        """What every firing assumes; None if a guard is surely false."""
        assumed: frozenset[str] = frozenset()
        for clause in self.alternative.clauses:
            if isinstance(clause, tree.Let):
                evaluator.bind(clause.target, evaluator.value_or_unknown(clause.value, env), env)
            elif isinstance(clause, tree.Where | tree.Assumes):
                holds = not clause.condition or evaluator.value_or_unknown(clause.condition, env)
                if isinstance(clause, tree.Where) and holds is False:
                    return None
                if isinstance(clause, tree.Assumes) and holds is True:
                    assumed |= expand_assumptions([name.id for name in clause.names])
        return assumed

    def _replacement(self, evaluator: _Blind, env: Env, steps: list[Step]) -> tuple[int, int]:
        """Adds its steps. Gives the last, and one that has its shape."""

        def add(term: Term) -> int:
            made, fact = term.source, term.fact
            if isinstance(made, int):
                return made
            if fact.type.shape != (() if fact.constant else None):
                raise Unknown("the right side has a shape of its own")
            operands = () if fact.constant else tuple(Ref(add(each)) for each in made.operands)
            step = Step(made.signature.op, made.attrs, operands, (), ())
            steps.append(_constant(fact) if fact.constant else _typed(step, fact.type.dtype))
            return len(steps) - 1

        value, root = evaluator.value(self.alternative.right[0], env), env["root"]
        is_splat = isinstance(value, Splat)
        new = as_replacement(value.element if is_splat else value, as_term(root))
        if new.fact.type.dtype != root.fact.type.dtype:
            raise Unknown("the dtypes of the sides conflict")
        last = add(new)
        return last, self.root if is_splat else last

    def _keeps_shape(self, steps: Sequence[Step], new: int, bound: Env) -> bool:
        """A term's shape is the broadcast of its leaves'. So two differ only if, on some axis, one
        has a wide leaf and the other has none; the guards must rule out each such choice.

        An integer division is held to that shape too, or it could fail beside an empty result.
        """
        divisions = [
            at
            for at, step in enumerate(steps)
            if step.op in DIVISIONS and dtypes.is_int(step.known[0].type.dtype)
        ]
        for picks in product((False, True), repeat=len(self.leaves)):
            wide = {leaf for leaf, picked in zip(self.leaves, picks) if picked}
            if len({_is_wide(steps, at, wide) for at in (self.root, new, *divisions)}) > 1:
                evaluator = self._evaluator()
                evaluator.wide, evaluator.steps = wide, steps
                if self._assumed(evaluator, dict(bound)) is not None:
                    return False
        return True


@cache
def _any(dtype: str) -> Fact:
    return Fact(tensor(dtype, None))


def _typed(step: Step, dtype: str) -> Step:
    return step._replace(known=(_any(dtype),), actual=(Fact(tensor(dtype, ())),))


def _constant(fact: Fact) -> Step:
    return Step(CONST, NO_ATTRS, (), (fact,), (fact,))
