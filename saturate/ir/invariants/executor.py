"""The rules of the `tf_executor` dialect."""

from __future__ import annotations

from collections import Counter

from saturate.ir.compatibility import compatible, value_dtype
from saturate.ir.core import Op, Value
from saturate.ir.invariants import shared
from saturate.ir.invariants.shared import Context, Invalid, attribute, checks, counts
from saturate.ir.types import CONTROL, TOKEN, Type

GRAPH, ISLAND = "tf_executor.graph", "tf_executor.island"
SOURCE, SINK = "tf_executor.NextIteration.Source", "tf_executor.NextIteration.Sink"


def _data_operands(op: Op) -> list[Value]:
    data = [value for value in op.operands if value.type is not CONTROL]
    if op.operands[: len(data)] != data:
        raise Invalid(op, "has a non-control operand after a control operand")
    return data


def _node(op: Op, inputs: int | None) -> list[Value]:
    """Checks an op with data operands, then controls; and data results, then one control."""
    if not op.results or op.results[-1].type is not CONTROL:
        raise Invalid(op, f"must have {CONTROL} as its last result")
    if any(value.type is CONTROL for value in op.results[:-1]):
        raise Invalid(op, "has more than one control result")
    data = _data_operands(op)
    if inputs is not None and len(data) != inputs:
        raise Invalid(op, f"expects {inputs} data operands, but has {len(data)}")
    return data


def _flows(op: Op, source: Type, target: Type) -> None:
    if target.is_ref and not source.is_ref:
        raise Invalid(
            op, f"expects same operand and output element type but got {source} vs {target}"
        )
    if not compatible(source, target, broadcast=True):
        raise Invalid(op, f"expects data operand {source} to be broadcastable to result {target}")


def _tensors(op: Op, values: list[Value], element: str = "") -> None:
    for value in values:
        if value.type.element is None or element not in ("", value_dtype(value.type)):
            raise Invalid(
                op, f"expects a tensor{element and ' of '}{element}, but got {value.type}"
            )


@checks(GRAPH, operands=0, regions=1)
def check_graph(op: Op, context: Context) -> None:
    block = shared.body(op, "tf_executor.fetch")
    if block.args:
        raise Invalid(op, "expects body without any arguments")
    sinks: Counter[Value] = Counter()
    for node in block.ops:
        if node.name == ISLAND:
            continue
        if node.name == GRAPH:
            raise Invalid(node, "unallowed directly inside another tf_executor.graph")
        if not node.name.startswith("tf_executor."):
            raise Invalid(node, "unallowed inside a tf_executor.graph region")
        if node.name == SINK:
            sinks.update(node.operands[:1])
    for node in block.ops:
        if node.name == SOURCE and len(node.results) == 3 and sinks[node.results[1]] != 1:
            raise Invalid(node, "expects a single user for produced token, which is a sink op")


@checks("tf_executor.fetch", parent=GRAPH, results=0)
def check_fetch(op: Op, context: Context) -> None:
    results = context.parent.results
    data = _data_operands(op)
    if len(data) != len(results):
        raise Invalid(op, f"has {len(data)} data operands, but the graph returns {len(results)}")
    for value, result in zip(data, results):
        if value.type is not result.type:
            raise Invalid(op, f"operand #{result.index} type mismatch graph results")


def plainly_wrapped(island: Op) -> Op | None:
    """The one `tf` op of an island that is valid, with its yield, at a glance.

    Most of a real program is such islands, and this saves most of the time that they would take.
    """
    try:
        ((block,),) = island.regions
        op, end = block.ops
        *outputs, control = island.results
    except ValueError:
        return None
    if island.name != ISLAND or end.name != "tf_executor.yield" or control.type is not CONTROL:
        return None
    if op.regions or op.successors or op.name[:3] != "tf." or op.name == "tf.Yield":
        return None
    if block.args or island.successors or end.results or end.regions or end.successors:
        return None
    if end.operands != op.results or len(outputs) != len(op.results):
        return None
    for value in op.results:
        if value.type is not outputs[value.index].type or value.type is CONTROL:
            return None
    for value in island.operands:
        if value.type is not CONTROL:
            return None
    return op


@checks(ISLAND, parent=GRAPH, regions=1)
def check_island(op: Op, context: Context) -> None:
    for value in op.operands:
        if value.type is not CONTROL:
            raise Invalid(op, f"operand #{op.operands.index(value)} must be a control")
    if not op.results or op.results[-1].type is not CONTROL:
        raise Invalid(op, f"must have {CONTROL} as its last result")
    if shared.body(op, "tf_executor.yield").args:
        raise Invalid(op, "expects body without any arguments")


@checks("tf_executor.yield", parent=ISLAND, results=0)
def check_yield(op: Op, context: Context) -> None:
    results = context.parent.results
    if len(op.operands) != len(results) - 1:
        raise Invalid(op, f"has {len(op.operands)} operand, but island returns {len(results) - 1}")
    for value, result in zip(op.operands, results):
        if value.type is not result.type:
            raise Invalid(op, f"operand #{result.index} type mismatch island results")
        if value.type is CONTROL:
            raise Invalid(op, f"unexpected control type for operand #{result.index}")


@checks("tf_executor.Switch", parent=GRAPH, results=3)
def check_switch(op: Op, context: Context) -> None:
    data, predicate = _node(op, 2)
    _tensors(op, [predicate], "i1")
    for result in op.results[:-1]:
        _flows(op, data.type, result.type)


@checks("tf_executor._SwitchN", parent=GRAPH)
def check_switch_n(op: Op, context: Context) -> None:
    data, index = _node(op, 2)
    outputs = attribute(op, "num_outs", int)
    if outputs != len(op.results) - 1:
        raise Invalid(op, f"expect `num_outs` ({outputs}) results but got {len(op.results) - 1}")
    _tensors(op, [index], "i32")
    _tensors(op, [data, *op.results[:-1]])
    for result in op.results[:-1]:
        _flows(op, data.type, result.type)


@checks("tf_executor.Merge", parent=GRAPH, results=3)
def check_merge(op: Op, context: Context) -> None:
    data = _node(op, None)
    if not data:
        raise Invalid(op, "expects at least one non-control operand")
    _tensors(op, [*data, op.results[0]])
    _tensors(op, op.results[1:2], "i32")
    for value in data:
        _flows(op, value.type, op.results[0].type)


@checks("tf_executor.Exit", parent=GRAPH, results=2)
def check_forwarder(op: Op, context: Context) -> None:
    (data,) = _node(op, 1)
    _flows(op, data.type, op.results[0].type)


@checks("tf_executor.Enter", parent=GRAPH, results=2)
def check_enter(op: Op, context: Context) -> None:
    check_forwarder(op, context)
    attribute(op, "frame_name", str)
    attribute(op, "is_constant", bool, optional=True)
    if (attribute(op, "parallel_iterations", int, optional=True) or 0) < 0:
        raise Invalid(op, "attribute 'parallel_iterations' cannot be negative")


@checks("tf_executor.LoopCond", parent=GRAPH, results=2)
def check_loop_condition(op: Op, context: Context) -> None:
    _tensors(op, [*_node(op, 1), op.results[0]], "i1")


@checks(SOURCE, parent=GRAPH, results=3)
def check_source(op: Op, context: Context) -> None:
    _node(op, 0)
    counts(op, operands=0)
    if op.results[1].type is not TOKEN:
        raise Invalid(op, f"must have {TOKEN} as its second result")


@checks(SINK, parent=GRAPH, results=0)
def check_sink(op: Op, context: Context) -> None:
    data = _data_operands(op)
    if len(data) != 2:
        raise Invalid(op, "expects a token and one data operand")
    source = data[0].op
    if source is None or source.name != SOURCE or data[0].type is not TOKEN:
        raise Invalid(op, f"expects a token directly produced by a {SOURCE} op")
    if not compatible(data[1].type, source.results[0].type):
        mismatch = f"the {SOURCE} output type: {source.results[0].type}"
        raise Invalid(op, f"input type {data[1].type} mismatch {mismatch}")


@checks("tf_executor.ControlTrigger", parent=GRAPH, results=1)
def check_trigger(op: Op, context: Context) -> None:
    _node(op, 0)
