"""The table entries of ops that rule files declare."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from dsl import tree
from saturate.ir.attributes import Attrs
from saturate.ir.types import Type, tensor
from saturate.ops.definition import Arg, AttrDef, EffectKind, InferenceError, OpDef
from saturate.ops.facts import Fact
from saturate.ops.signature import operand_groups
from saturate.ops.table import BUILTIN
from saturate.rewrite import attributes
from saturate.rewrite.builtins.registry import as_dtype
from saturate.rewrite.evaluator import Env, Evaluator, Exhausted
from saturate.rewrite.values import Repeated, Term, Unknown

if TYPE_CHECKING:
    from saturate.rewrite.units import Unit

EFFECTS = {"pure": EffectKind.PURE, "reads": EffectKind.READ, "writes": EffectKind.WRITE}
_KINDS = {bool: "bool", int: "int", float: "float"}


@dataclass(frozen=True)
class _ResultTypes:
    declaration: tree.OpDeclaration
    unit: Unit

    def __call__(self, attrs: Attrs, operands: tuple[Fact, ...]) -> list[Type]:
        env: Env = {name: attributes.decode(attr.value) for name, attr in attrs.items()}
        terms: list[Any] = [Term(fact, slot) for slot, fact in enumerate(operands)]
        op = self.unit.ops.custom[self.declaration.name.id]
        for arg, at in zip(op.inputs, operand_groups(op, len(terms), attrs)):
            env[arg.name] = Repeated(terms[at.start : at.stop]) if arg.variadic else terms[at.start]
        try:
            types = Evaluator(self.unit, self.unit.ops).items(self.declaration.results, env)
            return [t if isinstance(t, Type) else tensor(as_dtype(t), None) for t in types]
        except (Unknown, Exhausted, RecursionError) as error:
            raise InferenceError(f"its result type is unknown: {error}") from None


def _operand_name(operand: tree.Expr) -> str:
    name = operand.value if isinstance(operand, tree.Spread) else operand
    return name.id if isinstance(name, tree.Name) else "_"


def _is_word(node: tree.Expr, word: str) -> bool:
    return isinstance(node, tree.Name) and node.id == word


def define(declaration: tree.OpDeclaration, unit: Unit) -> OpDef:
    """Passes over what is malformed, which the checker reports."""
    inputs = tuple(
        Arg(name, list_attr=f"T{name}" if isinstance(operand, tree.Spread) else "")
        for operand in declaration.operands
        for name in [_operand_name(operand)]
    )
    results = [result for result in declaration.results if not _is_word(result, "nothing")]
    outputs = tuple(
        Arg(f"result{index}", list_attr="Tresults" if isinstance(result, tree.Spread) else "")
        for index, result in enumerate(results if declaration.results else declaration.body)
    )
    is_stated = declaration.results and not any(_is_word(n, "_") for n in tree.walk(tuple(results)))
    entries = declaration.attributes.entries if declaration.attributes else ()
    traits = [trait.id for trait in declaration.traits]
    unstated = EffectKind.PURE if declaration.body else EffectKind.ANY
    return OpDef(
        declaration.name.id,
        inputs,
        outputs if declaration.results or declaration.body else (Arg("result"),),
        {entry.name.id: _attribute(entry, unit) for entry in entries},
        frozenset(traits) - EFFECTS.keys(),
        next((EFFECTS[trait] for trait in traits if trait in EFFECTS), unstated),
        _ResultTypes(declaration._replace(results=tuple(results)), unit) if is_stated else None,
    )


def _attribute(entry: tree.Attribute, unit: Unit) -> AttrDef:
    found = None if entry.value == entry.name else with_default(entry, unit)
    return found if isinstance(found, AttrDef) else AttrDef(entry.name.id, "any")


def with_default(entry: tree.Attribute, unit: Unit) -> AttrDef | Unknown:
    try:
        default = Evaluator(unit, BUILTIN).value(entry.value, {})
        kind = _KINDS.get(type(default), "any")
        # The op's dialect may have another default, or none, so ours is always written out.
        return AttrDef(entry.name.id, kind, attributes.encode(default, kind), required=True)
    except Unknown as unknown:
        return unknown
    except (Exhausted, RecursionError):
        return Unknown("evaluating it takes too many steps")
