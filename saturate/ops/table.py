"""The table of ops: the built-in ones, and those that rule files declare."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache, partial
from types import MappingProxyType

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.types import Type
from saturate.ops.composition import Composition, Definition
from saturate.ops.definition import Arg, AttrDef, EffectKind, InferenceError, OpDef
from saturate.ops.facts import Fact
from saturate.ops.inference import infer_results, with_sizes
from saturate.ops.registry import builtin_names, builtin_op

__all__ = ["BUILTIN", "Arg", "AttrDef", "EffectKind", "InferenceError", "OpDef", "OpTable"]

_MEMO_SIZE = 1 << 16


class OpTable:
    def __init__(
        self,
        custom: Mapping[str, OpDef] = MappingProxyType({}),
        definitions: Mapping[str, Definition] = MappingProxyType({}),
    ) -> None:
        self.custom, self.definitions = dict(custom), dict(definitions)
        memoized = lru_cache(_MEMO_SIZE)
        self.with_defaults = memoized(self._with_defaults)
        self.without_defaults = memoized(self._without_defaults)
        self.infer = memoized(self._infer)
        self.compose = memoized(self._compose)

    def __reduce__(self) -> tuple[type[OpTable], tuple[object, ...]]:
        return OpTable, (self.custom, self.definitions)

    def lookup(self, name: str) -> OpDef | None:
        return self.custom.get(name) or builtin_op(name)

    def names(self) -> list[str]:
        return sorted({*builtin_names(), *self.custom})

    def _with_defaults(self, name: str, attrs: Attrs) -> Attrs:
        """The same object for attributes that mean the same, with all but the derived ones set.

        Values are spelled as MLIR prints them, and are properties where MLIR makes them so.
        """
        op = self.lookup(name)
        if op is None:
            return attrs
        filled = {a.name: a.default for a in op.attrs.values() if a.default and not a.derived}
        # A tensor is left as it is: it may be large, and its fact already identifies it.
        spelled = {
            key: attr if attr.text.startswith("dense") else Attr(attr.key)
            for key, attr in {**filled, **attrs}.items()
        }
        return Attrs(spelled, attrs.properties | {k for k, a in op.attrs.items() if a.is_property})

    def _without_defaults(self, name: str, attrs: Attrs) -> Attrs:
        """Without the attributes that MLIR lets an op omit."""
        op = self.lookup(name)
        if op is None:
            return attrs
        omitted = (
            a.name
            for a in op.attrs.values()
            if a.default and not a.required and a.name in attrs
            if attrs[a.name].key == a.default.key
        )
        return attrs.without(*omitted)

    def _compose(
        self, name: str, attrs: Attrs, operands: tuple[Fact, ...], dtypes: tuple[str, ...] | None
    ) -> Composition:
        """For an op that has a definition. Raises `InferenceError`."""
        return self.definitions[name](self, self.with_defaults(name, attrs), operands, dtypes)

    def _infer(
        self,
        name: str,
        attrs: Attrs,
        operands: tuple[Fact, ...],
        declared: tuple[Type, ...] | None = None,
        dtypes: tuple[str, ...] | None = None,
    ) -> tuple[Fact, ...]:
        """What is known of an op's results.

        With `declared`, the types of an op in a program, it refines those and never fails.
        Without, it is for a new op and raises `InferenceError` if that is ill-typed; `dtypes` then
        gives what the operands do not tell, such as the target of a Cast or the results of a Split.
        """
        op = self.lookup(name)
        if op is not None:
            compose = partial(self.compose, name, attrs) if name in self.definitions else None
            if any(fact.unnamed for fact in operands):  # most of the work is the same for all sizes
                unnamed = tuple(fact.unnamed or fact for fact in operands)
                facts = self.infer(name, attrs, unnamed, declared, dtypes)
                return with_sizes(op, self.with_defaults(name, attrs), operands, facts, compose)
            attrs = self.with_defaults(name, attrs)
            return infer_results(op, attrs, operands, declared, dtypes, compose)
        if declared is None:
            raise InferenceError(f"{name} is not a known op")
        return tuple(map(Fact, declared))


BUILTIN = OpTable()
