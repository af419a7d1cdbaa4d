"""What the translation of an op is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from saturate.equiv.algebra.cuts import Cuts
from saturate.equiv.algebra.indices import Extent, known
from saturate.equiv.algebra.laws import Beyond
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.tensors import Datum, Tensor
from saturate.ir.attributes import Attrs
from saturate.ops.dimensions import Dims
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array


class Use(NamedTuple):
    """One use of an op that is well typed. Whatever is not known raises `Beyond`."""

    cuts: Cuts
    attrs: Attrs
    operands: Sequence[Datum]
    dtypes: Sequence[str]
    """Of the results."""
    apply: Callable[..., Tensor]
    """`apply("Sub", x, y)` is that op's result, which has the dtype of the last operand."""
    opaque: Callable[[Dims | None], Datum]
    """Its only result, as an atom of these dimensions."""

    def attr(self, name: str, default: Any = None) -> Any:
        return self.attrs.value(name, default)

    def tensor(self, index: int = 0) -> Tensor:
        return self.cuts.tensor(self.operands[index])

    @property
    def tensors(self) -> list[Tensor]:
        return list(map(self.cuts.tensor, self.operands))

    def array(self, index: int) -> Array:
        if not isinstance(constant := self.operands[index], Numbers):
            raise Beyond
        return constant.values

    def ints(self, index: int) -> list[int]:
        return list(self.array(index).ravel().tolist())

    def integer(self, index: int) -> int:
        if len(found := self.ints(index)) != 1:
            raise Beyond
        return found[0]

    def axis(self, index: int, x: Tensor) -> int:
        return axis_of(self.integer(index), len(x.axes))

    def sizes(self, index: int) -> list[Extent]:
        """The elements of a shape, which may be dynamic."""
        operand = self.operands[index]
        if isinstance(operand, Fact):
            return list(map(known, operand.partial or ()))
        return list(self.ints(index))


def axis_of(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Beyond
    return axis % rank


Translation = Callable[[Use], Datum | Sequence[Tensor]]
TRANSLATIONS: dict[str, Translation] = {}
T = TypeVar("T", bound=Translation)


def translates(names: str) -> Callable[[T], T]:
    def register(translation: T) -> T:
        TRANSLATIONS.update({f"tf.{name}": translation for name in names.split()})
        return translation

    return register


def translate(table: Mapping[str, Translation]) -> None:
    for names, translation in table.items():
        translates(names)(translation)
