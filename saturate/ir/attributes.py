"""Attributes, and the sets of them that ops carry. Both are interned, so `is` compares them."""

from __future__ import annotations

import re
from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any, ClassVar
from weakref import WeakValueDictionary

from saturate.ir.attribute_reader import AttributeReader, Parsed, dictionary_text, shape_text
from saturate.ir.dense import Dense
from saturate.ir.literals import UNIT, FuncAttr, Opaque, ShapeAttr, Symbol
from saturate.ir.scalars import SCALARS
from saturate.ir.scanner import IDENTIFIER, STRING, quote, quote_name
from saturate.ir.types import SIGNATURES, Type

__all__ = [
    "NO_ATTRS",
    "UNIT",
    "Attr",
    "Attrs",
    "Dense",
    "FuncAttr",
    "Opaque",
    "ShapeAttr",
    "Symbol",
    "signature",
]

_TYPED = re.compile(r".* : (\w+|(?:tensor|vector|memref)<.*>)", re.DOTALL)
_SYMBOL = re.compile(rf"{STRING}|(?<!::)(@(?:{IDENTIFIER}|{STRING}))")


class Attr:
    """An attribute's value, made from its MLIR text."""

    _interned: ClassVar[WeakValueDictionary[str, Attr]] = WeakValueDictionary()

    text: str

    def __new__(cls, text: str) -> Attr:
        self = cls._interned.get(text)
        if self is None:
            self = cls._interned[text] = super().__new__(cls)
            self.text = text
        return self

    @classmethod
    def of(cls, value: Any, type: str | None = None) -> Attr:
        """The attribute for anything that `value` can be, or for bytes, a tuple or an `Attr`.

        `type` is that of the numbers. It defaults to TensorFlow's choices, i64 and f32.
        """
        if isinstance(value, Attr):
            return value
        if isinstance(value, Type | Dense):
            return cls.parsed(Parsed(value.text, value))
        attr = cls(_spell(value, type))
        return cls(attr.key) if isinstance(value, list | tuple) else attr

    @classmethod
    def parsed(cls, parsed: Parsed) -> Attr:
        """For the reader, which has decoded the text already."""
        attr = cls(parsed.text)
        attr.__dict__.setdefault("_parsed", parsed)
        return attr

    @classmethod
    def of_dictionaries(cls, dictionaries: Sequence[Attrs]) -> Attr:
        """A list such as a function's `arg_attrs`."""
        items = tuple(cls(attrs.text) for attrs in dictionaries)
        attr = cls(f"[{', '.join(item.text for item in items)}]")
        attr.__dict__.setdefault("items", items)
        return attr

    @cached_property
    def _parsed(self) -> Parsed:
        reader = AttributeReader(self.text)
        parsed = reader.attribute()
        if not reader.at_end():
            reader.expected("the end of the attribute")
        return parsed

    @cached_property
    def value(self) -> Any:
        """Decoded, nested values included. It is shared: do not change it."""
        return self._parsed.value

    @cached_property
    def key(self) -> str:
        """The text as MLIR prints it: the same for equal values, however they were spelled."""
        text = self._parsed.text
        return self.text if text == self.text else text  # one copy of a large constant

    @cached_property
    def type(self) -> Type | None:
        """The type of a number or of a tensor of elements."""
        if isinstance(self.value, Dense):
            return self.value.type
        if isinstance(self.value, bool):
            return Type("i1")
        typed = isinstance(self.value, int | float | Opaque) and _TYPED.fullmatch(self.key)
        return Type(typed[1]) if typed else None

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        """The names of the symbols that it refers to, with repeats."""
        found = _SYMBOL.findall(self.text) if "@" in self.text else ()
        return tuple(AttributeReader(text).symbol_name() for text in found if text)

    @cached_property
    def items(self) -> tuple[Attr, ...]:
        """The items of a `[...]` list."""
        reader = AttributeReader(self.text)
        return tuple(Attr(item.text) for item in reader.enclosed("[", reader.attribute))

    @cached_property
    def entries(self) -> Attrs:
        """The entries of a `{...}` dictionary."""
        entries = AttributeReader(self.text).entries()
        return Attrs({name: Attr(entry.text) for name, entry in entries.items()})

    def with_symbols(self, renamed: Mapping[str, str]) -> Attr:
        """This attribute, referring to other symbols."""

        def rename(found: re.Match[str]) -> str:
            name = found[1] and AttributeReader(found[1]).symbol_name()
            return "@" + quote_name(renamed[name]) if found[1] and name in renamed else found[0]

        return Attr(_SYMBOL.sub(rename, self.text)) if self.symbols else self

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Attr, (self.text,)

    def __repr__(self) -> str:
        return self.text


def _spell(value: Any, type: str | None) -> str:
    match value:
        case Attr() | Type() | Dense() | Opaque():
            return value.text
        case bool():
            return "true" if value else "false"
        case int() | float():
            type = type or ("i64" if isinstance(value, int) else "f32")
            scalar = SCALARS[type]
            text = scalar.show(scalar.pack(value))  # type: ignore[arg-type]
            return text if type == "i1" else f"{text} : {type}"
        case str() | bytes():
            return quote(value)
        case list() | tuple():
            return f"[{', '.join(_spell(item, type) for item in value)}]"
        case Mapping():
            return dictionary_text({name: Attr.of(item, type).text for name, item in value.items()})
        case Symbol(name):
            return "@" + quote_name(name)
        case ShapeAttr(dims):
            return shape_text(dims)
        case FuncAttr(name, attrs):
            return f"#tf_type.func<@{quote_name(name)}, {_spell(attrs, type)}>"
        case _ if value is UNIT:
            return "unit"
    raise TypeError(f"{value!r} cannot be an attribute")


class Attrs(Mapping[str, Attr]):
    """An op's attributes, sorted by name. `properties` names those printed in `<{...}>`."""

    _interned: ClassVar[WeakValueDictionary[object, Attrs]] = WeakValueDictionary()

    _entries: dict[str, Attr]
    properties: frozenset[str]

    def __new__(
        cls, mapping: Mapping[str, Attr] | None = None, properties: Iterable[str] = ()
    ) -> Attrs:
        items = tuple(sorted(mapping.items())) if mapping else ()
        properties = frozenset(properties)
        if properties:
            properties = properties.intersection(mapping or ())
        self = cls._interned.get((items, properties))
        if self is None:
            self = cls._interned[items, properties] = super().__new__(cls)
            self._entries, self.properties = dict(items), properties
        return self

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __getitem__(self, name: str) -> Attr:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    # Mapping derives the next five, but several times slower.

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def get(self, name: str, default: Any = None) -> Any:
        return self._entries.get(name, default)

    def keys(self) -> KeysView[str]:
        return self._entries.keys()

    def values(self) -> ValuesView[Attr]:
        return self._entries.values()

    def items(self) -> ItemsView[str, Attr]:
        return self._entries.items()

    def value(self, name: str, default: Any = None) -> Any:
        attr = self._entries.get(name)
        return default if attr is None else attr.value

    def updated(self, mapping: Mapping[str, Attr]) -> Attrs:
        added = mapping.properties if isinstance(mapping, Attrs) else ()
        return Attrs({**self._entries, **mapping}, self.properties.union(added))

    def without(self, *names: str) -> Attrs:
        if self._entries.keys().isdisjoint(names):
            return self
        kept = {name: attr for name, attr in self._entries.items() if name not in names}
        return Attrs(kept, self.properties)

    @cached_property
    def key(self) -> tuple[tuple[str, str], ...]:
        """The same for equal values, however spelled and whichever of them are properties."""
        return tuple((name, attr.key) for name, attr in self._entries.items())

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        return tuple(name for attr in self._entries.values() for name in attr.symbols)

    def __reduce__(self) -> tuple[type[Attrs], tuple[dict[str, Attr], list[str]]]:
        return Attrs, (self._entries, sorted(self.properties))

    @cached_property
    def text(self) -> str:
        return dictionary_text({name: attr.text for name, attr in self._entries.items()})

    def __repr__(self) -> str:
        return self.text


NO_ATTRS = Attrs()


def signature(function_type: Type) -> tuple[tuple[Type, ...], tuple[Type, ...]]:
    """The input and result types of a function type."""
    known = SIGNATURES.get(function_type)
    return known or SIGNATURES[AttributeReader(function_type.text).type()]
