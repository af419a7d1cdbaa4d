"""In TensorFlow's process: how long ops and programs take, with its default settings."""

from __future__ import annotations

import hashlib
import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.saved_model.loader_impl import SavedModelLoader
from tensorflow.python.util._pywrap_util_port import IsMklEnabled

from saturate.errors import SaturateError
from saturate.extract.samples import TYPICAL_LENGTH, Sample
from saturate.formats.protobuf import meta_graph as references
from saturate.formats.protobuf.checkpoint import VARIABLE_NODES
from saturate.formats.protobuf.export_nodes import NodeWriter
from saturate.formats.protobuf.flatten import Node
from saturate.formats.protobuf.import_library import reachable as functions_behind
from saturate.formats.protobuf.origin import Origin
from saturate.formats.protobuf.topology import node_of, nodes_in
from saturate.ir.core import Module, Op
from saturate.ops import dtypes
from saturate.ops.primitives import Array
from saturate.ops.traits import WRITE_FILES
from saturate.runtime.graphs import cause_of, fixed_value
from saturate.runtime.programs import Entrant
from saturate.topology import reachable

v1 = tf.compat.v1

_OP_RUNS, _OP_SECONDS = range(3, 12), 0.02
_PROGRAM_RUNS, _PROGRAM_SECONDS = range(7, 400), 3.0
_PATIENCE = 20
_TIMED = "timed"
_CPUS = Path("/proc/cpuinfo")


def machine() -> str:
    """A name for all that times depend on."""
    lines = _CPUS.read_text().splitlines() if _CPUS.exists() else []
    models = sorted({line for line in lines if line.startswith("model name")})
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = os.environ.get("TF_NUM_INTRAOP_THREADS")
    devices = tf.config.list_physical_devices()
    facts = (
        models,
        platform.processor(),
        platform.machine(),
        cores,
        threads,
        devices,
        IsMklEnabled(),
    )
    return f"{tf.__version__}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:12]}"


def _made_up(shape: Sequence[int], dtype: Any) -> Array:
    if np.dtype(dtype) == object:
        return np.full(shape, b"a", object)
    if np.dtype(dtype).kind in "biu":
        return np.ones(shape, dtype)
    return np.resize(np.random.default_rng(0).uniform(-1, 1, 4099).astype(dtype), shape)


def _repeat(run: Callable[[int], object], runs: range, seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    for number in range(runs.stop):
        if number >= runs.start and time.perf_counter() > deadline:
            return
        run(number)


def time_samples(samples: Sequence[Sample]) -> list[float | None]:
    """Microseconds in their kernels, at best. None for one that fails, or that is not fused."""
    times: list[float | None] = [None] * len(samples)
    for index, sample in enumerate(samples):
        with suppress(tf.errors.OpError, SaturateError, ValueError):
            times[index] = _time_sample(sample)
    return times


def _time_sample(sample: Sample) -> float | None:
    config = v1.ConfigProto()
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    grappler = config.graph_options.rewrite_options
    grappler.optimizers.append("remap")
    grappler.min_graph_nodes, grappler.disable_meta_optimizer = -1, not sample.steps[1:]
    traced, times = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE), []
    with tf.Graph().as_default(), v1.Session(config=config) as session:
        target = _build(sample)

        def run(_: int) -> int:
            record = v1.RunMetadata()
            session.run(target, options=traced, run_metadata=record)
            nodes = (node for device in record.step_stats.dev_stats for node in device.node_stats)
            own = [node for node in nodes if node.node_name.startswith(f"{_TIMED}/op")]
            times.append(sum(n.op_end_rel_nanos - n.op_start_rel_nanos for n in own) / 1000)
            return len({node.node_name for node in own})

        if run(0) >= len(sample.steps) > 1:
            return None
        _repeat(run, _OP_RUNS, _OP_SECONDS)
    return float(min(times))


def _build(sample: Sample) -> Any:
    """An operand that is no constant is a fresh copy, which an op may overwrite as in a model."""
    ports, given, nodes = [], {}, []
    for number, (type, is_constant, value) in enumerate(sample.operands):
        dtype, shape = dtypes.to_numpy(type.dtype), [size or 0 for size in type.shape or ()]
        x = tf.constant(_made_up(shape, dtype) if value is None else value.astype(dtype))
        given[f"in{number}"] = x if is_constant else tf.raw_ops.DeepCopy(x=x)
        ports += Node("", types=[type], name=f"in{number}").ports
    for number, (op, attrs, operands, results) in enumerate(sample.steps):
        inputs = [ports[each] for each in operands]
        nodes.append(Node(op.removeprefix("tf."), inputs, results, attrs, name=f"op{number}"))
        ports += nodes[-1].ports
    graph_def = GraphDef(versions=v1.get_default_graph().graph_def_versions)
    NodeWriter(Module(Op("builtin.module")), Origin(GraphDef()), nodes, None).write(graph_def.node)
    used = {node_of(text) for node in graph_def.node for text in node.input}
    given = {name: x for name, x in given.items() if name in used}
    [last] = tf.import_graph_def(graph_def, given, [nodes[-1].name], _TIMED)
    return tf.group(tf.identity_n(last.outputs))


def time_programs(a: Entrant, b: Entrant) -> list[list[float]]:
    """Seconds of each inference, as the two take turns. `b` has the narrower shapes."""
    with ExitStack() as stack:
        try:
            second, feeds = _opened(b, stack, {})
            runs, times = [_opened(a, stack, feeds)[0], second], [[], []]  # type: ignore[var-annotated]
            for run in runs * 2:
                run()
        except tf.errors.DeadlineExceededError:
            raise SaturateError(f"it does not end in {_PATIENCE} s on made-up inputs") from None
        except (tf.errors.OpError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise SaturateError(f"it does not run on made-up inputs: {cause_of(error)}") from None

        def turn(number: int) -> None:
            for side in (number % 2, 1 - number % 2):
                start = time.perf_counter()
                runs[side]()
                times[side].append(time.perf_counter() - start)

        _repeat(turn, _PROGRAM_RUNS, _PROGRAM_SECONDS)
    return times


def _opened(
    program: Entrant, stack: ExitStack, known: Mapping[str, Array]
) -> tuple[Callable[[], object], dict[str, Array]]:
    """What runs it, and what that feeds. An input gets the `known` value, if there is one."""
    session = stack.enter_context(
        v1.Session(graph=tf.Graph(), config=v1.ConfigProto(allow_soft_placement=True))
    )
    inputs, outputs = program.inputs, program.outputs
    if Path(program.path).is_dir():
        loader = SavedModelLoader(program.path)
        served = loader.saved_model.meta_graphs[references.served_index(loader.saved_model)]
        loader.load(session, served.meta_info_def.tags)
        calls = references.signatures(served)
        calls.pop(references.INIT_SIGNATURE, None)
        if not outputs and calls:
            ends = calls.get(references.DEFAULT_SIGNATURE) or next(iter(calls.values()))
            inputs, outputs = tuple(ends.feeds.values()), tuple(ends.fetches.values())
    else:
        tf.import_graph_def(GraphDef.FromString(Path(program.path).read_bytes()), name="")
        _fill_variables(session)
    find = session.graph.as_graph_element
    fetches = [find(name[1:] if name[0] == "^" else _tensor_name(name)) for name in outputs]
    if not fetches:
        raise SaturateError("it has no outputs")
    ops = reachable((getattr(x, "op", x) for x in fetches), _sources)
    _refuse_writes(session.graph, [op.node_def for op in ops])
    fed = [find(_tensor_name(name)) for name in inputs]
    fed += (op.outputs[0] for op in ops if op.type == "Placeholder")
    feeds = {x.name: known.get(x.name, _input(x)) for x in fed if x.dtype != tf.resource}
    feeds |= {
        (x := find(_tensor_name(n))).name: fixed_value(x, v) for n, v in program.fixed.items()
    }
    session.run(fetches, feeds, v1.RunOptions(timeout_in_ms=_PATIENCE * 1000))
    return lambda: session.run(fetches, feeds), feeds


def _tensor_name(name: str) -> str:
    return name if ":" in name else f"{name}:0"


def _sources(op: Any) -> list[Any]:
    return [*(x.op for x in op.inputs), *op.control_inputs]


def _input(x: Any) -> Array:
    shape = [
        n if n is not None else TYPICAL_LENGTH if axis else 1
        for axis, n in enumerate(x.shape if x.shape.rank else ())
    ]
    return _made_up(shape, x.dtype.as_numpy_dtype)


def _fill_variables(session: Any) -> None:
    for op in [op for op in session.graph.get_operations() if op.type in VARIABLE_NODES]:
        shape = tf.TensorShape(op.get_attr("shape")).as_list()
        value = (
            np.abs(_made_up(shape, op.get_attr("dtype").as_numpy_dtype)) if None not in shape else 0
        )
        is_handle = op.type == "VarHandleOp"
        assign = tf.raw_ops.AssignVariableOp if is_handle else tf.raw_ops.Assign
        session.run(assign(**{"resource" if is_handle else "ref": op.outputs[0]}, value=value))


def _refuse_writes(graph: Any, nodes: Sequence[Any]) -> None:
    library = functions_behind(graph.as_graph_def().library, nodes)
    if writer := next(
        (n.op for n in nodes_in(library, nodes) if f"tf.{n.op}" in WRITE_FILES), None
    ):
        raise SaturateError(f"it would write files, with {writer}")
