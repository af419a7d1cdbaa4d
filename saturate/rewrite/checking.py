"""Runs the checker on a file, telling it about ops, builtins and the file's imports."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import Any

from dsl import checker, tree
from dsl.checker import kinds
from dsl.checker.environment import BUILT_IN, AttributeInfo, Function, NoValue, OpInfo
from dsl.diagnostics import Diagnostic
from saturate.errors import SourceError
from saturate.files import read_text
from saturate.ir.attributes import Attr
from saturate.ops.definition import EffectKind, OpDef
from saturate.ops.table import BUILTIN
from saturate.ops.traits import TRAITS
from saturate.rewrite import custom_ops, fields
from saturate.rewrite.attributes import is_required
from saturate.rewrite.builtins import BUILTINS
from saturate.rewrite.evaluator import DTYPES, PREDEFINED, Evaluator, Exhausted
from saturate.rewrite.rule import ASSUMPTIONS
from saturate.rewrite.units import Unit, names_in, shipped_files
from saturate.rewrite.values import OpName, Unknown

MAX_FAMILY = 5_000
_SHIPPED_NAME = re.compile(r"^(?:rule|set) (\w+)", re.MULTILINE)
_DTYPES = frozenset(DTYPES.values())
_EFFECT_NAMES = {EffectKind.PURE: "", EffectKind.READ: "read"}


def check(unit: Unit, is_complete: bool) -> list[Diagnostic]:
    return checker.check(unit.file, _Environment(unit), is_complete)


@cache
def _predefined() -> dict[str, Function]:
    constants = {
        **dict.fromkeys(TRAITS, kinds.list_of(kinds.OP)),
        **dict.fromkeys(DTYPES, kinds.DTYPE),
        **dict.fromkeys(("inf", "nan"), kinds.NUMBER),
        "nothing": kinds.RESULTS,
    }
    return {name: Function(None, kind) for name, kind in constants.items()} | {
        name: Function(builtin.parameters, kinds.named(builtin.result))
        for name, builtin in BUILTINS.items()
    }


def _kind_of(value: Any) -> kinds.Kind:
    match value:
        case OpName():
            return kinds.one_of(str(value))
        case bool():
            return kinds.BOOL
        case int() | float():
            return kinds.NUMBER
        case str():
            return kinds.DTYPE if value in _DTYPES else kinds.STRING
        case list():
            return kinds.LIST
    return kinds.ANY


def _info(op: OpDef) -> OpInfo:
    attributes = {
        name: AttributeInfo(
            attr.kind,
            is_required(op, attr.name),
            attr.allowed if attr.kind == "string" else (),
            fields.declared(op, name),
        )
        for name, attr in op.attrs.items()
    }
    effect = _EFFECT_NAMES.get(op.effect, op.effect.value)
    return OpInfo(
        op.name,
        tuple(arg.name + "..." * arg.variadic for arg in op.inputs),
        attributes,
        None if any(arg.variadic for arg in op.outputs) else len(op.outputs),
        effect,
        sees_state=bool(effect) or op.name.startswith("tf_executor."),
    )


class _Environment:
    assumptions = (*ASSUMPTIONS, "fast_math")
    traits = tuple(TRAITS)
    effects = tuple(custom_ops.EFFECTS)

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._imported = unit.closure[:-1]
        self.op = cache(self._op)

    @cached_property
    def functions(self) -> dict[str, Function]:
        functions = dict(_predefined())
        for unit in self._imported:
            if unit.definitions is None:
                unit.definitions = checker.definitions(unit.file, _Environment(unit))
        for unit in self._unit.imports:
            functions |= {name: (s.unit.definitions or {})[name] for name, s in unit.scope.items()}
        return functions

    def is_fixed(self, name: str) -> bool:
        return name in self._unit.constants or (name in PREDEFINED and name != "_")

    def _op(self, name: str) -> OpInfo | None:
        op = self._unit.ops.lookup(name)
        return op and _info(op)

    def op_names(self) -> Collection[str]:
        return self._unit.ops.names()

    def origin(self, op: str, is_defined: bool) -> str | None:
        if BUILTIN.lookup(op) and not is_defined and op != "stablehlo.constant":  # files declare it
            return BUILT_IN
        return next((unit.file.path for unit in self._imported if op in unit.ops.custom), None)

    def imported_rules(self) -> dict[str, str]:
        peers = (unit for unit in self._imported if unit.is_shipped == self._unit.is_shipped)
        return {rule.name: f"{rule.path}:{rule.line}" for unit in peers for rule in unit.rules}

    def imported_sets(self) -> Collection[str]:
        return names_in(self._imported)

    def shipped_files(self) -> Collection[str]:
        return shipped_files()

    def shipped_sets(self) -> Collection[str]:
        # Loading those files would not do: one of them may be the file that is being checked.
        texts = map(read_text, shipped_files().values())
        return {name for text in texts for name in _SHIPPED_NAME.findall(text)}

    def family(self, loops: Sequence[tree.Loop]) -> list[dict[str, kinds.Kind]]:
        evaluator = Evaluator(self._unit, self._unit.ops)
        try:
            members = list(islice(evaluator.iterate(loops, {}), MAX_FAMILY + 1))
        except Unknown as unknown:
            raise NoValue(unknown.reason) from None
        except (Exhausted, RecursionError):
            raise NoValue("evaluating it takes too many steps") from None
        if len(members) > MAX_FAMILY:
            raise NoValue(f"it has more than {MAX_FAMILY}")
        return [{name: _kind_of(value) for name, value in member.items()} for member in members]

    def default_error(self, attribute: tree.Attribute) -> str:
        found = custom_ops.with_default(attribute, self._unit)
        return found.reason if isinstance(found, Unknown) else ""

    def type_error(self, text: str) -> str:
        try:
            Attr(text).key  # noqa: B018  (reads it)
        except SourceError as error:
            return error.message
        return ""
