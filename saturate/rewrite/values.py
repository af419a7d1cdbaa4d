"""The values of the rule language, beside Python's booleans, numbers, strings and lists.

A dtype is a string, its MLIR text.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from saturate.ir.attributes import Attr, Attrs, Dense, FuncAttr, Opaque, ShapeAttr, Symbol
from saturate.ir.types import Type
from saturate.ops.dimensions import Dim, Size
from saturate.ops.facts import Constant, Fact
from saturate.rewrite.query import Signature

MAX_ITEMS = 1_000_000
_SCALARS = frozenset({bool, int, float, str})
_PLAIN = _SCALARS | {list}


class Unknown(Exception):
    """There is no telling what an expression's value is. A list or a name may hold one."""

    def __init__(self, reason: str, kind: Literal["guard", "type", "constant"] = "guard") -> None:
        super().__init__(reason)
        self.reason, self.kind = reason, kind


class Dynamic(Unknown):
    """A size that is unknown, but known to equal itself. It is a value, and is never raised."""

    def __init__(self, size: Size) -> None:
        super().__init__("a dimension is dynamic")
        self.size = size


def dimension(dim: Dim) -> Any:
    """As rules see it."""
    if isinstance(dim, Size):
        return Dynamic(dim)
    return Unknown("a dimension is dynamic") if dim is None else dim


def size_in(value: Any) -> Size | None:
    """That of a dynamic dimension, or of a scalar that holds one."""
    if isinstance(value, Term) and value.fact.partial and not value.fact.type.shape:
        value = dimension(value.fact.partial[0])
    return value.size if isinstance(value, Dynamic) else None


class OpName(str):
    """An op as a value, such as the member of a family."""

    __slots__ = ()


class Made:
    """An op that a right side builds."""

    __slots__ = ("after", "attrs", "operands", "results", "retyped", "signature")

    def __init__(
        self, signature: Signature, attrs: Attrs, operands: Sequence[Term], results: Sequence[Fact]
    ) -> None:
        self.signature, self.attrs = signature, attrs
        self.operands, self.results = tuple(operands), tuple(results)
        self.after: Made | int | None = None
        """The effect that it is said to follow."""
        self.retyped: Callable[[Sequence[Type]], Any] | None = None
        """Builds it again with given result types, if those were only a default."""


class Term:
    """A tensor in the program. `source` is a slot of the match, or a new op.

    `index` picks a result if the source is packed.
    """

    __slots__ = ("device", "fact", "index", "marks", "source")

    def __init__(
        self,
        fact: Fact,
        source: Made | int,
        index: int | None = None,
        device: str = "",
        marks: frozenset[str] = frozenset(),
    ) -> None:
        self.fact, self.source, self.index = fact, source, index
        self.device, self.marks = device, marks


class Results(list[Term]):
    """The results of an op that may have any number of them. `nothing` has no source."""

    def __init__(self, terms: Iterable[Term] = (), source: Made | int | None = None) -> None:
        super().__init__(terms)
        self.source = source


class Repeated(list[Any]):
    """What a name under `...` is bound to."""


class Untyped(NamedTuple):
    """An op that cannot be built until its result types are known."""

    build: Callable[[Sequence[Type]], Any]
    reason: str


class Splat(NamedTuple):
    element: Any


class Graph(NamedTuple):
    key: Hashable
    only_islands: bool


class Key(NamedTuple):
    """Something to group islands by, which rules can only compare."""

    key: Hashable


KEEP = object()
"""`_` on a right side."""


def known(value: Any) -> Any:
    if isinstance(value, Unknown):
        raise Unknown(value.reason, value.kind)
    if isinstance(value, Untyped):
        raise Unknown(value.reason, "type")
    return value


def constant_of(value: Any) -> Constant:
    if not isinstance(value, Term) or value.fact.constant is None:
        raise Unknown(f"{show(value)} is not a constant", "constant")
    return value.fact.constant


def plain(value: Any) -> Any:
    """A constant term as its number or nested list; any other value as it is."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Splat):
        return value.element
    if not isinstance(value, Term):
        return known(value)
    if value.fact.partial and value.fact.type.shape:
        return list(map(dimension, value.fact.partial))
    constant = constant_of(value)
    if constant.size > MAX_ITEMS or max(constant.array.shape, default=0) > MAX_ITEMS:
        raise Unknown(f"{constant.type} is too large to compute with")
    listed = constant.array.tolist()
    return _decoded(listed) if constant.array.dtype == object else listed


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decoded, value))
    return value.decode(errors="surrogateescape")


def element_of(constant: Constant) -> Any:
    """The element of a splat."""
    return _decoded(constant.splat) if isinstance(constant.splat, bytes) else constant.splat


def deeply_plain(value: Any) -> Any:
    value = plain(value)
    return list(map(deeply_plain, value)) if isinstance(value, list) else value


def truth(value: Any) -> bool:
    value = plain(value)
    if not isinstance(value, bool):
        raise Unknown(f"{show(value)} is not true or false")
    return value


def decide(tests: Iterable[Callable[[], bool]], decisive: bool) -> bool:
    """`any` (if `decisive` is true) or `all`, where one decisive answer outweighs unknown ones."""
    doubt = None
    for test in tests:
        try:
            if test() is decisive:
                return decisive
        except Unknown as unknown:
            doubt = doubt or unknown
    if doubt:
        raise doubt
    return not decisive


def equal(a: Any, b: Any) -> bool:
    if type(a) in _SCALARS and type(b) in _SCALARS:
        return bool(a == b)
    if (size := size_in(a)) and size == size_in(b):
        return True
    if isinstance(a, Term) and isinstance(b, Term):
        if a.fact.constant is None and (a.source, a.index) == (b.source, b.index):
            return True
        if a.fact.constant and a.fact.constant is b.fact.constant:
            return True
    a, b = plain(a), plain(b)
    if isinstance(a, list) and isinstance(b, list):
        if len(a) != len(b):
            return False
        if _SCALARS.issuperset(map(type, a + b)):
            return all(map(operator.eq, a, b))
        return decide((lambda x=x, y=y: equal(x, y) for x, y in zip(a, b)), False)
    if isinstance(a, Type) and not (a.is_static or a.element is None) and a is b:
        raise Unknown(f"two values of type {a} may differ in shape")
    return bool(a == b)


def weight(items: list[Any], limit: int) -> int:
    """How many items and characters a list holds, or some number above `limit`."""
    total = len(items)
    for item in items:
        if total > limit:
            break
        if isinstance(item, list):
            total += weight(item, limit - total)
        elif type(item) is str:
            total += len(item)
    return total


def show(value: Any) -> str:
    """For messages."""
    match value:
        case bool():
            return str(value).lower()
        case Unknown():
            return "?"
        case Term() if value.fact.constant and value.fact.constant.size <= 8:
            return show(plain(value))
        case Term():
            return f"a {value.fact.type}"
        case list():
            return f"[{', '.join(map(show, value[:8]))}{', ...' * (len(value) > 8)}]"
        case Splat(element):
            return f"splat {show(element)}"
        case Untyped():
            return "an op of unknown type"
        case Key():
            return "a liveness"
        case Graph():
            return "a graph"
        case "":
            return '""'
        case Symbol() | ShapeAttr() | FuncAttr() | Opaque() | Dense() | dict():
            return Attr.of(value).text[:80]
        case bytes():
            return show(_decoded(value))
        case tuple():
            return getattr(value, "noun", "something that is not a value")
    return "_" if value is KEEP else str(value)[:80]
