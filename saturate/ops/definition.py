"""What is known of a kind of op."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from saturate.ir.attributes import Attr, Attrs
    from saturate.ir.types import Type
    from saturate.ops.facts import Fact


class InferenceError(Exception):
    """An op does not accept these operands or attributes."""


class EffectKind(Enum):
    PURE = "pure"
    UNIQUE = "unique"
    """Has an identity of its own, but conflicts with nothing and may be dropped when unused."""
    READ = "read"
    """Reads its resource and ref operands."""
    WRITE = "write"
    """Reads and writes its resource and ref operands, and nothing else."""
    OUTPUT = "output"
    """Touches the world outside the program. Such ops keep their order among themselves."""
    CHECK = "check"
    """An output that can end the run, and so also keeps its order with writes."""
    BODY = "body"
    """Has the effects of its regions and of the functions that it names."""
    ANY = "any"


class Arg(NamedTuple):
    """An input or output. With no constraint it is one tensor of any dtype."""

    name: str
    dtype: str | None = None
    """The one dtype that it may have."""
    type_attr: str = ""
    """The attribute that holds its dtype. Args that name the same one have the same dtype."""
    count_attr: str = ""
    """For several tensors of one dtype, the attribute that holds their number."""
    list_attr: str = ""
    """For several tensors of any dtypes, the attribute that lists those."""
    ref: bool = False

    @property
    def variadic(self) -> bool:
        return bool(self.count_attr or self.list_attr)


class AttrDef(NamedTuple):
    name: str
    kind: str
    """As TensorFlow spells it (`int`, `list(int)`, `type`, `func`...), or `unit` or `any`."""
    default: Attr | None = None
    derived: bool = False
    """MLIR reads it off the operands and results, as it does `T` and `N`, and need not store it."""
    allowed: tuple[str, ...] = ()
    """The dtypes or strings that it may be; empty if any will do."""
    is_property: bool = False
    required: bool = False
    """It must be written even when it holds its default."""


class OpDef(NamedTuple):
    name: str
    inputs: tuple[Arg, ...] = ()
    outputs: tuple[Arg, ...] = ()
    attrs: Mapping[str, AttrDef] = MappingProxyType({})
    traits: frozenset[str] = frozenset()
    """See `saturate.ops.traits`."""
    effect: EffectKind = EffectKind.PURE
    result_types: Callable[[Attrs, tuple[Fact, ...]], Sequence[Type]] | None = None
    """The type function of a custom op. It may raise `InferenceError`."""
