"""Variables that are only read, as constants.

A handle may travel through calls, branches and loops. So the values that can hold the same handle
are found first, and all of them then carry the contents in its place.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import reduce

import numpy as np

from saturate.analysis.dataflow import ENTER, EXIT, GRAPH, ISLAND, MERGE, SINK, SWITCHES
from saturate.analysis.resources import full_name, is_handle
from saturate.ir.attributes import NO_ATTRS, Attrs
from saturate.ir.core import TERMINATORS, Block, Module, Op, Value
from saturate.ir.functions import is_private, update_signature
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import Constant, join_shapes
from saturate.ops.primitives import Array
from saturate.ops.table import BUILTIN, EffectKind
from saturate.ops.traits import BRANCHES, CALLS, LOOPS, REGION_BRANCHES, VARIABLES, callees, tf_ops
from saturate.topology import reachable
from saturate.transforms.graphs import blocks_in

_PASS_ON = tf_ops("Cast Identity IdentityN Snapshot") | {ENTER, EXIT}
_READS = {
    "tf.ReadVariableOp": "tf.Identity",
    "tf.ResourceGather": "tf.GatherV2",
    "tf.ResourceGatherNd": "tf.GatherNd",
    "tf.VariableShape": "tf.Shape",
    "tf.VarIsInitializedOp": "tf.Const",
    "tf.IsVariableInitialized": "tf.Const",
}
_RUN_PYTHON = tf_ops("EagerPyFunc PyFunc")
"""They can write any variable, without its handle."""
_OF_HANDLES = ("_read_only_resource_inputs", "output_shapes", "_output_shapes", "_class")

_Rows = Iterator[Sequence[Sequence[Value]]]


class _Flows:
    """Groups of values that may hold the same handle."""

    def __init__(self, module: Module) -> None:
        self._functions = module.functions
        self._links: dict[Value, list[Value]] = {}
        self.escaped: set[Value] = set()
        """Those that are written, or that come from or go to where they cannot be followed."""
        self.variables: dict[Value, str] = {}
        self.runs_python = False
        for op in module.op.walk():
            self._note(op)

    def _note(self, op: Op) -> None:
        self.runs_python |= op.name in _RUN_PYTHON
        if op.name in VARIABLES and (name := full_name(op)):
            self.variables[op.results[0]] = name
        elif op.name == "func.func":
            for block in () if is_private(op) else op.regions[0]:
                self.escaped.update(block.args, block.ops[-1].operands if block.ops else ())
        elif not (op.name in TERMINATORS or op.name in _READS or self._link(op)):
            self.escaped.update(op.results, filter(_may_change(op), op.operands))
        if op.successors:
            self.escaped.update(op.operands, *(block.args for block in op.successors))

    def _link(self, op: Op) -> bool:
        """False if it is not an op that only passes handles on."""
        if not any(map(is_handle, (*op.operands, *op.results))):
            return True
        rows = list(self._rows(op))
        for values in (values for row in rows for values in zip(*row)):
            handles = list(filter(is_handle, values))
            for value in handles:
                self._links.setdefault(value, []).extend(handles)
        return bool(rows) or op.name == "tf_executor.NextIteration.Source"

    def _rows(self, op: Op) -> _Rows:
        """Lists whose values, position by position, may be the same."""
        name, operands, results = op.name, op.operands, op.results
        if name in _PASS_ON:
            yield operands, results
        elif name in SWITCHES:
            yield [operands[:1], *([each] for each in results)]
        elif name == MERGE:
            yield [results[:1], *([each] for each in operands)]
        elif name == SINK and (source := operands[0].op):
            yield operands[1:2], source.results
        elif (blocks := self._blocks(op)) and name in (*LOOPS, "tf.WhileRegion"):
            test, body = blocks
            yield operands, results, test.args, body.args, body.ops[-1].operands
            yield test.args, test.ops[-1].operands[1:]
        elif blocks and name in (*CALLS, *BRANCHES, *REGION_BRANCHES, GRAPH, ISLAND):
            yield [operands[name in BRANCHES :], *(block.args for block in blocks)]
            yield [results, *(block.ops[-1].operands for block in blocks)]

    def _blocks(self, op: Op) -> list[Block]:
        """Its bodies, if each is one block that is at hand."""
        named = [self._functions.get(name) for name in callees(op)]
        regions = op.regions or [each.regions[0] if each else [] for each in named]
        return [region[0] for region in regions] if all(len(r) == 1 for r in regions) else []

    def groups(self) -> Iterator[Collection[Value]]:
        seen: set[Value] = set()
        for value in self.variables:
            if value not in seen:
                seen.update(group := reachable([value], lambda each: self._links.get(each, ())))
                yield group


def _may_change(op: Op) -> Callable[[Value], bool]:
    """Which of an op's operands it may write. One that takes no ref reads those it is given."""
    definition = BUILTIN.lookup(op.name)
    reads_refs = definition and not any(arg.ref for arg in definition.inputs)
    is_plain = reads_refs and definition and definition.effect is not EffectKind.BODY
    return lambda value: value.type.is_resource or not is_plain


def written_variables(modules: Iterable[Module]) -> set[str]:
    """By shared name, all that may be."""
    names: set[str] = set()
    for flows in map(_Flows, modules):
        for group in flows.groups():
            if flows.runs_python or not flows.escaped.isdisjoint(group):
                names.update(flows.variables[each] for each in group if each in flows.variables)
    return names


def freeze(module: Module, contents: Mapping[str, Array]) -> Module:
    """A copy with constants for these variables, none of which may be written."""
    module = module.copy()
    flows, frozen = _Flows(module), dict[Value, Type]()
    for group in flows.groups():
        handles = {value: flows.variables[value] for value in group if value in flows.variables}
        arrays = [contents[name] for name in handles.values() if name in contents]
        if len(arrays) == len(handles) and len({x.dtype for x in arrays}) == 1:
            shape = reduce(join_shapes, (x.shape for x in arrays))
            frozen |= dict.fromkeys(group, tensor(dtypes.from_numpy(arrays[0].dtype), shape))
    for block in blocks_in(module.op):
        block.ops = [
            new for op in block.ops for new in _without_handles(op, frozen, flows, contents)
        ]
    for value, type in frozen.items():
        value.type = value.type if value in flows.variables else type
    for function in module.functions.values():
        blocks = function.regions[0]
        if len(blocks) == 1 and any(
            v in frozen for v in blocks[0].args + blocks[0].ops[-1].operands
        ):
            update_signature(function)
            function.attrs = function.attrs.without("tf._input_shapes")
    return module


def _without_handles(
    op: Op, frozen: Mapping[Value, Type], flows: _Flows, contents: Mapping[str, Array]
) -> list[Op]:
    """Changes `op`, and returns it after any op that it has come to need."""
    if op.results and op.results[0] in frozen and op.results[0] in flows.variables:
        _make_constant(op, contents[flows.variables[op.results[0]]])
    elif op.name in _READS and op.operands[0] in frozen:
        op.name, op.attrs = _READS[op.name], op.attrs.without("dtype", "validate_indices", "_class")
        if op.name == "tf.Const":
            _make_constant(op, np.asarray(True))
        elif op.name == "tf.GatherV2":
            axis = Op("tf.Const", (), [tensor("i32", ())], NO_ATTRS, loc=op.loc)
            _make_constant(axis, np.asarray(op.attrs.value("batch_dims", 0), np.int32))
            op.operands += axis.results
            return [axis, op]
    elif any(value in frozen for value in op.operands):
        op.attrs = op.attrs.without(*_OF_HANDLES)
    return [op]


def _make_constant(op: Op, value: Array) -> None:
    constant = Constant.from_array(value)
    op.name, op.operands, op.attrs = "tf.Const", [], Attrs({"value": constant.attr}, ["value"])
    op.results[0].type = constant.type
