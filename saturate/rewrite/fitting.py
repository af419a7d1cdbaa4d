"""Finds the ways in which a pattern fits the arities and result counts of a program's ops."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from itertools import islice
from typing import Any, NamedTuple

from dsl import patterns, tree
from saturate.ops.definition import EffectKind, OpDef
from saturate.ops.table import OpTable
from saturate.rewrite.evaluator import PREDEFINED, Evaluator, Exhausted
from saturate.rewrite.new_ops import has_several_results
from saturate.rewrite.query import Atom, IsConstant, Projection, Signature
from saturate.rewrite.rule import Alternative, Rule, op_name
from saturate.rewrite.values import Unknown

MAX_VARIANTS = 256
MAX_SLOTS = 8192
"""Both are for one alternative of a rule at one signature of its root."""
_EXACT_IN_EVERY_DTYPE = (0, 1, -1, 2)
_PREDEFINED = frozenset(PREDEFINED) - {"_"}


class Site(NamedTuple):
    """Where a part of the pattern lies in a query."""

    node: tree.Name | tree.Call | tree.Prefixed | tree.Index
    at: int
    """The atom of an op, or else a slot."""
    repetition: int | None
    """Which of the operands under a `...` it belongs to."""
    is_swapped: bool = False
    """Whether a commutative op's operands are read in the other order."""
    runs: tuple[int, ...] = ()
    """How many operands each `...` of an op takes."""


class Partial:
    """A query in the making. It is changed in place, and copied where there is a choice."""

    def __init__(self) -> None:
        self.slots = 0
        self.atoms: list[Atom] = []
        self.projections: list[Projection] = []
        self.constants: list[IsConstant] = []
        self.sites: list[Site] = []
        self.roots: list[int] = []
        self.names: dict[tuple[str, int | None], int] = {}
        self.lists: dict[str, int] = {}

    def forks(self, choices: Sequence[Any]) -> Iterator[tuple[Partial, Any]]:
        for choice in choices:
            yield (self._copy() if len(choices) > 1 else self), choice

    def _copy(self) -> Partial:
        fork = Partial()
        fork.slots, fork.names, fork.lists = self.slots, dict(self.names), dict(self.lists)
        fork.atoms, fork.sites, fork.roots = self.atoms[:], self.sites[:], self.roots[:]
        fork.projections, fork.constants = self.projections[:], self.constants[:]
        return fork

    def new_slot(self) -> int:
        self.slots += 1
        return self.slots - 1


class _Operand(NamedTuple):
    pattern: tree.Expr
    repetition: int | None
    results: int | None = None
    """For `op(...)...`, how many operands the op's results fill."""


class Fitter:
    def __init__(
        self,
        rule: Rule,
        alternative: Alternative,
        present: Mapping[str, Sequence[Signature]],
        ops: OpTable,
    ) -> None:
        self.unit, self.alternative, self.present, self.ops = rule.unit, alternative, present, ops
        self.fixed = fixed_names(rule, alternative)
        self._op = cache(self._look_up)
        is_repeated = isinstance(alternative.left[0], tree.Spread)
        self.lists_of_roots = patterns.lists_of_roots(rule.tree) if is_repeated else None

    @cached_property
    def list_names(self) -> frozenset[str]:
        if self.lists_of_roots is not None:
            return self.lists_of_roots
        return patterns.list_names(self._binders(self.alternative.left))

    def partials(self) -> list[Partial]:
        first, *others = self.alternative.left
        partials = self._root(first, Partial())
        for root in others:
            partials = _each(partials, partial(self._root, root))
        return partials

    def allows_lengths(self, lists: Mapping[str, int]) -> bool:
        """False if a guard that asks only for the lengths of lists rules these out."""
        env = {name: [Unknown("")] * count for name, count in lists.items()}
        evaluator = Evaluator(self.unit, self.ops)
        try:
            return all(evaluator.value_or_unknown(g, env) is not False for g in self._length_guards)
        except Exhausted:
            return True

    @cached_property
    def _length_guards(self) -> list[tree.Expr]:
        allowed = self.list_names | ({"len"} - self.unit.scope.keys())
        conditions = (c.condition for c in self.alternative.clauses if isinstance(c, tree.Where))
        return [
            guard
            for condition in conditions
            for guard in patterns.conjuncts(condition)
            if all(node.id in allowed for node in tree.walk(guard) if isinstance(node, tree.Name))
        ]

    def _look_up(self, callee: tree.Name) -> OpDef | None:
        return self.ops.lookup(op_name(callee, self.alternative.family, self.unit) or "")

    def _has_several_results(self, callee: tree.Name) -> bool:
        op = self._op(callee)
        return op is not None and has_several_results(op)

    def _binders(self, roots: Iterable[tree.Expr]) -> list[patterns.Binder]:
        return patterns.binders(roots, self.fixed, self._has_several_results)

    def _root(self, pattern: tree.Expr, query: Partial) -> list[Partial]:
        """Of any number of roots, it fits one."""
        repetition = None
        if isinstance(pattern, tree.Spread):
            pattern, repetition, query.lists = pattern.value, 0, dict.fromkeys(self.list_names, 1)
        slot = self._slot(pattern, repetition, query)
        query.roots.append(slot)
        return self._whole(pattern, slot, repetition, query)

    def _slot(self, pattern: tree.Expr, repetition: int | None, query: Partial) -> int:
        """The slot of a term: that of one of its names if it has been seen, or else a new one."""
        keys = [
            (name.id, repetition if repetition is not None and name.id in self.list_names else None)
            for name in self._names_of(pattern)
        ]
        seen = [query.names[key] for key in keys if key in query.names]
        slot = seen[0] if seen else query.new_slot()
        for key in keys:
            query.names.setdefault(key, slot)
        return slot

    def _names_of(self, pattern: tree.Expr) -> list[tree.Name]:
        match pattern:
            case tree.Name(name) if name != "_" and not pattern.is_op:
                return [pattern]
            case tree.Named(name, inner):
                return [name, *self._names_of(inner)]
            case tree.Prefixed("const", tree.Name(name) as inner) if name not in self.fixed:
                return self._names_of(inner)
            case tree.After(effect):
                return self._names_of(effect)
        return []

    def _whole(
        self,
        pattern: tree.Expr,
        slot: int,
        repetition: int | None,
        query: Partial,
        results: range | None = None,
        token: int | None = None,
    ) -> list[Partial]:
        """Match `slot`, where an op stands for itself, and has a number of results in `results`."""
        match pattern:
            case tree.Named(name, inner):
                query.sites.append(Site(name, slot, repetition))
                return self._whole(inner, slot, repetition, query, results, token)
            case tree.After(effect, write):
                token = self._slot(write, repetition, query)
                later = self._whole(effect, slot, repetition, query, results, token)
                return _each(later, partial(self._whole, write, token, repetition))
            case tree.Call(callee) | (tree.Name() as callee) if self._is_op(pattern):
                fitting = [
                    signature
                    for signature in self._signatures(callee)
                    if results is None or signature.results in results
                    if token is None or signature.effect
                ]
                return [
                    done
                    for fork, each in query.forks(fitting)
                    for done in _capped(self._atom(pattern, each, slot, repetition, token, fork))
                ]
        return self._value(pattern, slot, repetition, query)

    def _is_op(self, pattern: tree.Expr) -> bool:
        return isinstance(pattern, tree.Call) or (isinstance(pattern, tree.Name) and pattern.is_op)

    def _signatures(self, callee: tree.Name) -> list[Signature]:
        op = self._op(callee)
        if op is None:
            return []
        # A pure op that is given a ref reads it, and so may not move as the rule would move it.
        is_pure = op.effect is EffectKind.PURE
        return [each for each in self.present.get(op.name, ()) if not (is_pure and each.effect)]

    def _value(
        self, pattern: tree.Expr, slot: int, repetition: int | None, query: Partial
    ) -> list[Partial]:
        """Match `slot`, which holds one tensor."""
        match pattern:
            case tree.Name(name):
                query.sites += [Site(pattern, slot, repetition)] * (name != "_")
            case tree.Named(name, inner):
                query.sites.append(Site(name, slot, repetition))
                return self._value(inner, slot, repetition, query)
            case tree.Prefixed():
                query.sites.append(Site(pattern, slot, repetition))
                query.constants.append(IsConstant(slot, self._prefilter(pattern)))
            case tree.Index(op):
                return self._result(op, pattern, slot, repetition, query)
            case _:
                return self._result(pattern, None, slot, repetition, query)
        return [query]

    def _prefilter(self, pattern: tree.Prefixed) -> float | None:
        names = {node.id for node in tree.walk(pattern) if isinstance(node, tree.Name)}
        value = self._fixed_value(pattern.value) if names <= self.fixed else None
        is_number = type(value) in (int, float)
        return next((float(n) for n in _EXACT_IN_EVERY_DTYPE if is_number and n == value), None)

    def _fixed_value(self, node: tree.Expr) -> Any:
        return Evaluator(self.unit, self.ops).value_or_unknown(node, self.alternative.family)

    def _result(
        self,
        op: tree.Expr,
        index: tree.Index | None,
        slot: int,
        repetition: int | None,
        query: Partial,
    ) -> list[Partial]:
        """Match `slot` as the result of `op` that `index` picks, or as its only one."""
        wanted = self._fixed_value(index.position) if index else 0
        is_open = not isinstance(wanted, int)
        fitting = [
            signature
            for signature in self._signatures(next(patterns.callees([op])))
            if index or signature.results == 1
            if -signature.results <= (0 if is_open else wanted) < signature.results
        ]
        done: list[Partial] = []
        for fork, signature in query.forks(fitting):
            of = self._slot(op, repetition, fork) if index and signature.packed else slot
            if signature.packed and not index:
                of = fork.new_slot()
            if signature.packed:
                position = None if is_open else wanted % signature.results
                fork.projections.append(Projection(slot, of, position))
            if index and is_open:
                fork.sites.append(Site(index, slot, repetition))
            first = len(fork.atoms)
            count = range(signature.results, signature.results + 1)
            matched = self._whole(op, of, repetition, fork, count)
            done += [each for each in matched if each.atoms[first].signature == signature]
        return done

    def _atom(
        self,
        pattern: Any,
        signature: Signature,
        slot: int,
        repetition: int | None,
        token: int | None,
        query: Partial,
    ) -> Iterator[Partial]:
        if isinstance(pattern, tree.Name):  # any operands and attributes will do
            anything = tree.Name("_", pattern.span)
            args = (anything,) * signature.operands
            rest = tree.Attributes((), anything, pattern.span)
            pattern = tree.Call(pattern, args, rest, None, pattern.span)
        op = self._op(pattern.callee)
        assert op is not None
        most = min(MAX_VARIANTS, 1 + MAX_SLOTS // (signature.operands + 1))
        layouts = islice(self._layouts(pattern.args, signature.operands), most)
        commutes = "commutative" in op.traits or op.name == "tf_executor.Merge"
        orders = (1, -1) if commutes and signature.operands == 2 else (1,)
        choices = [(counts, order) for counts in layouts for order in orders]
        for fork, (counts, order) in query.forks(choices):
            operands = self._operands(pattern.args, counts, repetition, fork)
            if operands is None:
                continue
            operands = operands[::order]
            slots = [self._operand_slots(operand, fork) for operand in operands]
            own_token = fork.new_slot() if signature.effect and token is None else token
            flat = tuple(each for some in slots for each in some[:: order if len(some) > 1 else 1])
            fork.sites.append(Site(pattern, len(fork.atoms), repetition, order < 0, counts))
            fork.atoms.append(Atom(signature, slot, flat, own_token))
            partials = [fork]
            for operand, some in zip(operands, slots):
                partials = _each(partials, partial(self._operand, operand, some))
            yield from partials

    def _layouts(self, args: Sequence[tree.Expr], total: int) -> Iterator[tuple[int, ...]]:
        """How many of `total` operands each `...` may take."""
        runs = [arg for arg in args if isinstance(arg, tree.Spread)]

        def share(runs: list[tree.Spread], spare: int) -> Iterator[tuple[int, ...]]:
            if not runs:
                yield from [()] * (spare == 0)
                return
            least = 0 if isinstance(runs[0].value, tree.Name) else 1
            for count in range(least if runs[1:] else max(least, spare), spare + 1):
                yield from ((count, *others) for others in share(runs[1:], spare - count))

        return share(runs, total - (len(args) - len(runs)))

    def _operands(
        self,
        args: Sequence[tree.Expr],
        counts: Sequence[int],
        repetition: int | None,
        query: Partial,
    ) -> list[_Operand] | None:
        """None if a name would stand for lists of two lengths."""
        operands: list[_Operand] = []
        remaining = iter(counts)
        for arg in args:
            if not isinstance(arg, tree.Spread):
                operands.append(_Operand(arg, repetition))
                continue
            count = next(remaining)
            if not patterns.is_repetition(arg, self._has_several_results):
                operands.append(_Operand(arg.value, repetition, count))
                continue
            names = [b.name.id for b in self._binders([arg]) if b.name.id in self.list_names]
            if any(query.lists.setdefault(name, count) != count for name in names):
                return None
            operands += (_Operand(arg.value, each) for each in range(count))
        return operands

    def _operand_slots(self, operand: _Operand, query: Partial) -> list[int]:
        if operand.results is None:
            return [self._slot(operand.pattern, operand.repetition, query)]
        return [query.new_slot() for _ in range(operand.results)]

    def _operand(self, operand: _Operand, slots: list[int], query: Partial) -> list[Partial]:
        pattern, repetition, count = operand
        if count in (None, 1):
            return self._value(pattern, slots[0], repetition, query)
        of = self._slot(pattern, repetition, query)
        query.projections += (Projection(slot, of, index) for index, slot in enumerate(slots))
        return self._whole(pattern, of, repetition, query, range(len(slots), len(slots) + 1))


def _capped(partials: Iterable[Partial]) -> list[Partial]:
    kept, slots = [], 0
    for query in islice(partials, MAX_VARIANTS):
        kept.append(query)
        slots += query.slots
        if slots > MAX_SLOTS:
            break
    return kept


def _each(partials: list[Partial], step: Any) -> list[Partial]:
    return _capped(done for query in partials for done in step(query))


def fixed_names(rule: Rule, alternative: Alternative) -> frozenset[str]:
    """The names that have a value before anything is matched."""
    return _PREDEFINED.union(rule.unit.constants, alternative.family)
