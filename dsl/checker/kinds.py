"""The kinds of values. An expression is ill-typed only if none of its possible kinds will do."""

from __future__ import annotations

from dataclasses import dataclass, replace

from dsl.diagnostics import listed

_NOUNS = {
    "bool": "true or false",
    "number": "a number",
    "string": "a string",
    "list": "a list",
    "dtype": "a dtype",
    "type": "a type",
    "term": "a term",
    "results": "several results",
    "op": "an op",
    "function": "a function",
    "attributes": "attributes",
    "island": "an island",
    "graph": "a graph",
    "place": "a place",
    "change": "a change to the program",
}


@dataclass(frozen=True)
class Kind:
    may_be: frozenset[str]
    of: Kind | None = None
    """The items of a list, if anything is known of them."""
    ops: tuple[str, ...] = ()
    """The ops that it may be, if they are known."""

    def __or__(self, other: Kind) -> Kind:
        lists = [kind for kind in (self, other) if kind.may_be & {"list", "results"}]
        items = [kind.of for kind in lists if kind.of]
        ops = [kind.ops for kind in (self, other) if "op" in kind.may_be]
        return Kind(
            self.may_be | other.may_be,
            union(items) if items and len(items) == len(lists) else None,
            tuple(dict.fromkeys(self.ops + other.ops)) if all(ops) else (),
        )

    def overlaps(self, other: Kind) -> bool:
        return not self.may_be.isdisjoint(other.may_be)

    def is_surely(self, other: Kind) -> bool:
        return self.may_be <= other.may_be

    @property
    def item(self) -> Kind:
        return self.of if self.of and "term" not in self.may_be else ANY

    def __str__(self) -> str:
        if self.may_be == CONSTANT.may_be:
            return "a constant"
        return listed([noun for name, noun in _NOUNS.items() if name in self.may_be], "or")


def _kind(names: str) -> Kind:
    return Kind(frozenset(names.split()))


def union(kinds: list[Kind]) -> Kind:
    result = kinds[0] if kinds else ANY
    for kind in kinds[1:]:
        result |= kind
    return result


def list_of(item: Kind) -> Kind:
    # Items of items are not tracked, which keeps kinds small however definitions nest.
    return replace(LIST, of=replace(item, of=None))


def one_of(*ops: str) -> Kind:
    return replace(OP, ops=ops)


ANY = Kind(frozenset(_NOUNS))
BOOL, NUMBER, STRING, LIST = map(_kind, ("bool", "number", "string", "list"))
DTYPE, TYPE, TERM, OP, FUNCTION = map(_kind, ("dtype", "type", "term", "op", "function"))
ATTRIBUTES, ISLAND, GRAPH = map(_kind, ("attributes", "island", "graph"))
PLACE, CHANGE = map(_kind, ("place", "change"))
RESULTS = replace(_kind("results"), of=TERM)
ELEMENT = _kind("bool number string")
CONSTANT = _kind("bool number string list term")
"""A term that also acts as its value."""


@dataclass(frozen=True)
class Wanted:
    """What some position accepts, and what to call that."""

    noun: str
    kind: Kind


def _wanted(noun: str, names: str) -> Wanted:
    return Wanted(noun, _kind(names))


# Any term may turn out to be a constant, and so is accepted for a number or a list.
WANTED = {
    "any": Wanted("a value", ANY),
    "unknown": Wanted("a value", ANY),
    "bool": _wanted("true or false", "bool"),
    "int": _wanted("an integer", "number term"),
    "number": _wanted("a number", "number bool term"),
    "string": _wanted("a string", "string term"),
    "list": _wanted("a list", "list results term"),
    "ints": _wanted("a list of integers", "list results term"),
    "numbers": _wanted("a list of numbers", "list results term"),
    "term": _wanted("a term", "term results"),
    "operand": _wanted("a term or a constant", "bool number string list term results"),
    "type": _wanted("a term or a type", "term results type"),
    "dtype": _wanted("a term, a type or a dtype", "term results type dtype"),
    "shape": _wanted("a term, a type or a list", "term results type list"),
    "types": _wanted("a type or a dtype", "type dtype list"),
    "op": _wanted("an op", "op"),
    "function": _wanted("a function that an attribute names", "function"),
    "attributes": _wanted("attributes that `..` bound", "attributes"),
    "island": _wanted("an island", "island"),
    "graph": _wanted("a graph", "graph"),
    "place": _wanted("a place", "place"),
}
"""By the words of builtins' signatures."""


def named(word: str) -> Kind:
    """For the result of a builtin."""
    return {"any": ANY, "const": CONSTANT}.get(word) or _kind(word)


def of_attribute(kind: str) -> Kind:
    """For a kind as TensorFlow spells it."""
    if kind.startswith("list("):
        return list_of(of_attribute(kind[5:-1]))
    return {
        "int": NUMBER,
        "float": NUMBER,
        "bool": BOOL,
        "unit": BOOL,
        "string": STRING,
        "type": DTYPE | TYPE,
        "shape": LIST,
        "func": FUNCTION,
        "tensor": CONSTANT,
    }.get(kind, ANY)
