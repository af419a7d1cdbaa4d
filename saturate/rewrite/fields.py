"""The fields of structured attributes: dictionaries, a dialect's structs, and Einsum equations."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from string import ascii_letters
from typing import Any

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr
from saturate.ops.definition import OpDef
from saturate.rewrite import attributes
from saturate.rewrite.values import Unknown, deeply_plain, show

Fields = dict[str, Any]

ELLIPSIS = "..."
_EQUATION = "equation"
_STRUCT = re.compile(r"(#[\w.]+)<(.*)>", re.DOTALL)
_LAYOUTS = re.compile(r"\[(.*)\]x\[(.*)\]->\[(.*)\]")
"""As in `#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>`."""
_OF_LAYOUTS = ("input", "kernel", "output")


def declared(op: OpDef, name: str) -> tuple[str, ...]:
    """The fields that an attribute is known to have: those of its default."""
    if name == _EQUATION:
        return "inputs", "output"
    default = op.attrs[name].default if name in op.attrs else None
    return tuple(read(name, default) or ()) if default else ()


def read(name: str, attr: Attr) -> Fields | None:
    """None for an attribute that has none."""
    if name == _EQUATION and isinstance(attr.value, str) and attr.value.count("->") == 1:
        inputs, output = attr.value.split("->")
        return {"inputs": list(map(_labels, inputs.split(","))), "output": _labels(output)}
    struct = _STRUCT.fullmatch(attr.text)
    if layouts := struct and _LAYOUTS.fullmatch(struct[2].replace(" ", "")):
        words = (re.findall(r"\w+", each) for each in layouts.groups())
        return dict(zip(_OF_LAYOUTS, ([int(w) if w.isdigit() else w for w in x] for x in words)))
    with suppress(SaturateError):
        if (text := f"{{{struct[2]}}}" if struct else attr.text).startswith("{"):
            return {key: attributes.decode(x.value) for key, x in Attr(text).entries.items()}
    return None


def _labels(text: str) -> list[str]:
    return re.findall(r"\.\.\.|\S", text)


def changed(op: OpDef, name: str, old: Attr | None, new: Fields) -> Attr:
    """`old`, or else the attribute's default, with new values for some fields."""
    default = op.attrs[name].default if name in op.attrs else None
    bases = [attr for attr in (default, old) if attr]
    fields = {key: x for attr in bases for key, x in (read(name, attr) or {}).items()} | new
    struct = _STRUCT.fullmatch(bases[-1].text) if bases else None
    try:
        if name == _EQUATION:
            return Attr.of(_equation(*map(deeply_plain, (fields["inputs"], fields["output"]))))
        if not struct:
            return _dictionary(fields, bases)
        if _LAYOUTS.fullmatch(struct[2].replace(" ", "")):
            body = "{}x{}->{}".format(*(spell(fields[key], nested=True) for key in _OF_LAYOUTS))
        else:  # MLIR leaves out an empty list
            given = ((key, x) for key, x in fields.items() if x != [])
            body = ", ".join(f"{key} = {_literal(x)}" for key, x in given)
        return Attr(Attr(f"{struct[1]}<{body}>").key)
    except (LookupError, TypeError, SaturateError):
        listed = ", ".join(f"{key} = {show(x)}" for key, x in fields.items())
        raise Unknown(f"there is no `{name}` with {listed}", "type") from None


def _equation(inputs: list[list[Any]], output: list[Any]) -> str:
    """Labels are renamed in the order in which they occur, so that equal products meet."""
    names = dict.fromkeys(label for labels in inputs for label in labels)
    letters = {label: ascii_letters[i] for i, label in enumerate(names)} | {ELLIPSIS: ELLIPSIS}
    *left, right = ("".join(map(letters.__getitem__, labels)) for labels in (*inputs, output))
    return f"{','.join(left)}->{right}"


def _dictionary(fields: Mapping[str, Any], bases: list[Attr]) -> Attr:
    """A field that keeps its value keeps its type."""
    old = {key: x for attr in bases if attr.text[0] == "{" for key, x in attr.entries.items()}
    kept = {key: x for key, x in old.items() if attributes.decode(x.value) == fields[key]}
    return Attr.of({key: kept.get(key) or attributes.encode(x, "any") for key, x in fields.items()})


def _literal(value: Any) -> str:
    return Attr.of(value).text if isinstance(value, str) else spell(value, nested=True)


def spell(value: Any, nested: bool = False) -> str:
    """In MLIR's syntax, without types. A list has brackets only if it is `nested`."""
    value = deeply_plain(value)
    if isinstance(value, list):
        items = ", ".join(spell(item, nested=True) for item in value)
        return f"[{items}]" if nested else items
    if isinstance(value, float):
        return Attr.of(value, "f64").text.removesuffix(" : f64")
    return str(value).lower() if isinstance(value, bool) else getattr(value, "text", str(value))
