"""Checks that a rule leaves as many writes as it matched, or says that it does not."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dsl import patterns, tree
from dsl.checker.context import Context, Scope
from dsl.checker.environment import OpInfo, Writes
from dsl.checker.ops import ops_called

_MANY = 100
"""Stands for any number of writes."""


class _Matched(NamedTuple):
    node: tree.Expr
    op: OpInfo
    name: str
    is_replaced: bool
    """It is the root, or in the chain of writes that ends there. Other writes stay as they are."""
    is_operand: bool


def _total(parts: Iterable[Writes]) -> Writes:
    total = Writes(Counter(), Counter())
    for least, most in parts:
        total.least.update(least)
        total.most.update(most)
    return total


class Effects:
    """For one member of a rule's families."""

    def __init__(self, context: Context, scope: Scope) -> None:
        self.context, self.scope = context, scope

    def made(self, node: tree.Expr) -> Writes:
        """The new writes of an expression."""
        if isinstance(node, tree.Conditional):
            a, b = self.made(node.then), self.made(node.otherwise)
            total = Counter.total
            return Writes(min(a.least, b.least, key=total), max(a.most, b.most, key=total))
        parts = [self.made(child) for child in tree.children(node)]
        if isinstance(node, tree.Call):
            own = Counter(op.name for op in self._ops(node)[:1] if op.is_write)
            parts.append(Writes(own, own))
        elif isinstance(node, tree.Name) and node.id not in self.scope:
            function = self.context.functions.get(node.id)
            parts += filter(None, [function and function.writes])
        writes = _total(parts)
        if isinstance(node, tree.Comprehension):
            return Writes(Counter(), Counter(dict.fromkeys(writes.most, _MANY)))
        return Writes(*(counts & Counter(dict.fromkeys(counts, _MANY)) for counts in writes))

    def check(
        self, rule: tree.Rule, left: Sequence[tree.Expr], right: Sequence[tree.Expr]
    ) -> set[tuple[str, str]]:
        """Returns what the rule does, as pairs like ("drops", "tf.Assert")."""
        values = [*right, *(c.value for c in rule.clauses if isinstance(c, tree.Let))]
        self._check_position(left, values)
        kept = {name for value in values for name in self._terms_named(value)}
        matched = [each for root in left for each in self._matched(root, "root", True, False)]
        if "_" in kept or "root" in kept:
            kept |= {each.name for each in matched if each.is_replaced}
        gone = [m for m in matched if m.name not in kept and (m.is_replaced or m.is_operand)]
        least, most = _total(map(self.made, values))
        changes = {("drops", m.op.name): m.node for m in self._dropped(gone, least)}
        replaced = Counter(m.op.name for m in gone if m.is_replaced)
        for name in self._excess(most, replaced):
            calls = (n for n in tree.walk(tuple(values)) if isinstance(n, tree.Call))
            made = [call for call in calls if name in self.made(call).most]
            changes["duplicates", name] = made[-1] if made else right[0]
        declared = self.declared(rule)
        for (keyword, name), node in changes.items():
            if (keyword, name) not in declared.values():
                self._report(keyword, name, node, [m for m in matched if m.op.name == name])
        return set(changes)

    def declared(self, rule: tree.Rule) -> dict[tree.Name, tuple[str, str]]:
        clauses = [each for each in rule.clauses if isinstance(each, tree.EffectChange)]
        return {
            name: (clause.keyword, op.name)
            for clause in clauses
            for name in clause.ops
            for op in ops_called(self.context, name, self.scope)
        }

    def _dropped(self, gone: list[_Matched], made: Counter[str]) -> list[_Matched]:
        names = self._excess(Counter(m.op.name for m in gone), made)
        return [each for each in gone if each.op.name in names]

    def _excess(self, these: Counter[str], those: Counter[str]) -> list[str]:
        """The ops that `these` has more of. A write may stand in for another of its class."""
        spare = Counter(map(self._class, (those - these).elements()))
        extra = Counter(map(self._class, (these - those).elements())) - spare
        return [name for name in these - those if self._class(name) in extra]

    def _class(self, name: str) -> str:
        op = self.context.environment.op(name)
        return op.effect if op else ""

    def _report(self, keyword: str, name: str, node: tree.Expr, same: list[_Matched]) -> None:
        hint, related = f"if that is meant, add `{keyword} {name}`", None
        if keyword == "drops":
            message, label = f"this rule drops the effect of `{name}`", "the right side lacks it"
        elif not same:
            message, label = f"this rule adds the effect of `{name}`", "it was not matched"
        else:
            message, label = f"this rule duplicates the effect of `{name}`", "made here"
            related = same[0].node.span, "matched here"
            if not same[0].is_replaced:
                hint = f"to use the matched op, name it: `y @ {name}(...)`"
        self.context.error(node, message, self._undeclared(name) or hint, label, related)

    def _undeclared(self, name: str) -> str:
        is_custom = self._class(name) == "any" and not name.startswith("tf.")
        return f"if `{name}` has none, declare it with `is pure`" * is_custom

    def _check_position(self, left: Sequence[tree.Expr], values: Sequence[tree.Expr]) -> None:
        """A new effect takes the position of a matched one, so there must be one."""
        matched = (ops_called(self.context, c, self.scope) for c in patterns.callees(left))
        if any(op.sees_state for ops in matched for op in ops):
            return
        for node in tree.walk(tuple(values)):
            if isinstance(node, tree.Call) and self._has_effect(node):
                message = f"`{node.callee.id}` has an effect, and the pattern has none"
                hint = self._undeclared(node.callee.id) or "nothing says when it would happen"
                self.context.error(node, message, hint)

    def _has_effect(self, call: tree.Call) -> bool:
        return any(op.effect for op in self._ops(call)) or bool(self.made(call.callee).most)

    def _ops(self, node: tree.Expr) -> list[OpInfo]:
        callee = node.callee if isinstance(node, tree.Call) else node
        is_op = isinstance(callee, tree.Name) and (callee.is_op or callee is not node)
        return ops_called(self.context, callee, self.scope) if is_op else []  # type: ignore[arg-type]

    def _matched(
        self, node: tree.Expr, name: str, is_replaced: bool, is_operand: bool
    ) -> Iterator[_Matched]:
        match node:
            case tree.Named(own, pattern):
                yield from self._matched(pattern, own.id, is_replaced, is_operand)
            case tree.After(effect, write):
                later = list(self._matched(effect, name, is_replaced, is_operand))
                yield from later
                yield from self._matched(write, "", any(m.is_replaced for m in later), False)
            case tree.Spread(value):
                yield from self._matched(value, name, False, True)
            case tree.Index(value):
                yield from self._matched(value, name, False, True)
            case tree.Call() | tree.Name():
                for op in self._ops(node):
                    yield from [_Matched(node, op, name, is_replaced, is_operand)] * op.is_write
                for arg in node.args if isinstance(node, tree.Call) else ():
                    yield from self._matched(arg, "", False, True)

    def _terms_named(self, node: tree.Expr) -> Iterator[str]:
        """The names that an expression uses as terms, rather than to ask about them."""
        match node:
            case tree.Name(name):
                yield name
            case tree.Conditional(then, _, otherwise):
                yield from self._terms_named(then)
                yield from self._terms_named(otherwise)
            case tree.Call(callee, args):
                function = self.context.functions.get(callee.id)
                if not function or function.writes:
                    yield from (name for arg in args for name in self._terms_named(arg))
            case _:
                yield from (n for child in tree.children(node) for n in self._terms_named(child))
