"""Builtins on lists, numbers and strings."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING, Any

from saturate.ops.dimensions import product, total
from saturate.rewrite.builtins.registry import as_dim, as_list, as_number, builtin
from saturate.rewrite.values import (
    MAX_ITEMS,
    Unknown,
    Untyped,
    decide,
    deeply_plain,
    dimension,
    equal,
    size_in,
    truth,
)

if TYPE_CHECKING:
    from saturate.rewrite.evaluator import Evaluator

builtin("len(list) -> number")(len)
builtin("sorted(numbers) -> list")(sorted)
builtin("reversed(list) -> list")(lambda items: items[::-1])
builtin("enumerate(list) -> list")(lambda items: list(map(list, enumerate(items))))
builtin("zip(list, list*) -> list")(lambda *lists: list(map(list, zip(*lists, strict=True))))
builtin("flatten(list) -> list")(lambda lists: [item for each in lists for item in as_list(each)])
builtin("all(list) -> bool")(lambda items: decide((partial(truth, i) for i in items), False))
builtin("any(list) -> bool")(lambda items: decide((partial(truth, i) for i in items), True))
builtin("count(list, any) -> number")(lambda items, value: sum(equal(i, value) for i in items))
builtin("permute(list, ints) -> list")(lambda items, order: [items[i] for i in order])
builtin("abs(number) -> number")(abs)
builtin("int(number) -> number")(int)
builtin("float(number) -> number")(float)
builtin("sqrt(number) -> number")(math.sqrt)
builtin("div(number, number) -> number")(lambda a, b: a // b)
builtin("ceil_div(number, number) -> number")(lambda a, b: -(-a // b))


@builtin("pow(number, number) -> number")
def _pow(base: float, exponent: float) -> float:
    approximate = math.pow(base, exponent)  # raises before a huge integer is computed
    exact = isinstance(base + exponent, int) and exponent >= 0
    return base**exponent if exact else approximate


@builtin("sum(list) -> number")
def _sum(items: list[Any]) -> Any:
    if any(map(size_in, items)):
        return dimension(total(map(as_dim, items)))
    return sum(map(as_number, items))


@builtin("product(list) -> number")
def _product(items: list[Any]) -> Any:
    if any(map(size_in, items)):
        return dimension(product(map(as_dim, items)))
    numbers = list(map(as_number, items))
    if math.isinf(math.prod(map(float, filter(None, numbers)))):
        raise OverflowError
    return math.prod(numbers)


def _extreme(choose: Any, *values: Any) -> Any:
    return choose(map(as_number, as_list(values[0]) if len(values) == 1 else values))


builtin("min(any, any*) -> number")(partial(_extreme, min))
builtin("max(any, any*) -> number")(partial(_extreme, max))


@builtin("range(int, int?, int?) -> list")
def _range(*bounds: int) -> list[int]:
    if len(range(*bounds)) > MAX_ITEMS:
        raise OverflowError
    return list(range(*bounds))


@builtin("all_equal(list) -> bool")
def _all_equal(items: list[Any]) -> bool:
    return decide((partial(equal, items[0], item) for item in items[1:]), False)


@builtin("index_of(list, any) -> number")
def _index_of(items: list[Any], value: Any) -> int:
    for position, item in enumerate(items):
        if equal(item, value):
            return position
    raise ValueError


@builtin("unique(list) -> list")
def _unique(items: list[Any]) -> list[Any]:
    first: dict[str, Any] = {}
    for item in items:
        first.setdefault(repr(deeply_plain(item)), item)
    return list(first.values())


@builtin("insert(list, int, unknown) -> list")
def _insert(items: list[Any], position: int, value: Any) -> list[Any]:
    position = range(len(items) + 1)[position]
    return [*items[:position], value, *items[position:]]


@builtin("remove(list, int) -> list")
def _remove(items: list[Any], position: int) -> list[Any]:
    return _replace(items, position)


@builtin("replace(list, int, unknown) -> list")
def _replace(items: list[Any], position: int, *values: Any) -> list[Any]:
    position = range(len(items))[position]
    return [*items[:position], *values, *items[position + 1 :]]


@builtin("is_permutation(ints) -> bool")
def _is_permutation(order: list[int]) -> bool:
    return sorted(order) == list(range(len(order)))


@builtin("inverse(ints) -> list")
def _inverse(order: list[int]) -> list[int]:
    if not _is_permutation(order):
        raise ValueError
    return sorted(range(len(order)), key=order.__getitem__)


@builtin("known(unknown) -> bool")
def _known(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_known, value))
    return not isinstance(value, Unknown | Untyped)


@builtin("split(string, string) -> list")
def _split(text: str, separator: str) -> list[str]:
    return text.split(separator) if separator else list(text)


@builtin("join(list, string) -> string", contextual=True)
def _join(evaluator: Evaluator, texts: list[str], separator: str) -> str:
    evaluator.charge(len(texts) * len(separator))
    return separator.join(texts)
