"""The reader's fast path, for ops that stand on one line.

The lines of a real program repeat, but for their values' names and their locations. So the first
line of each kind is parsed in full and leaves a template, which the others only fill in.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, NamedTuple

from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.scanner import SPACE
from saturate.ir.structure import Op, Value, type_of, wrap_in_island
from saturate.ir.types import Type

if TYPE_CHECKING:
    from saturate.ir.op_reader import OpReader

# The length is bounded so that a program on one long line is not scanned again for each op.
# What follows must begin another op, since a line break does not end this one.
_LINE = re.compile(
    rf'{SPACE}(?!%[^=#\n]*+#)([^\n]{{1,2000}}+)\n(?={SPACE}()(?:[%"}}^]|tf_|return|func\.))'
)
_VALUE = re.compile(r"(%[A-Za-z0-9_$.#-]++)")
_GROUP_SIZE = re.compile(r"%[^\s,:]+\s*(?::\s*(\d+))?")
_WRAPS = re.compile(r'[^"{]*tf_executor\.island[^"{]* wraps "')


class _Template(NamedTuple):
    name: str
    attrs: Attrs
    uses: list[Type]
    results: list[Type]
    definitions: int
    """How many of the line's names stand before its `=`."""
    groups: list[int] | None
    """How many results each of those names, unless it is one for all."""
    controls: int | None
    """How many of the uses belong to an island that wraps the op. None without one."""


class FamiliarLines:
    def __init__(self, reader: OpReader) -> None:
        self._reader = reader
        self._templates: dict[str, _Template] = {}

    def read(self, values: dict[str, Value], ops: list[Op]) -> re.Match[str] | None:
        """Add ops up to the first line that is new or wrong, and give that line."""
        reader, text = self._reader, self._reader.text
        find, named = self._templates.get, values.__getitem__
        while line := _LINE.match(text, reader.pos):
            head, located, _ = line[1].partition(" loc(")
            pieces = _VALUE.split(head)
            template = find("\n".join(pieces[::2]))
            if template is None:
                break
            name, attrs, types, results, definitions, groups, controls = template
            try:
                uses = [*map(named, pieces[2 * definitions + 1 :: 2])]
            except KeyError:
                break
            if [*map(type_of, uses)] != types:
                break
            start, loc = line.start(1), None
            if located:
                reader.pos = start + len(head)
                loc = reader.location()
                if reader.pos != line.end(1):
                    reader.pos = start
                    break
            if controls is None:
                op = Op(name, uses, results, attrs, (), (), loc, start)
            else:
                op = Op(name, uses[controls:], results, attrs, (), (), loc, start + head.find('"'))
                op = wrap_in_island(op, uses[:controls], start)
            names = pieces[1 : 2 * definitions : 2]
            if groups:
                reader.define_groups([(each, start) for each in names], groups, op.results)
            else:
                for each, value in zip(names, op.results):
                    if values.setdefault(each, value) is not value:
                        reader.fail(f"{each} is defined twice", start)
            if loc:
                reader.located += op.walk()
            ops.append(op)
            reader.pos = line.start(2)
        return line

    def learn(self, line: re.Match[str], op: Op) -> None:
        """Note the op that the reader has just parsed, if it is all and only what `line` holds."""
        text = line[1]
        if self._reader.skip() != line.start(2) or op.offset != line.start(1) or "//" in text:
            return
        head, located, _ = text.partition(" loc(")
        if text.count("loc(") != bool(op.loc) or bool(located) != bool(op.loc):
            return
        inner, controls = op, None
        if op.regions and _WRAPS.match(head) and op.attrs is NO_ATTRS:
            inner, controls = op.body.ops[0], len(op.operands)
        if inner.regions or inner.successors:
            return
        uses = inner.operands if controls is None else op.operands + inner.operands
        if not uses and '"(' not in head:  # `return`, say, could have operands on the next line
            return
        defined = _GROUP_SIZE.findall(head.partition("=")[0]) if head.startswith("%") else []
        groups = [int(size or 1) for size in defined]
        pieces = _VALUE.split(head)
        if len(pieces) // 2 == len(groups) + len(uses):  # else a name stands in a string
            self._templates["\n".join(pieces[::2])] = _Template(
                inner.name,
                inner.attrs,
                [*map(type_of, uses)],
                [*map(type_of, inner.results)],
                len(groups),
                groups if sum(groups) > len(groups) else None,
                controls,
            )
