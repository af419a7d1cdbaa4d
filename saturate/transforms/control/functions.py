"""Between `If`, `Case` and `While`, which name functions, and their forms with regions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from saturate.analysis.dataflow import ISLAND, SWITCHES, Dataflow, functional_op, used_values
from saturate.analysis.effects import KEEP, Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.ir.attributes import UNIT, Attr, Attrs
from saturate.ir.clone import clone
from saturate.ir.core import MADE, Block, Module, Op, Value
from saturate.ir.functions import signature_of, update_signature
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.table import BUILTIN, OpTable
from saturate.ops.traits import BRANCHES, CALLEE_KEYS, CONSTANTS, LOOPS, REGION_FORMS, callees
from saturate.transforms.control.regions import CASE, WHILE, YIELD, add_result, as_scalar, constant
from saturate.transforms.graphs import blocks_in, graphs_in, substitute, wrapped_op
from saturate.transforms.inline import inline
from saturate.transforms.symbols import function_infos, is_boundary, remove_unused_functions

OPENED = "_saturate_functions"
"""On a region op that was written with functions: their names."""
_OF_THE_SIGNATURE = (
    *("T", "Tcond", "Tin", "Tout", "output_shapes", "_output_shapes"),
    *("_num_original_outputs", "_read_only_resource_inputs", OPENED),
)
_INDEX = tensor("i32", ())


def open_functions(module: Module, ops: OpTable) -> bool:
    """Give regions to the ops whose functions can all be inlined. True if there were any."""
    if not any(op.name in BRANCHES or op.name in LOOPS for op in module.op.walk()):
        return False
    infos = function_infos(module, ops)
    functions = {
        name: f for name, f in module.functions.items() if name in infos and infos[name].can_inline
    }
    for block in set(blocks_in(module.op)).difference(_lazy_islands(module, ops)):
        block.ops = [new for op in block.ops for new in _with_regions(op, functions)]
    was_any = False
    while calls := [op for op in module.op.walk() if op.name == "func.call" and OPENED in op.attrs]:
        was_any = True
        if not inline(module, {call: (callees(call)[0], 0) for call in calls}, {}, ops):
            for call in calls:
                call.attrs = call.attrs.without(OPENED)
        remove_unused_functions(module)
    return was_any


def _lazy_islands(module: Module, ops: OpTable) -> Iterator[Block]:
    """Their op may run in part while an operand is dead, which no region op does."""
    effects = None
    for graph in graphs_in(module.op):
        nodes = graph.body.ops
        if any(node.name in SWITCHES for node in nodes) and any(map(functional_op, nodes)):
            effects = effects or Effects(module, ops)
            liveness = GraphLiveness(Dataflow(graph, effects, False))
            yield from (n.body for n in liveness.order if liveness.may_outlive_an_operand(n))


def _with_regions(op: Op, functions: Mapping[str, Op]) -> list[Op]:
    """Changes `op`, and returns it after the ops that it has come to need."""
    if not ((op.name in BRANCHES or op.name in LOOPS) and op.operands) or is_boundary(op.attrs):
        return [op]
    keys, names = CALLEE_KEYS[op.name], callees(op)
    bodies = [functions[name] for name in names if name in functions]
    # A region would read a ref later.
    if len(bodies) < max(len(names), len(keys)) or any(v.type.is_ref for v in op.operands):
        return [op]
    is_stateless = "Stateless" in op.name or op.attrs.value("is_stateless", False)
    kept = op.attrs.without(*keys, *_OF_THE_SIGNATURE)
    op.attrs = kept.updated(Attrs({"is_stateless": Attr.of(is_stateless)}, ["is_stateless"]))
    op.attrs = op.attrs.updated({OPENED: Attr.of(names)})
    op.name = op.name.replace("Stateless", "") + "Region"
    before: list[Op] = []
    if op.name == WHILE:
        blocks = [Block(signature_of(callee)[0]) for callee in bodies]
        _call(blocks[0], bodies[0], blocks[0].args, is_test=True)
        _call(blocks[1], bodies[1], blocks[1].args)
    else:
        blocks = [Block() for _ in bodies]
        for block, callee in zip(blocks, bodies):
            _call(block, callee, op.operands[1:])
        op.operands = [_decisive(op.operands[0], before, op.name == CASE)]
    op.regions = [[block] for block in blocks]
    return [*before, op]


def _call(block: Block, callee: Op, given: Sequence[Value], is_test: bool = False) -> None:
    attrs = Attrs({"callee": _symbol(callee), OPENED: Attr.of(UNIT)})
    block.ops.append(Op("func.call", given, signature_of(callee)[1], attrs))
    results = block.ops[0].results
    yielded = [_decisive(value, block.ops) for value in results] if is_test else results
    block.ops.append(Op(YIELD, yielded))


def _decisive(value: Value, ops: list[Op], is_index: bool = False) -> Value:
    if value.type is not (type := _INDEX if is_index else tensor("i1", ())):
        ops.append(as_scalar(value, False) if is_index else Op("tf.ToBool", [value], [type]))
        return ops[-1].results[0]
    return value


def _symbol(function: Op) -> Attr:
    return Attr(f"@{function.attrs['sym_name'].text}")


def outline(module: Module, is_chosen: Callable[[Op], bool], for_gradients: bool) -> None:
    """Give functions to the chosen region ops. Raises if a ref stands in the way.

    `for_gradients`, a loop begins with a counter and its limit, where TensorFlow looks for them.
    """
    outliner = _Outliner(module, for_gradients)
    for name, function in module.functions.items():
        for block in blocks_in(function):
            ops, block.ops = block.ops, []
            for op in ops:
                is_outlined = op.name in REGION_FORMS and is_chosen(op)
                block.ops += outliner.replace(op, name) if is_outlined else [op]
    used = {value.op for op in module.op.walk() for value in op.operands}
    for block in blocks_in(module.op) if (unused := outliner.sunk - used) else ():
        block.ops = [op for op in block.ops if op not in unused]


class _Outliner:
    def __init__(self, module: Module, for_gradients: bool) -> None:
        self._module, self._for_gradients = module, for_gradients
        self._taken = {op.attrs.value("sym_name") for op in module.op.body.ops}
        self.sunk: set[Op] = set()
        """The constants that functions have copies of."""

    def replace(self, op: Op, caller: str) -> list[Op]:
        """`op`, changed, among the ops that it has come to need."""
        if any(len(region) != 1 for region in op.regions):
            raise self._module.error(op, f"a region of this {op.name} has several blocks")
        blocks, before, after = [region[0] for region in op.regions], list[Op](), list[Op]()
        for block in blocks:
            self.sunk.update(_sink_constants(block))
        captured = used_values(Op("", regions=op.regions))
        given = [self._read(value, op, before) for value in captured]
        if op.name == WHILE:
            self._carry(op, blocks, before, after)
        for block in blocks:
            args = [Value(value.type, None, len(block.args) + i) for i, value in enumerate(given)]
            substitute(Op("", regions=[[block]]), dict(zip(captured, args)))
            block.args += args
        if op.name == WHILE:
            blocks[1].ops[-1].operands += blocks[1].args[len(op.results) :]
            for value in given:
                add_result(op, value.type)
        op.name = op.name.removesuffix("Region")
        keys = CALLEE_KEYS[op.name]
        roles = (
            [key.removesuffix("_branch") for key in keys] if keys[1:] else ["branch"] * len(blocks)
        )
        names = op.attrs.value(OPENED) or [
            f"{caller}_{op.name[3:].lower()}_{role}" for role in roles
        ]
        self._taken.update(op.attrs.value(OPENED) or ())  # exporters know those signatures
        symbols = [self._function(name, block) for name, block in zip(names, blocks)]
        if not keys[1:]:
            symbols = [Attr(f"[{', '.join(symbol.text for symbol in symbols)}]")]
        named = dict(zip(keys, symbols)) | {
            "is_stateless": Attr.of(op.attrs.value("is_stateless", False))
        }
        named |= {"shape_invariant": Attr.of(UNIT)} if op.name in LOOPS else {}
        if OPENED not in op.attrs:  # or a session would run it whole, with kernels for each fetch
            op.attrs = Attrs({"_lower_using_switch_merge": Attr.of(True)}).updated(op.attrs)
        op.attrs = op.attrs.without(*_OF_THE_SIGNATURE).updated(Attrs(named, named))
        op.operands, op.regions, op.offset = op.operands + given, (), MADE
        return [*before, op, *after]

    def _read(self, value: Value, op: Op, before: list[Op]) -> Value:
        """No function takes a ref. One that is only read inside can be read before."""
        if not value.type.is_ref:
            return value
        for user in op.walk():
            definition = BUILTIN.lookup(user.name)
            takes_refs = not definition or any(arg.ref for arg in definition.inputs)
            if takes_refs and any(each.type.is_ref for each in user.operands):
                message = f"this {user.name} takes a ref variable, which no function can be given"
                raise self._module.error(user, message, "use a resource variable")
        type = tensor(dtypes.value_dtype(value.type.dtype), value.type.shape)
        before.append(Op("tf.Identity", [value], [type]))
        return before[-1].results[0]

    def _carry(self, loop: Op, blocks: Sequence[Block], before: list[Op], after: list[Op]) -> None:
        """A While declares one type for each variable, and its test gives only the predicate."""
        test, body = blocks
        if test.ops[-1].operands[1:] not in ([], test.args):
            raise self._module.error(loop, "the test of this loop changes its variables")
        del test.ops[-1].operands[1:]
        for index, (result, arg) in enumerate(zip(loop.results, body.args)):
            if result.type is not arg.type:
                loop.results[index] = Value(arg.type, loop, index)
                after.append(Op("tf.Identity", [loop.results[index]]))
                after[-1].results, result.op, result.index = [result], after[-1], 0
        if self._for_gradients:
            _lead_with_counter(loop, test, body, before)

    def _function(self, wanted: str, block: Block) -> Attr:
        name, count = wanted, 0
        while name in self._taken:
            name = f"{wanted}_{(count := count + 1)}"
        self._taken.add(name)
        block.ops[-1].name = "func.return"
        attrs = Attrs({"sym_name": Attr.of(name), "sym_visibility": Attr.of("private")})
        self._module.op.body.ops.append(function := Op("func.func", (), (), attrs, [[block]]))
        update_signature(function)
        return _symbol(function)


def _sink_constants(block: Block) -> list[Op]:
    """Shapes inside a function, and TensorFlow's kernels, often need them to be known."""
    holder, copies = Op("", regions=[[block]]), dict[Value, Value]()
    constants = {value: op for value in used_values(holder) if (op := _constant_behind(value))}
    for value, op in reversed(constants.items()):
        block.ops.insert(0, copy := clone(op, {}))
        copies[value] = copy.results[0]
    substitute(holder, copies)
    return [value.op for value in constants if value.op]


def _constant_behind(value: Value) -> Op | None:
    """In a graph, only one that waits for nothing and that no caller feeds."""
    op = value.op
    if op and op.name == ISLAND and not op.operands:
        op = wrapped_op(op)
    return op if op and op.name in CONSTANTS and KEEP not in op.attrs else None


def _lead_with_counter(loop: Op, test: Block, body: Block, before: list[Op]) -> None:
    before += constant(0, _INDEX), constant(-1, _INDEX)
    loop.operands[:0] = [op.results[0] for op in before[-2:]]
    for values, owner in ((test.args, None), (body.args, None), (loop.results, loop)):
        values[:0] = Value(_INDEX, owner), Value(_INDEX, owner)
        for index, value in enumerate(values):
            value.index = index
    one = constant(1, _INDEX)
    body.ops[:0] = one, (step := Op("tf.AddV2", [body.args[0], one.results[0]], [_INDEX]))
    body.ops[-1].operands[:0] = step.results[0], body.args[1]
