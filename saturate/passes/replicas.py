"""Lowering `tf_device.replicate` and `tf_device.parallel_execute` to an island per branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.clone import clone
from saturate.ir.core import Module, Op, Value
from saturate.ops.table import BUILTIN
from saturate.passes.attributes import parse_device
from saturate.transforms.editor import GraphEditor, graph_editors
from saturate.transforms.graphs import control_of, control_operands, new_island, wrapped_op
from saturate.transforms.split import Edges, split_graph

BRANCH_IDS = "_parallel_execution_ids"
_NEEDS_REPLICA_ID = {
    f"tf.EnqueueTPUEmbedding{kind}TensorBatch" for kind in ("Arbitrary", "Ragged", "Sparse")
}


class _Branches(NamedTuple):
    bodies: list[list[Op]]
    """The ops of each, with its terminator."""
    results: list[tuple[int, int]]
    """For each result of the lowered op, the branch that makes it and its index there."""


def replicate_to_islands(module: Module, legacy_graph_export: bool = True) -> bool:
    """Copy the body of a tf_device.replicate into an island for each replica."""
    return _lower(module, "tf_device.replicate", _replicas, "r", legacy_graph_export)


def parallel_execute_to_islands(module: Module, legacy_graph_export: bool = True) -> bool:
    """Move each region of a tf_device.parallel_execute into an island."""
    return _lower(module, "tf_device.parallel_execute", _regions, "p", legacy_graph_export)


def _lower(
    module: Module, name: str, expand: Callable[[Module, Op], _Branches], prefix: str, legacy: bool
) -> bool:
    """Lower each op called `name` that has an island to itself. True if effects lost order."""
    unordered = False
    groups: Counter[Op] = Counter()
    made: list[Op] = []
    for editor in graph_editors(module, BUILTIN):
        for node in editor.original_nodes:
            op = wrapped_op(node)
            if op is None or op.name != name:
                editor.keep(node)
                continue
            islands = _to_islands(editor, node, expand(module, op), legacy)
            if not legacy:
                unordered |= editor.effect(op) is not None
                _label(islands, op.attrs.value(BRANCH_IDS), f"{prefix}{groups[editor.function]}")
                groups[editor.function] += 1
                made += islands
        editor.finish()
    if several_ops := {island for island in made if len(island.body.ops) > 2}:
        for editor in graph_editors(module, BUILTIN):
            split_graph(editor, Edges.NO_ORDER, several_ops)
    return unordered


def _to_islands(editor: GraphEditor, holder: Op, branches: _Branches, legacy: bool) -> list[Op]:
    op = holder.body.ops[0]
    islands = []
    for *ops, returned in branches.bodies:
        island = new_island(ops, returned.operands, control_operands(holder), op)
        island.body.ops[-1].offset = returned.offset
        # A branch is no more live, and no earlier, than the whole was.
        used = editor.inputs(island)
        late = [v for v in editor.inputs(holder) if v not in used and editor.follows_effects(v)]
        island.operands += [control for value in late for control in editor.after(value)]
        island.operands += editor.pivots(editor.missing_conditions(holder, used))
        editor.keep(island)
        islands.append(island)

    controls = [control_of(island) for island in islands]
    sink = new_island((), (), controls, holder)
    editor.add(sink, if_used=True)
    # Whoever used a result waited for every branch, which matters if that has effects.
    waits = controls if legacy and editor.effect(op) else []
    values = [islands[branch].results[index] for branch, index in branches.results]
    editor.replace(holder, values, waits, [control_of(sink)])
    if legacy:
        for island in islands:
            editor.fetch_if_unused(island, holder)
    return islands


def _label(islands: list[Op], outer_ids: str | None, group: str) -> None:
    """Record which branch each op came from, for whoever puts the effects in order again."""
    for branch, island in enumerate(islands):
        ids = ",".join(filter(None, [outer_ids, f"{group}:{branch}"]))
        for op in island.body.ops:
            op.attrs = op.attrs.updated({BRANCH_IDS: Attr.of(ids)})


def _regions(module: Module, op: Op) -> _Branches:
    bodies = [region[0].ops for region in op.regions]
    results = [(i, index) for i, ops in enumerate(bodies) for index in range(len(ops[-1].operands))]
    return _Branches(bodies, results)


def _replicas(module: Module, op: Op) -> _Branches:
    count, (replicated, _) = op.attrs.value("n"), op.attrs.value("operandSegmentSizes")
    devices = op.attrs.value("devices")
    bodies = []
    for replica in range(count):
        inputs = op.operands[replica:replicated:count] + op.operands[replicated:]
        mapping: dict[Value, Value] = dict(zip(op.body.args, inputs))
        ops = [clone(inner, mapping) for inner in op.body.ops]
        own = None if devices is None else {name: on[replica] for name, on in devices.items()}
        for inner in (nested for top in ops for nested in top.walk()):
            _specialize(module, inner, replica, own)
        bodies.append(ops)
    return _Branches(bodies, [(i % count, i // count) for i in range(len(op.results))])


def _specialize(module: Module, op: Op, replica: int, devices: dict[str, str] | None) -> None:
    """Fill in what an op of the shared body left open about its replica."""
    if op.name in _NEEDS_REPLICA_ID:
        op.attrs = op.attrs.updated({"_xla_replica_id": Attr.of(replica)})
    elif op.name == "tf_device.launch" and devices and op.attrs.value("device") in devices:
        op.attrs = op.attrs.updated({"device": Attr.of(devices[op.attrs.value("device")])})
    elif op.name == "tf._TPUDeviceOrdinalPlaceholder":
        value = Attr(f"dense<{_device_ordinal(module, op, devices)}> : tensor<i64>")
        op.name, op.attrs = "tf.Const", Attrs({"value": value}, properties=["value"])


def _device_ordinal(module: Module, op: Op, devices: dict[str, str] | None) -> int:
    if devices is None:
        problem = "devices attribute is not present in 'tf.device.replicate' op"
    elif (core := f"TPU_REPLICATED_CORE_{op.attrs.value('logical_core', 0)}") not in devices:
        problem = (
            f"requires device ordinal from device {core} to be present in 'tf.device.replicate' op"
        )
    else:
        _, ordinal = parse_device(devices[core]) or ("", None)
        if ordinal is not None:
            return ordinal
        problem = f"device {devices[core]!r} has no ordinal"
    raise module.error(op, f"'{op.name}' op {problem}")
