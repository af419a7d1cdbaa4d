"""Programs with choices left open. Patterns, tests and earlier instances all become sketches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from saturate.authoring.verify.instance import contents
from saturate.ir.attributes import Attrs
from saturate.ir.types import Shape, Type
from saturate.ops.definition import OpDef

Hidden = frozenset[int] | Literal["rank"]
"""The axes whose sizes an input's type leaves out."""


@dataclass(eq=False)
class Leaf:
    """An input or a constant. Whatever is None is open."""

    is_constant: bool | None = None
    is_splat: bool = False
    value: Any = None
    """A number, a nested list or an array; for a splat, its element."""
    dtype: str | None = None
    shape: Shape = None
    hidden: Hidden | None = None

    @classmethod
    def of_input(cls, declared: Type) -> Leaf:
        held = contents(declared)
        axes = frozenset(axis for axis, size in enumerate(held.shape or ()) if size is None)
        hidden: Hidden = "rank" if held.shape is None else axes
        return cls(False, dtype=held.dtype, shape=held.shape, hidden=hidden)


@dataclass(eq=False)
class Apply:
    op: OpDef
    operands: list[Use]
    attrs: dict[str, Any] = field(default_factory=dict)
    """The values that are settled."""
    free: list[str] = field(default_factory=list)
    """The attributes that are open. The others hold their defaults."""
    dtype: str | None = None
    """Of the first result, if the operands do not tell it."""
    after: Apply | None = None

    @classmethod
    def settled(
        cls, op: OpDef | None, operands: list[Use], attrs: Attrs, results: Sequence[Type]
    ) -> Apply:
        """As it stands in a program."""
        assert op is not None
        counts = {arg.count_attr: len(results) for arg in op.outputs if arg.count_attr}
        return cls(op, operands, {**attrs, **counts}, dtype=results[0].dtype if results else None)


class Result(NamedTuple):
    of: Apply
    position: int | Literal["any", "all"] = 0


Use = Leaf | Result
Sketch = list[Use]
"""The roots, in program order."""


class Hints(NamedTuple):
    """The values that a rule mentions. Its guards are likely to ask for them."""

    numbers: tuple[int | float, ...] = ()
    lists: tuple[list[Any], ...] = ()
    dtypes: tuple[str, ...] = ()
    counts: tuple[int, ...] = ()
    """Those numbers that may be meant as a rank, a size or a number of operands."""
