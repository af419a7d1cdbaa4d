"""Reads ops in generic form, and the values, blocks and regions that all forms share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from saturate.ir.attribute_reader import AttributeReader
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.lines import FamiliarLines
from saturate.ir.registered import registered_ops
from saturate.ir.scanner import IDENTIFIER, SPACE, STRING
from saturate.ir.structure import MAX_REGION_DEPTH, Block, Op, Region, Value
from saturate.ir.syntax import READERS, SHORT_NAMES
from saturate.ir.types import Type

_NAME = r"[A-Za-z0-9_$.-]++"
_USE = re.compile(rf"%{_NAME}(?:#[0-9]++)?")
_DEFINITION = re.compile(rf"(%{_NAME})(?:{SPACE}:{SPACE}([0-9]{{1,9}}))?")
_ARGUMENT = re.compile(rf"%{_NAME}")
_LABEL = re.compile(rf"\^{_NAME}")
_OP_NAME = re.compile(IDENTIFIER)
_FLAT_DICTIONARY = re.compile(rf'\{{[^{{}}"/]*+(?>(?:{STRING}[^{{}}"/]*+)*)\}}')
_LOCATION = re.compile(rf"loc{SPACE}(?=\()")
_LONGEST_CACHED = 2000
_ISOLATED = ("builtin.module", "func.func", "tfr.func")

HOW_TO_GO_GENERIC = (
    "print the file in generic form: `tf-opt --mlir-print-op-generic` (or mlir-opt, "
    "stablehlo-opt), or in Python `module.operation.get_asm(print_generic_op_form=True)`"
)


class Use(NamedTuple):
    """A value's name, read before its type is known."""

    name: str
    offset: int


class OpReader(AttributeReader):
    def __init__(self, text: str, path: str) -> None:
        super().__init__(text, path)
        self.located: list[Op] = []
        """Ops whose locations may name aliases that are defined further down."""
        self._values: dict[str, Value] = {}  # in order of definition, so that scopes can be popped
        self._early_uses: list[tuple[Use, Value]] = []
        self._stand_ins: dict[Value, Value] = {}
        self._labels: dict[str, tuple[Block, int]] = {}
        self._regions_open = 0
        self._lines = FamiliarLines(self)
        self._dictionaries: dict[str, Attrs] = {}

    # Values

    def use(self) -> Use:
        found = self.require(_USE, "a value such as %0")
        return Use(found[0], found.start())

    def uses(self) -> list[Use]:
        return self.separated(self.use) if self.peek("%") else []

    def resolve(self, uses: Sequence[Use], types: Sequence[Type]) -> list[Value]:
        if len(uses) != len(types):
            at = uses[0].offset if uses else self.pos - 1
            self.fail(f"there are {len(uses)} operands but {len(types)} operand types", at)
        values = []
        for use, type in zip(uses, types):
            value = self._look_up(use, type)
            if value is None:
                value = Value(type)
                self._early_uses.append((use, value))
            values.append(value)
        return values

    def typed_operands(self) -> list[Value]:
        """`%a, %b : i32, f32`, or nothing."""
        uses = self.uses()
        if not uses:
            return []
        self.expect(":")
        return self.resolve(uses, self.separated(self.type))

    def argument_name(self) -> Use:
        """`%name:`, which a type follows."""
        found = self.require(_ARGUMENT, "an argument such as %arg0")
        self.expect(":")
        return Use(found[0], found.start())

    def _look_up(self, use: Use, type: Type) -> Value | None:
        value = self._values.get(use.name.removesuffix("#0"))
        if value is None and (group := use.name.partition("#")[0]) in self._values:
            self.fail(f"{group} does not have a result {use.name[len(group) :]}", use.offset)
        if value and value.type is not type:
            self.fail(f"{use.name} has type {value.type}, but is used as {type}", use.offset)
        return value

    def _define(self, name: str, at: int, values: Sequence[Value]) -> None:
        if name in self._values:
            self.fail(f"{name} is defined twice", at)
        self._values[name] = values[0]
        if len(values) > 1:
            for index, value in enumerate(values):
                self._values[f"{name}#{index}"] = value

    def define_groups(
        self, names: Sequence[tuple[str, int]], sizes: Sequence[int], results: Sequence[Value]
    ) -> None:
        first = 0
        for (name, at), size in zip(names, sizes):
            self._define(name, at, results[first : first + size])
            first += size

    def settle_early_uses(self, first: int, ops: Sequence[Op] | None) -> None:
        """Link uses to definitions that came after them.

        `ops` are given at the end of an isolated scope, by when every name must be defined.
        """
        unsettled = []
        for use, stand_in in self._early_uses[first:]:
            if value := self._look_up(use, stand_in.type):
                self._stand_ins[stand_in] = value
            elif ops is not None:
                self.fail(f"{use.name} is not defined", use.offset)
            else:
                unsettled.append((use, stand_in))
        self._early_uses[first:] = unsettled
        if ops is not None and self._stand_ins:
            for op in (inner for outer in ops for inner in outer.walk()):
                op.operands = [self._stand_ins.pop(value, value) for value in op.operands]

    # Attributes and locations

    def attributes(self) -> Attrs:
        """A dictionary, if one comes next."""
        if not self.peek("{") or self.peek("{-#"):
            return NO_ATTRS
        flat = _FLAT_DICTIONARY.match(self.text, self.pos, self.pos + _LONGEST_CACHED)
        if flat and flat[0] in self._dictionaries:
            self.pos = flat.end()
            return self._dictionaries[flat[0]]
        attrs = Attrs({name: Attr.parsed(entry) for name, entry in self.entries().items()})
        if flat and flat.end() == self.pos:
            self._dictionaries[flat[0]] = attrs
        return attrs

    def location(self) -> str | None:
        end = self.pos
        if self.match(_LOCATION):
            return self.bracketed()[1:-1].strip() or self.fail("empty location", end)
        self.pos = end
        return None

    # Regions

    def region(self, arguments: Sequence[tuple[Use, Type]] = (), owner: str = "") -> Region:
        self.expect("{")
        if self._regions_open == MAX_REGION_DEPTH:
            self.fail(f"regions may nest at most {MAX_REGION_DEPTH} deep", self.pos - 1)
        self._regions_open += 1
        outer_values, outer_labels = self._values, self._labels
        defined, early = len(outer_values), len(self._early_uses)
        self._labels = {}
        if owner in _ISOLATED:
            self._values = {}

        blocks = []
        if arguments or not self.peek(("^", "}")):
            blocks.append(Block())
            self._add_arguments(blocks[0], arguments)
            self._ops(blocks[0].ops)
        while not self.accept("}"):
            blocks.append(self._labelled_block())
            self._ops(blocks[-1].ops)

        for label, (_, first_use) in self._labels.items():
            if first_use >= 0:
                self.fail(f"block {label} is not defined", first_use)
        if owner in _ISOLATED:
            self.settle_early_uses(early, [op for block in blocks for op in block.ops])
        elif len(self._early_uses) > early:
            self.settle_early_uses(early, None)
        for _ in range(len(outer_values) - defined):
            outer_values.popitem()
        self._values, self._labels = outer_values, outer_labels
        self._regions_open -= 1
        return blocks

    def successor(self) -> Block:
        label = self.require(_LABEL, "a block such as ^bb1")
        if not self._regions_open:
            self.fail(f"block {label[0]} is not defined", label.start())
        return self._labels.setdefault(label[0], (Block(), label.start()))[0]

    def _labelled_block(self) -> Block:
        label = self.require(_LABEL, "'}'")
        block, first_use = self._labels.get(label[0], (Block(), 0))
        if first_use < 0:
            self.fail(f"block {label[0]} is defined twice", label.start())
        self._labels[label[0]] = block, -1
        if self.peek("("):
            self._add_arguments(block, self.enclosed("(", self._block_argument))
        self.expect(":")
        return block

    def _block_argument(self) -> tuple[Use, Type]:
        argument = self.argument_name(), self.type()
        self.location()
        return argument

    def _add_arguments(self, block: Block, arguments: Sequence[tuple[Use, Type]]) -> None:
        for index, (name, type) in enumerate(arguments):
            block.args.append(Value(type, None, index))
            self._define(*name, block.args[-1:])

    # Ops

    def _ops(self, ops: list[Op]) -> None:
        while True:
            line = self._lines.read(self._values, ops)
            if self.peek(("}", "^")) or self.at_end():
                return
            ops.append(self.op())
            if line:
                self._lines.learn(line, ops[-1])

    def op(self) -> Op:
        start = self.skip()
        definitions = []
        if self.peek("%"):
            definitions = self.separated(lambda: self.require(_DEFINITION, "a name such as %0"))
            self.expect("=")
        if self.peek('"'):
            op = self.generic_op()
        else:
            word = self.require(_OP_NAME, "an op")
            name = SHORT_NAMES.get(word[0], word[0])
            if name not in READERS:
                self._refuse_custom_syntax(word)
            op = READERS[name](self, name)
            self._locate(op)
        op.offset = start

        counts = [int(found[2] or 1) for found in definitions]
        if definitions and (sum(counts) != len(op.results) or not all(counts)):
            self.fail(f"'{op.name}' has {len(op.results)} results, not {sum(counts)}", start)
        names = [(found[1], found.start()) for found in definitions]
        self.define_groups(names, counts, op.results)
        return op

    def generic_op(self) -> Op:
        start = self.skip()
        name = self.string().decode(errors="surrogateescape") or self.fail("empty op name", start)
        uses = self.enclosed("(", self.use)
        tail_start = self.pos
        successors = self.enclosed("[", self.successor) if self.peek("[") else ()
        properties = NO_ATTRS
        if self.accept("<"):
            properties = self.attributes()
            self.expect(">")
        regions: list[Region] = []
        if self.accept("("):
            while not regions or self.accept(","):
                regions.append(self.region(owner=name))
            self.expect(")")
        attrs = self.attributes()
        if twice := properties.keys() & attrs.keys():
            self.fail(f"attribute '{min(twice)}' is given twice", tail_start)
        if properties:
            # The printer knows the properties of registered ops. Not recording them makes
            # attributes identical however they were written.
            attrs = Attrs({**attrs, **properties}, () if name in registered_ops() else properties)
        self.expect(":")
        inputs, results = self.signature()
        operands = self.resolve(uses, inputs)
        op = Op(name, operands, results, attrs, regions or (), successors, offset=start)
        self._locate(op)
        return op

    def _locate(self, op: Op) -> None:
        op.loc = self.location() or op.loc
        if op.loc:
            self.located.append(op)

    def _refuse_custom_syntax(self, word: re.Match[str]) -> None:
        if word[0] == "func":
            message = "`func @name` is the syntax of MLIR before 2022"
            self.fail(message, word.start(), "write `func.func @name`")
        if "." not in word[0]:
            self.fail(f"expected an op, found '{word[0][:30]}'", word.start())
        hint = HOW_TO_GO_GENERIC
        if word[0].startswith("tf."):
            hint = f'put the name in quotes: "{word[0]}"(...)'
        self.fail(f"the custom syntax of '{word[0]}' is not supported", word.start(), hint)
