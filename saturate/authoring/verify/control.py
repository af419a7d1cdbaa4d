"""Well-typed programs in which a pattern of executor ops occurs, and what a rule makes of them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from random import Random

from saturate.analysis import dataflow as ex
from saturate.authoring.misses import all_queries
from saturate.authoring.wiring import Wiring
from saturate.extract import extract
from saturate.extract.prices import Prices
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Module, Value
from saturate.ir.types import tensor
from saturate.ops.definition import Arg, InferenceError, OpDef
from saturate.ops.facts import Fact
from saturate.ops.signature import group
from saturate.optimize.limits import Limits
from saturate.optimize.round import Round
from saturate.optimize.saturation import Saturation
from saturate.optimize.statistics import Stopwatch
from saturate.options import Options
from saturate.rewrite.query import Atom, Query
from saturate.rewrite.rule import Rule
from saturate.rewrite.ruleset import RuleSet
from saturate.rewrite.values import Unknown
from saturate.transforms.restructure import lift_control_flow

_DTYPES = ("f32", "i32", "i1")
_SHAPES = ((), (2,), (2, 2))
_DRAWS_PER_INSTANCE = 20

_Way = tuple[Value, int] | None
"""The branch that the leaves below a Merge must be in, where the pattern does not say."""


def instances(rule: Rule, rules: RuleSet, random: Random, count: int) -> Iterator[Module]:
    """Each with executor ops, and again with regions."""
    queries = all_queries(rule, rules, ())
    for _ in range(count * _DRAWS_PER_INSTANCE if queries else 0):
        with suppress(InferenceError, Unknown, RecursionError):
            module = _Instance(random.choice(queries), rules, random).module()
            lifted = module.copy()
            _, obstacles = lift_control_flow(lifted, set(lifted.op.walk()), rules.ops)
            if not obstacles:
                yield from (module, lifted)


def rewritten(module: Module, rules: RuleSet, options: Options) -> list[Module]:
    """With the oldest terms where a rule gave a choice, and with the others. Cost plays no part."""
    round = Round(module, rules, options, Prices(options, rules), Stopwatch())
    Saturation(round.egraph, rules, Limits(replace(options, iteration_limit=2))).run_and_close()
    if not any(getattr(cause, "rule", None) in rules.rules for *_, cause in round.egraph.unions):
        return []
    problem = round.posed.problem
    oldest, found = set(problem.initial or ()), []
    for is_new in (True, False):
        costs = [float((node in oldest) == is_new) for node in range(len(problem.node_cost))]
        round.extraction = extract(replace(problem, node_cost=costs))
        found.append(round.take()[0])
    return found


class _Instance:
    def __init__(self, query: Query, rules: RuleSet, random: Random) -> None:
        self._query, self._table, self._random = query, rules.ops, random
        self._wiring = Wiring()
        self._dtype, self._shape = random.choice(_DTYPES), random.choice(_SHAPES)
        self._atoms = {atom.slot: atom for atom in query.atoms}
        self._picks = {slot: (of, index) for slot, of, index in query.projections}
        self._constants = dict(query.constants)
        self._values: dict[int, list[Value]] = {}
        self._facts: dict[Value, Fact] = {}
        self._step: Value | None = None

    def module(self) -> Module:
        roots = sorted({0, *(slot for pair in self._query.distinct for slot in pair)})
        results = [value for slot in roots for value in self._results(slot, Arg(""), None)]
        return self._wiring.module(results)

    def _results(self, slot: int, arg: Arg, way: _Way) -> list[Value]:
        if slot not in self._values:
            if slot in self._picks:
                of, index = self._picks[slot]
                results = self._results(of, arg, way)
                found = [self._random.choice(results) if index is None else results[index]]
            elif slot in self._atoms:
                found = self._op(self._atoms[slot], way)
            else:
                found = [self._leaf(slot, arg, way)]
            self._values.setdefault(slot, found)
        return self._values[slot]

    def _leaf(self, slot: int, arg: Arg, way: _Way) -> Value:
        type = tensor(arg.dtype or self._dtype, () if arg.dtype else self._shape)
        if slot in self._constants:
            splat = self._constants[slot]
            number = self._random.choice((0, 1)) if splat is None else int(splat)
            value = self._wiring.number(number, type)
            assert value.op
            self._facts[value] = self._table.infer(
                "tf.Const", value.op.body.ops[0].attrs, (), (type,)
            )[0]
            return value
        value = self._wiring.argument(type)
        return (
            self._wiring.op(ex.SWITCHES[0], [value, way[0]], [type] * 2)[way[1]] if way else value
        )

    def _atom_of(self, slot: int) -> Atom | None:
        return self._atoms.get(self._picks[slot][0] if slot in self._picks else slot)

    def _name(self, slot: int) -> str:
        return atom.signature.op if (atom := self._atom_of(slot)) else ""

    def _op(self, atom: Atom, way: _Way) -> list[Value]:
        name, wiring, slots = atom.signature.op, self._wiring, atom.operands
        op = self._table.lookup(name)
        assert op
        if name == ex.MERGE and {ex.ENTER, ex.NEXT_ITERATION} & set(map(self._name, slots)):
            return self._variable(atom)
        if name == ex.LOOP_COND and not self._name(slots[0]):
            return [wiring.test]
        if (
            name == ex.EXIT
            and (inner := self._atom_of(slots[0]))
            and inner.signature.op in ex.SWITCHES
        ):
            self._values.setdefault(inner.operands[1], [wiring.test])
        if name in ex.SWITCHES and not self._name(slots[1]) and self._is_variable(slots[0]):
            self._values.setdefault(slots[1], [wiring.test])
        ways = self._ways(slots) if name == ex.MERGE else [way] * len(slots)
        args = [
            _typed(op, arg) for arg, at in zip(op.inputs, group(op.inputs, len(slots))) for _ in at
        ]
        operands = [self._results(*each)[0] for each in zip(slots, args, ways)]
        count = {"num_outs": Attr.of(atom.signature.results)} if name == ex.SWITCHES[1] else {}
        attrs = self._table.with_defaults(name, Attrs(count) if count else NO_ATTRS)
        facts = tuple(self._facts.get(value) or Fact(value.type) for value in operands)
        dtypes = (self._random.choice(_DTYPES),) if name == "tf.Cast" else None
        types = [fact.type for fact in self._table.infer(name, attrs, facts, None, dtypes)]
        if len(types) != atom.signature.results:
            raise Unknown("it has another number of results")
        return wiring.op(name, operands, types, attrs)[: 1 if name == ex.MERGE else None]

    def _is_variable(self, slot: int) -> bool:
        atom = self._atom_of(slot)
        return bool(
            atom and atom.signature.op == ex.MERGE and ex.ENTER in map(self._name, atom.operands)
        )

    def _ways(self, slots: tuple[int, ...]) -> list[_Way]:
        """For the operands of a cond's Merge."""
        found = list(map(self._switch_below, slots))
        if all(found):
            return [None] * len(slots)
        if len(slots) != 2:
            raise Unknown("only two branches are made up")
        truth = Arg("", "i1")
        known = next(filter(None, found), None)
        predicate = self._results(known[0] if known else -1 - slots[0], truth, None)[0]
        first = self._random.randrange(2) if not known else known[1] ^ (not found[0])
        return [None if each else (predicate, first ^ index) for index, each in enumerate(found)]

    def _switch_below(self, slot: int) -> tuple[int, int] | None:
        if not (atom := self._atom_of(slot)) or atom.signature.op == ex.MERGE:
            return None
        if atom.signature.op in ex.SWITCHES:
            return atom.operands[1], self._picks[slot][1] or 0
        return next(filter(None, map(self._switch_below, atom.operands)), None)

    def _variable(self, merge: Atom) -> list[Value]:
        """Where the pattern leaves its next value open, it takes a step, like or unlike others'."""
        wiring, inner = self._wiring, {}
        for atom in filter(None, map(self._atom_of, merge.operands)):
            inner[atom.signature.op] = atom.operands[0]
        if len(merge.operands) != 2 or not inner.keys() <= {ex.ENTER, ex.NEXT_ITERATION}:
            raise Unknown("it is no loop variable")
        variable = wiring.variable(
            self._results(inner.get(ex.ENTER, -1 - merge.slot), Arg(""), None)[0]
        )
        self._values[merge.slot] = [variable]
        slot = inner.get(ex.NEXT_ITERATION, -1 - merge.operands[0])
        if not (self._name(slot) or slot in self._constants or slot in self._values):
            if self._step is None or self._random.random() < 0.3:
                self._step = wiring.argument(variable.type)
            name = "tf.NotEqual" if variable.type.dtype == "i1" else "tf.AddV2"
            self._values[slot] = wiring.op(
                name, [wiring.switched(variable)[1], self._step], [variable.type]
            )
        wiring.carry(variable, self._results(slot, Arg(""), None)[0])
        return [variable]


def _typed(op: OpDef, arg: Arg) -> Arg:
    """An operand that cannot have the dtype of the others is an axis, or the like."""
    allowed = op.attrs[arg.type_attr].allowed if arg.type_attr in op.attrs else ()
    is_index = bool(allowed) and set(allowed) <= {"i16", "i32", "i64"} and arg is not op.inputs[0]
    return arg._replace(dtype="i32") if is_index else arg
