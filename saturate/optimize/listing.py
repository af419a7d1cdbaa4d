"""The egglog of a rule set, for people to read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, product

from saturate.egraph.egraph import EGraph
from saturate.egraph.matcher import Matcher
from saturate.egraph.schema import Writer
from saturate.ir.core import Module
from saturate.ops.table import Arg, EffectKind, OpDef
from saturate.optimize.round import Round
from saturate.rewrite.query import Query, Signature
from saturate.rewrite.ruleset import RuleSet
from saturate.translate.load import Loader

_REPEATS = (1, 2, 3)
_MAX_SHOWN = 150
"""Past this many variants in all, a rule shows only its first."""


def listing(ruleset: RuleSet, module: Module | None = None) -> str:
    writer = Writer(loads=module is not None)
    if module:
        egraph = EGraph(ruleset.ops)
        Round(Loader(egraph, module, ruleset))
        signatures = Matcher(egraph).signatures()
    else:
        rules = ruleset.rules.values()
        names = sorted({op for rule in rules for ops in rule.summary.needs for op in ops})
        definitions = filter(None, map(ruleset.ops.lookup, names))
        signatures = [signature for op in definitions for signature in _examples(op)]
    for query in ruleset.place_queries():
        writer.comment(f"{query.rule}: {ruleset.show(query)}\nPlaces are settled while loading.")
    variants: dict[str, list[Query]] = {}
    for query in ruleset.queries(signatures):
        variants.setdefault(query.rule, []).append(query)
    is_brief = module is None and sum(map(len, variants.values())) > _MAX_SHOWN
    numbers = count()
    for name, queries in variants.items():
        for query in queries[:1] if is_brief else queries:
            writer.comment(
                f"{name}, 1 of {len(queries)}" if is_brief else f"{name}: {ruleset.show(query)}"
            )
            writer.rule(query, next(numbers), 0)
    for rule in ruleset.rules.values():
        if missing := sorted(rule.summary.assumptions - ruleset.assumptions):
            writer.comment(f"{rule.name} is off without --assume {' --assume '.join(missing)}")
    writer.comment("One iteration. Python reads the matches, and loads what they add for the next.")
    writer.iteration((), 0)
    return "\n".join(writer.take()) + "\n"


def _examples(op: OpDef) -> Iterator[Signature]:
    def counts(args: tuple[Arg, ...]) -> set[int]:
        return {sum(repeat if arg.variadic else 1 for arg in args) for repeat in _REPEATS}

    is_executor_op = op.name.startswith("tf_executor.")
    is_pure = op.effect in (EffectKind.PURE, EffectKind.BODY)
    is_read = op.effect in (EffectKind.READ, EffectKind.UNIQUE)
    regions = 2 if op.name.endswith("Region") else 0
    for operands, results in product(sorted(counts(op.inputs)), sorted(counts(op.outputs))):
        effect = "" if is_pure else "read" if is_read else "write"
        yield Signature(op.name, operands, results + is_executor_op, effect, regions)  # type: ignore[arg-type]
