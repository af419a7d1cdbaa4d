"""Running a graph in a session, and differentiating it with `tf.gradients`."""

from __future__ import annotations

import copy
import gc
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef

from saturate.formats.protobuf.checkpoint import VARIABLE_NODES, as_array, readers_of
from saturate.formats.protobuf.export_graph import ExportedGraph, export_graph
from saturate.formats.protobuf.messages import parse_message
from saturate.formats.protobuf.topology import node_of, nodes_in
from saturate.interpreter.literals import parse_literal
from saturate.ir.reader import parse_module
from saturate.ops import dtypes
from saturate.ops.primitives import Array
from saturate.ops.table import BUILTIN
from saturate.ops.traits import LOOPS
from saturate.runtime.calls import Call, Seen, Setting
from saturate.topology import reachable
from saturate.transforms.control.functions import open_functions

v1 = tf.compat.v1

Loader = Callable[[bool], Callable[[Any], None] | None]
"""Fills the default graph for a run with Grappler or without. Gives what prepares a session."""

_CORNER = 1 << 16
_THREADS = 4  # ops that wait for each other need a thread each


def export_mlir(text: str, function: str) -> ExportedGraph:
    module = parse_module(text)
    if any(op.name.endswith("Region") for op in module.op.walk()):  # a GraphDef has no regions
        pipeline = "tf-region-control-flow-to-functional"
        module = parse_module(tf.mlir.experimental.run_pass_pipeline(text, pipeline))
    if any(op.name in LOOPS for op in module.op.walk()):
        open_functions(module, BUILTIN)  # so that the export adds the counter that gradients need
    return export_graph(module, function)


def open_mlir(text: str, function: str) -> GraphRunner:
    graph_def, inputs, outputs = export_mlir(text, function)
    consumed = {node_of(name) for n in graph_def.node for name in n.input}
    targets = [f"^{n.name}" for n in graph_def.node if n.op == "NoOp" and n.name not in consumed]
    return GraphRunner(_importer(graph_def), inputs, outputs or targets, {})


def open_graph(
    path: Path, inputs: Sequence[str], outputs: Sequence[str], fixed: Mapping[str, str]
) -> GraphRunner:
    graph_def = parse_message(path.read_bytes(), path, GraphDef)
    return GraphRunner(_importer(graph_def), inputs, outputs, fixed)


def _importer(graph_def: GraphDef) -> Loader:
    def load(grappler: bool) -> None:
        chosen = copy.deepcopy(graph_def)
        if not grappler:
            spare_calls(chosen)
        tf.import_graph_def(chosen, name="")

    return load


def session_config(grappler: bool) -> Any:
    config = v1.ConfigProto(allow_soft_placement=True, inter_op_parallelism_threads=_THREADS)
    if not grappler:
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    return config


def spare_calls(graph_def: GraphDef) -> None:
    """A call runs Grappler on its function whatever the session says, unless it is told not to."""
    for node in nodes_in(graph_def.library, graph_def.node):
        if node.op.endswith("PartitionedCall"):
            node.attr["config_proto"].s = session_config(False).SerializeToString()


class GraphRunner:
    is_reusable = True

    def __init__(
        self, load: Loader, inputs: Sequence[str], outputs: Sequence[str], fixed: Mapping[str, str]
    ) -> None:
        self._opened = partial(_Graph, load, inputs, outputs, fixed)
        self._forward = cache(self._opened)

    def _backward(self, grappler: bool) -> _Graph | None:
        """A copy, since differentiating a loop rewrites it."""
        if not self._forward(grappler).is_differentiable():
            return None
        if self._forward(grappler).graph._functions:
            gc.collect()  # the last copy's rewritten functions have the names that these will get
        graph = self._opened(grappler)
        graph.differentiate()
        return graph

    def run(self, calls: Sequence[Call], setting: Setting) -> list[Seen]:
        graph = (self._backward if setting.gradients else self._forward)(setting.grappler)
        if graph is None:
            return [Seen({})] * len(calls)
        with (
            graph.graph.as_default(),
            v1.Session(config=session_config(setting.grappler)) as session,
        ):
            if graph.prepare:
                graph.prepare(session)
            return [seen(graph.call, session, call) for call in calls]


class _Graph:
    """A loaded graph, with nodes added that store and read its variables."""

    def __init__(
        self,
        load: Loader,
        inputs: Sequence[str],
        outputs: Sequence[str],
        fixed: Mapping[str, str],
        grappler: bool,
    ) -> None:
        with tf.Graph().as_default() as self.graph:
            self.prepare = load(grappler)
            self._inputs, self._outputs = (list(map(self._find, n)) for n in (inputs, outputs))
            present = {op.name for op in self.graph.get_operations()}
            fed = {self._find(n): x for n, x in fixed.items() if n.partition(":")[0] in present}
            self._fixed = {tensor: fixed_value(tensor, text) for tensor, text in fed.items()}
            nodes = [op for op in self.graph.get_operations() if op.type in VARIABLE_NODES]
            self._variables = {self._name_of(op): _Variable(op) for op in nodes}
        self._result_count = sum(map(tf.is_tensor, self._outputs))
        self._gradients: dict[str, Any] | None = None

    def _find(self, name: str) -> Any:
        if name.startswith("^"):
            return self.graph.get_operation_by_name(name[1:])
        return self.graph.get_tensor_by_name(name if ":" in name else f"{name}:0")

    def _name_of(self, variable: Any) -> str:
        positions = (f"%arg{i}" for i, x in enumerate(self._inputs) if x.op is variable)
        return next(positions, None) or variable.get_attr("shared_name").decode() or variable.name

    def is_differentiable(self) -> bool:
        """A gradient would race with writes to refs, and needs Python's record of V1 loops.

        It needs that of a V1 cond too, if a handle goes in.
        """
        ends = (y.op for y in self._outputs if tf.is_tensor(y))
        return not any(
            any(argument.is_ref for argument in op.op_def.input_arg if op.type != "RefSwitch")
            or (_needs_record(op) and op._get_control_flow_context() is None)
            for op in reachable(ends, lambda op: [*(x.op for x in op.inputs), *op.control_inputs])
        )

    def differentiate(self) -> None:
        self._gradients = {}
        sources = {f"input {i}": x for i, x in enumerate(self._inputs) if x.dtype.is_floating}
        sources |= {f"variable {n}": v.handle for n, v in self._variables.items() if v.is_float}
        with self.graph.as_default():
            results = [y for y in self._outputs if tf.is_tensor(y) and y.dtype.is_floating]
            if results and sources:
                found = tf.gradients(results, list(sources.values()), cotangents(results))
                self._gradients = by_source(sources, found)

    def call(self, session: Any, call: Call) -> dict[str, Array]:
        given = dict(call.variables)
        feeds = dict(self._fixed)
        for index, (tensor, value) in enumerate(zip(self._inputs, call.inputs)):
            if value is not None and f"%arg{index}" in self._variables:
                given[f"%arg{index}"] = value
            elif value is not None:
                feeds.setdefault(tensor, value)
        if stored := {self._variables[n]: x for n, x in given.items() if n in self._variables}:
            session.run([v.store for v in stored], {v.value: x for v, x in stored.items()})
        chosen = range(len(self._outputs)) if call.fetched is None else call.fetched
        results = {f"result {i}": self._outputs[i] for i in chosen}
        if self._gradients is not None:
            is_whole = sum(map(tf.is_tensor, results.values())) == self._result_count
            return as_arrays(session.run([self._gradients if is_whole else {}, results], feeds)[0])
        values = session.run(results, feeds)
        state = given | self._state(session)
        return as_arrays(values | {f"variable {name}": x for name, x in state.items()})

    def _state(self, session: Any) -> dict[str, Array]:
        reads = {name: variable.read for name, variable in self._variables.items()}
        try:
            return dict(session.run(reads))
        except tf.errors.FailedPreconditionError:
            ready = session.run({name: v.is_ready for name, v in self._variables.items()})
            return dict(session.run({name: read for name, read in reads.items() if ready[name]}))


class _Variable:
    def __init__(self, op: Any) -> None:
        self.handle, dtype = op.outputs[0], op.get_attr("dtype")
        self.is_float = dtype.is_floating
        self.value = v1.placeholder(dtype)
        self.is_ready, self.read = readers_of(op)
        if op.type == "VarHandleOp":
            self.store = tf.raw_ops.AssignVariableOp(resource=self.handle, value=self.value)
        else:
            self.store = tf.raw_ops.Assign(ref=self.handle, value=self.value, validate_shape=False)


def _needs_record(op: Any) -> bool:
    return bool(op.type == "Enter" or (op.type == "Switch" and op.inputs[0].dtype == tf.resource))


def fixed_value(tensor: Any, text: str) -> Array:
    value = parse_literal(text, dtypes.from_numpy(np.dtype(tensor.dtype.as_numpy_dtype)))
    return np.broadcast_to(value, tensor.shape) if tensor.shape.is_fully_defined() else value


def cotangents(results: Sequence[Any]) -> list[Any]:
    """Unequal weights, since with equal ones the gradient of a Softmax, say, is zero."""
    steps = (tf.range(tf.size(y), dtype=tf.int32) * 3 + n for n, y in enumerate(results))
    return [tf.reshape(tf.cast(s % 7 + 1, y.dtype), tf.shape(y)) for s, y in zip(steps, results)]


def by_source(names: Iterable[str], gradients: Iterable[Any]) -> dict[str, Any]:
    """A scalar zero stands for no gradient."""
    return {
        f"the gradient by {name}": tf.convert_to_tensor(0.0 if gradient is None else gradient)
        for name, gradient in zip(names, gradients)
    }


def as_arrays(values: Mapping[str, Any]) -> dict[str, Array]:
    """Copies, since a kernel may write in place. Of what is large and no result, only a corner."""
    arrays = {}
    for subject, value in values.items():
        if value is not None:
            x = as_array(value)
            if x.dtype.names == ("resource",):  # a handle, whose bytes name a process's device
                continue
            x = x[x.dtype.names[0]] if x.dtype.names else x  # quantized integers
            while x.size > _CORNER and not subject.startswith("result"):
                x = np.array_split(x, 2, int(np.argmax(x.shape)))[0]
            arrays[subject] = x.copy()
    return arrays


def seen(function: Callable[..., Mapping[str, Array]], *arguments: Any) -> Seen:
    try:
        return Seen(function(*arguments))
    except Exception as error:
        return Seen({}, cause_of(error))


def cause_of(error: Exception) -> str:
    """One line, without the stack of the Python that made the node."""
    text = error.message if isinstance(error, tf.errors.OpError) else str(error)
    lines = re.findall(r"^(?!Graph execution|Detected at|Node:)\S.*", text, re.MULTILINE)
    return f"{type(error).__name__}: {' '.join(lines[:2])[:300]}"
