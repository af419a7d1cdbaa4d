"""Programs run by TensorFlow's own executor and kernels, with its optimizers switched off."""

import math
import tempfile
from pathlib import Path

import numpy as np

from saturate.equiv.compare_runs import observable_difference
from saturate.equiv.tolerance import Variant
from saturate.interpreter import CannotRun, Failure, Outcome, first_difference, run
from saturate.interpreter.inputs import arguments_of, variables_of
from saturate.ops.dtypes import to_numpy

_TIMEOUT_MS = 60_000
_VARIANTS = 8


def run_in_tensorflow(module, cases, function="main"):
    """The outcome for each list of inputs. Named variables start without contents."""
    import tensorflow as tf

    from saturate.runtime.graphs import export_mlir, session_config, spare_calls

    graph_def, names, outputs = export_mlir(str(module), function)
    config = session_config(grappler=False)
    config.device_count["CPU"], config.operation_timeout_in_ms = 2, _TIMEOUT_MS
    arguments = arguments_of(module.functions[function])
    with tempfile.TemporaryDirectory() as folder, tf.Graph().as_default() as graph:
        printed = Path(folder, "printed")
        _print_to(printed, graph_def)
        spare_calls(graph_def)
        tf.import_graph_def(graph_def, name="")
        feeds, stores, variables = [], [], {}
        for index, (name, argument) in enumerate(zip(names, arguments)):
            feeds.append(graph.get_tensor_by_name(name))
            if argument.is_variable:
                handle, dtype = feeds[-1], to_numpy(argument.type.dtype)
                variables[f"%arg{index}"] = handle, dtype
                feeds[-1] = tf.raw_ops.Placeholder(dtype=dtype)
                stores.append(tf.raw_ops.AssignVariableOp(resource=handle, value=feeds[-1]))
        for name, variable in variables_of(module).items():
            dtype = to_numpy(variable.type.dtype)
            handle = tf.raw_ops.VarHandleOp(dtype=dtype, shape=None, shared_name=name)
            variables[name] = handle, dtype
            stores.append(tf.raw_ops.DestroyResourceOp(resource=handle))
        reads = {
            name: tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)
            for name, (handle, dtype) in variables.items()
        }

        def outcome(session, inputs):
            given, results, failure, contents = dict(zip(feeds, inputs)), [], None, {}
            printed.write_text("")
            session.run(stores, given)
            try:
                results = session.run(outputs, given)
            except tf.errors.OpError as error:
                kind = "assertion" if "assertion failed" in error.message else "bad_operand"
                failure = Failure(kind, error.message[:300], module.functions[function])
            try:
                contents = session.run(reads)
            except tf.errors.FailedPreconditionError:  # the run failed before the first write
                contents = session.run({n: x for n, x in reads.items() if n.startswith("%")})
            return Outcome(
                tuple(map(np.asarray, results)),
                {name: np.asarray(x) for name, x in contents.items()},
                tuple(printed.read_text().splitlines()),
                failure,
            )

        with tf.compat.v1.Session(config=config) as session:
            return [outcome(session, inputs) for inputs in cases]


def _print_to(path, graph_def):
    for nodes in (graph_def.node, *(each.node_def for each in graph_def.library.function)):
        for node in nodes:
            if node.op == "PrintV2":
                node.attr["output_stream"].s = f"file://{path}".encode()


class _AsTensorFlow(Variant):
    rounded_once = ()


def difference_from(reference, outcome, module, inputs, function="main"):
    """How `outcome` differs from one of `module`, by more than the semantics leave open."""
    if first_difference(reference, outcome) is None:
        return None
    try:
        variants = [
            run(module, inputs, function, observer=_AsTensorFlow(number, (), math.inf))
            for number in range(_VARIANTS)
        ]
    except CannotRun:  # whether a sum overflows depends on its order, for instance
        return None
    return observable_difference([reference, *variants], [outcome])
