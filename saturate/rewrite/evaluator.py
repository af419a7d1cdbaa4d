"""Evaluates the expressions of rules. It reaches nothing but the builtins, and always ends."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

from dsl import tree
from saturate.ir.attributes import Attr
from saturate.ir.types import Type
from saturate.ops.definition import OpDef
from saturate.ops.dimensions import Dim, plus, quotient, static, times
from saturate.ops.dtypes import TF_NAMES
from saturate.ops.signature import SEGMENTS, has_segments
from saturate.ops.table import OpTable
from saturate.ops.traits import TRAITS
from saturate.rewrite import analyses, attributes, fields, new_ops
from saturate.rewrite.builtins import BUILTINS
from saturate.rewrite.builtins.registry import as_dim, as_int, as_list, as_term
from saturate.rewrite.constants import constant_term
from saturate.rewrite.query import Head, Program, Setting
from saturate.rewrite.values import (
    KEEP,
    MAX_ITEMS,
    Dynamic,
    Made,
    OpName,
    Repeated,
    Results,
    Splat,
    Term,
    Unknown,
    decide,
    deeply_plain,
    dimension,
    equal,
    known,
    plain,
    show,
    truth,
    weight,
)

if TYPE_CHECKING:
    from saturate.rewrite.units import Unit

Env = dict[str, Any]

DTYPES = TF_NAMES | {text: text for text in TF_NAMES.values() if text.isalnum()}
PREDEFINED: Env = {**DTYPES, "inf": math.inf, "nan": math.nan, "nothing": Results(), "_": KEEP}

_STEP = 10
"""What evaluating a node costs, where a list item costs 1."""
_MAX_BITS = 256
_RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, tuple[Callable[[Any, Any], Any], str]] = {
    "+": (operator.add, "tf.AddV2"),
    "-": (operator.sub, "tf.Sub"),
    "*": (operator.mul, "tf.Mul"),
    "/": (lambda a, b: a // b if type(a + b) is int and a % b == 0 else a / b, "tf.RealDiv"),
    "%": (operator.mod, "tf.FloorMod"),
}
_ON_SIZES: dict[str, Callable[[Dim, Dim], Dim]] = {
    "+": plus,
    "*": times,
    "/": lambda a, b: quotient(a, static(b)),
}


class Exhausted(Exception):
    """An evaluation took too long. Unlike `Unknown`, nothing in a rule can catch it."""


class Evaluator:
    """For one match. `root` is the head of its first root, if that is an op."""

    def __init__(
        self,
        unit: Unit,
        ops: OpTable,
        root: Head | None = None,
        device: str = "",
        program: Program | None = None,
        setting: Setting | None = None,
    ) -> None:
        self.unit, self.ops, self.root, self.device, self.program = unit, ops, root, device, program
        self.setting = setting or Setting()
        self.marks: frozenset[str] = frozenset()
        """Of the root."""
        self.as_one: float | None = None
        self._fuel = MAX_ITEMS

    def charge(self, amount: int) -> None:
        self._fuel -= amount
        if self._fuel < 0:
            raise Exhausted

    def weighed(self, value: Any) -> Any:
        """Charges for the size of a value, so that no step can do unbounded work."""
        if isinstance(value, list):
            self.charge(weight(value, self._fuel))
        elif type(value) is str:
            self.charge(len(value))
        elif type(value) is int and value.bit_length() > _MAX_BITS:
            raise Unknown("an integer is too large")
        return value

    def plain(self, value: Any) -> Any:
        return self.weighed(plain(value))

    def value(self, node: tree.Expr, env: Env) -> Any:
        """Raises `Unknown` if there is none."""
        result = self.value_or_unknown(node, env)
        return known(result) if isinstance(result, Unknown) else result

    def value_or_unknown(self, node: tree.Expr, env: Env) -> Any:
        self._fuel -= _STEP
        if self._fuel < 0:
            raise Exhausted
        try:
            return _HANDLERS[type(node)](self, node, env)
        except Unknown as unknown:
            return unknown.with_traceback(None)

    def holds(self, node: tree.Expr, env: Env) -> bool:
        value = self.value(node, env)
        return value if type(value) is bool else truth(value)

    def items(self, nodes: Sequence[tree.Expr], env: Env) -> list[Any]:
        """The values of a list of expressions, with those under `...` spliced in."""
        values: list[Any] = []
        for node in nodes:
            if type(node) is tree.Name and node.id in env:
                values.append(env[node.id])
            elif type(node) is tree.Spread:
                values += self._spread(node.value, env)
            else:
                values.append(self.value_or_unknown(node, env))
        return values

    def bind(self, target: tree.Target, value: Any, env: Env) -> None:
        if isinstance(target, tree.Name):
            if target.id != "_":
                env[target.id] = value
            return
        values = as_list(self.plain(value))
        if len(values) != len(target.items):
            raise Unknown(f"{show(values)} does not have {len(target.items)} items")
        for item, each in zip(target.items, values):
            self.bind(item, each, env)  # type: ignore[arg-type]

    def iterate(self, loops: Sequence[tree.Loop], env: Env) -> Iterator[Env]:
        """`env` with each combination of the loops' variables."""
        if not loops:
            yield env
            return
        source = self.value(loops[0].source, env)
        for item in [source] if isinstance(source, OpName) else as_list(self.plain(source)):
            self.charge(_STEP)
            inner = dict(env)
            self.bind(loops[0].target, item, inner)
            yield from self.iterate(loops[1:], inner)

    def op_called(self, callee: tree.Name, env: Env) -> OpDef | None:
        """The op that a call applies, unless it calls a function."""
        name = callee.id if callee.is_op else env.get(callee.id)
        if name is None and callee.id in self.unit.scope:
            found = self.unit.scope[callee.id].declaration
            if isinstance(found, tree.Definition) and found.parameters is None:
                name = self.value(callee, env)
        return self.ops.lookup(str(name)) if callee.is_op or isinstance(name, OpName) else None

    def build(self, name: str, *operands: Any) -> Term:
        op = self.ops.lookup(name)
        assert op is not None
        return as_term(new_ops.build(self.ops, op, operands, {}))

    def _literal(self, node: tree.Literal, env: Env) -> Any:
        return node.value

    def _type(self, node: tree.TypeLiteral, env: Env) -> Type:
        return Type(node.text)

    def _name(self, node: tree.Name, env: Env) -> Any:
        name = node.id
        if name in env:
            return env[name]
        if node.is_op:
            return OpName(name)
        if name in self.unit.scope:
            return self._defined(name, None)
        if name in PREDEFINED:
            return PREDEFINED[name]
        custom = [op.name for op in self.ops.custom.values() if name in op.traits]
        if name in TRAITS:
            return list(map(OpName, sorted({*TRAITS[name], *custom})))
        raise Unknown(f"`{name}` is not defined")

    def _list(self, node: tree.Items, env: Env) -> Any:
        return self.weighed(self.items(node.items, env))

    def _comprehension(self, node: tree.Comprehension, env: Env) -> Any:
        scopes = self.iterate(node.loops, env)
        kept = (e for e in scopes if node.condition is None or self.holds(node.condition, e))
        return self.weighed([self.value_or_unknown(node.element, inner) for inner in kept])

    def _spread(self, node: tree.Expr, env: Env) -> list[Any]:
        node = node.pattern if isinstance(node, tree.Named) else node
        lists = {name: env[name] for name in self._mapped_names(node, env)}
        if not lists or not isinstance(node, tree.Call):
            value = self.value(node, env)
            return as_list(self.plain(value))
        if len({len(values) for values in lists.values()}) > 1:
            raise Unknown(f"{' and '.join(lists)} differ in length")
        rows = zip(*lists.values())
        return [self.value(node, env | dict(zip(lists, row))) for row in rows]

    def _mapped_names(self, node: tree.Expr | tree.Attribute, env: Env) -> Iterator[str]:
        """The lists that stand for one operand or attribute of the ops in `node`."""
        match node:
            case tree.Name(name) if isinstance(env.get(name), list):
                values = env[name]
                if isinstance(values, Repeated) or (values and isinstance(values[0], Term)):
                    yield name
            case tree.Prefixed() | tree.Named() | tree.Attribute():
                yield from self._mapped_names(node[1], env)
            case tree.Call(callee, args, attrs) if self.op_called(callee, env):
                for part in (*args, *(tree.children(attrs) if attrs else ())):
                    yield from self._mapped_names(part, env)

    def _call(self, node: tree.Call, env: Env) -> Any:
        groups = [self.items((arg,), env) for arg in node.args]
        name, args = node.callee.id, [value for each in groups for value in each]
        if name in BUILTINS and name not in env and name not in self.unit.scope:
            return self.weighed(BUILTINS[name].call(self, args))
        if op := self.op_called(node.callee, env):
            stated = self._stated_types(node.result, env) if node.result else None
            attrs = self._attributes(op, node.attributes, env) if node.attributes else {}
            spreads = [type(arg) is tree.Spread for arg in node.args]
            if spreads.count(True) > 1 and spreads == [arg.variadic for arg in op.inputs]:
                attrs |= {SEGMENTS: new_ops.segments(map(len, groups))} if has_segments(op) else {}
            self.charge(10 * _STEP + weight(args, self._fuel))
            return new_ops.build(self.ops, op, args, attrs, stated)
        if name in self.unit.scope:
            return self._defined(name, args)
        if name in BUILTINS:
            return self.weighed(BUILTINS[name].call(self, args))
        raise Unknown(f"`{name}` is not an op or a function")

    def _defined(self, name: str, args: list[Any] | None) -> Any:
        declaration, unit = self.unit.scope[name]
        if isinstance(declaration, tree.Analysis):
            marks = as_term(args[0]).marks if args else frozenset()
            if unit.mark(name) in marks:
                return True
            if found := analyses.findings(unit.mark(name), marks):
                return reduce(partial(self.joined, declaration, unit), found)
            raise Unknown(f"no case of `{name}` applies")
        parameters = [parameter.id for parameter in declaration.parameters or ()]
        if len(parameters) != len(args or ()):
            raise Unknown(f"`{name}` takes {len(parameters)} arguments")
        caller, self.unit = self.unit, unit
        try:
            return self.value_or_unknown(declaration.body, dict(zip(parameters, args or ())))
        finally:
            self.unit = caller

    def joined(self, analysis: tree.Analysis, unit: Unit, a: Any, b: Any) -> Any:
        assert analysis.join
        name, caller, self.unit = analysis.join.id, self.unit, unit
        try:
            if name in unit.scope:
                return deeply_plain(self._defined(name, [a, b]))
            return BUILTINS[name].call(self, [a, b])
        finally:
            self.unit = caller

    def _stated_types(self, node: tree.Expr, env: Env) -> list[Type | str]:
        value = self.value(node, env)
        types = list(map(known, value)) if isinstance(value, list) else [value]
        if not all(isinstance(type, Type) or type in DTYPES.values() for type in types):
            raise Unknown(f"{show(value)} is not a type or a dtype", "type")
        return types

    def _attributes(self, op: OpDef, node: tree.Attributes, env: Env) -> dict[str, Attr]:
        attrs: dict[str, Attr | None] = {}
        if node.rest:
            rest = self.value(node.rest, env)
            if not isinstance(rest, attributes.Rest):
                raise Unknown(f"`{node.rest.id}` does not hold attributes")
            attrs |= rest.for_op(op)
        structured: dict[str, fields.Fields] = {}
        for entry in node.entries:
            name, _, field = entry.name.id.partition(".")
            if name not in op.attrs and not attributes.travels(name):
                raise Unknown(f"{op.name} has no attribute `{name}`", "type")
            value = self.weighed(self.value(entry.value, env))
            if field:
                structured.setdefault(name, {})[field] = value
            else:
                kind = op.attrs[name].kind if name in op.attrs else "any"
                attrs[name] = attributes.encode(value, kind)
        attrs |= {n: fields.changed(op, n, attrs.get(n), new) for n, new in structured.items()}
        return {name: attr for name, attr in attrs.items() if attr}

    def _index(self, node: tree.Index, env: Env) -> Any:
        values = self._indexed(node.value, env)
        position = as_int(self.value(node.position, env))
        if not -len(values) <= position < len(values):
            raise Unknown(f"{show(values)} has no item {position}")
        return values[position]

    def _slice(self, node: tree.Slice, env: Env) -> Any:
        start, stop = (as_int(self.value(n, env)) if n else None for n in (node.start, node.stop))
        return self.weighed(self._indexed(node.value, env)[start:stop])

    def _indexed(self, node: tree.Expr, env: Env) -> list[Any]:
        value = self.value(node, env)
        return value if isinstance(value, list) else as_list(self.plain(value))

    def _unary(self, node: tree.Unary, env: Env) -> Any:
        if node.operator == "not":
            return not self.holds(node.operand, env)
        value = self.value(node.operand, env)
        if _is_tensor(value):
            return self._constant(self.build("tf.Neg", value))
        return -_number(plain(value))

    def _binary(self, node: tree.Binary, env: Env) -> Any:
        if node.operator in ("and", "or"):
            sides = (partial(self.holds, side, env) for side in (node.left, node.right))
            return decide(sides, node.operator == "or")
        function, op = _ARITHMETIC[node.operator]
        left, right = self.value_or_unknown(node.left, env), self.value_or_unknown(node.right, env)
        if node.operator in _ON_SIZES and Dynamic in (type(left), type(right)):
            return dimension(_ON_SIZES[node.operator](as_dim(left), as_dim(right)))
        left, right = (known(x) if isinstance(x, Unknown) else x for x in (left, right))
        joins = node.operator == "+" and (isinstance(left, list) or isinstance(right, list))
        if (_is_tensor(left) or _is_tensor(right)) and not joins:
            return self._constant(self.build(op, left, right))
        left, right = self.plain(left), self.plain(right)
        if node.operator == "+" and any(
            isinstance(left, kind) and isinstance(right, kind) for kind in (list, str)
        ):
            return left + right
        if node.operator == "*" and isinstance(left, list):
            self.charge(max(as_int(right), 0) * (weight(left, self._fuel) + 1))
            return left * max(right, 0)
        try:
            return self.weighed(function(_number(left), _number(right)))
        except (ArithmeticError, TypeError):
            raise Unknown(f"{show(left)} {node.operator} {show(right)} has no value") from None

    def _comparison(self, node: tree.Comparison, env: Env) -> bool:
        values = [self._compared(operand, env) for operand in node.operands]
        if len(values) == 2:
            return _compare(node.operators[0], *values)
        links = zip(node.operators, values, values[1:])
        return decide((partial(_compare, *link) for link in links), False)

    def _compared(self, node: tree.Expr, env: Env) -> Any:
        value = self.weighed(self.value_or_unknown(node, env))
        if type(value) is Term and value.fact.constant:
            self.charge(min(value.fact.constant.size, MAX_ITEMS // 10))
        return value

    def _conditional(self, node: tree.Conditional, env: Env) -> Any:
        chosen = node.then if self.holds(node.condition, env) else node.otherwise
        return self.value_or_unknown(chosen, env)

    def _prefixed(self, node: tree.Prefixed, env: Env) -> Any:
        value = self.value(node.value, env)
        if node.keyword == "splat":
            return Splat(self.plain(value))
        return self._constant(value) if isinstance(value, Term) else value

    def _constant(self, term: Term) -> Term:
        return constant_term(new_ops.compute(term, self.charge))

    def _named(self, node: tree.Named, env: Env) -> Any:
        return self.value(node.pattern, env)

    def _after(self, node: tree.After, env: Env) -> Any:
        earlier, later = self.value(node.write, env), self.value(node.effect, env)
        made = getattr(later, "source", None)
        if not isinstance(made, Made) or not isinstance(earlier, Term | Results):
            raise Unknown("`after` stands between a new op and an effect", "type")
        made.after = earlier.source
        return later


def _is_tensor(value: Any) -> bool:
    return isinstance(value, Term) and value.fact.type.shape != () and bool(value.fact.type.element)


def _number(value: Any) -> Any:
    if not isinstance(value, int | float | complex):
        raise Unknown(f"{show(value)} is not a number")
    return value


def _compare(comparator: str, left: Any, right: Any) -> bool:
    if type(left) is type(right) is int and comparator in _RELATIONS:
        return bool(_RELATIONS[comparator](left, right))
    if comparator in ("==", "!="):
        return equal(left, right) == (comparator == "==")
    if comparator in ("in", "not in"):
        found = decide((partial(equal, left, item) for item in as_list(plain(right))), True)
        return found == (comparator == "in")
    left, right = plain(left), plain(right)
    if not (isinstance(left, int | float) and isinstance(right, int | float)):
        raise Unknown(f"{show(left)} and {show(right)} have no order")
    return bool(_RELATIONS[comparator](left, right))


_HANDLERS: Mapping[type, Callable[[Evaluator, Any, Env], Any]] = {
    tree.Literal: Evaluator._literal,
    tree.TypeLiteral: Evaluator._type,
    tree.Name: Evaluator._name,
    tree.Items: Evaluator._list,
    tree.Comprehension: Evaluator._comprehension,
    tree.Call: Evaluator._call,
    tree.Index: Evaluator._index,
    tree.Slice: Evaluator._slice,
    tree.Unary: Evaluator._unary,
    tree.Binary: Evaluator._binary,
    tree.Comparison: Evaluator._comparison,
    tree.Conditional: Evaluator._conditional,
    tree.Prefixed: Evaluator._prefixed,
    tree.Named: Evaluator._named,
    tree.After: Evaluator._after,
}
