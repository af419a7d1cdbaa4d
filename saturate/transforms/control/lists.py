"""Makes plain tensors of the tensor lists and TensorArrays whose size and elements are static.

A TensorArray's contents take the place of its flow, which TensorFlow threads through its ops.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from saturate.analysis.shapes import Facts, infer_facts
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs, Dense
from saturate.ir.core import Block, Module, Op, Value
from saturate.ir.types import Shape, Type, tensor
from saturate.ops.facts import Fact, subtype
from saturate.ops.table import BUILTIN
from saturate.ops.traits import REGION_FORMS
from saturate.topology import reachable
from saturate.transforms.control.regions import WHILE, YIELD, constant
from saturate.transforms.graphs import blocks_in

_MAKERS = {"tf.TensorListReserve": 0, "tf.TensorListFromTensor": 0, "tf.TensorArrayV3": 1}
"""Each with the result that holds the elements."""
_USERS = {
    # The operands for the elements, the index and the item.
    "tf.TensorListGetItem": (0, 1, None),
    "tf.TensorListGather": (0, 1, None),
    "tf.TensorListStack": (0, None, None),
    "tf.TensorListLength": (0, None, None),
    "tf.TensorListSetItem": (0, 1, 2),
    "tf.TensorArrayReadV3": (2, 1, None),
    "tf.TensorArrayGatherV3": (2, 1, None),
    "tf.TensorArraySizeV3": (1, None, None),
    "tf.TensorArrayWriteV3": (3, 1, 2),
    "tf.TensorArrayScatterV3": (3, 1, 2),
}
_SCATTER, _GROWS = "tf.TensorArrayScatterV3", ("dynamic_size", "resize_if_index_out_of_bounds")


def lists_as_tensors(module: Module) -> None:
    """Any other stays. One list's shape may follow from another's, so this takes several passes."""
    while _Pass(module).run():
        pass


class _Pass:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._users: dict[Value, list[Op]] = defaultdict(list)
        self._links: dict[Value, list[Value]] = defaultdict(list)
        self._blocks = {op: block for block in blocks_in(module.op) for op in block.ops}
        for op in self._blocks:
            for value in op.operands:
                self._users[value].append(op)
            for first, *others in _passed_on(op):
                for other in others:
                    self._links[first].append(other)
                    self._links[other].append(first)
        self._makers = [op for op in self._blocks if op.name in _MAKERS]
        self._facts: Facts = infer_facts(module, BUILTIN) if self._makers else {}

    def run(self) -> bool:
        before: dict[Op, list[Op]] = {}
        for maker in (op for op in self._makers if op not in before):
            values = reachable([maker.results[_MAKERS[maker.name]]], self._links.__getitem__)
            related = (op for value in values for op in (value.op, *self._users[value]) if op)
            ops = list(dict.fromkeys(op for op in related if not _only_passes_on(op)))
            if self._is_plain(values, ops) and (type := self._type(ops)):
                before |= {op: self._rewrite(op, type) for op in ops}
                for value in values:
                    value.type = type
        for block in dict.fromkeys(map(self._blocks.__getitem__, before)):
            block.ops = [new for op in block.ops for new in (*before.get(op, ()), op)]
        return bool(before)

    def _is_plain(self, values: Collection[Value], ops: Sequence[Op]) -> bool:
        """Whether these are all that use the lists, and no array is written by way of two flows."""
        known = (op.name in _MAKERS or op.name in _USERS for op in ops)
        if not all(known) or any(op.attrs.value(name) for op in ops for name in _GROWS):
            return False
        if any(value.op is None and not self._links[value] for value in values):
            return False
        if not all(op.operands[_USERS[op.name][0]] in values for op in ops if op.name in _USERS):
            return False
        arrays = [op for op in ops if op.name == "tf.TensorArrayV3"]
        if not arrays:
            return True
        writes = [op for op in ops if op.name in _USERS and _USERS[op.name][2]]
        flows = {(op.operands[-1], self._blocks[op]) for op in writes}
        is_chain = len(flows) == len(writes) and all(self._users[op.results[0]] for op in writes)
        return is_chain and set(self._users[arrays[0].results[0]]) == set(ops) - {arrays[0]}

    def _type(self, ops: Sequence[Op]) -> Type | None:
        lengths, shapes, dtypes = set[int | None](), set[Shape](), set[str]()
        for op in ops:
            if op.name == "tf.TensorListFromTensor" or op.name == _SCATTER:
                whole = self._fact(op.operands[0 if op.name in _MAKERS else 2]).type
                length, *shape = whole.shape or (None,)
                in_order = op.name in _MAKERS or self._numbers(op.operands[1]) == [
                    *range(length or 0)
                ]
                lengths.add(length if in_order else None)
                item = tensor(whole.dtype, tuple(shape))
            elif op.name == "tf.TensorListReserve":
                lengths.update(self._numbers(op.operands[1]) or [None])
                dims, held = self._numbers(op.operands[0]), subtype(op.results[0].type)
                is_vector = self._fact(op.operands[0]).type.shape != ()
                known = tuple(dims) if dims is not None and is_vector and -1 not in dims else None
                item = tensor(held.dtype if held else "", known)
            elif op.name in _MAKERS:
                lengths.update(self._numbers(op.operands[0]) or [None])
                declared = op.attrs.value("element_shape")
                item = tensor(op.attrs["dtype"].text, declared and declared.dims)
            elif position := _USERS[op.name][2]:
                item = self._fact(op.operands[position]).type
                if not item.is_static:
                    continue
            else:
                continue
            dtypes.update(filter(None, [item.element]))
            shapes.update([item.shape] * item.is_static)
        if not len(lengths) == len(shapes) == len(dtypes) == 1 or None in lengths:
            return None
        return tensor(dtypes.pop(), (lengths.pop(), *(shapes.pop() or ())))

    def _rewrite(self, op: Op, type: Type) -> list[Op]:
        """Changes `op`, and returns the ops that it has come to need."""
        made, name = Block(), op.name

        def add(name: str, operands: Sequence[Value], result: Type) -> Value:
            made.ops.append(Op(name, operands, [result], loc=op.loc, offset=op.offset))
            return made.ops[-1].results[0]

        def numbers(elements: Sequence[int], shape: Shape) -> Value:
            value = add("tf.Const", (), tensor("i32", shape))
            made.ops[-1].attrs = Attrs({"value": Attr.of(Dense.of(value.type, elements))})
            return value

        assert type.shape
        whole, index, item = (
            None if at is None else op.operands[at] for at in _USERS.get(name, [None] * 3)
        )
        op.name, op.attrs = "tf.Identity", NO_ATTRS
        if name == "tf.TensorListFromTensor":
            op.operands = op.operands[:1]
        elif whole is None:
            made.ops.append(constant(0, type))
            op.operands, op.results = made.ops[0].results[:], op.results[-1:]
            op.results[0].index = 0
        elif name in ("tf.TensorListLength", "tf.TensorArraySizeV3"):
            op.operands = [numbers([type.shape[0] or 0], ())]
        elif index is None or name == _SCATTER:
            op.operands = [item or whole]
        elif item is None:
            op.name, op.operands = "tf.GatherV2", [whole, index, numbers([0], ())]
        else:
            row = 1, *(size or 0 for size in type.shape[1:])
            rows = add("tf.Reshape", [item, numbers(row, (len(row),))], tensor(type.dtype, row))
            place = add("tf.Reshape", [index, numbers([1, 1], (2,))], tensor("i32", (1, 1)))
            op.name, op.operands = "tf.TensorScatterUpdate", [whole, place, rows]
        return made.ops

    def _fact(self, value: Value) -> Fact:
        return self._facts.get(value) or Fact(value.type)

    def _numbers(self, value: Value) -> list[int] | None:
        known = self._fact(value).constant
        return list(known.array.reshape(-1).tolist()) if known else None


def _only_passes_on(op: Op) -> bool:
    return op.name in REGION_FORMS or op.name in (YIELD, "tf.Identity")


def _passed_on(op: Op) -> Iterator[Sequence[Value]]:
    """Groups of values that hold the same list, at one time or another."""
    if op.name == "tf.Identity":
        yield *op.operands, *op.results
    elif op.name in _USERS and _USERS[op.name][2]:
        yield op.operands[_USERS[op.name][0]], op.results[0]
    elif op.name in REGION_FORMS:
        blocks = [region[0] for region in op.regions]
        lists = [block.ops[-1].operands for block in blocks]
        if op.name == WHILE:
            lists = [op.operands, lists[1], *(block.args for block in blocks)]
        yield from zip(op.results, *lists)
