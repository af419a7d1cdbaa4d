"""Proves that every outcome of program B is an outcome of program A."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest

from saturate.analysis.dataflow import ENTER, GRAPH, ISLAND, SWITCHES
from saturate.analysis.effects import OVERLAPS, PARTIAL_RUNS
from saturate.analysis.liveness import GraphLiveness
from saturate.analysis.opaque import elided_identity
from saturate.egraph.answers import Firing
from saturate.egraph.egraph import EGraph
from saturate.egraph.notation import show_firing, show_term
from saturate.egraph.provenance import Provenance
from saturate.equiv.places import place_of
from saturate.equiv.proof.attempt import Attempt
from saturate.equiv.proof.calls import Calls
from saturate.equiv.proof.conds import drop_idle_pushes, drop_invariants
from saturate.equiv.proof.guess import Colours, by_position
from saturate.equiv.proof.idle_loops import all_loops_end, confine_loops
from saturate.equiv.proof.normalize import (
    has_known_branch,
    inline_calls,
    resolve_branches,
    with_entry,
)
from saturate.equiv.proof.pairing import may_be_same
from saturate.equiv.proof.races import has_routed_races
from saturate.equiv.proof.replay import replays
from saturate.equiv.proof.side import Program, Racy, Setting, check_time
from saturate.equiv.verdict import Folding, Stop
from saturate.errors import EngineError
from saturate.ir.attributes import Attr
from saturate.ir.clone import clone
from saturate.ir.core import Block, Module, Op, Value
from saturate.ops.traits import REGION_FORMS
from saturate.optimize.limits import LimitReached
from saturate.optimize.round import Functions
from saturate.rewrite.library import load_rules
from saturate.rewrite.ruleset import RuleSet
from saturate.transforms.control.functions import open_functions
from saturate.transforms.forms import wrap_in_graphs
from saturate.transforms.graphs import keeping_dependencies, needed_nodes
from saturate.transforms.restructure import lift_control_flow
from saturate.translate.load import Unsupported

_MAX_ATTEMPTS = 30
_LIFTING = {**dict.fromkeys(SWITCHES, "lift_conds"), ENTER: "lift_loops"}


@dataclass(frozen=True)
class Proof:
    proved: bool
    rules: Sequence[str] = ()
    assumptions: Sequence[str] = ()
    adds_order: bool = False
    reason: str = ""
    """Why there is no proof."""
    closest: tuple[str, str] | None = None
    steps: Sequence[str] = ()
    stop: Stop | None = None
    weight: str | None = None
    scope: Sequence[str] = ()
    folding: Folding | None = None
    is_algebraic: bool = False


def prove(
    a: Module,
    b: Module,
    function: str,
    ruleset: RuleSet,
    time_limit: float,
    explain: bool = False,
    is_settled: Callable[[], bool] = lambda: False,
) -> Proof:
    """A proof for `function`, or the reason why there is none. `explain` fills in its steps.

    The slow ways are left out if the question `is_settled` by other means.
    """
    if _resources(a) != _resources(b):
        return Proof(False, reason="the programs' sections of resources differ")
    deadline = time.monotonic() + time_limit

    def attempt(lifts: bool, share: float) -> Proof:
        end = deadline - (1 - share) * (deadline - time.monotonic())
        try:
            return _Prover(a, b, function, ruleset, end, explain).run(lifts, is_settled)
        except Unsupported as obstacle:
            return Proof(False, reason=f"a program is beyond the prover: {obstacle}")
        except LimitReached:
            return Proof(False, reason="the prover reached its time limit")

    # Two graphs may have races in common. Otherwise conds and loops are compared as regions.
    routed = [bool(_routed_graphs(module)) for module in (a, b)]
    ways = [False, True] if all(routed) else [True, False] if any(routed) else [False]
    proof = attempt(ways[0], 0.75 if ways[1:] else 1)
    if not proof.proved and _are_same_text(a, b, deadline):
        return Proof(True, steps=["the programs are the same text"] * explain)
    if not proof.proved and ways[1:] and not is_settled():
        second = attempt(ways[1], 1)
        return second if second.proved or not proof.reason else proof
    return proof


def _resources(module: Module) -> list[str]:
    """The data behind `dense_resource` constants, which terms know only by name."""
    return module.trailer.split() if "dialect_resources" in module.trailer else []


def _are_same_text(a: Module, b: Module, deadline: float) -> bool:
    """But for names of values."""
    same: dict[object, object] = {}
    for x, y in zip_longest(a.op.walk(), b.op.walk()):
        if not (x and y) or time.monotonic() > deadline:
            return False
        if _outline(a, x) != _outline(b, y) or not may_be_same(x, y):
            return False
        for own, other in zip(_mentioned(x), _mentioned(y)):
            if same.setdefault(own, other) is not other:
                return False
    return len(set(same.values())) == len(same)


def _outline(module: Module, op: Op) -> Hashable:
    blocks = [[(len(block.args), len(block.ops)) for block in region] for region in op.regions]
    types = [each.type for each in _mentioned(op) if isinstance(each, Value)]
    counts = len(op.operands), len(op.successors)
    return op.name, op.attrs.key, elided_identity(module, op), counts, str(blocks), tuple(types)


def _mentioned(op: Op) -> list[Value | Block]:
    blocks = [block for region in op.regions for block in region]
    arguments = (arg for block in blocks for arg in block.args)
    return [*op.operands, *op.results, *op.successors, *blocks, *arguments]


class _Prover:
    def __init__(
        self, a: Module, b: Module, entry: str, ruleset: RuleSet, deadline: float, explain: bool
    ) -> None:
        check_time(deadline)
        self._programs = [Program(with_entry(module, entry)) for module in (a, b)]
        self._entry, self._deadline, self._explain = entry, deadline, explain
        # The set `proofs` makes e-graphs explode, so it waits until the other rules have failed.
        # So do definitions, of which only those matter whose op one program has more often.
        costly, counts = load_rules(["proofs"]).rules, Counter(op.name for op in a.op.walk())
        counts.subtract(op.name for op in b.op.walk())
        defined = {name: rule.summary.defines for name, rule in ruleset.rules.items()}
        rules = {
            n: ruleset.rules[n]
            for n, op in defined.items()
            if not op or counts[op] or not ruleset.rules[n].unit.is_shipped
        }
        lean = [name for name in rules if name not in costly and not defined[name]]
        staged = partial(RuleSet, rules.values(), ruleset.units, ruleset.assumptions)
        self._lean, self._ruleset = staged([lean]), staged([lean, list(rules)])
        self._prepared: set[str] = set()
        """The rules and assumptions that changed the programs before they were compared."""
        self._has_races = self._was_ordered = False

    def run(self, lifts_control_flow: bool, is_settled: Callable[[], bool]) -> Proof:
        """From the cheapest way to the most thorough."""
        a, b = self._programs
        ops, deadline = self._lean.ops, self._deadline
        for name, function in b.module.functions.items():
            if OVERLAPS in function.attrs:
                return Proof(False, reason=f"in B, the effects of @{name} may overlap in a loop")
        calls = Calls(b.module, self._entry, ops)
        if pair := next(calls.fragile_order(), None):
            first, second = (place_of(b.module, op) for op in pair)
            reason = f"B runs {first} before {second} only if TensorFlow inlines and lowers nothing"
            return Proof(False, reason=reason)
        check_time(deadline)
        for name in calls.racy_functions() - {self._entry}:
            for racy in filter(None, (each.module.functions.get(name) for each in (a, b))):
                racy.attrs = racy.attrs.updated({"no_inline": Attr.of(True)})
        if lifts_control_flow and not self._lift():
            return Proof(False)
        if inline_calls(a.module, ops, deadline) | inline_calls(b.module, ops, deadline):
            self._prepared.add("inline_call")
        check_time(deadline)
        if any(op.name in REGION_FORMS for each in (a, b) for op in each.module.op.walk()):
            self._open_functions()
            for program in (a, b):
                program.module = program.module.copy()
                with keeping_dependencies(program.module.op):
                    drop_invariants(program.module)
                    drop_idle_pushes(program.module, ops)
        is_plain = not any(has_known_branch(each.module, ops) for each in (a, b))
        if is_plain and (proof := self._compare(False)).proved:
            return proof
        if is_settled():
            return Proof(False)
        check_time(deadline)
        self._open_functions()
        for program in (a, b):
            self._prepared |= resolve_branches(program, self._entry, self._lean, self._deadline)
        return self._compare(True)

    def _open_functions(self) -> None:
        if sum(open_functions(each.module, self._lean.ops) for each in self._programs):
            self._prepared.add("inline_call")

    def _lift(self) -> bool:
        """Lifting picks one outcome of a race, which is right only for A. True if any was done."""

        def notes_races(liveness: GraphLiveness) -> bool:
            self._was_ordered |= has_routed_races(liveness)
            return True

        was_any = False
        for program, accepts in zip(
            self._programs, (notes_races, lambda g: not has_routed_races(g))
        ):
            module = program.module = program.module.copy()
            has_idled = confine_loops(module, self._lean.ops)
            wanted, is_partial = set(module.op.walk()), PARTIAL_RUNS in module.op.attrs
            gone, _ = lift_control_flow(module, wanted, self._lean.ops, is_partial, accepts)
            if has_idled and (_routed_graphs(module) or not all_loops_end(module, self._lean.ops)):
                return False
            self._prepared.update(_LIFTING[op.name] for op in gone if op.name in _LIFTING)
            was_any |= bool(gone)
        return was_any

    def _compare(self, is_thorough: bool) -> Proof:
        best = None
        for programs, lifts in self._forms():
            guess = by_position(programs)
            uniform = dict.fromkeys(guess)
            ways = [(guess, False)] if guess or not is_thorough else []
            if is_thorough:
                ways += [(uniform, False)] * bool(guess) + [(uniform, True)]
            try:
                for colours, tries_all in ways:
                    proof = self._refine(programs, colours, lifts, tries_all)
                    if proof.proved or time.monotonic() > self._deadline:
                        return proof if proof.proved else best or proof
                    best = proof if lifts or best is None else best
            except Racy:
                self._has_races = True
        return best or Proof(False, reason="B has races")

    def _forms(self) -> Iterator[tuple[list[Program], bool]]:
        """Sequences are compared by the states that they reach, and graphs by their order."""
        a, b = (bool(_routed_graphs(program.module)) for program in self._programs)
        if a == b:
            yield self._programs, True
        if self._has_races or a != b:
            wrapped = []
            for program in self._programs:
                copies: dict[Value, Value] = {}
                module = program.module.with_op(clone(program.module.op, copies))
                wrap_in_graphs(module)
                equal = {copies[x]: copies[y] for x, y in program.equal_predicates.items()}
                wrapped.append(Program(module, equal))
            yield wrapped, False
        if a != b:  # they may be in a function that is never called
            yield self._programs, True

    def _refine(
        self, programs: list[Program], colours: Colours, lifts: bool, tries_all: bool
    ) -> Proof:
        """Weaken the hypothesis until it holds. An e-graph built on a false one is worthless."""
        a, b = programs
        common = frozenset(a.module.functions).intersection(b.module.functions)
        ruleset = self._ruleset if tries_all else self._lean
        unwanted: set[Op] = set()
        for _ in range(_MAX_ATTEMPTS):
            egraph = EGraph(ruleset, Functions(a.module, ruleset.ops))
            setting = Setting(egraph, ruleset, self._deadline, colours, lifts, common)
            attempt = Attempt(setting, a, b, self._entry, unwanted)
            self._has_races |= attempt.a.was_ordered
            attempt.run(self._deadline, tries_all)
            if attempt.has_met:
                proof, reads = self._conclude(attempt)
                if proof.proved or reads <= unwanted:
                    return proof
                unwanted |= reads
            elif time.monotonic() < self._deadline and (weaker := attempt.refined_colours()):
                colours = weaker
            else:
                break
        return _failure(attempt)

    def _conclude(self, attempt: Attempt) -> tuple[Proof, set[Op]]:
        """Also the reads that were perhaps paired in vain, if the order of effects is not kept."""
        checks = attempt.order_checks()
        if checks is None:
            return Proof(False, reason="the graphs of the programs do not correspond"), set()
        adds_order = attempt.a.was_ordered or self._was_ordered
        for graph, check in checks:
            effects = graph.flow.effects
            if lost := check.lost():
                first, second = (place_of(attempt.a.module, op) for op in lost)
                reason = f"A runs {first} before {second}, and B may not"
                reads = {op for op in lost if op in effects and not effects[op].writes}
                return Proof(False, reason=reason), set(sorted(reads, key=lost.index)[-1:])
            nested = (op for op in graph.events.node_of if op.regions or op.attrs.symbols)
            if racing := next(filter(graph.events.racing_with, nested), None):
                where = place_of(attempt.a.module, racing)
                return Proof(False, reason=f"the effects inside {where} race with others"), set()
            for earlier, later in check.added():
                if earlier.blocking and later.writes:
                    reason = "B adds order to blocking ops, and may deadlock"
                    return Proof(False, reason=reason), set()
                if earlier.writes and PARTIAL_RUNS in attempt.a.module.op.attrs:
                    return Proof(False, reason="some fetch runs more effects in B than in A"), set()
                adds_order = True
        return self._proof(attempt, adds_order), set()

    def _proof(self, attempt: Attempt, adds_order: bool) -> Proof:
        egraph, ruleset = attempt.egraph, self._ruleset
        goals = attempt.goals + attempt.pairing.premises
        unions, firings = Provenance(egraph).explain(goals)
        causes = [egraph.unions[index] for index in unions]
        prepared = sorted(self._prepared & ruleset.rules.keys())
        rules = {*prepared, *(firing.rule for firing in firings)}
        assumptions = attempt.assumed | (self._prepared & ruleset.assumptions)
        proof = Proof(True, sorted(rules), sorted(assumptions), adds_order)
        if not self._explain:
            return proof
        if not replays(egraph, goals):
            raise EngineError("the proof that egglog led to does not replay; please report this")
        steps = [f"first, wherever it applies: {self._cite(name)}" for name in prepared]
        for a, b, cause in causes:
            if isinstance(cause, Firing) and cause.rule in ruleset.rules:
                steps.append(f"{show_firing(egraph, cause)}\n  by {self._cite(cause.rule)}")
            elif cause == "z3":
                steps.append(f"{show_term(egraph, a, 4)} => {show_term(egraph, b, 4)}\n  by Z3")
        return replace(
            proof, steps=list(dict.fromkeys(steps)) or ["the programs are the same terms"]
        )

    def _cite(self, name: str) -> str:
        rule = self._ruleset.rules[name]
        return f"{name} ({rule.path}:{rule.line})"


def _routed_graphs(module: Module) -> int:
    """How many graphs need executor ops."""

    def has_executor_ops(graph: Op, nodes: Iterable[Op]) -> bool:
        return any(node.name != ISLAND and node is not graph.body.ops[-1] for node in nodes)

    return sum(
        has_executor_ops(op, op.body.ops)
        and has_executor_ops(op, needed_nodes(op, lambda _: False))
        for op in module.op.walk()
        if op.name == GRAPH
    )


def _failure(attempt: Attempt) -> Proof:
    egraph = attempt.egraph
    values = [pair for pair in attempt.gaps() if all(egraph.info[c].fact for c in pair)]
    own, theirs = attempt.pairing.unpaired_writes()
    closest = None
    if values:
        closest = show_term(egraph, values[0][0]), show_term(egraph, values[0][1])
    if early := attempt.pairing.out_of_order():
        reason = f"A runs {place_of(attempt.a.module, early)} after a write, and B may not"
        return Proof(False, reason=reason)
    if own or theirs:
        name, side, entry = ("A", attempt.a, own[0]) if own else ("B", attempt.b, theirs[0])
        reason = (
            f"{place_of(side.module, entry.op)} of {name} has no counterpart that rules can find"
        )
    else:
        reason = "the rules do not make the programs meet"
    if attempt.stop_reason != "saturated":
        reason += f" before the {attempt.stop_reason.replace('_', ' ')}"
    return Proof(False, reason=reason, closest=closest, stop=_stop(attempt, values))


def _stop(attempt: Attempt, gaps: Sequence[tuple[int, int]]) -> Stop | None:
    """The first ops whose results did not meet."""
    find, a, b = attempt.egraph.find, attempt.a, attempt.b
    own, theirs = ({find(node): op for op, node in reversed(s.nodes.items())} for s in (a, b))
    counted = [find(node) for op, node in a.nodes.items() if op.operands]
    for x, y in gaps:
        if x in own and y in theirs and own[x].operands and theirs[y].operands:
            places = place_of(a.module, own[x]), place_of(b.module, theirs[y])
            return Stop(*places, sum(each in theirs for each in counted), len(counted))
    return None
