"""Fits a document to a width, breaking the outermost groups first, as in Wadler's printer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

INDENT = 2


@dataclass(frozen=True)
class Break:
    """A new line, or else `flat` if the group around it fits on one. None always breaks."""

    flat: str | None


@dataclass(frozen=True)
class Comment:
    """Ends its line, and does not count towards the width. A `Break` must follow."""

    text: str


@dataclass(frozen=True)
class Group:
    content: Doc


@dataclass(frozen=True)
class Indented:
    content: Doc


Doc = Union[str, Break, Comment, Group, Indented, list["Doc"]]  # noqa: UP007  (it is recursive)
SPACE, SOFT, HARD = Break(" "), Break(""), Break(None)

_Item = tuple[int, bool, Doc]
"""The indentation, whether it is laid out flat, and a document."""


def render(doc: Doc, width: int) -> str:
    lines = [""]
    pending: list[_Item] = [(0, False, doc)]
    while pending:
        indent, is_flat, item = pending.pop()
        match item:
            case (str() as text) | Comment(text):
                lines[-1] += text
            case list():
                pending += ((indent, is_flat, part) for part in reversed(item))
            case Indented(content):
                pending.append((indent + INDENT, is_flat, content))
            case Group(content):
                fits = is_flat or _fits(content, pending, width - len(lines[-1]))
                pending.append((indent, fits, content))
            case Break(flat) if is_flat and flat is not None:
                lines[-1] += flat
            case Break():
                lines.append(" " * indent)
    return "\n".join(line.rstrip() for line in lines)


def _fits(content: Doc, rest: list[_Item], room: int) -> bool:
    """Whether `content` laid out flat, and what follows up to a possible break, take no more."""
    following = (item for _, _, item in reversed(rest))
    pending, is_inside = [content], True
    while room >= 0:
        if not pending:
            pending, is_inside = [next(following, HARD)], False
        match pending.pop():
            case str() as text:
                room -= len(text)
            case list() as parts:
                pending += reversed(parts)
            case Group(inner) | Indented(inner):
                pending.append(inner)
            case Break(str() as flat) if is_inside:
                room -= len(flat)
            case _:
                return not is_inside
    return False
