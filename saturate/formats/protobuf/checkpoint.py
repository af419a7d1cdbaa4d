"""A SavedModel's variables, read from its checkpoint, and moved into its graph to run it."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph

from saturate.errors import SaturateError
from saturate.formats.calls import file_differences, unlike
from saturate.formats.state import digest
from saturate.ops.primitives import Array
from saturate.ops.traits import VARIABLES

VARIABLE_NODES = {name.removeprefix("tf.") for name in VARIABLES}
_OBJECTS = "_CHECKPOINTABLE_OBJECT_GRAPH"
_VALUE = "VARIABLE_VALUE"


def as_array(value: Any) -> Array:
    return np.asarray(value, object if isinstance(value, bytes) else None)


def read_variables(
    meta_graph: MetaGraphDef, folder: Path, names: Collection[str]
) -> dict[str, Array]:
    """The values of those variable nodes that the model's saver restores."""
    if not names or not meta_graph.saver_def.restore_op_name:
        return {}
    with restored(meta_graph, folder) as session:
        readers = {n: readers_of(session.graph.get_operation_by_name(n)) for n in sorted(names)}
        is_set = session.run({name: flag for name, (flag, _) in readers.items()})
        values = session.run({name: x for name, (_, x) in readers.items() if is_set[name]})
        return {name: as_array(value) for name, value in values.items()}


@contextmanager
def restored(meta_graph: MetaGraphDef, folder: Path) -> Iterator[Any]:
    """A session in which the model's saver has read the checkpoint. Its graph is the default."""
    saver, config = meta_graph.saver_def, tf.compat.v1.ConfigProto(allow_soft_placement=True)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    try:
        with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
            tf.graph_util.import_graph_def(meta_graph.graph_def, name="")
            session.run(saver.restore_op_name, {saver.filename_tensor_name: prefix_in(folder)})
            yield session
    except (tf.errors.OpError, ValueError) as error:
        reason = str(getattr(error, "message", error)).strip().splitlines()
        raise SaturateError(f"cannot restore its variables: {' '.join(reason[-3:])}") from None


def prefix_in(folder: Path) -> str:
    return str(folder / "variables" / "variables")


def read_objects(folder: Path, objects: Collection[int]) -> dict[int, Array]:
    """The values of variables, by their numbers in the object graph."""
    if not objects:
        return {}
    try:
        reader = tf.train.load_checkpoint(prefix_in(folder))
        nodes = TrackableObjectGraph.FromString(reader.get_tensor(_OBJECTS)).nodes
        saved = ((i, a) for i in objects if i < len(nodes) for a in nodes[i].attributes)
        keys = {i: a.checkpoint_key for i, a in saved if a.name == _VALUE}
        return {index: as_array(reader.get_tensor(key)) for index, key in keys.items()}
    except (tf.errors.OpError, ValueError) as error:
        raise SaturateError(f"cannot restore its variables: {error}") from None


def checkpoint_difference(a: Path, b: Path) -> list[str]:
    """Why the checkpoints of two SavedModels may not hold the same, variables aside."""
    if not file_differences(a / "variables", b / "variables", "the file"):
        return []
    try:
        return unlike(_entries(a), _entries(b))
    except (tf.errors.OpError, ValueError, RuntimeError):
        return ["the checkpoints differ, and one cannot be read in full"]


def _entries(folder: Path) -> dict[str, object]:
    reader = tf.train.load_checkpoint(prefix_in(folder))
    keys = sorted(reader.get_variable_to_dtype_map().keys() - {_OBJECTS})
    keys = [key for key in keys if not key.endswith(f"/{_VALUE}")]
    return {f"the checkpoint's {key}": digest(as_array(reader.get_tensor(key))) for key in keys}


def readers_of(variable: Any) -> tuple[Any, Any]:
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
