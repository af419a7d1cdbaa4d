"""Reads types and attributes, and respells them as MLIR would print them."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from saturate.ir.dense import STRING_ELEMENT, Dense, element_parts
from saturate.ir.literals import UNIT, FuncAttr, Opaque, ShapeAttr, Symbol
from saturate.ir.scalars import SCALARS, Scalar
from saturate.ir.scanner import IDENTIFIER, SPACE, STRING, Scanner, quote, quote_name
from saturate.ir.types import CONTROL, TOKEN, Shape, Type, function_type, join_types, tensor

T = TypeVar("T")

MAX_NESTING = 50
"""How deep attributes and types may nest."""

MAX_EXPANSION = 1 << 28
"""How many characters the aliases of one file may expand to."""

ALIAS = re.compile(r"[#!][A-Za-z0-9_$.-]++")
_ALIAS_IN_BODY = re.compile(rf"{STRING}|({ALIAS.pattern})(?!<)")
_WORD = re.compile(IDENTIFIER)
_SIMPLE_TYPE = re.compile(r"[su]?i[0-9]{1,8}|index|none|[bt]?f(?:16|32|64|80|128)|f[468]E\dM\d\w*")
# The types that fill real programs, spelled as MLIR prints them.
_NUMERIC = r"(?:i1|u?i(?:8|16|32|64)|b?f16|f32|f64)\b"
_TENSOR_OF = r"tensor<(?:\*x|(?:(?:[1-9][0-9]{0,17}|\?)x)*+)"
_PLAIN_TYPE = re.compile(
    rf" ?({_TENSOR_OF}(?:{_NUMERIC}|!tf_type\.resource(?:<{_TENSOR_OF}{_NUMERIC}>>)?)>"
    rf"|{_NUMERIC}|!tf_executor\.control(?![\w.$<-]))"
)
_DIMENSION = re.compile(rf"([0-9]{{1,19}}|\?){SPACE}x")
_SHAPE = re.compile(r"< *(\*|(?:(?:[0-9]{1,19}|\?|-1) *(?:x *|(?=>)))*) *>")
_NUMBER = re.compile(r"-?(?:0x[0-9A-Fa-f]++|[0-9]++(?:\.[0-9]*+(?:[eE][-+]?[0-9]++)?)?)")
_SCALAR = re.compile(rf"{_NUMBER.pattern}|true\b|false\b")
_HEX_DIGITS = re.compile(r'"0x([0-9A-Fa-f]*+)"')
_DENSE_TOKEN = re.compile(rf"{SPACE}({_SCALAR.pattern}|{STRING}|[\[\](),>])")
_OPAQUE_KEYWORDS = ("affine_map", "affine_set", "dense_resource", "sparse", "strided")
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
        self.aliases: dict[str, Parsed] = {}
        self._depth = 0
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
        return inputs, self.result_types()

    def result_types(self) -> list[Type]:
        return self.enclosed("(", self.type) if self.peek("(") else [self.type()]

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

    def expand_aliases(self, text: str) -> str:
        """For text whose grammar is unknown."""
        if not self.aliases:
            return text
        return _ALIAS_IN_BODY.sub(
            lambda found: (
                self._alias(found[0], self.pos).text if found[1] in self.aliases else found[0]
            ),
            text,
        )

    def expand_location(self, text: str) -> str:
        """For the text inside `loc(...)`, where an alias stands for such text too."""

        def expand(found: re.Match[str]) -> str:
            if not found[1] or "." in found[1]:
                return found[0]
            text = self._alias(found[1], self.pos).text
            return text[4:-1] if text.startswith("loc(") else text

        return _ALIAS_IN_BODY.sub(expand, text)

    def _nested(self, read: Callable[[], T]) -> T:
        if self._depth == MAX_NESTING:
            self.fail(f"attributes and types may nest at most {MAX_NESTING} deep")
        self._depth += 1
        result = read()
        self._depth -= 1
        return result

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
        if name not in self.aliases:
            self.fail(f"alias '{name}' is not defined", at)
        self._expanded += len(self.aliases[name].text)
        if self._expanded > MAX_EXPANSION:
            self.fail(f"aliases expand to more than {MAX_EXPANSION >> 20} MB")
        return self.aliases[name]

    def _body(self) -> str:
        return self.expand_aliases(self.bracketed())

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
            return self._dense()
        if word == "array":
            return self._array()
        if word is None:
            if not self.peek(("(", "!")) and not _WORD.match(self.text, self.pos):
                self.expected("an attribute")
            type = self.type()
            return Parsed(type.text, type)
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

    def _dense(self) -> Parsed:
        self.expect("<")
        start = self.skip()
        digits = _HEX_DIGITS.match(self.text, start)
        if digits:
            self.pos = digits.end()
            self.expect(">")
        else:
            leaves, shape = self._dense_literal()
        end = self.pos
        self.expect(":")
        type_start = self.skip()
        type = self.type()
        if not type.is_static and not type.text.startswith(("vector<", "memref<")):
            self.fail(f"a dense constant needs a static shape, not {type}", type_start)
        parts = element_parts(type.element)
        if parts is None and type.element != STRING_ELEMENT:
            return _opaque(f"dense<{self.text[start:end]} : {type.text}")
        size = math.prod(dim or 0 for dim in type.shape or ())
        data: bytes | str | list[bytes]
        if digits and parts:
            data = self._hexadecimal(digits, type, size, parts[0].size * parts[1])
        elif digits:
            data = [digits[0][1:-1].encode()]
        else:
            count = (size if shape or not leaves else 1) * (parts[1] if parts else 1)
            if len(leaves) != count or (shape and shape != type.shape):
                self.fail(f"these elements do not have the shape of {type}", start)
            data = self._elements(leaves, type, parts[0] if parts else None)
        dense = Dense(type, data)
        if data and not size:  # MLIR keeps the element of a splat that has no room for it
            scalar = Dense(tensor(str(type.element), ()), data)
            return Parsed(scalar.text.removesuffix(scalar.type.text) + type.text, dense)
        return Parsed(dense.text, dense)

    def _hexadecimal(self, digits: re.Match[str], type: Type, size: int, step: int) -> bytes | str:
        length = digits.end(1) - digits.start(1)
        if type.element == "i1" and length:
            data = bytes.fromhex(digits[1][: length & ~1])
            if len(data) == size or data in (b"\0", b"\xff"):
                return bytes(map(bool, data))
            if len(data) == (size + 7) // 8:
                return bytes(data[bit >> 3] >> (bit & 7) & 1 for bit in range(size))
        if length not in (2 * step, 2 * step * size):
            self.fail(f"{length} hexadecimal digits do not fill {type}", digits.start())
        return digits[1]

    def _elements(
        self, leaves: list[int], type: Type, scalar: Scalar | None
    ) -> bytes | list[bytes]:
        end = self.pos
        items = []
        for self.pos in leaves:
            if scalar is None:
                items.append(self.string())
            else:
                literal = _SCALAR.match(self.text, self.pos) or self.expected("a number")
                items.append(self._scalar(type.element, scalar, literal[0], self.pos))
        self.pos = end
        return items if scalar is None else b"".join(items)

    def _dense_literal(self) -> tuple[list[int], tuple[int, ...]]:
        """Reads through the closing `>`. Gives each number's position, and the lists' shape."""
        leaves: list[int] = []
        sizes: dict[int, int] = {}  # by depth
        counts: list[int] = []  # of the open lists
        previous, rank, in_pair = "<", None, False
        while True:
            found = _DENSE_TOKEN.match(self.text, self.pos) or self.expected("an element")
            token, after_item = found[1], previous not in ("<", "[", "(", ",")
            if token == ",":
                fits = after_item and (in_pair or bool(counts))
            elif token == ")":
                fits, in_pair = after_item and in_pair, False
            elif token == ">":
                fits = not counts and not in_pair
            elif token == "]":
                fits = bool(counts) and previous != "," and not in_pair
                fits = fits and sizes.setdefault(len(counts), counts[-1]) == counts.pop()
            else:
                fits = not after_item and not (in_pair and token in ("[", "("))
                if counts and not in_pair:
                    counts[-1] += 1
                if token == "[":
                    counts.append(0)
                elif token == "(":
                    in_pair = True
                else:
                    rank = len(counts) if rank is None else rank
                    fits = fits and rank == len(counts)
                    leaves.append(found.start(1))
            if not fits:
                self.fail("these elements do not form a tensor")
            self.pos, previous = found.end(), token
            if token == ">":
                return leaves, tuple(size for _, size in sorted(sizes.items()))


def _opaque(text: str) -> Parsed:
    return Parsed(text, Opaque(text))


def _short_form(text: str) -> str:
    """`!tf_type.string` for `!tf_type<string>`."""
    found = _GENERIC_DIALECT.fullmatch(text)
    return f"{found[1]}.{found[2]}" if found else text


def _in_list(item: Parsed) -> str:
    """In a list, numbers of the default types are printed bare."""
    if isinstance(item.value, int | float) and not item.text.startswith("0x"):
        return item.text.removesuffix(" : i64").removesuffix(" : f64")
    return item.text
