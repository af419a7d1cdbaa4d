"""Dynamic dimensions that have an identity, and arithmetic on dimensions that are partly known."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import zip_longest
from typing import Any, TypeVar

from saturate.ir.types import Shape
from saturate.ops.definition import InferenceError

_ARGUMENT, _VALUE, _JOINT = range(3)
_MAX_COEFFICIENT = 1 << 24
"""A larger one might make an i32 wrap round."""
_MAX_FACTORS = 8
"""In all the terms of a size. One with more is not worth following."""

Factor = tuple[Any, ...]
Monomial = tuple[Factor, ...]


@dataclass(frozen=True, order=True, slots=True)
class Size:
    """A polynomial in the sizes of axes. No coefficient is negative, so it is never a shape's -1.

    The order puts first the size that says most about other values.
    """

    weight: int
    terms: tuple[tuple[Monomial, int], ...]

    @classmethod
    def of_argument(cls, position: int, axis: int) -> Size:
        return cls._of((_ARGUMENT, position, axis))

    @classmethod
    def of_value(cls, serial: int, axis: int) -> Size:
        """For an axis about which nothing else is known."""
        return cls._of((_VALUE, serial, axis))

    @classmethod
    def _of(cls, factor: Factor) -> Size:
        return cls(_weight(factor), (((factor,), 1),))

    @property
    def factor(self) -> Factor | None:
        """If it is no more than that."""
        (monomial, coefficient), *others = self.terms
        return None if others or coefficient != 1 or monomial[1:] else monomial[0]

    @property
    def is_of_argument(self) -> bool:
        return self.factor is not None and self.factor[0] == _ARGUMENT

    @property
    def is_of_value(self) -> bool:
        return self.factor is not None and self.factor[0] == _VALUE


Dim = int | Size | None
Dims = tuple[Dim, ...]
D = TypeVar("D", bound=Dim)


def _weight(factor: Factor) -> int:
    return sum(size.weight for size in factor[1:]) if factor[0] == _JOINT else 1


def _terms(dim: int | Size) -> Iterable[tuple[Monomial, int]]:
    return dim.terms if isinstance(dim, Size) else [((), dim)]


def _collected(terms: Iterable[tuple[Monomial, int]]) -> Dim:
    sums: Counter[Monomial] = Counter()
    for monomial, coefficient in terms:
        sums[tuple(sorted(monomial))] += coefficient
    kept = sorted(term for term in sums.items() if term[1])
    weight = sum(_weight(factor) for monomial, _ in kept for factor in monomial)
    if not weight:
        return sums[()]
    is_usable = weight <= _MAX_FACTORS and all(0 < n < _MAX_COEFFICIENT for _, n in kept)
    return Size(weight, tuple(kept)) if is_usable else None


def static(dim: Dim) -> int | None:
    return None if isinstance(dim, Size) else dim


def static_shape(dims: Dims | None) -> Shape:
    return None if dims is None else tuple(map(static, dims))


def evaluated(dim: int | Size, of_axis: Callable[[int], int]) -> int:
    """If the arguments have these sizes, by axis, and any other dynamic size is 1."""

    def value(factor: Factor) -> int:
        if factor[0] == _JOINT:
            return max(evaluated(part, of_axis) for part in factor[1:])
        return of_axis(factor[2]) if factor[0] == _ARGUMENT else 1

    return sum(count * math.prod(map(value, monomial)) for monomial, count in _terms(dim))


def total(dims: Iterable[Dim]) -> Dim:
    listed = list(dims)
    known = [dim for dim in listed if dim is not None]
    return _collected(t for dim in known for t in _terms(dim)) if known == listed else None


def plus(a: Dim, b: Dim) -> Dim:
    return total((a, b))


def times(a: Dim, b: Dim) -> Dim:
    if a is None or b is None:
        return None
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    return _collected((x + y, m * n) for x, m in _terms(a) for y, n in _terms(b))


def product(dims: Iterable[Dim] | None) -> Dim:
    one: Dim = 1
    return None if dims is None else reduce(times, dims, one)


def quotient(a: Dim, b: int | None) -> Dim:
    """None unless `b` divides `a` whatever the sizes are."""
    if a is None or not b or any(coefficient % b for _, coefficient in _terms(a)):
        return None
    return _collected((monomial, coefficient // b) for monomial, coefficient in _terms(a))


def exact_quotient(a: int | Size, b: int | Size) -> int | Size | None:
    """As `quotient`, by a product of dynamic sizes too. None of them may be 0."""
    if a == b or isinstance(b, int):
        return 1 if a == b else quotient(a, static(b))
    (divisor, count), *others = b.terms
    rests = [(Counter(monomial), coefficient) for monomial, coefficient in _terms(a)]
    if others or any(not Counter(divisor) <= rest or n % count for rest, n in rests):
        return None
    return _collected(((*(rest - Counter(divisor)).elements(),), n // count) for rest, n in rests)


def divide(a: Dim, b: Dim) -> Dim:
    """Where an op needs a whole number."""
    if isinstance(a, int) and isinstance(b, int) and (b <= 0 or a % b):
        raise InferenceError(f"{a} is not a multiple of {b}")
    return quotient(a, static(b))


def _joint(a: Size, b: Size) -> Dim:
    """What broadcasting makes of two sizes, which is either of them if they are equal."""
    factors = ((size, size.factor or (None,)) for size in (a, b))
    parts = {part for size, f in factors for part in (f[1:] if f[0] == _JOINT else [size])}
    return a if a == b else _collected([(((_JOINT, *sorted(parts)),), 1)])


def merge_dims(a: Dim, b: Dim) -> Dim:
    """Where an op needs them to be equal."""
    if a is None or b is None or a == b:
        return b if a is None else a
    if isinstance(a, Size):
        return _joint(a, b) if isinstance(b, Size) else b
    if isinstance(b, int):
        raise InferenceError(f"dimensions {a} and {b} differ")
    return a


def meet_dims(a: Dim, b: Dim) -> Dim:
    """The better of two descriptions of one dimension."""
    if isinstance(a, Size) and isinstance(b, Size):
        return min(a, b)
    return b if a is None or (isinstance(a, Size) and b is not None) else a


def merge_shapes(a: tuple[D, ...] | None, b: tuple[D, ...] | None) -> tuple[D, ...] | None:
    """The shape of a tensor that has both. Raises `InferenceError` if none can."""
    if a is None or b is None or a == b:
        return b if a is None else a
    if len(a) != len(b) or any(x != y for x, y in zip(a, b) if type(x) is type(y) is int):
        raise InferenceError(f"shapes {show_shape(a)} and {show_shape(b)} differ")
    return tuple(map(merge_dims, a, b))  # type: ignore[arg-type]


def broadcast_shapes(a: Dims | None, b: Dims | None) -> Dims | None:
    if a is None or b is None:
        return None
    dims: list[Dim] = []
    for x, y in zip_longest(reversed(a), reversed(b), fillvalue=1):
        if x == 1 or y == 1 or x == y:
            dims.append(y if x == 1 else x)
        elif isinstance(x, int) and isinstance(y, int):
            raise InferenceError(f"shapes {show_shape(a)} and {show_shape(b)} do not broadcast")
        else:
            dims.append(static(merge_dims(x, y)) if None in (x, y) else merge_dims(x, y))
    return tuple(reversed(dims))


def show_shape(dims: Dims | None) -> str:
    if dims is None:
        return "*"
    return f"[{', '.join(str(dim) if isinstance(dim, int) else '?' for dim in dims)}]"
