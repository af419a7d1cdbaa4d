"""The egglog of a rule set, for people to read."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, product

from saturate.egraph import schema
from saturate.egraph.egraph import EGraph
from saturate.ir.core import Module
from saturate.ops.table import Arg, EffectKind, OpDef
from saturate.optimize.session import Session
from saturate.options import Options
from saturate.rewrite.query import SOME_ISLANDS, Query, Signature
from saturate.rewrite.ruleset import RuleSet

_REPEATS = (1, 2, 3)
_MAX_SHOWN = 150
"""Past this many variants in all, a rule shows only its first."""


def listing(ruleset: RuleSet, module: Module | None = None) -> str:
    """The form of a right side depends on the answers, so it is shown only for a `module`."""
    forms: list[schema.Form] = []
    if module:
        with Session(module, Options(iteration_limit=1), ruleset) as session:
            egraph = session.egraph
            signatures = egraph.signatures()
            session.run()
        forms = list(egraph.egglog.forms)
    else:
        egraph, rules = EGraph(ruleset), ruleset.rules.values()
        names = sorted({op for rule in rules for ops in rule.summary.needs for op in ops})
        definitions = filter(None, map(ruleset.ops.lookup, names))
        signatures = {SOME_ISLANDS, *(each for op in definitions for each in _examples(op))}
    variants: dict[str, list[Query]] = {}
    for query in ruleset.queries(signatures):
        variants.setdefault(query.rule, []).append(query)
    is_brief = module is None and sum(map(len, variants.values())) > _MAX_SHOWN
    writer, numbers, built = schema.Writer(egraph.kinds), count(), count()
    for queries in variants.values():
        for query in queries[:1] if is_brief else queries:
            title = ruleset.show(query) + f" (1 of {len(queries)})" * is_brief
            if schema.is_wide(query):
                writer.comment(f"{title}\nToo wide for a table, it is found in the snapshot.")
                continue
            writer.ask(query, next(numbers), 0, title)
            own = [form for form in forms if egraph.egglog.queries[form.query] is query]
            for form in [schema.MOVE_FORM] if query.island else own:
                writer.build(query, form, next(built))
    for rule in ruleset.rules.values():
        if missing := sorted(rule.summary.assumptions - ruleset.assumptions):
            writer.comment(f"{rule.name} is off without --assume {' --assume '.join(missing)}")
    writer.run("\n; One iteration. Each new question is answered between the first two commands.")
    writer.run_asking(0)
    writer.run_building(variants, 1)
    writer.run(schema.UNITE, schema.SETTLE)
    return "\n".join(line for part in writer.take() for line in part) + "\n"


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
