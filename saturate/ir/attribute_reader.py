"""Reads types and attributes, and respells them as MLIR would print them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from saturate.ir.dense_reader import read_dense
from saturate.ir.limits import MAX_ELEMENTS, MAX_NESTING, max_alias_expansion
from saturate.ir.literals import UNIT, FuncAttr, Opaque, ShapeAttr, Symbol
from saturate.ir.scalars import SCALARS, Scalar
from saturate.ir.scanner import (
    IDENTIFIER,
    NUMBER,
    SCALAR,
    SPACE,
    STRING,
    Scanner,
    quote,
    quote_name,
)
from saturate.ir.types import CONTROL, TOKEN, Shape, Type, function_type, join_types

T = TypeVar("T")

ALIAS = re.compile(r"[#!][A-Za-z0-9_$.-]++")
_ALIAS_IN_BODY = re.compile(rf"{STRING}|({ALIAS.pattern})(?!<)")
_WORD = re.compile(IDENTIFIER)
_SIMPLE_TYPE = re.compile(r"[su]?i[0-9]{1,8}|index|none|[bt]?f(?:16|32|64|80|128)|f[468]E\dM\d\w*")
# The types that fill real programs, spelled as MLIR prints them.
_NUMERIC = r"(?:i1|u?i(?:8|16|32|64)|b?f16|f32|f64)\b"
_TENSOR_OF = r"tensor<(?:\*x|(?:(?:[1-9][0-9]{0,17}|\?)x)*)"
_PLAIN_TYPE = re.compile(
    rf" ?({_TENSOR_OF}(?:{_NUMERIC}|!tf_type\.resource(?:<{_TENSOR_OF}{_NUMERIC}>>)?)>"
    rf"|{_NUMERIC}|!tf_executor\.control(?![\w.$<-]))"
)
_DIMENSION = re.compile(rf"([0-9]{{1,99}}|\?){SPACE}x")
_SHAPE = re.compile(r"< *(\*|(?:(?:[0-9]{1,19}|\?|-1) *(?:x *|(?=>)))*) *>")
_NUMBER = re.compile(NUMBER)
_SCALAR = re.compile(SCALAR)
_OPAQUE_KEYWORDS = ("affine_map", "affine_set", "dense_resource", "opaque", "sparse", "strided")
_GENERIC_DIALECT = re.compile(r"([#!](?:tf_type|tf_executor))<(\w+(?:<.*>)?)>", re.DOTALL)


class Parsed(NamedTuple):
    text: str
    value: Any


def dictionary_text(entries: Mapping[str, str]) -> str:
    """`{a = 1 : i64, b}`, from the text of each value."""
    items = [
        quote_name(name) if text == "unit" else f"{quote_name(name)} = {text}"
        for name, text in sorted(entries.items())
    ]
    return f"{{{', '.join(items)}}}"


def shape_text(dims: Shape) -> str:
    body = "*" if dims is None else "x".join("?" if dim is None else str(dim) for dim in dims)
    return f"#tf_type.shape<{body}>"


class AttributeReader(Scanner):
    def __init__(self, text: str, path: str = "<attribute>") -> None:
        super().__init__(text, path)
        self._aliases: dict[str, tuple[Parsed, int]] = {}  # with how deep each one nests
        self._depth = self._deepest = 0
        self._expanded = 0

    def type(self) -> Type:
        plain = _PLAIN_TYPE.match(self.text, self.pos)
        if plain:
            self.pos = plain.end()
            return Type(plain[1])
        return self._nested(self._type)

    def signature(self) -> tuple[list[Type], list[Type]]:
        inputs = self.enclosed("(", self.type)
        self.expect("->")
        return inputs, self.enclosed("(", self.type) if self.peek("(") else [self.type()]

    def attribute(self) -> Parsed:
        return self._nested(self._attribute)

    def entries(self) -> dict[str, Parsed]:
        """The contents of a dictionary."""
        entries: dict[str, Parsed] = {}

        def entry() -> None:
            start = self.skip()
            name = self.name("an attribute name")
            if not name or name in entries:
                self.fail(f"attribute '{name}' is given twice" if name else "empty name", start)
            entries[name] = self.attribute() if self.accept("=") else Parsed("unit", UNIT)

        self.enclosed("{", entry)
        return entries

    def symbol_name(self) -> str:
        self.expect("@")
        return self.name("a symbol name")

    def define_alias(self) -> None:
        """`#name = attribute` or `!name = type`."""
        name = self.require(ALIAS, "an alias")
        if name[0] in self._aliases:
            self.fail(f"alias '{name[0]}' is defined twice", name.start())
        if "." in name[0]:
            self.fail("the name of an alias cannot hold a dot", name.start())
        self.expect("=")
        self._deepest = 1
        meaning = self.attribute() if name[0].startswith("#") else _of_type(self.type())
        self._aliases[name[0]] = meaning, self._deepest - 1

    def expand_location(self, text: str) -> str:
        """For the text inside `loc(...)`, where an alias stands for such text too."""

        def expand(found: re.Match[str]) -> str:
            if not found[1] or "." in found[1]:
                return found[0]
            text = self._alias(found[1], self.pos).text
            return text[4:-1] if text.startswith("loc(") else text

        return _ALIAS_IN_BODY.sub(expand, text)

    def _nested(self, read: Callable[[], T]) -> T:
        self._depth += 1
        if self._depth > self._deepest:
            self._reach(self._depth)
        result = read()
        self._depth -= 1
        return result

    def _reach(self, depth: int) -> None:
        if depth > MAX_NESTING:
            self.fail(f"attributes and types may nest at most {MAX_NESTING} deep")
        self._deepest = max(self._deepest, depth)

    def _type(self) -> Type:
        if self.peek("("):
            return function_type(*self.signature())
        if self.peek("!"):
            return self._dialect_type()
        start = self.pos
        word = self.require(_WORD, "a type")[0]
        if word == "tensor":
            return self._tensor()
        if word in ("tuple", "complex"):
            return Type(f"{word}<{join_types(self.enclosed('<', self.type))}>")
        if word in ("memref", "vector") and self.peek("<"):
            return Type(word + self._body())
        if not _SIMPLE_TYPE.fullmatch(word):
            self.fail(f"expected a type, found '{word[:30]}'", start)
        return Type(word)

    def _attribute(self) -> Parsed:
        match self.text[self.skip() : self.pos + 1]:
            case '"':
                data = self.string()
                return Parsed(quote(data) + self._suffix(), data.decode(errors="surrogateescape"))
            case "[":
                items = self.enclosed("[", self.attribute)
                text = ", ".join(map(_in_list, items))
                return Parsed(f"[{text}]", [item.value for item in items])
            case "{":
                return self._dictionary()
            case "@":
                return self._symbol()
            case "#":
                return self._dialect_attribute()
        number = self.match(_NUMBER)
        return self._number(number) if number else self._named_attribute()

    def _alias(self, name: str, at: int) -> Parsed:
        if name not in self._aliases:
            self.fail(f"alias '{name}' is not defined", at)
        meaning, depth = self._aliases[name]
        self._reach(self._depth + depth)
        self._expanded += len(meaning.text)
        if self._expanded > (limit := max_alias_expansion(len(self.text))):
            self.fail(f"aliases expand to more than the limit of {limit >> 20} MB", at)
        return meaning

    def _body(self) -> str:
        """Text in brackets whose grammar is unknown, with its aliases expanded."""
        start, text = self.skip(), self.bracketed()

        def expand(found: re.Match[str]) -> str:
            return self._alias(found[0], start).text if found[1] in self._aliases else found[0]

        return _ALIAS_IN_BODY.sub(expand, text) if self._aliases else text

    def _suffix(self) -> str:
        return f" : {self.type().text}" if self.accept(":") else ""

    def _tensor(self) -> Type:
        self.expect("<")
        dims = ""
        if self.accept("*"):
            self.expect("x")
            dims = "*x"
        else:
            while dim := self.match(_DIMENSION):
                if dim[1] != "?" and int(dim[1]) > MAX_ELEMENTS:
                    self.fail("this dimension does not fit in 64 bits", dim.start())
                dims += "?x" if dim[1] == "?" else f"{int(dim[1])}x"
        start = self.skip()
        element = self.type().text
        if element.startswith(("tensor<", "(")):
            self.fail(f"a tensor cannot hold {element}", start)
        encoding = f", {self.attribute().text}" if self.accept(",") else ""
        self.expect(">")
        return Type(f"tensor<{dims}{element}{encoding}>")

    def _dialect_type(self) -> Type:
        name = self.require(ALIAS, "a type")[0]
        if name.startswith("!tf."):  # passed on as unknown, a resource would be no variable
            message = f"`{name}` is the syntax of an old version of TensorFlow"
            self.fail(message, self.pos - len(name), f"write `!tf_type{name[3:]}`")
        if not self.text.startswith("<", self.pos):
            if name.startswith("!tf_executor.") and Type(name) not in (CONTROL, TOKEN):
                self.fail(f"unknown tf_executor type: {name[13:]}", self.pos - len(name))
            return Type(name if "." in name else self._alias(name, self.pos - len(name)).text)
        if name in ("!tf_type.resource", "!tf_type.variant"):
            subtypes = self.enclosed("<", self.type)
            return Type(f"{name}<{join_types(subtypes)}>" if subtypes else name)
        return Type(_short_form(name + self._body()))

    def _dialect_attribute(self) -> Parsed:
        name = self.require(ALIAS, "an attribute")[0]
        if not self.text.startswith("<", self.pos):
            if "." not in name:
                return self._alias(name, self.pos - len(name))
            return _opaque(name + self._suffix())
        if name == "#tf_type.shape":
            body = self.require(_SHAPE, "a shape such as <2x?> or <*>")[1].strip()
            sizes = re.findall(r"[-?0-9]+", body)
            dims = None if body == "*" else tuple(None if s[0] in "-?" else int(s) for s in sizes)
            return Parsed(shape_text(dims), ShapeAttr(dims))
        if name == "#tf_type.func":
            self.expect("<")
            callee = self.attribute()
            self.expect(",")
            attrs = self._dictionary()
            self.expect(">")
            text = f"{name}<{callee.text}, {attrs.text}>"
            if isinstance(callee.value, Symbol):
                return Parsed(text, FuncAttr(callee.value.name, attrs.value))
            return _opaque(text)
        return _opaque(name + self._body() + self._suffix())

    def _dictionary(self) -> Parsed:
        entries = sorted(self.entries().items())
        text = dictionary_text({name: entry.text for name, entry in entries})
        return Parsed(text, {name: entry.value for name, entry in entries})

    def _symbol(self) -> Parsed:
        names = [self.symbol_name()]
        while self.accept("::"):
            names.append(self.symbol_name())
        text = "::".join("@" + quote_name(name) for name in names)
        return Parsed(text, Symbol(names[0])) if len(names) == 1 else _opaque(text)

    def _number(self, literal: re.Match[str]) -> Parsed:
        default = "f64" if "." in literal[0] else "i64"
        type = self.type().text if self.accept(":") else default
        if type not in SCALARS:
            return _opaque(f"{literal[0]} : {type}")
        scalar = SCALARS[type]
        data = self._scalar(type, scalar, literal[0], literal.start())
        text = scalar.show(data)
        return Parsed(text if type == "i1" else f"{text} : {type}", scalar.unpack(data))

    def _scalar(self, type: str | None, scalar: Scalar, literal: str, at: int) -> bytes:
        try:
            return scalar.parse(literal)
        except ValueError as error:
            self.fail(f"invalid {type}: {error}", at)

    def _named_attribute(self) -> Parsed:
        if self.keyword("loc"):
            text = self.bracketed() if self.peek("(") else self.expected("'('")
            return _opaque(f"loc({self.expand_location(text[1:-1].strip())})")
        word = self.keyword(
            "true", "false", "unit", "dense", "array", "distinct", *_OPAQUE_KEYWORDS
        )
        if word in ("true", "false", "unit"):
            return Parsed(word, UNIT if word == "unit" else word == "true")
        if word == "dense":
            return Parsed(*read_dense(self))
        if word == "array":
            return self._array()
        if word is None:
            if not self.peek(("(", "!")) and not _WORD.match(self.text, self.pos):
                self.expected("an attribute")
            return _of_type(self.type())
        if word == "distinct" and self.peek("["):
            word += self.bracketed()
        if not self.peek(("<", "(")):
            self.expected("'<'")
        return _opaque(word + self._body() + self._suffix())

    def _array(self) -> Parsed:
        self.expect("<")
        type = self.type().text
        literals = []
        if self.accept(":"):
            literals = self.separated(lambda: self.require(_SCALAR, "a number"))
        self.expect(">")
        scalar = SCALARS.get(type) or self.fail(f"an array cannot hold {type}")
        items = [self._scalar(type, scalar, found[0], found.start()) for found in literals]
        body = ": " + ", ".join(map(scalar.show, items)) if items else ""
        return Parsed(f"array<{type}{body}>", [scalar.unpack(item) for item in items])


def _opaque(text: str) -> Parsed:
    return Parsed(text, Opaque(text))


def _of_type(type: Type) -> Parsed:
    return Parsed(type.text, type)


def _short_form(text: str) -> str:
    """`!tf_type.string` for `!tf_type<string>`."""
    found = _GENERIC_DIALECT.fullmatch(text)
    return f"{found[1]}.{found[2]}" if found else text


def _in_list(item: Parsed) -> str:
    """In a list, numbers of the default types are printed bare."""
    if isinstance(item.value, int | float) and not item.text.startswith("0x"):
        return item.text.removesuffix(" : i64").removesuffix(" : f64")
    return item.text
