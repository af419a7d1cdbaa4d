"""What the definition of an op makes of one use of it: a short program of other ops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from saturate.ir.attributes import Attrs
from saturate.ops.definition import InferenceError
from saturate.ops.facts import Constant, Fact

if TYPE_CHECKING:
    from saturate.ops.table import OpTable

T = TypeVar("T")


class Undefined(InferenceError):
    """The definition does not cover this use, which may be valid all the same."""


class Part(NamedTuple):
    """One op. A constant is a `tf.Const` whose fact holds the value."""

    op: str
    attrs: Attrs
    operands: tuple[int, ...]
    results: tuple[Fact, ...]

    @property
    def dtypes(self) -> tuple[str, ...]:
        return tuple(fact.type.dtype for fact in self.results)

    @property
    def constant(self) -> Constant | None:
        return self.results[0].constant if self.op == "tf.Const" else None


class Composition(NamedTuple):
    """Values are numbered: the operands, and then the results of each part in turn."""

    parts: tuple[Part, ...]
    results: tuple[int | None, ...]
    """None for one that the definition leaves open."""
    assumed: frozenset[str]
    """Without these, the op and its parts may differ."""

    def run(
        self, operands: Sequence[T], apply: Callable[[Part, list[T]], Sequence[T]]
    ) -> list[T | None]:
        values = list(operands)
        for part in self.parts:
            values += apply(part, [values[each] for each in part.operands])
        return [None if each is None else values[each] for each in self.results]

    def facts(self, operands: Sequence[Fact]) -> list[Fact | None]:
        return self.run(operands, lambda part, _: part.results)


class Definition(Protocol):
    def __call__(
        self, ops: OpTable, attrs: Attrs, operands: tuple[Fact, ...], dtypes: Sequence[str] | None
    ) -> Composition:
        """Raises `Undefined`, or `InferenceError` if a part would be ill-typed."""
