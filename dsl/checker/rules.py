"""Checks the declarations that have patterns: rules, cases of analyses, costs and `avoid`."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Sequence

from dsl import patterns, tree
from dsl.checker import kinds, ops
from dsl.checker.context import Context, Scope, Variable
from dsl.checker.effects import Effects
from dsl.checker.environment import NoValue
from dsl.checker.expressions import Expressions
from dsl.checker.kinds import WANTED, Kind, Wanted
from dsl.checker.matching import Patterns
from dsl.diagnostics import plural, quoted, suggest

_REPLACEMENT = Wanted(WANTED["operand"].noun, WANTED["operand"].kind | kinds.CHANGE)
_REVERSE = "`<=>` also rewrites from right to left; use `=>` for one way"


class _Family:
    """The variables of the `for`s of a declaration."""

    def __init__(self, context: Context, loops: Sequence[tree.Loop]) -> None:
        self.scope: Scope = ChainMap()
        self.members: list[dict[str, Kind]] = []
        before, expressions = context.errors, Expressions(context, self.scope)
        self.variables = [each for loop in loops for each in expressions.loop(loop)]
        for variable in self.variables:
            variable.is_family = True
            if self.scope.get(variable.name.id, variable) is not variable:
                context.duplicate(self.scope[variable.name.id].name, variable.name)
        if context.errors > before:
            return
        try:
            self.members = context.environment.family(loops)
        except NoValue as error:
            context.unknown(loops[-1], f"the members of this family are not known: {error}")
            return
        if not self.members:
            context.warn(loops[-1], "this family has no members")
        for name, variable in self.scope.items():
            variable.kind = kinds.union([member[name] for member in self.members])

    def scopes(self) -> list[Scope]:
        """One for each member."""
        return [
            ChainMap({n: Variable(self.scope[n].name, kind) for n, kind in member.items()})
            for member in self.members
        ]


def check_rule(context: Context, rule: tree.Rule) -> None:
    if patterns.is_cross(rule.left[0]):
        _check_cross(context, rule)
        return
    before, family = context.errors, _Family(context, rule.families)
    variables = family.variables
    for is_reverse, (left, right) in enumerate(patterns.directions(rule)):
        expressions, bound = _matched(
            context, left, family.scope, _REVERSE * is_reverse, patterns.lists_of_roots(rule)
        )
        variables += bound * (not rule.both_ways)
        variables += _check_clauses(expressions, rule.clauses, is_rule=True)
        expressions.is_pattern_too = rule.both_ways
        expressions.unbound_hint = _REVERSE * is_reverse
        _check_right(expressions, left, right)
    if context.errors == before:
        context.warn_of_unused(variables)
        _check_effects(context, rule, family)


def check_analysis(context: Context, analysis: tree.Analysis) -> None:
    if join := analysis.join:
        anything = (tree.Name("both", join.span),) * 2
        scope: Scope = ChainMap({"both": Variable(join, kinds.ANY)})
        Expressions(context, scope).kind(tree.Call(join, anything, None, None, join.span))
    for case in analysis.cases:
        if case.value and not join:
            hint = f"say how two are joined: `analysis {analysis.name.id} by max:`"
            context.error(case.value, "this analysis carries no value", hint)
        elif join and not case.value:
            context.error(case.pattern, "this case gives no value", "add `=> VALUE`")
        _check_case(context, case)


def _check_case(context: Context, case: tree.Case) -> None:
    before, family = context.errors, _Family(context, case.families)
    expressions, variables = _matched(context, [case.pattern], family.scope)
    if not expressions.scope["root"].kind.overlaps(kinds.TERM):
        hint = "pick a result with `[0]`" * expressions.scope["root"].kind.overlaps(kinds.RESULTS)
        context.error(case.pattern, "a case must match one term", hint)
    variables += _check_clauses(expressions, case.clauses, is_rule=False)
    if case.value and expressions.kind(case.value) in (kinds.TERM, kinds.list_of(kinds.TERM)):
        hint = "it carries numbers, booleans, strings and lists of those"
        context.error(case.value, "an analysis cannot carry a term", hint)
    if context.errors == before:
        context.warn_of_unused(family.variables + variables)


def check_cost(context: Context, cost: tree.Cost) -> None:
    before, family = context.errors, _Family(context, cost.families)
    pattern = cost.pattern
    if isinstance(pattern, tree.Name) and pattern.id in family.scope:
        family.scope[pattern.id].is_used = True
        context.error(
            pattern, "a family needs its operands here", f"write `{pattern.id}(_...) {{..}}`"
        )
        return
    expressions, variables = _matched(context, [pattern], family.scope)
    picks = [n for n in tree.walk(pattern) if type(n) is tree.Index and list(patterns.callees([n]))]
    if context.errors == before and (picks or not list(patterns.callees([pattern]))):
        context.error(pattern, "the pattern of a cost must be of whole ops", "operands are names")
    variables += _check_clauses(expressions, cost.clauses, is_rule=False)
    expressions.expect(cost.value, Wanted("a number", WANTED["int"].kind), "a cost")
    if context.errors == before:
        context.warn_of_unused(family.variables + variables)


def check_avoid(context: Context, avoid: tree.Avoid) -> None:
    before, family = context.errors, _Family(context, avoid.families)
    expressions, variables = _matched(context, [avoid.pattern], family.scope)
    if context.errors == before and not isinstance(avoid.pattern, tree.Call):
        context.error(avoid.pattern, "what is avoided must start with an op and its operands")
    variables += _check_clauses(expressions, avoid.clauses, is_rule=False)
    if context.errors == before:
        context.warn_of_unused(family.variables + variables)


def check_test(context: Context, test: tree.Test) -> None:
    expressions = Expressions(context, ChainMap())
    for name, type, _ in test.parameters:
        expressions.kind(type)
        if name.id in expressions.scope:
            context.duplicate(name, expressions.scope[name.id].name)
        context.bind(name, kinds.TERM, expressions.scope)
    check_assumptions(context, test.without)
    if not test.parameters:
        expressions.unbound_hint = "a test declares its inputs: `test (a: tensor<2xf32>): ...`"
    for side in (test.before, test.after):
        for node in () if side is None or isinstance(side, tree.Mlir) else side:
            if isinstance(node, tree.Spread):
                expressions.item(node)
            else:
                expressions.expect(node, "operand", "a side of a test")


def check_assumptions(context: Context, names: Sequence[tree.Name]) -> None:
    known = context.environment.assumptions
    for name in names:
        if name.id not in known:
            hint = suggest(name.id, known) or f"choose from {quoted(known)}"
            context.error(name, f"unknown assumption `{name.id}`", hint)


def _matched(
    context: Context,
    roots: Sequence[tree.Expr],
    family: Scope,
    reverse_hint: str = "",
    lists: frozenset[str] | None = None,
) -> tuple[Expressions, list[Variable]]:
    checker = Patterns(context, family.new_child())
    checker.check(roots, reverse_hint, lists)
    return Expressions(context, checker.scope), checker.variables


def _check_clauses(
    expressions: Expressions, clauses: Sequence[tree.Clause], is_rule: bool
) -> list[Variable]:
    context, variables = expressions.context, []
    for clause in clauses:
        match clause:
            case tree.Where(condition):
                expressions.expect(condition, "bool", "a guard")
            case tree.Let(target, value):
                kind, taken = expressions.kind(value), dict(expressions.scope)
                for variable in expressions.bind(target, kind):
                    first = taken.setdefault(variable.name.id, variable)
                    if first is not variable and variable.name.id != "_":
                        context.duplicate(variable.name, first.name)
                    variables.append(variable)
            case tree.Assumes(names, condition):
                check_assumptions(context, names)
                if condition:
                    expressions.expect(condition, "bool", "a condition")
            case tree.EffectChange(keyword, names):
                if not is_rule:
                    context.error(clause, f"only a rule can say `{keyword}`")
                for name in names:
                    expressions.expect(name, "op", f"what follows `{keyword}`")
    return variables


def _check_right(
    expressions: Expressions, left: Sequence[tree.Expr], right: Sequence[tree.Expr]
) -> None:
    context, scope = expressions.context, expressions.scope
    if patterns.is_island(left[0]):
        expressions.expect(right[0], "place", "the right side of `island`")
        if right[1:]:
            context.error(right[1], "an island has one place")
        return
    counts: list[int | None] = []
    for node in right:
        if isinstance(node, tree.Spread):
            expressions.item(node)
            counts.append(None)
        elif isinstance(node, tree.Name) and node.id == "_" and not expressions.is_pattern_too:
            counts.append(1)
        else:
            kind = expressions.expect(node, _REPLACEMENT, "the right side")
            is_one = not kind.overlaps(kinds.RESULTS | kinds.CHANGE)
            counts.append(1 if is_one else _result_count(context, node, scope))
    wanted = [_result_count(context, root, scope, is_pattern=True) for root in left]
    if None in counts + wanted:
        return
    given, needed = (sum(filter(None, each)) for each in (counts, wanted))
    if given != needed:
        hint = (
            "write `nothing`" if not needed else "`_` leaves a result as it is" * (given < needed)
        )
        related = (left[0].span[0], left[-1].span[1]), f"this has {plural(needed, 'result')}"
        whole = tree.Items(tuple(right), True, (right[0].span[0], right[-1].span[1]))
        message = f"the right side gives {plural(given, 'value')} for {plural(needed, 'result')}"
        context.error(whole, message, hint, related=related)


def _result_count(
    context: Context, node: tree.Expr, scope: Scope, is_pattern: bool = False
) -> int | None:
    match node:
        case tree.Named(_, inner) | tree.After(inner):
            return _result_count(context, inner, scope, is_pattern)
        case tree.Call(callee):
            return ops.result_count(ops.ops_called(context, callee, scope))
        case tree.Name() if node.is_op:
            return ops.result_count(ops.ops_called(context, node, scope))
        case tree.Spread():
            return None
        case tree.Name("nothing") if "nothing" not in scope:
            return 0
    return 1 if is_pattern else None


def _check_effects(context: Context, rule: tree.Rule, family: _Family) -> None:
    nodes = tree.walk((rule.left, rule.right, rule.clauses))
    names = {node.id: node for node in nodes if isinstance(node, tree.Name)}
    functions = [context.functions[name] for name in names if name in context.functions]
    if any(function.result == kinds.CHANGE for function in functions):
        return  # what is inlined keeps its effects
    named = (op for name in names.values() for op in ops.ops_called(context, name, family.scope))
    if not any(op.effect for op in named) and not any(
        f.writes and f.writes.most for f in functions
    ):
        return
    declared: set[tree.Name] = set()
    needed: set[tree.Name] = set()
    for scope in family.scopes():
        effects = Effects(context, scope)
        changes = [effects.check(rule, *sides) for sides in patterns.directions(rule)]
        for name, change in effects.declared(rule).items():
            declared.add(name)
            needed |= {name for some in changes if change in some}
    for name in declared - needed:
        context.warn(name, f"this rule makes no such change to `{name.id}`", "remove the clause")


def _check_cross(context: Context, rule: tree.Rule) -> None:
    match rule.left, rule.right:
        case [tree.Call(_, [tree.Name(to), tree.Name(source), tree.Name(x)], None, None)], [
            tree.Name(y)
        ] if to == source != x == y and not (rule.both_ways or rule.clauses or rule.families):
            return
    context.error(rule.left[0], "the only rule about `cross` is `cross(p, p, x) => x`")
