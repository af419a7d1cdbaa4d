"""From a module to MLIR text, laid out and named as TensorFlow prints it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from saturate.ir.attribute_reader import dictionary_text
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.names import Names
from saturate.ir.registered import registered_ops
from saturate.ir.scanner import quote
from saturate.ir.structure import Block, Op, Region, Value, type_of
from saturate.ir.syntax import PRINTERS
from saturate.ir.types import function_type

if TYPE_CHECKING:
    from saturate.ir.core import Module


def print_module(module: Module, generic: bool = False, locations: bool = False) -> str:
    printer = Printer(generic, locations)
    text = printer.op(module.op) + "\n"
    return f"{text}\n{module.trailer}\n" if module.trailer else text


class Printer:
    def __init__(self, generic: bool, locations: bool) -> None:
        self.owner = "builtin.module"
        """The name of the op whose region is being printed."""
        self.locations = locations
        self._names = Names(descriptive=not generic)
        self._name_of = self._names.of.__getitem__
        self._custom = {} if generic else PRINTERS
        self._labels: dict[Block, str] = {}
        self._indent = ""
        self._spelled: dict[tuple[object, ...], tuple[str, str, str]] = {}

    def op(self, op: Op) -> str:
        custom = self._custom.get(op.name)
        text = (custom and custom(self, op)) or self.generic(op)
        if self.locations and op.loc:
            text += f" loc({op.loc})"
        return self._names.definitions.pop(op, "") + text

    def generic(self, op: Op) -> str:
        """The op without its results' names and its location."""
        key = (op.name, op.attrs, len(op.results), *map(type_of, op.operands + op.results))
        spelled = self._spelled.get(key)
        if spelled is None:
            spelled = self._spelled[key] = _spell(op)
        name, properties, rest = spelled
        if op.successors:
            properties = f"[{', '.join(map(self.label, op.successors))}]{properties}"
        if op.regions:
            properties += f" ({', '.join([self.region(op, region) for region in op.regions])})"
        return f"{name}({self.values(op.operands)}){properties}{rest}"

    def generic_within(self, island: Op) -> str:
        """The island's first op. Its results are not shown, but they do use up numbers."""
        scope = self._names.enter(island.regions[0])
        text = self.generic(island.body.ops[0])
        self._names.leave(scope)
        return text

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self._name_of, values))

    def typed_values(self, values: Sequence[Value]) -> str:
        """` %a, %b : i32, f32`, or nothing."""
        types = ", ".join([value.type.text for value in values])
        return f" {self.values(values)} : {types}" if values else ""

    def label(self, block: Block) -> str:
        return self._labels[block]

    @staticmethod
    def attributes(attrs: Attrs, *hidden: str, keyword: str = "") -> str:
        """` {a = 1}`, or nothing."""
        shown = attrs.without(*hidden) if hidden else attrs
        return "" if shown is NO_ATTRS else f"{keyword} {shown.text}"

    @staticmethod
    def signature(op: Op) -> str:
        return function_type([*map(type_of, op.operands)], [*map(type_of, op.results)]).text

    def region(self, op: Op, region: Region, entry_label: bool = True) -> str:
        """Without `entry_label`, the op's own syntax shows the entry block's arguments."""
        scope = self._names.enter(region)
        owner, indent = self.owner, self._indent
        self.owner, self._indent = op.name, indent + "  "
        notes = self._label_blocks(region) if len(region) > 1 else {}
        lines = ["{"]
        for index, block in enumerate(region):
            if index or (entry_label and (block.args or not block.ops)):
                arguments = ", ".join(f"{self.values([a])}: {a.type.text}" for a in block.args)
                header = f"^bb{index}({arguments}):" if arguments else f"^bb{index}:"
                lines.append(indent + header + notes.get(block, ""))
            lines += [self._indent + self.op(inner) for inner in block.ops]
        lines.append(indent + "}")
        self.owner, self._indent = owner, indent
        self._names.leave(scope)
        return "\n".join(lines)

    def _label_blocks(self, region: Region) -> dict[Block, str]:
        """Gives the comment on each block's predecessors."""
        sources: dict[Block, list[str]] = {block: [] for block in region}
        for index, block in enumerate(region):
            self._labels[block] = f"^bb{index}"
            for successor in block.ops[-1].successors if block.ops else ():
                sources[successor].append(f"^bb{index}")
        notes = {0: "no predecessors", 1: "pred: "}
        return {
            block: f"  // {notes.get(len(labels), f'{len(labels)} preds: ')}{', '.join(labels)}"
            for block, labels in sources.items()
            if block is not region[0]
        }


def _spell(op: Op) -> tuple[str, str, str]:
    """The name, the properties, and what follows the regions."""
    registered = registered_ops().get(op.name)
    inherent = registered.properties if registered else op.attrs.properties
    properties = {name: attr.text for name, attr in op.attrs.items() if name in inherent}
    return (
        quote(op.name),
        f" <{dictionary_text(properties)}>" if properties else "",
        f"{Printer.attributes(op.attrs, *properties)} : {Printer.signature(op)}",
    )
