"""Making a generated program as small as it can be while it still shows a fault."""

from saturate.errors import SaturateError
from saturate.ir.attributes import Attr
from saturate.ir.types import CONTROL, function_type
from saturate.ir.verifier import verify

GRAPH, SINK = "tf_executor.graph", "tf_executor.NextIteration.Sink"


def reduce(module, still_fails):
    """Apply each edit at each place, last place first, and keep what `still_fails`."""
    size = None
    while size != (size := len(str(module))):
        for edit in (_drop_result, _drop_control, _bypass):
            position = sum(1 for _ in _uses(module))
            while (position := position - 1) >= 0:
                copy = module.copy()
                uses = list(_uses(copy))
                if position < len(uses) and edit(copy, *uses[position]):
                    _sweep(copy)
                    if _is_valid(copy) and still_fails(copy):
                        module = copy
    return module


def _uses(module):
    return ((op, index) for op in module.op.walk() for index in range(len(op.operands)))


def _is_valid(module):
    try:
        verify(module)
    except SaturateError:
        return False
    return True


def _drop_result(module, op, index):
    main = module.functions["main"]
    if op is not main.body.ops[-1] or len(op.operands) == 1:
        return False
    graph = main.body.ops[0]
    del graph.body.ops[-1].operands[index], graph.results[index], op.operands[index]
    for number, result in enumerate(graph.results):
        result.index = number
    entry = main.attrs.value("tf.entry_function")
    type = function_type([x.type for x in main.body.args], [x.type for x in op.operands])
    names = {**entry, "outputs": entry["outputs"].rpartition(",")[0]}
    main.attrs = main.attrs.updated(
        {"function_type": Attr.of(type), "tf.entry_function": Attr.of(names)}
    )
    return True


def _drop_control(module, op, index):
    if op.operands[index].type is not CONTROL:
        return False
    del op.operands[index]
    return True


def _bypass(module, op, index):
    """Use an operand of the island that makes this operand, or an argument, in its place."""
    value = op.operands[index]
    if value.op is None or value.op.name == GRAPH or value.type is CONTROL:
        return False
    if op.name == "tf_executor.yield":
        return False
    function = next(f for f in module.functions.values() if op in f.walk())
    maker = value.op.body.ops[0] if value.op.regions else value.op
    alike = [x for x in (*function.body.args, *maker.operands) if x.type is value.type]
    if alike:
        op.operands[index] = alike[0]
    return bool(alike)


def _sweep(module):
    """Remove the nodes that reach no fetch, and the functions that nothing calls."""
    for graph in [op for op in module.op.walk() if op.name == GRAPH]:
        nodes = graph.body.ops
        sinks = {op.operands[0].op: op for op in nodes if op.name == SINK}
        needed, pending = set(), [nodes[-1]]
        while pending:
            if (node := pending.pop()) and node not in needed:
                needed.add(node)
                pending += [sinks.get(node), *(x.op for op in node.walk() for x in op.operands)]
        nodes[:] = [node for node in nodes if node in needed]
    called = {"main", *(name for op in module.op.walk() for name in op.attrs.symbols)}
    module.op.body.ops[:] = [op for name, op in module.functions.items() if name in called]
