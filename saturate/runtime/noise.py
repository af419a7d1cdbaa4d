"""Telling a difference between two runs in TensorFlow from the noise of its arithmetic."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from saturate.interpreter.literals import literal
from saturate.ops import dtypes
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import is_inexact, kind_of
from saturate.runtime.calls import Seen

_SINGLE = np.finfo(np.float32)
_TOLERANCE, _NARROW_ULPS = 64 * float(_SINGLE.eps), 4
_FLUSHED = 1e4 * float(_SINGLE.tiny)  # a denormal that was flushed, times a moderate number
_MARGIN = 4
_OUTLIER = 1000
_TIE = 0.01
"""Of a typical element, or of 1. A nudge off round numbers that does more has broken a tie."""


def is_moderate(x: Array) -> bool:
    if not is_inexact(x):
        return True
    sizes = np.abs(_reals(x))
    return bool(((sizes == 0) | ((sizes > 1e-8) & (sizes < 1e4))).all())


def nudged(x: Array, ulps: int, round_too: bool) -> Array:
    """Equal elements stay equal. Round ones, at which thresholds lie, move only if `round_too`."""
    if not is_inexact(x):
        return x
    with np.errstate(all="ignore"):
        wide = x.astype(np.complex128 if kind_of(x) == "c" else np.float64)
        eps = max(float(dtypes.float_limits(x.dtype).eps), float(_SINGLE.eps))
        stays = (wide * 8 == np.round(wide * 8)) & (not round_too)
        return np.where(stays, x, (wide * (1 + ulps * eps)).astype(x.dtype))


def gaps(a: Seen, b: Seen, are_gradients: bool) -> Iterator[Gap]:
    if a.error or b.error:
        if not (a.error and b.error):
            what = "to give a gradient" if are_gradients else "to run"
            yield Gap("", f"only {'A' if a.error else 'B'} fails {what}: {a.error or b.error}")
        return
    for subject, x in a.values.items():
        if (y := b.values.get(subject)) is None:  # a variable that B does without
            continue
        if are_gradients:
            x = _filled(x, y)
            y = _filled(y, x)
        if (x.dtype, x.shape) != (y.dtype, y.shape):
            forms = [f"{each.dtype} of shape {list(each.shape)}" for each in (x, y)]
            yield _FormGap(subject, x, f"{subject} is {forms[0]} in A and {forms[1]} in B")
        elif (gap := _ValueGap(subject, x, y, are_gradients)).open.any():
            yield gap


class Gap:
    """Something that B did and A did not. This kind is a failure of one of them."""

    def __init__(self, subject: str, message: str = "") -> None:
        self.subject, self._message = subject, message

    def outlasts(self, again: Seen, is_repeat: bool, spares_ties: bool = False) -> bool:
        """Whether it still stands, given another run of A on the same inputs or on nudged ones."""
        return not is_repeat or bool(again.error) == self._message.startswith("only A")

    def __str__(self) -> str:
        return self._message


class _FormGap(Gap):
    def __init__(self, subject: str, x: Array, message: str) -> None:
        super().__init__(subject, message)
        self._x = x

    def outlasts(self, again: Seen, is_repeat: bool, spares_ties: bool = False) -> bool:
        return spares_ties or again.values.get(self.subject, self._x).shape == self._x.shape


class _ValueGap(Gap):
    def __init__(self, subject: str, x: Array, y: Array, is_gradient: bool) -> None:
        super().__init__(subject)
        self._x, self._y = x, y
        self._distance, self._typical, self._is_usual = _distance(x, y), 0.0, np.asarray(True)
        self.open = self._distance > 0
        """The elements whose difference nothing has explained."""
        if is_inexact(x) and self.open.any():
            sizes, limits = np.abs(_reals(x)), dtypes.float_limits(x.dtype)
            finite = np.isfinite(sizes)
            usable = sizes[finite & (sizes > 0)]
            self._typical = float(np.median(usable)) if usable.size else 0.0
            if is_gradient:  # no nudge shows the noise of a linear one, whose weights are near 1
                self._typical = max(self._typical, 1)
            self._is_usual = finite & (sizes <= _OUTLIER * max(self._typical, 1))
            share = max(_TOLERANCE, _NARROW_ULPS * float(limits.eps))
            allowed = share * np.maximum(np.where(finite, sizes, 0), min(self._typical, 1e4))
            self.open = self._distance > allowed + max(float(limits.tiny), _FLUSHED)
            if is_gradient:
                self.open &= finite

    def outlasts(self, again: Seen, is_repeat: bool, spares_ties: bool = False) -> bool:
        other = _filled(again.values.get(self.subject, self._x), self._x)
        if other.shape != self._x.shape:
            return spares_ties
        spread = _distance(self._x, other)
        if is_repeat and spread.any():  # A draws random numbers
            return False
        if spares_ties:
            spread = np.where(spread <= _TIE * max(self._typical, 1), spread, 0)
        overall = spread[self._is_usual & np.isfinite(spread)].max(initial=0)
        self.open &= self._distance > _MARGIN * np.maximum(spread, overall)
        return bool(self.open.any())

    def __str__(self) -> str:
        at = np.argwhere(self.open)[0].tolist()[: self._x.ndim]
        a, b = (literal(each[(*at, ...)]) for each in (self._x, self._y))
        return f"{self.subject}{f' at {at}' if at else ''} is {a} in A and {b} in B"


def _filled(gradient: Array, like: Array) -> Array:
    """A scalar zero stands for no gradient."""
    return np.zeros_like(like) if not gradient.ndim and not gradient else gradient


def _reals(x: Array) -> Array:
    with np.errstate(all="ignore"):
        return (np.stack([x.real, x.imag], -1) if kind_of(x) == "c" else x).astype(np.float64)


def _distance(x: Array, y: Array) -> Array:
    """Infinite between a number and what is none. Exact values are 1 apart, if at all."""
    if not is_inexact(x):
        return np.asarray(x != y, np.float64)
    a, b = _reals(x), _reals(y)
    with np.errstate(all="ignore"):
        same = (a == b) | (np.isnan(a) & np.isnan(b))
        return np.where(same, 0, np.nan_to_num(np.abs(a - b), nan=np.inf, posinf=np.inf))
