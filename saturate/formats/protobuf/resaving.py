"""A new saver and checkpoint, for the variables and tables that a graph still has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.saver_pb2 import SaverDef

from saturate.formats.protobuf.checkpoint import VARIABLE_NODES, prefix_in, readers_of, restored
from saturate.formats.protobuf.naming import Names

MUTABLE_TABLES = ("MutableHashTableV2", "MutableHashTableOfTensorsV2", "MutableDenseHashTableV2")


def resave(old: MetaGraphDef, source: Path, new: MetaGraphDef, folder: Path) -> None:
    """Changes `new`, whose state is to be what a loader of `old` restores from `source`."""
    nodes = [n for n in new.graph_def.node if n.op in VARIABLE_NODES or n.op in MUTABLE_TABLES]
    if not nodes or not old.saver_def.restore_op_name:
        return
    with restored(old, source) as session:
        ops = [session.graph.get_operation_by_name(node.name) for node in nodes]
        is_set = session.run(
            {op.name: readers_of(op)[0] for op in ops if op.type in VARIABLE_NODES}
        )
        if not (names := [op.name for op in ops if is_set.get(op.name, True)]):
            return
        saver = _saver(names, "save")
        session.run(saver.save_tensor_name, {saver.filename_tensor_name: prefix_in(folder)})
    taken = Names(node.name.partition("/")[0] for node in new.graph_def.node)
    with tf.Graph().as_default() as graph:
        tf.graph_util.import_graph_def(new.graph_def, name="")
        known = {op.name for op in graph.get_operations()}
        new.saver_def.CopyFrom(_saver(names, taken.fresh("save")))
    new.graph_def.node.extend(op.node_def for op in graph.get_operations() if op.name not in known)


def _saver(names: Sequence[str], scope: str) -> SaverDef:
    """In the default graph. Each tensor is saved under the name of its node."""
    ops = list(map(tf.compat.v1.get_default_graph().get_operation_by_name, names))
    with tf.name_scope(scope):
        prefix = tf.compat.v1.placeholder_with_default("model", (), "prefix")
        saved = dict(item for op in ops for item in _contents(op))
        slices, dtypes = [""] * len(saved), [x.dtype for x in saved.values()]
        how: dict[str, Any] = {
            "prefix": prefix,
            "tensor_names": [*saved],
            "shape_and_slices": slices,
        }
        with tf.control_dependencies([tf.raw_ops.SaveV2(**how, tensors=[*saved.values()])]):
            done = tf.identity(prefix, "done")
        values = iter(tf.raw_ops.RestoreV2(**how, dtypes=[each.base_dtype for each in dtypes]))
        restore = tf.group([_filling(op, values) for op in ops], name="restore")
    return SaverDef(
        filename_tensor_name=prefix.name,
        save_tensor_name=done.name,
        restore_op_name=restore.name,
        version=SaverDef.V2,
    )


def _contents(op: Any) -> Iterator[tuple[str, Any]]:
    if op.type in VARIABLE_NODES:
        yield op.name, readers_of(op)[1]
        return
    keys, values = (op.get_attr(name) for name in ("key_dtype", "value_dtype"))
    parts = tf.raw_ops.LookupTableExportV2(table_handle=op.outputs[0], Tkeys=keys, Tvalues=values)
    yield from zip((f"{op.name}-keys", f"{op.name}-values"), parts)


def _filling(op: Any, values: Iterator[Any]) -> Any:
    handle, first = op.outputs[0], next(values)
    if op.type in MUTABLE_TABLES:
        return tf.raw_ops.LookupTableImportV2(table_handle=handle, keys=first, values=next(values))
    if op.type == "VarHandleOp":
        return tf.raw_ops.AssignVariableOp(resource=handle, value=first)
    return tf.raw_ops.Assign(ref=handle, value=first, validate_shape=False)
