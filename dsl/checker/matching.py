"""Checks patterns, and binds their names."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dsl import patterns, tree
from dsl.checker import kinds, ops
from dsl.checker.context import Context, Scope, Variable
from dsl.checker.environment import OpInfo
from dsl.checker.expressions import Expressions
from dsl.checker.kinds import Kind
from dsl.diagnostics import suggest

_INFIX = {"+": "tf.AddV2", "-": "tf.Sub", "*": "tf.Mul", "/": "tf.RealDiv", "%": "tf.FloorMod"}
_APART = (kinds.ATTRIBUTES, kinds.ISLAND)
"""A name of one of these kinds can have no other."""


class Patterns:
    """Adds the names that a left side binds to `scope`, which holds those of the families."""

    def __init__(self, context: Context, scope: Scope) -> None:
        self.context, self.scope = context, scope
        self.variables: list[Variable] = []
        self._repetition: tree.Spread | None = None
        self._comparisons: list[Callable[[], object]] = []

    def check(
        self,
        roots: Sequence[tree.Expr],
        reverse_hint: str = "",
        lists: frozenset[str] | None = None,
    ) -> None:
        """`lists` is given for a rule with any number of roots."""
        if lists is not None and isinstance(roots[0], tree.Spread):
            found = [self._repeated_root(roots[0], lists)]
        else:
            found = [self._root(root, reverse_hint) for root in roots]
        if len(roots) > 1:
            self._check_linked(roots)
        self.scope.setdefault("root", Variable(tree.Name("root", roots[0].span), found[0]))
        for compare in self._comparisons:
            compare()

    def _root(self, node: tree.Expr, reverse_hint: str) -> Kind:
        if isinstance(node, tree.Prefixed) and patterns.is_island(node):
            if isinstance(node.value, tree.Name):
                self._bind(node.value, kinds.ISLAND)
            else:
                self.context.error(node.value, "a name must follow `island`")
            return kinds.ISLAND
        inner = patterns.unnamed(node)
        if isinstance(inner, tree.Spread):
            self.context.error(
                node, "`...` stands among the operands of an op, or after a rule's only root"
            )
            return self._whole(inner.value)
        if isinstance(inner, tree.Name) and not inner.is_op:
            hint = reverse_hint or "start with an op, or with `const`"
            self.context.error(node, f"`{inner.id}` alone would match every term", hint)
        return self._whole(node)

    def _repeated_root(self, node: tree.Spread, lists: frozenset[str]) -> Kind:
        self._repetition = node
        kind = self._whole(node.value)
        self._repetition = None
        for variable in self.variables:
            variable.is_repeated = variable.name.id in lists
        terms = (each for each in self.variables if each.kind in (kinds.TERM, kinds.CONSTANT))
        shared = [each for each in terms if not each.is_repeated]
        for variable in shared:
            variable.is_used = True
        if not lists:
            hint = "use a name from them as a list, as in `xs...`"
            self.context.error(node, "nothing tells these roots apart", hint)
        elif not shared:
            hint = "name an operand that they have in common, and use it without `...`"
            self.context.error(node, "these roots share no term", hint)
        return kind

    def _check_linked(self, roots: Sequence[tree.Expr]) -> None:
        if island := next(filter(patterns.is_island, roots), None):
            self.context.error(island, "`island` must be the whole pattern")
            return
        names = {
            root: {b.name.id for b in patterns.binders([root], (), bool) if b.role == "term"}
            | {b.name.id for b in patterns.binders([root], self._fixed, bool) if b.role == "const"}
            for root in roots
        }
        linked = names.pop(roots[0])
        while reached := [root for root in names if names[root] & linked]:
            linked = linked.union(*map(names.pop, reached))
        for root in names:
            message = "this root shares no term with the first"
            self.context.error(root, message, "use one variable in both, or write two rules")

    @property
    def _fixed(self) -> set[str]:
        return {name for name in (*self.scope, *self.context.functions) if self._is_fixed(name)}

    def _is_fixed(self, name: str) -> bool:
        if name in self.scope:
            return self.scope[name].is_family
        return self.context.environment.is_fixed(name)

    def _called(self, node: tree.Expr) -> list[OpInfo]:
        node = patterns.unnamed(node)
        if isinstance(node, tree.After):
            return self._called(node.effect)
        callee = node.callee if isinstance(node, tree.Call) else node
        if not isinstance(callee, tree.Name) or not (callee.is_op or callee is not node):
            return []
        return ops.ops_called(self.context, callee, self.scope)

    def _whole(self, node: tree.Expr) -> Kind:
        """A pattern in which an op stands for all its results."""
        match node:
            case tree.Name() if node.is_op:
                ops.op_named(self.context, node)
                return ops.result_kind(self._called(node))
            case tree.Name():
                self._variable(node)
            case tree.Named(name, pattern):
                kind = self._whole(pattern)
                self._bind(name, kind)
                return kind
            case tree.Call():
                self._op(node)
                return ops.result_kind(self._called(node))
            case tree.After(effect, write):
                return self._after(effect, write)
            case tree.Prefixed("const" | "splat" as keyword, value):
                kind = kinds.CONSTANT if keyword == "const" else kinds.ELEMENT
                self._value(value, kind, lambda e, n: e.expect(n, "operand", "a constant"))
                return kinds.CONSTANT
            case tree.Index(value, position) if _is_op(value):
                self._whole(value)
                ops.check_position(self.context, node, self._called(value))
                self._value(position, kinds.NUMBER, lambda e, n: e.expect(n, "int", "a position"))
            case _:
                self._misplaced(node)
        return kinds.TERM

    def _misplaced(self, node: tree.Expr) -> None:
        text, hint = self.context.text(node), "a pattern is made of ops, names and constants"
        match node:
            case tree.Literal() | tree.Unary("-", tree.Literal()):
                hint = f"`splat {text}` matches a constant of any shape, `const {text}` a scalar"
            case tree.Items():
                hint = f"write `const {text}`"
            case tree.Binary(operator) if operator in _INFIX:
                hint = f"name the op: `{_INFIX[operator]}(x, y)`"
            case tree.Unary("-"):
                hint = "name the op: `tf.Neg(x)`"
            case tree.Prefixed():
                hint = "`island` must be the whole pattern"
        self.context.error(node, f"`{text}` is not a pattern", hint)
        for part in tree.walk(node):  # so that their uses are not errors too
            if isinstance(part, tree.Name) and not part.is_op and not self._is_fixed(part.id):
                self._bind(part, kinds.ANY)

    def _variable(self, name: tree.Name) -> None:
        defined = self.context.functions.get(name.id)
        is_dtype = name.id not in self.scope and defined and defined.result == kinds.DTYPE
        if self._is_fixed(name.id) and not is_dtype:
            hint = f"to match its value write `const {name.id}` or `splat {name.id}`"
            self.context.error(name, f"`{name.id}` is a constant, not a variable", hint)
        else:
            self._bind(name, kinds.TERM)

    def _bind(self, name: tree.Name, kind: Kind) -> None:
        is_repeated = self._repetition is not None
        earlier = self.scope.get(name.id)
        if earlier is None:
            variable = self.context.bind(name, kind, self.scope)
            variable.is_repeated = is_repeated
            self.variables.append(variable)
            return
        if earlier.is_family or (
            kind != earlier.kind and not {kind, earlier.kind}.isdisjoint(_APART)
        ):
            related = earlier.name.span, str(earlier.kind)
            message = f"`{name.id}` names two different things"
            self.context.error(name, message, label=str(kind), related=related)
        earlier.is_used, earlier.is_repeated = True, earlier.is_repeated and is_repeated
        if kind == kinds.CONSTANT:
            earlier.kind = kind

    def _value(
        self, node: tree.Expr, kind: Kind, compare: Callable[[Expressions, tree.Expr], object]
    ) -> None:
        """Where a value is matched: it is bound, unpacked, or compared once all names are bound."""
        if isinstance(node, tree.Name) and not node.is_op and not self._is_fixed(node.id):
            self._bind(node, kind)
        elif patterns.is_unpacking(node) and kind.overlaps(kinds.LIST):
            for item in tree.children(node):
                self._value(item, kind.item, Expressions.kind)
        else:
            self._comparisons.append(partial(self._compare, node, compare, self._repetition))

    def _compare(
        self,
        node: tree.Expr,
        compare: Callable[[Expressions, tree.Expr], object],
        repetition: tree.Spread | None,
    ) -> None:
        expressions = Expressions(self.context, self.scope)
        expressions.is_mapping = repetition is not None
        compare(expressions, node)

    def _op(self, call: tree.Call) -> None:
        callee = call.callee
        if callee.is_op:
            ops.op_named(self.context, callee)
        elif not self._is_fixed(callee.id):
            self._not_an_op(callee)
        else:
            Expressions(self.context, self.scope).expect(callee, "op", "what a pattern applies")
        called = self._called(call)
        ops.check_call(self.context, call, called, is_new=False)
        for arg in call.args:
            self._operand(arg)
        entries, rest = call.attributes[:2] if call.attributes else ((), None)
        for name, value, _ in entries:
            kind = ops.attribute_kind(name.id, called)
            self._value(value, kind, partial(Expressions.attribute, name=name.id, kind=kind))
            if name.id in self.scope and self.scope[name.id].name is name:
                self.scope[name.id].is_shorthand = True
        if rest:
            self._bind(rest, kinds.ATTRIBUTES)
        if call.result:
            wanted = kinds.Wanted("a dtype", kinds.DTYPE | kinds.LIST)
            where = "in a pattern, what follows `->`"
            self._value(call.result, wanted.kind, lambda e, n: e.expect(n, wanted, where))

    def _not_an_op(self, callee: tree.Name) -> None:
        name = callee.id
        if name in self.context.functions:
            hint = "a pattern is made of ops; a condition goes after `where`"
            self.context.error(callee, f"`{name}` is a function, not an op", hint)
            return
        families = [n for n, variable in self.scope.items() if variable.is_family]
        hint = suggest(name, families) or (
            ops.suggest_op(self.context, name) if len(name) > 2 else ""
        )
        hint = hint or f"for a family of ops, add `for {name} in (tf.Neg, tf.Abs)` before the colon"
        self.context.unknown(callee, f"unknown op `{name}`", hint)
        self.scope[name] = Variable(callee, kinds.ANY, is_used=True, is_family=True)

    def _operand(self, node: tree.Expr) -> None:
        if not isinstance(node, tree.Spread):
            self._whole(node)
            ops.check_one_result(self.context, node, self._called(node))
            return
        outer = self._repetition
        if patterns.is_repetition(node, self._has_several_results):
            if outer:
                related = outer.span, "this repeats"
                message = "one `...` cannot stand inside another"
                self.context.error(node, message, label="and so does this", related=related)
            self._repetition = node
        self._whole(node.value)
        self._repetition = outer

    def _has_several_results(self, callee: tree.Name) -> bool:
        return any(op.results != 1 for op in ops.ops_called(self.context, callee, self.scope))

    def _after(self, effect: tree.Expr, write: tree.Expr) -> Kind:
        kind = self._whole(effect)
        self._whole(write)
        later, earlier = self._called(effect), self._called(write)
        if not _is_op(effect) or (later and not any(op.sees_state for op in later)):
            self.context.error(effect, "what stands before `after` must be an op with an effect")
        if not _is_op(write) or (earlier and not any(op.is_write for op in earlier)):
            self.context.error(write, "what follows `after` must be an op that writes")
        return kind


def _is_op(node: tree.Expr) -> bool:
    node = patterns.unnamed(node)
    if isinstance(node, tree.After):
        return _is_op(node.effect)
    return isinstance(node, tree.Call) or (isinstance(node, tree.Name) and node.is_op)
