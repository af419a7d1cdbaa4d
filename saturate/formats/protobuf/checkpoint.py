"""A SavedModel's variables, moved from its checkpoint into its graph so that it runs on its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from saturate.errors import SaturateError

VARIABLES = ("VarHandleOp", "Variable", "VariableV2")


def read_variables(
    meta_graph: MetaGraphDef, folder: Path, names: Collection[str]
) -> dict[str, Any]:
    """The values of those variable nodes that the model's saver restores."""
    saver = meta_graph.saver_def
    if not names or not saver.restore_op_name:
        return {}
    config = tf.compat.v1.ConfigProto(allow_soft_placement=True)
    try:
        with tf.Graph().as_default() as graph, tf.compat.v1.Session(config=config) as session:
            tf.graph_util.import_graph_def(meta_graph.graph_def, name="")
            readers = {name: _reader(graph.get_operation_by_name(name)) for name in sorted(names)}
            prefix = str(folder / "variables" / "variables")
            session.run(saver.restore_op_name, {saver.filename_tensor_name: prefix})
            restored = session.run({name: is_set for name, (is_set, _) in readers.items()})
            values: dict[str, Any] = session.run(
                {name: value for name, (_, value) in readers.items() if restored[name]}
            )
            return values
    except (tf.errors.OpError, ValueError) as error:
        reason = str(getattr(error, "message", error)).strip().splitlines()
        raise SaturateError(f"cannot restore its variables: {' '.join(reason[-3:])}") from None


def _reader(variable: Any) -> tuple[Any, Any]:
    """Tensors for whether the variable is set, and for its value."""
    handle = variable.outputs[0]
    if variable.type != "VarHandleOp":
        return tf.raw_ops.IsVariableInitialized(ref=handle), handle
    value = tf.raw_ops.ReadVariableOp(resource=handle, dtype=variable.get_attr("dtype"))
    return tf.raw_ops.VarIsInitializedOp(resource=handle), value


def with_values(graph_def: GraphDef, values: Mapping[str, Any]) -> GraphDef:
    """A copy in which each of the variables is assigned its value before any use."""
    result = GraphDef()
    result.CopyFrom(graph_def)
    for user in [node for node in result.node if node.name in values]:
        name, dtype = user.name, user.attr["dtype"].type
        variable = result.node.add()
        variable.CopyFrom(user)
        variable.name = f"{name}/restored/variable"
        value = result.node.add(name=f"{name}/restored/value", op="Const")
        value.attr["dtype"].type = dtype
        value.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(values[name], dtype))
        user.Clear()
        user.name = name
        if variable.op == "VarHandleOp":
            assign = result.node.add(name=f"{name}/restored/assign", op="AssignVariableOp")
            assign.attr["dtype"].type = dtype
            user.op, user.attr["T"].type = "Identity", tf.resource.as_datatype_enum
            user.input.extend([variable.name, f"^{assign.name}"])
        else:
            assign = user
            user.op, user.attr["T"].type = "Assign", dtype
        assign.input.extend([variable.name, value.name])
    return result
