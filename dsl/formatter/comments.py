"""Hands out a file's comments in order: each goes to the first line break after it."""

from __future__ import annotations

from collections import deque

from dsl import tree
from dsl.formatter.layout import HARD, Break, Comment, Doc


class Comments:
    def __init__(self, file: tree.File) -> None:
        self._text, self._pending = file.text, deque(file.comments)

    def before(self, position: int) -> list[Doc]:
        """A `HARD` break must follow, unless there are none."""
        parts: list[Doc] = []
        for comment in self._take(position):
            stays_on_line = self._is_trailing(comment) and not parts
            parts.append(Comment(f" {comment.text}") if stays_on_line else [HARD, comment.text])
        return parts

    def at_break(self, kind: Break, position: int) -> list[Doc]:
        """The comments before `position`, then the break."""
        comments = self.before(position)
        return [comments, HARD if comments else kind]

    def between(self, start: int, end: int, must_part: bool) -> Doc:
        """From the end of a declaration to the start of the next, with single blank lines kept."""
        # One that is left from inside the declaration must not become the doc of the next.
        comments = [c._replace(text="// " + c.text.lstrip("/ ")) for c in self._take(start)]
        comments += self._take(end)
        parts: list[Doc] = []
        if comments and self._is_trailing(comments[0]):
            parts.append(Comment(f" {comments[0].text}"))
            start = max(start, comments.pop(0).span[1])
        for text, (first, last) in [*comments, ("", (end, end))]:
            is_parted = must_part or self._text.count("\n", start, first) > 1
            parts += [HARD] * (1 + is_parted) + [text]
            start, must_part = max(start, last), False
        return parts

    def _take(self, before: int) -> list[tree.Comment]:
        taken = []
        while self._pending and self._pending[0].span[0] < before:
            taken.append(self._pending.popleft())
        return taken

    def _is_trailing(self, comment: tree.Comment) -> bool:
        start = comment.span[0]
        return bool(self._text[self._text.rfind("\n", 0, start) + 1 : start].strip())
