"""Builtins and their signatures, which both convert arguments and tell the checker their kinds."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from saturate.ir.attributes import FuncAttr, ShapeAttr, Symbol
from saturate.ir.types import Type
from saturate.ops.dimensions import Dim, Dims, static
from saturate.ops.dtypes import TF_NAMES
from saturate.rewrite.query import IslandInfo
from saturate.rewrite.values import (
    Graph,
    OpName,
    Results,
    Term,
    Unknown,
    known,
    plain,
    show,
    size_in,
)

if TYPE_CHECKING:
    from saturate.rewrite.evaluator import Evaluator

F = TypeVar("F", bound=Callable[..., Any])


def _expect(value: Any, kind: Any, noun: str) -> Any:
    if not isinstance(value, kind):
        raise Unknown(f"{show(known(value))} is not {noun}")
    return value


def as_int(value: Any) -> int:
    return int(_expect(plain(value), int, "an integer"))


def as_number(value: Any) -> float:
    return _expect(plain(value), int | float, "a number")  # type: ignore[no-any-return]


def as_list(value: Any) -> list[Any]:
    return _expect(plain(value), list, "a list")  # type: ignore[no-any-return]


def as_term(value: Any) -> Term:
    single = value[0] if isinstance(value, Results) and len(value) == 1 else value
    return _expect(single, Term, "a term")  # type: ignore[no-any-return]


def as_type(value: Any) -> Type:
    if type(value) is Term:
        return value.fact.type
    return value if isinstance(value, Type) else as_term(value).fact.type


def as_dtype(value: Any) -> str:
    if isinstance(value, str) and (value in TF_NAMES.values() or value.startswith("!")):
        return value
    return as_type(value).dtype


def as_dim(value: Any) -> Dim:
    return size_in(value) or (None if isinstance(value, Unknown) else as_int(value))


def as_dims(value: Any) -> Dims | None:
    if isinstance(value, ShapeAttr):
        return value.dims
    if isinstance(value, list) and not isinstance(value, Results):
        return tuple(None if (static(dim) or 0) < 0 else dim for dim in map(as_dim, value))
    return value.shape if isinstance(value, Type) else as_term(value).fact.dims


def _as_function(value: Any) -> str:
    name: str = _expect(value, Symbol | FuncAttr, "a function").name
    return name


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "any": known,
    "unknown": lambda value: value,
    "int": as_int,
    "ints": lambda value: [as_int(item) for item in as_list(value)],
    "number": as_number,
    "numbers": lambda value: [as_number(item) for item in as_list(value)],
    "string": lambda value: _expect(plain(value), str, "a string"),
    "list": as_list,
    "term": as_term,
    "type": as_type,
    "dtype": as_dtype,
    "shape": as_dims,
    "op": lambda value: _expect(value, OpName, "an op"),
    "function": _as_function,
    "island": lambda value: _expect(value, IslandInfo, "an island"),
    "graph": lambda value: _expect(value, Graph, "a graph"),
}


class Builtin(NamedTuple):
    name: str
    function: Callable[..., Any]
    parameters: tuple[str, ...]
    """Kinds. The last may end in `*`, for any number; others in `?`, if they are optional."""
    result: str
    contextual: bool
    conversions: tuple[Callable[[Any], Any], ...]

    def call(self, evaluator: Evaluator, args: list[Any]) -> Any:
        converted: list[Any] = [evaluator] if self.contextual else []
        for convert, arg in zip(chain(self.conversions, cycle(self.conversions[-1:])), args):
            value = convert(arg)
            converted.append(value)
            if type(arg) is not Term or type(value) is list:  # a constant may have become a list
                evaluator.weighed(value if type(arg) is Term else arg)
        try:
            return self.function(*converted)
        except (ArithmeticError, IndexError, TypeError, ValueError):
            raise Unknown(f"{self.name}({', '.join(map(show, args))}) has no value") from None


BUILTINS: dict[str, Builtin] = {}


def builtin(signature: str, contextual: bool = False) -> Callable[[F], F]:
    """Registers a function as `name(kind, ...) -> kind`. A contextual one gets the evaluator."""
    name, _, rest = signature.partition("(")
    parameters, _, result = rest.partition(") -> ")

    def register(function: F) -> F:
        kinds = tuple(filter(None, parameters.split(", ")))
        conversions = tuple(_CONVERSIONS[kind.rstrip("?*")] for kind in kinds)
        BUILTINS[name] = Builtin(name, function, kinds, result, contextual, conversions)
        return function

    return register
