"""Small terms, their values, and equations between them."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from saturate.interpreter.comparison import same_elements
from saturate.interpreter.observer import Observer
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ops import dtypes
from saturate.ops.primitives import Array, KernelError
from saturate.ops.traits import TRAITS, tf_ops
from saturate.rewrite.definitions import standard_ops

VARIABLE, CONSTANT, NUMBER, ROOT_SHAPE = "variable", "constant", "number", "shape of the root"
"""The kinds of leaf. A constant has a name and any value; a number is named by its value."""
SPECIAL = 0.0, -0.0, 1.0, -1.0, 0.1, -7.3, 3e4, np.inf, -np.inf, np.nan
_SUMMING = tf_ops("AddN Einsum L2Loss MatMul Mean Sum")
Sample = Mapping[str, Array]
"""A value for each leaf, by its name."""


class Term(NamedTuple):
    op: str
    dtype: str
    args: tuple[Term, ...] = ()
    name: str = ""
    attrs: Attrs = NO_ATTRS

    def walk(self) -> Iterator[Term]:
        """Outside in."""
        yield self
        for arg in self.args:
            yield from arg.walk()

    def leaves(self, *kinds: str) -> list[Term]:
        """In order, each once."""
        found = (each for each in self.walk() if not each.args)
        return list(dict.fromkeys(each for each in found if not kinds or each.op in kinds))

    @property
    def size(self) -> int:
        return sum(bool(each.args) for each in self.walk())

    @property
    def is_constant(self) -> bool:
        return not self.leaves(VARIABLE)

    def cost(self, free: Container[Term] = ()) -> int:
        """Its ops in a program, where what has no variable is one constant."""
        pending, seen = [self], set[Term]()
        for term in pending:
            if term.op != VARIABLE and term not in free:
                seen.add(term)
                pending += () if term.is_constant else term.args
        return len(seen)

    def renamed(self, names: Mapping[str, str]) -> Term:
        args = tuple(arg.renamed(names) for arg in self.args)
        return self._replace(args=args, name=names.get(self.name, self.name))

    @property
    def key(self) -> str:
        """The same for terms that differ only in the order of commutative operands."""
        keys = [arg.key for arg in self.args]
        ordered = sorted(keys) if self.op in TRAITS["commutative"] else keys
        return f"{self.name or self.op}{self.attrs.key or ''}:{self.dtype}({','.join(ordered)})"


def applied(term: Term, operands: list[Array], is_wide: bool = False) -> Array:
    """Its outermost op. If `is_wide`, floats are f64. Raises `KernelError`."""
    dtype = "f64" if is_wide and dtypes.is_float(term.dtype) else term.dtype
    ops = standard_ops()
    with np.errstate(all="ignore"):
        return Observer().compute(
            ops, term.op, ops.with_defaults(term.op, term.attrs), operands, [dtype]
        )[0]


def value_of(term: Term, sample: Sample, is_wide: bool = False) -> Array:
    if term.args:
        return applied(term, [value_of(arg, sample, is_wide) for arg in term.args], is_wide)
    is_widened = is_wide and dtypes.is_float(term.dtype)
    return np.asarray(sample[term.name], np.float64 if is_widened else dtypes.to_numpy(term.dtype))


class Equation(NamedTuple):
    """The two sides agree on `example`, whose shapes a test will have."""

    left: Term
    right: Term
    example: Sample
    is_exact: bool = True
    """As far as is known: it needs no assumption."""
    is_rounded: bool = False
    """Its sides differ in the last bits, which `verify` forgives a function such as Exp."""
    saving: int = 0
    """Ops, in all the programs that it was mined from."""

    @classmethod
    def judged(
        cls, left: Term, right: Term, example: Sample, plain: Sample, edges: Sample
    ) -> Equation:
        """By whether the sides have the same bits on `plain` values, and on special ones."""

        def is_same(sample: Sample) -> bool:
            try:
                return bool(same_elements(value_of(left, sample), value_of(right, sample)).all())
            except KernelError:
                return False

        if not any(dtypes.is_float(term.dtype) for term in left.walk()):
            return cls(left, right, example)
        sums = [{term.op for term in side.walk()} & _SUMMING for side in (left, right)]
        is_rounded = dtypes.is_float(left.dtype) and (
            sums[0] != sums[1]
            or not np.array_equal(value_of(left, plain), value_of(right, plain), equal_nan=True)
        )
        return cls(left, right, example, not is_rounded and is_same(edges), is_rounded)
