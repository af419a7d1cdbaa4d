"""Checks guards and right sides, and infers their kinds."""

from __future__ import annotations

from collections.abc import Sequence

from dsl import tree
from dsl.checker import kinds, ops
from dsl.checker.context import Context, Scope, Variable
from dsl.checker.environment import Function
from dsl.checker.kinds import WANTED, Kind, Wanted
from dsl.diagnostics import plural, suggest

_ORDERS = ("<", "<=", ">", ">=")
_PYTHON = {"True": "true", "False": "false", "None": "nothing"}


class Expressions:
    """`is_pattern_too` is for a side of `<=>`, where `name @` may stand."""

    def __init__(self, context: Context, scope: Scope, is_pattern_too: bool = False) -> None:
        self.context, self.scope, self.is_pattern_too = context, scope, is_pattern_too
        self.unbound_hint = ""
        self.is_mapping = False
        """Inside `op(...)...`, where a repeated name stands for one of its values."""

    def expect(self, node: tree.Expr, wanted: Wanted | str, where: str) -> Kind:
        """`where` begins the message, as in "a guard"."""
        wanted = WANTED[wanted] if isinstance(wanted, str) else wanted
        kind = self.kind(node)
        if kind.overlaps(wanted.kind):
            return kind
        message, hint = f"{where} must be {wanted.noun}", self._hint(node, kind, wanted)
        self.context.error(node, message, hint, f"this is {kind}")
        return kinds.ANY

    def _hint(self, node: tree.Expr, kind: Kind, wanted: Wanted) -> str:
        text = self.context.text(node)
        if wanted.kind == kinds.BOOL and kind == kinds.NUMBER:
            return f"compare it, as in `{text} != 0`"
        if wanted.kind == kinds.BOOL and kind == kinds.TERM and isinstance(node, tree.Name):
            return f"to ask for its value, match it as `const {text}`"
        if kind.is_surely(kinds.LIST) and isinstance(node, tree.Name):
            return f"go through its items with `for x in {text}`"
        if kind.is_surely(kinds.LIST) and isinstance(node, tree.Comprehension):
            return "put it in `all(...)` or `any(...)`" * (wanted.kind == kinds.BOOL)
        if kind.is_surely(kinds.OP):
            return f"apply it, as in `{text}(x)`"
        return self._dtype_hint(node)

    def _dtype_hint(self, node: tree.Expr) -> str:
        word = node.value if isinstance(node, tree.Literal) else None
        found = self.context.functions.get(word) if isinstance(word, str) else None
        return f"a dtype has no quotes: `{word}`" if found and found.result == kinds.DTYPE else ""

    def kind(self, node: tree.Expr) -> Kind:
        match node:
            case tree.Literal(value):
                by_type: dict[type, Kind] = {bool: kinds.BOOL, str: kinds.STRING}
                return by_type.get(type(value), kinds.NUMBER)
            case tree.Name():
                return self._name(node)
            case tree.TypeLiteral(text):
                if problem := self.context.environment.type_error(text):
                    self.context.error(node, f"this is not a type: {problem}")
                return kinds.TYPE
            case tree.Items(items):
                return kinds.list_of(kinds.union([self.item(item) for item in items]))
            case tree.Comprehension():
                return self._comprehension(node)
            case tree.Call():
                return self._call(node)
            case tree.Index(value, position):
                self.expect(position, "int", "a position")
                if isinstance(value, tree.Call):
                    called = ops.ops_called(self.context, value.callee, self.scope)
                    ops.check_position(self.context, node, called)
                return self.expect(value, "list", "what is indexed").item
            case tree.Slice(value, start, stop):
                for bound in filter(None, (start, stop)):
                    self.expect(bound, "int", "a position")
                return kinds.list_of(self.expect(value, "list", "what is sliced").item)
            case tree.Unary("not", operand):
                return self._negation(node, operand)
            case tree.Unary(_, operand):
                return _arithmetic(self.expect(operand, "int", "the operand of `-`"))
            case tree.Binary():
                return self._binary(node)
            case tree.Comparison(operators, operands):
                found = [(each, self.kind(each)) for each in operands]
                for operator, left, right in zip(operators, found, found[1:]):
                    self._compare(operator, left, right)
                return kinds.BOOL
            case tree.Conditional(then, condition, otherwise):
                self.expect(condition, "bool", "a condition")
                return self.kind(then) | self.kind(otherwise)
            case tree.Prefixed("const" | "splat" as keyword, value):
                self.expect(value, "operand", f"what follows `{keyword}`")
                return kinds.CONSTANT
            case tree.After(effect, write):
                self.expect(write, "term", "what follows `after`")
                return self.expect(effect, "term", "what stands before `after`")
            case tree.Named(_, pattern):
                if not self.is_pattern_too:
                    self.context.error(node, "`@` belongs in a pattern", "name a term with `let`")
                return self.kind(pattern)
        self.context.error(node, "this belongs in a pattern")
        return kinds.ANY

    def item(self, node: tree.Expr) -> Kind:
        """The kind of an item of a list, or of the items that `...` splices in."""
        if not isinstance(node, tree.Spread):
            return self.kind(node)
        value = node.value
        if self.is_pattern_too and isinstance(value, tree.Named):
            value = value.pattern
        if not (isinstance(value, tree.Call) and self._is_op(value.callee)):
            return self.expect(value, "list", "what `...` follows").item
        outer, self.is_mapping = self.is_mapping, True
        self.kind(value)
        self.is_mapping = outer
        return kinds.TERM

    def loop(self, loop: tree.Loop) -> list[Variable]:
        wanted = Wanted("a list", WANTED["list"].kind | kinds.OP)
        source = self.expect(loop.source, wanted, "what `for` goes through")
        return self.bind(loop.target, source if source.is_surely(kinds.OP) else source.item)

    def bind(self, target: tree.Expr, kind: Kind) -> list[Variable]:
        if isinstance(target, tree.Name):
            return [self.context.bind(target, kind, self.scope)]
        if not kind.overlaps(WANTED["list"].kind):
            self.context.error(target, f"only a list can be unpacked, and this gets {kind}")
        return [each for part in tree.children(target) for each in self.bind(part, kind.item)]

    def _name(self, node: tree.Name) -> Kind:
        name = node.id
        if node.is_op:
            return kinds.one_of(name) if ops.op_named(self.context, node) else kinds.ANY
        if variable := self.scope.get(name):
            variable.is_used = True
            kind = kinds.list_of(variable.kind) if variable.is_repeated else variable.kind
            return kind | kind.item if self.is_mapping and kind.is_surely(kinds.LIST) else kind
        function = self.context.functions.get(name)
        if function and function.parameters is None:
            return function.result
        if name == "_":
            self.context.error(node, "`_` has no value here", "give it a name in the pattern")
        elif function:
            message, hint = f"unbound variable `{name}`", f"to call the function, write `{name}(x)`"
            self.context.error(node, message, hint)
        else:
            self.context.error(node, f"unbound variable `{name}`", self._unbound(name))
        return kinds.ANY

    def _unbound(self, name: str) -> str:
        if name in _PYTHON:
            return f"write `{_PYTHON[name]}`"
        if self.unbound_hint:
            return self.unbound_hint
        constants = [n for n, each in self.context.functions.items() if each.parameters is None]
        bound = [n for n, each in self.scope.items() if n != "root" and not each.is_family]
        fallback = f"the names here are {', '.join(f'`{n}`' for n in bound[:12])}" * bool(bound)
        return suggest(name, [*constants, *self.scope]) or fallback

    def _comprehension(self, node: tree.Comprehension) -> Kind:
        inner = Expressions(self.context, self.scope.new_child())
        variables = [each for loop in node.loops for each in inner.loop(loop)]
        if node.condition:
            inner.expect(node.condition, "bool", "a condition")
        kind = inner.kind(node.element)
        self.context.warn_of_unused(variables)
        return kinds.list_of(kind)

    def _is_op(self, callee: tree.Name) -> bool:
        if callee.is_op:
            return True
        if variable := self.scope.get(callee.id):
            # An attribute named `shape` does not hide the builtin.
            is_function = callee.id in self.context.functions
            return variable.kind.is_surely(kinds.OP) or (
                variable.kind.overlaps(kinds.OP) and not is_function
            )
        function = self.context.functions.get(callee.id)
        return bool(function and function.parameters is None and function.result.overlaps(kinds.OP))

    def _call(self, node: tree.Call) -> Kind:
        callee, name = node.callee, node.callee.id
        if self._is_op(callee):
            return self._op(node)
        function = self.context.functions.get(name)
        if function is None or function.parameters is None:
            self._not_callable(callee)
            for arg in node.args:
                self.item(arg)
            return kinds.ANY
        if extra := node.attributes or node.result:
            self.context.error(extra, f"`{name}` is a function; only an op has attributes or `->`")
        self._arguments(node, function)
        return function.result

    def _not_callable(self, callee: tree.Name) -> None:
        name, functions = callee.id, self.context.functions
        if name in self.scope or name in functions:
            self.context.error(callee, f"`{name}` is {self.kind(callee)}, which cannot be called")
            return
        hint = suggest(name, [n for n, each in functions.items() if each.parameters is not None])
        op_hint = ops.suggest_op(self.context, name)
        hint = (op_hint or hint) if name[0].isupper() else (hint or op_hint)
        self.context.unknown(callee, f"unknown function `{name}`", hint)

    def _arguments(self, node: tree.Call, function: Function) -> None:
        parameters, name = function.parameters or (), node.callee.id
        least = sum(each[-1] not in "?*" for each in parameters)
        is_open = any(each.endswith("*") for each in parameters)
        given = sum(not isinstance(arg, tree.Spread) for arg in node.args)
        is_exact = given == len(node.args)
        fits = (given >= least or not is_exact) and (given <= len(parameters) or is_open)
        if not fits:
            takes = f"{least} to " * (least < len(parameters)) + plural(len(parameters), "argument")
            takes = f"at least {plural(least, 'argument')}" if is_open else takes
            self.context.error(node, f"`{name}` takes {takes}, not {given}")
        for position, arg in enumerate(node.args):
            if not (fits and is_exact):
                self.item(arg)
                continue
            wanted = parameters[min(position, len(parameters) - 1)].rstrip("?*")
            which = "the argument" if len(node.args) == 1 else f"argument {position + 1}"
            self.expect(arg, wanted, f"{which} of `{name}`")

    def _op(self, node: tree.Call) -> Kind:
        self.kind(node.callee)
        called = ops.ops_called(self.context, node.callee, self.scope)
        ops.check_call(self.context, node, called, is_new=True)
        for arg in node.args:
            self._operand(arg)
        entries, rest = node.attributes[:2] if node.attributes else ((), None)
        for name, value, _ in entries:
            self.attribute(value, name.id, ops.attribute_kind(name.id, called))
        if rest and rest.id == "_":
            hint = "write `..rest` here and in the pattern"
            self.context.error(rest, "a new op cannot have just any attributes", hint)
        elif rest:
            self.expect(rest, "attributes", "what follows `..`")
        if node.result:
            self.expect(node.result, "types", "what follows `->`")
        return ops.result_kind(called)

    def attribute(self, value: tree.Expr, name: str, kind: Kind) -> None:
        also = {kinds.FUNCTION: kinds.STRING, kinds.NUMBER: kinds.BOOL}.get(kind, kind)
        noun = "a dtype" if kind == kinds.DTYPE | kinds.TYPE else str(kind)
        self.expect(value, Wanted(noun, kind | also | kinds.TERM), f"`{name}`")

    def _operand(self, node: tree.Expr) -> None:
        if isinstance(node, tree.Spread):
            self.item(node)
            return
        kind = self.expect(node, "operand", "an operand")
        if isinstance(node, tree.Call):
            called = ops.ops_called(self.context, node.callee, self.scope)
            ops.check_one_result(self.context, node, called)
        elif isinstance(node, tree.Name) and kind == kinds.list_of(kinds.TERM):
            message = f"`{node.id}` is a list of terms, not one operand"
            self.context.error(node, message, f"write `{node.id}...`")

    def _negation(self, node: tree.Expr, operand: tree.Expr) -> Kind:
        self.expect(operand, "bool", "the operand of `not`")
        called = isinstance(operand, tree.Call) and self.context.functions.get(operand.callee.id)
        if called and called.is_analysis:
            hint = "where an analysis does not hold it is unknown, not false"
            self.context.warn(node, "this is never true", hint)
        return kinds.BOOL

    def _binary(self, node: tree.Binary) -> Kind:
        operator, sides = node.operator, (node.left, node.right)
        where = f"an operand of `{operator}`"
        if operator in ("and", "or"):
            for side in sides:
                self.expect(side, "bool", where)
            return kinds.BOOL
        numeric = WANTED["int"].kind
        extra = {"+": kinds.LIST | kinds.RESULTS | kinds.STRING, "*": kinds.LIST}.get(operator)
        wanted = Wanted("a number" + " or a list" * bool(extra), numeric | (extra or numeric))
        left, right = (self.expect(side, wanted, where) for side in sides)
        if left.is_surely(kinds.STRING) or right.is_surely(kinds.STRING):
            joined = kinds.STRING
        elif any(kind.is_surely(kinds.LIST | kinds.RESULTS) for kind in (left, right)):
            joined = kinds.list_of(left.item if operator == "*" else left.item | right.item)
        else:
            return _arithmetic(left, right)
        accepted = joined | kinds.TERM | kinds.RESULTS
        if not left.overlaps(accepted) or not right.overlaps(
            accepted if operator == "+" else numeric
        ):
            self.context.error(node, f"`{operator}` cannot combine {left} with {right}")
        return joined

    def _compare(
        self, operator: str, left: tuple[tree.Expr, Kind], right: tuple[tree.Expr, Kind]
    ) -> None:
        if operator in _ORDERS:
            for node, kind in (left, right):
                if not kind.overlaps(WANTED["int"].kind):
                    message = f"an operand of `{operator}` must be a number"
                    self.context.error(node, message, label=f"this is {kind}")
            self._warn_of_plain_terms([left, right])
            return
        (node, kind), other = right, left[1]
        if operator in ("in", "not in"):
            if not kind.overlaps(WANTED["list"].kind):
                message = f"what follows `{operator}` must be a list"
                self.context.error(node, message, label=f"this is {kind}")
            kind = kind.item
        if not _as_value(kind).overlaps(_as_value(other)):
            hints = [self._dtype_hint(each) for each in (left[0], node, *tree.children(node))]
            if {kind, other} == {kinds.TERM, kinds.DTYPE}:
                hints.append("`dtype(x)` is the dtype of a term")
            message, related = f"{other} is never equal to {kind}", (left[0].span, str(other))
            self.context.error(node, message, max(hints), str(right[1]), related)
        elif any(each.is_surely(kinds.NUMBER) for each in (kind, other)):
            self._warn_of_plain_terms([left, right])

    def _warn_of_plain_terms(self, sides: Sequence[tuple[tree.Expr, Kind]]) -> None:
        for node, kind in sides:
            if isinstance(node, tree.Name) and kind == kinds.TERM:
                message = f"a guard sees the value of `{node.id}` only if it is a constant"
                self.context.warn(node, message, f"match it as `const {node.id}`")


def _as_value(kind: Kind) -> Kind:
    if kind.overlaps(kinds.RESULTS):
        kind |= kinds.LIST
    return kind | kinds.CONSTANT if kind.overlaps(kinds.TERM) else kind


def _arithmetic(*operands: Kind) -> Kind:
    return kinds.NUMBER if all(k.is_surely(kinds.NUMBER) for k in operands) else kinds.CONSTANT
