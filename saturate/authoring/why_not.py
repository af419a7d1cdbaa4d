"""Explains why a rule does not fire: it optimizes a program, then tries the rule on the e-graph."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dsl.diagnostics import plural, quoted
from saturate import formats
from saturate.analysis.dataflow import ISLAND
from saturate.analysis.effects import KEEP
from saturate.authoring.misses import Miss, misses, root_ops
from saturate.egraph.kinds import Role
from saturate.egraph.snapshot import Snapshot
from saturate.errors import SaturateError
from saturate.ir.core import Module, Op
from saturate.optimize.round import Functions
from saturate.optimize.session import Session, rules_of
from saturate.options import Options
from saturate.results import Stats
from saturate.rewrite.library import Library, load_rules
from saturate.rewrite.query import Rejection
from saturate.rewrite.rule import Rule, assume_flags
from saturate.rewrite.ruleset import RuleSet

_ELSEWHERE = "which is in another block, or in another island that runs under other conditions"
_TOKENS = {
    Role.START: "no write",
    Role.JOIN: "several writes",
    Role.WAIT: "what it waits for in a graph that is not lifted, where rules see no order",
}


@dataclass(frozen=True)
class Explanation:
    rule: Rule
    module: Module
    verdict: str
    notes: tuple[str, ...]
    misses: tuple[Miss, ...]
    """The nearest first."""


def why_not(
    spec: str,
    program: object,
    options: Options,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: formats.Shapes | None = None,
) -> Explanation:
    """`spec` is the name of a rule, `FILE:NAME`, or a file with one rule."""
    asked = rules_of(options)
    rule = _find(spec, asked, options)
    loaded = formats.load(program, inputs, outputs, fixed, shape)
    options = loaded.adapted(options)
    rules, units = [*asked.rules.values(), rule], [*rules_of(options).units, *rule.unit.closure]
    as_asked = RuleSet(rules, units, asked.assumptions).for_output(
        options.for_runtime, may_lift=options.may_lift
    )
    # A rule that is off for want of an assumption still needs its analyses to have run.
    granted = RuleSet(rules, units, asked.assumptions | rule.summary.assumptions)
    module = loaded.module
    with Session(module, options, granted) as session:
        found = list(_island_misses(rule, as_asked, session)) if rule.is_place_rule else []
        session.run()
        if not rule.is_place_rule:
            describe = partial(_describe, session.egraph, module)
            found = misses(rule, as_asked, session.egraph, describe, Functions(module, granted.ops))
        stats = session.result().stats
    is_on = rule.summary.assumptions <= asked.assumptions
    verdict = _verdict(rule, stats, found, is_on)
    notes = tuple(_notes(rule, spec, asked, options, stats, module))
    return Explanation(rule, module, verdict, notes, tuple(m for m in found if m.reason))


def _find(spec: str, ruleset: RuleSet, options: Options) -> Rule:
    if spec in ruleset.rules:
        return ruleset.rules[spec]
    library = Library()
    for each in options.rules:
        library.select(each)
    is_file = spec.endswith(".rules")
    found = library.load(Path(spec)).rules if is_file else library.select(spec)
    if len(found) != 1:
        example = "".join(f", such as {f'{spec}:' * is_file}{rule.name}" for rule in found[:1])
        raise SaturateError(f"{spec} has {plural(len(found), 'rule')}; name one{example}")
    return found[0]


def _verdict(rule: Rule, stats: Stats, found: Sequence[Miss], is_on: bool) -> str:
    own, name = stats.rules[rule.name], rule.name
    if not rule.alternatives:
        return f"{name} has nothing to match: it is built in, or its family is empty"
    if own.applied and is_on:
        fired = f"{name} fired {plural(own.applied, 'time')}"
        if own.used:
            return f"{fired}, and the output rests on {own.used} of those"
        return f"{fired}, but the output does not use it: extraction found nothing cheaper in it"
    if any(not miss.reason for miss in found):
        if stats.stop_reason == "saturated":
            return f"{name} matches, but what it says was already known"
        return f"{name} matches, but the run ended before its turn"
    if found:
        return f"{name} did not fire"
    roots = root_ops(rule)
    lacking = "islands" if rule.is_place_rule else "constants"
    if roots:
        lacking = (
            quoted(roots, "or") if len(roots) < 6 else f"op of its family, such as `{roots[0]}`"
        )
    return f"{name} did not fire: the program has no {lacking}"


def _notes(
    rule: Rule, spec: str, asked: RuleSet, options: Options, stats: Stats, module: Module
) -> Iterator[str]:
    running = asked.rules.get(rule.name)
    if not running or running.path != rule.path:
        if any(rule.name in load_rules([each]).rules for each in options.rules):
            yield "it is switched off by --disable, and was run here all the same"
        else:
            yield f"`saturate opt` runs it only with --rules {spec}"
    if missing := rule.summary.assumptions - asked.assumptions:
        yield f"it is off without {assume_flags(missing)}"
    if stats.stop_reason != "saturated":
        blamed = f"; {stats.stop_rule} grew the e-graph most" * bool(stats.stop_rule)
        yield f"the run stopped at its {stats.stop_reason.replace('_', ' ')}{blamed}"
    roots = root_ops(rule)
    if kept := sum(op.name in roots and KEEP in op.attrs for op in module.op.walk()):
        yield f"rules do not see the {plural(kept, 'op')} that callers may feed or fetch by name"
    yield from (*stats.skipped, *stats.unlifted)


def _island_misses(rule: Rule, ruleset: RuleSet, session: Session) -> Iterator[Miss]:
    """In the first round, since later ones see only what it has left."""
    (query,) = RuleSet([rule], (), rule.summary.assumptions).place_queries
    loader, is_partial = session.loader, session.options.partial_runs
    for graph, islands in loader.islands.items():
        for group, ops in islands.groups.items():
            found = ruleset.apply(query, (), [loader.egraph.info[group]], in_detail=True)
            miss = Miss("", (0, 0), None, (0, 0))
            if isinstance(found, Rejection):
                obstacle = f"\n  {_obstacle(graph, loader.module, is_partial)}"
                is_blocked = "only_islands" in found.reason and not islands.may_lift
                miss = miss._replace(reason=found.reason + obstacle * is_blocked, span=found.span)
            yield from (miss._replace(op=op) for op in ops)


def _obstacle(graph: Op, module: Module, is_partial: bool) -> str:
    """What keeps a graph from being lifted."""
    if other := next((op for op in graph.body.ops[:-1] if op.name != ISLAND), None):
        return f"the graph holds {_named(other.name, other, module)}"
    if is_partial:
        return "callers may run any part of the graph"
    return "the graph holds effects that no fetch waits for, or ops that may block one another"


def _named(name: str, origin: Op | None, module: Module) -> str:
    if origin is None or origin.offset < 0 or not module.source:
        return f"a {name}"
    line = module.source.count("\n", 0, origin.offset) + 1
    return f"the {name} of line {line}"


def _describe(egraph: Snapshot, module: Module, term: int) -> str:
    node = egraph.find(term)
    kind, children = egraph.kind[node], egraph.children[node]
    inner = partial(_describe, egraph, module)
    match kind.role:
        case Role.OP:
            return _named(kind.label, egraph.origin[node], module)
        case Role.RESULT:
            is_only = len(egraph.info[egraph.find(children[1])].results) == 1
            return f"result {kind.detail} of " * (not is_only) + inner(children[1])
        case Role.PORT if origin := egraph.origin[node]:
            return f"a result of {_named(origin.name, origin, module)}"
        case Role.CARRIED:
            return "a loop variable"
        case Role.BETWEEN:
            return f"the {kind.detail} of {inner(children[1])}"
        case Role.ARGUMENT if isinstance(kind.detail, tuple):
            return f"argument #{kind.detail[0]}"
        case Role.CROSS | Role.GATE:
            return f"{inner(children[1])}, {_ELSEWHERE}"
    return _TOKENS.get(kind.role, "another effect")
