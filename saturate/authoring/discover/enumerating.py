"""Equations between all small terms of some elementwise ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product

import numpy as np

from saturate.authoring.discover.bank import Bank, Maker, fingerprint
from saturate.authoring.discover.terms import (
    NUMBER,
    SPECIAL,
    VARIABLE,
    Equation,
    Sample,
    Term,
    value_of,
)
from saturate.errors import SaturateError, suggest
from saturate.ops import dtypes
from saturate.ops.primitives import KernelError
from saturate.ops.table import BUILTIN
from saturate.ops.traits import TRAITS

NAMES = "x", "y", "z", "w"  # the last only comes of generalizing
_TRUTHS = "false", "true"
_NUMBERS = {"0": 0, "1": 1, "false": 0, "true": 1}
_ROWS = 96
_MAY_DIVIDE = ("Div", "Mod", "Pow")


def makers_of(ops: Sequence[str]) -> list[Maker]:
    known = sorted(TRAITS["elementwise"] - {"tf.AddN", "tf.Cast"})
    makers = []
    for name in dict.fromkeys(op if op.startswith("tf.") else f"tf.{op}" for op in ops):
        if not (definition := BUILTIN.lookup(name)):
            raise SaturateError(f"there is no op {name}{suggest(name, known)}")
        if name not in known:
            hint = "--from finds rules on other ops, at the shapes that programs give them"
            hint = f"use {name}V2" if f"{name}V2" in known else hint
            raise SaturateError(f"{name} is no elementwise op of fixed arity\n  help: {hint}")
        makers.append(Maker(name, len(definition.inputs)))
    return makers


class Enumeration:
    """Of three variables, and of 0 and 1 or false and true."""

    def __init__(self, makers: Sequence[Maker], dtype: str, seed: int) -> None:
        self._dtype, self._random = dtype, np.random.default_rng(seed)
        leaves = [Term(VARIABLE, dtype, name=name) for name in NAMES[:-1]]
        results = {dtype, *(each.result_on(dtype) for each in makers)}
        leaves += (Term(NUMBER, dtype, name=name) for name in "01" if dtype != dtypes.BOOL)
        leaves += (Term(NUMBER, dtypes.BOOL, name=x) for x in _TRUTHS if dtypes.BOOL in results)
        may_divide = any(word in maker.op for maker in makers for word in _MAY_DIVIDE)
        self._plain = self._sample(self._rows(may_divide))
        unary_first = sorted(makers, key=lambda maker: maker.arity)  # -x is cheaper than 0 - x
        self._bank = Bank(leaves, unary_first, self._plain)
        self._edges = self._sample(np.array(list(product(SPECIAL, repeat=len(NAMES)))))
        self._example = self._sample(np.ones((2, len(NAMES))))

    def _sample(self, rows: np.ndarray) -> Sample:
        numbers = {name: np.full(len(rows), value) for name, value in _NUMBERS.items()}
        return dict(zip(NAMES, rows.T)) | numbers

    def _rows(self, may_divide: bool) -> np.ndarray:
        """With ties. Floats are finite and not 0, so that what assumptions allow is found too."""
        random, dtype = self._random, self._dtype
        if dtypes.is_bool(dtype):
            return np.array(list(product([False, True], repeat=len(NAMES))))
        if dtypes.is_float(dtype):
            pool = np.array([1, -1, 7.5, -6.5, *random.normal(size=8) * 2])
        else:
            limits = np.iinfo(dtypes.to_numpy(dtype))
            edges = [] if may_divide else [0, limits.min, limits.max]
            small = [n for n in (1, 2, 3, 5, 7, 11, 100, -1, -2, -9) if n >= limits.min]
            pool = np.array(small + edges, limits.dtype)
        return random.choice(pool, (_ROWS, len(NAMES)))

    def smallest(self, term: Term) -> Term:
        """Of those so far with its values, or else itself."""
        return self._bank.first_with(term.dtype, value_of(term, self._plain, is_wide=True)) or term

    def next_size(self) -> Iterator[Equation | None]:
        """Those whose left side has one op more than before. None marks a term that gives none."""
        seen: set[str] = set()
        for term, first in self._bank.grow():
            if first is term or not {*first.leaves(VARIABLE)} <= {*term.leaves(VARIABLE)}:
                yield None
                continue
            left, right = self._generalized(term, first)
            renamings = [dict(zip(NAMES, order)) for order in permutations(NAMES)]
            key = min(f"{left.renamed(each).key}={right.renamed(each).key}" for each in renamings)
            if key not in seen:
                seen.add(key)
                names = dict(zip((leaf.name for leaf in left.leaves(VARIABLE)), NAMES))
                left, right = left.renamed(names), right.renamed(names)
                yield Equation.judged(left, right, self._example, self._plain, self._edges)

    def _generalized(self, left: Term, right: Term) -> tuple[Term, Term]:
        """With a fourth variable for one leaf of each side, where three were too few."""
        if len(left.leaves(VARIABLE)) == 3 and left.size > 2:
            fresh = Term(VARIABLE, self._dtype, name=NAMES[-1])
            for a, b in product(_replaced(left, fresh), _replaced(right, fresh)):
                if len(a.leaves(VARIABLE)) == 4:
                    with suppress(KernelError):
                        x, y = (value_of(side, self._plain, is_wide=True) for side in (a, b))
                        if fingerprint(x) == fingerprint(y):
                            return a, b
        return left, right


def _replaced(term: Term, leaf: Term) -> Iterator[Term]:
    """With `leaf` in the place of each of its own in turn."""
    if not term.args:
        yield leaf
    for index, arg in enumerate(term.args):
        for new in _replaced(arg, leaf):
            yield term._replace(args=(*term.args[:index], new, *term.args[index + 1 :]))
