"""One pure op on symbols: folded, translated, expanded by its definition, or else made an atom."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from saturate.analysis.effects import SHARED_STATE
from saturate.analysis.opaque import GRADIENT_OVERRIDE, overrides_gradient
from saturate.equiv.algebra import numbers
from saturate.equiv.algebra.arithmetic import function
from saturate.equiv.algebra.corners import CLAMP
from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.laws import FIELD, VALUES_ONLY, Beyond
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.ops import TRANSLATIONS, Use
from saturate.equiv.algebra.tensors import Applied, Datum, Tensor, fact_of
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.types import Type
from saturate.ops import dtypes, primitives, support
from saturate.ops.composition import Part
from saturate.ops.dimensions import Dims
from saturate.ops.facts import Fact
from saturate.ops.gradients import order_decides_gradient
from saturate.ops.table import InferenceError, OpTable
from saturate.ops.traits import SAME_SHAPE, TRAITS, UNARY, tf_ops

_RISING = tf_ops("""
    Acosh Asin Asinh Atan Atanh Ceil Elu Erf Exp Expm1 Floor Log Log1p Relu Relu6 Rint Selu Sigmoid
    Sign Sinh Softplus Softsign Sqrt Tanh
""")
_PARTIAL = tf_ops("""
    Acos Acosh Asin Atanh Digamma Div Erfinv FloorDiv FloorMod Igamma Igammac Inv Lgamma Log Log1p
    Mod Ndtri Polygamma Pow RealDiv Reciprocal Rsqrt Sqrt TruncateDiv TruncateMod Xdivy Xlog1py
    Xlogy Zeta
""")
"""Elementwise ops that fail, or give no number, for some numbers."""
_MEANINGFUL = ("_kernel", SHARED_STATE)
_IS_DEFINED = "is defined"


class _Site(NamedTuple):
    name: str
    attrs: Attrs
    operands: Sequence[Datum]
    dtypes: tuple[str, ...]
    declared: tuple[Type, ...] | None = None

    @property
    def facts(self) -> tuple[Fact, ...]:
        return tuple(map(fact_of, self.operands))


class Evaluator:
    def __init__(self, cuts: Cuts, ops: OpTable) -> None:
        self._cuts, self._laws, self._ops = cuts, cuts.laws, ops

    def run(
        self, name: str, attrs: Attrs, operands: Sequence[Datum], declared: tuple[Type, ...]
    ) -> list[Datum]:
        types = tuple(dtypes.value_dtype(type.dtype) for type in declared)
        site = _Site(name, self._ops.with_defaults(name, attrs), operands, types, declared)
        if overrides_gradient(attrs):
            if not self._laws.grants(VALUES_ONLY):
                return self._as_atoms(site)
            self._laws.need(VALUES_ONLY)
        return self._results(site)

    def _apply(self, name: str, *operands: Tensor, dtype: str = "") -> Tensor:
        name = f"tf.{name}"
        attrs, types = self._ops.with_defaults(name, NO_ATTRS), (dtype or operands[-1].dtype,)
        return self._cuts.tensor(self._results(_Site(name, attrs, operands, types))[0])

    def _results(self, site: _Site) -> list[Datum]:
        name, attrs, operands, types, _ = site
        constants = [each for each in operands if isinstance(each, Numbers)]
        if constants and len(constants) == len(operands) and primitives.has_kernel(name):
            with suppress(primitives.KernelError):
                return [*numbers.fold(name, attrs, constants, types)]
        try:
            facts = self._ops.infer(name, attrs, site.facts, None, types)
        except InferenceError:
            return self._as_atoms(site)
        if facts and all(f.constant or (f.partial and None not in f.partial) for f in facts):
            return [Numbers.written(f.constant.array) if f.constant else f for f in facts]
        if not support.excess_axes(name, site.facts, facts):
            for way in (self._translated, self._expanded, self._as_function):
                with suppress(Beyond):
                    return self._annotated(site, way(site))
        return self._as_atoms(site)

    def _translated(self, site: _Site) -> list[Datum]:
        if site.name not in TRANSLATIONS:
            raise Beyond
        opaque = partial(self._as_atom, site, 0)
        use = Use(self._cuts, site.attrs, site.operands, site.dtypes, self._apply, opaque)
        found = TRANSLATIONS[site.name](use)
        return [*found] if isinstance(found, list) else [found]  # type: ignore[list-item]

    def _expanded(self, site: _Site) -> list[Datum]:
        if site.name not in self._ops.definitions:
            raise Beyond
        try:
            composition = self._ops.compose(site.name, site.attrs, site.facts, site.dtypes)
        except InferenceError:
            raise Beyond from None
        self._laws.need(composition.assumed)

        def apply(part: Part, operands: list[Datum]) -> list[Datum]:
            if constant := part.constant:
                return [Numbers.written(constant.array)]
            attrs = self._ops.with_defaults(part.op, part.attrs)
            return self._results(_Site(part.op, attrs, operands, part.dtypes))

        return [
            self._cuts.opaque(object(), dtype, None) if result is None else result
            for result, dtype in zip(composition.run(site.operands, apply), site.dtypes)
        ]

    def _as_function(self, site: _Site) -> list[Datum]:
        if site.name not in TRAITS["elementwise"]:
            raise Beyond
        cuts, (dtype,) = self._cuts, site.dtypes
        operands = list(map(cuts.tensor, site.operands))
        shapes = {x.dims for x in operands}
        is_strict = site.name in SAME_SHAPE or not site.attrs.value(
            "incompatible_shape_error", True
        )
        if is_strict and len(shapes - {()} if site.name not in SAME_SHAPE else shapes) > 1:
            raise Beyond
        commutes = site.name in TRAITS["commutative"]
        if order_decides_gradient(site.name, dtype):
            commutes = self._laws.grants(VALUES_ONLY)
            self._laws.need(VALUES_ONLY * commutes)
        key = self._key(site.name, site.attrs.without("incompatible_shape_error"))
        found = function(cuts, key, *operands, dtype=dtype, commutes=commutes)
        if site.name in _PARTIAL and (dtypes.is_int(dtype) or self._laws.grants(FIELD)):
            cuts.need(found.terms[0].factors[0], _IS_DEFINED)
        return [found]

    def _annotated(self, site: _Site, results: list[Datum]) -> list[Datum]:
        """A function of one operand is remembered, so that it can change places with others."""
        if site.name not in UNARY:
            return results
        (operand,), (result,) = site.operands, results
        if not (isinstance(operand, Tensor) and isinstance(result, Tensor)) or result is operand:
            return results
        if site.name == "tf.LogicalNot" or (result.applied and result.applied.function[0] == CLAMP):
            return results

        def again(x: Tensor) -> Tensor:
            return self._cuts.tensor(self._results(site._replace(operands=[x], declared=None))[0])

        key = self._key(site.name, site.attrs), site.dtypes
        return [replace(result, applied=Applied(key, operand, again, site.name in _RISING))]

    def _key(self, name: str, attrs: Attrs) -> Hashable:
        """Where an op runs does not change its result, unless it finds a resource there."""
        definition = self._ops.lookup(name)
        assert definition
        kept = {key for key, attr in definition.attrs.items() if not attr.derived}
        kept.update(_MEANINGFUL, ["device"] * ("shared_name" in attrs))
        if overrides_gradient(attrs) and not self._laws.grants(VALUES_ONLY):
            kept.add(GRADIENT_OVERRIDE)
        return name, *(entry for entry in attrs.key if entry[0] in kept)

    def _as_atom(self, site: _Site, index: int, dims: Dims | None) -> Datum:
        key = self._key(site.name, site.attrs), site.dtypes, index
        parts = list(map(self._cuts.identity, site.operands))
        return self._cuts.opaque(key, site.dtypes[index], dims, parts)

    def _as_atoms(self, site: _Site) -> list[Datum]:
        dims: list[Dims | None] = [None] * len(site.dtypes)
        with suppress(InferenceError):
            facts = self._ops.infer(site.name, site.attrs, site.facts, site.declared, site.dtypes)
            dims = [fact.dims for fact in facts]
        results = [self._as_atom(site, index, each) for index, each in enumerate(dims)]
        for each in results[:1]:
            atom = each.terms[0].factors[0].atom if isinstance(each, Tensor) else each[0]  # type: ignore[index]
            self._cuts.step.needs.add((atom, _IS_DEFINED))
        return results
