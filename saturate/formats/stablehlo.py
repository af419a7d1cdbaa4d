"""What lowering to StableHLO needs besides its rules: a signature before, and regions after."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from saturate.analysis.effects import KEEP
from saturate.analysis.shapes import infer_facts
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import TERMINATORS, Block, Module, Op, Value
from saturate.ir.entry import ENTRY, argument_attrs, declare_names, declared_names
from saturate.ir.functions import is_private, update_signature
from saturate.ir.locations import NodeName
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.facts import subtype
from saturate.ops.table import BUILTIN, OpTable
from saturate.ops.traits import GRADIENT_MARKERS, VARIABLES
from saturate.optimize.session import Session, optimize_module
from saturate.options import Options
from saturate.transforms.control.functions import OPENED, open_functions
from saturate.transforms.control.lists import lists_as_tensors
from saturate.transforms.control.regions import CASE, IF, WHILE, YIELD

_FLATTENING = Options(
    rules=("islands", "identity", "functions", "conds", "loops", "stablehlo_calls")
)
_READS = {
    "tf.ReadVariableOp": "tf.Identity",
    "tf.ResourceGather": "tf.Gather",
    "tf.VariableShape": "tf.Shape",
}
"""Each with the op that does the same to a tensor."""
_COMBINING = ("stablehlo.reduce", "stablehlo.reduce_window")
_STRUCTURE = ("builtin.module", "func.func")
_CONTROL = {
    IF: "stablehlo.if",
    CASE: "stablehlo.case",
    WHILE: "stablehlo.while",
    YIELD: "stablehlo.return",
}
_HINTS = ("api_implements", "device", "gradient", "no_inline")


class Lowering(Session):
    """A session that is given, and gives, what XLA needs."""

    def _prepared(self, module: Module) -> Module:
        return prepare(module, self.ruleset.ops)

    def _finished(self, module: Module) -> Module:
        return finish(super()._finished(module))


def prepare(module: Module, ops: OpTable) -> Module:
    """A flat copy, in which variables that are only read are arguments and results have shapes."""
    module = module.copy()
    for op in module.op.walk():
        _drop_hints(op)
    module = optimize_module(module, _FLATTENING).module
    if open_functions(module, BUILTIN):
        for op in module.op.walk():
            op.attrs = op.attrs.without(OPENED)
        module = optimize_module(module, _FLATTENING).module
    functions = [function for function in module.functions.values() if not is_private(function)]
    for function in functions:
        _promote_variables(function)
        _require_static_arguments(module, function)
    lists_as_tensors(module)
    facts = infer_facts(module, ops)
    for function in functions:
        for value in function.body.ops[-1].operands:
            value.type = facts[value].type if value in facts else value.type
        update_signature(function)
    return module


def finish(module: Module) -> Module:
    """A copy that XLA accepts. Raises if an op of another dialect remains."""
    _require_lowered(module)
    module = module.copy()
    module.op.attrs = NO_ATTRS
    for op in list(module.op.walk()):
        if op.name in _COMBINING and "body" in op.attrs:
            op.regions = [[_combiner(op.attrs.value("body"), op.operands[-1].type)]]
            op.attrs = op.attrs.without("body")
        elif op.name in _CONTROL:
            op.name, op.attrs = _CONTROL[op.name], NO_ATTRS
        elif op.name == "func.func":
            op.attrs = _portable(op.attrs)
    if len(module.functions) == 1:
        [function] = module.functions.values()
        function.attrs = function.attrs.updated({"sym_name": Attr.of("main")})
    return module


def _drop_hints(op: Op) -> None:
    """Devices, compilation marks and gradient markers speak to TensorFlow's runtime."""
    if op.name in GRADIENT_MARKERS:
        op.name, op.attrs = "tf.Identity", op.attrs.without("message")
    op.attrs = op.attrs.without(*filter(_is_hint, op.attrs))


def _is_hint(name: str) -> bool:
    bare = name.removeprefix("tf.")
    return bare in _HINTS or (bare.startswith("_") and bare != KEEP)


def _promote_variables(function: Op) -> None:
    """A variable that is written stays, so the write is named as an op with no rule."""
    body, attrs = function.body, argument_attrs(function)
    users: dict[Value, list[Op]] = defaultdict(list)
    for op in function.walk():
        for operand in op.operands:
            users[operand].append(op)

    def promote(handle: Value, argument: Value) -> None:
        for user in users[handle]:
            user.operands = [argument if x is handle else x for x in user.operands]
            if handle.type.is_resource:
                user.name, user.attrs = _READS[user.name], NO_ATTRS
        argument.type = _contents(handle)

    for argument in body.args:
        if _is_only_read(argument, users[argument]):
            promote(argument, argument)
    added: dict[object, Value] = {}
    names = declared_names(function, "inputs")
    for op in [op for op in body.ops if op.name in VARIABLES]:
        [handle] = op.results
        if not _is_only_read(handle, users[handle]):
            continue
        node = NodeName.of(op.loc)
        name = op.attrs.value("shared_name") or (node.name if node else "")
        key = (op.attrs.value("container", ""), name) if op.attrs.value("shared_name") else op
        if key not in added:
            name = name or f"variable{len(added)}"
            added[key] = Value(handle.type, None, len(body.args))
            body.args.append(added[key])
            attrs.append(Attrs({"tf.resource_name": Attr.of(name)}))
            names.append(name)
        promote(handle, added[key])
        body.ops.remove(op)
    if added:
        function.attrs = function.attrs.updated({"arg_attrs": Attr.of_dictionaries(attrs)})
        if len(names) == len(body.args) and ENTRY in function.attrs:
            declare_names(function, inputs=names, control_outputs=())


def _is_only_read(handle: Value, users: Sequence[Op]) -> bool:
    if handle.type.is_ref:
        definitions = [BUILTIN.lookup(user.name) for user in users]
        return all(op and not any(arg.ref for arg in op.inputs) for op in definitions)
    reads = (user.name in _READS and not user.attrs.value("batch_dims", 0) for user in users)
    return subtype(handle.type) is not None and all(reads)


def _contents(handle: Value) -> Type:
    return subtype(handle.type) or tensor(dtypes.value_dtype(handle.type.dtype), handle.type.shape)


def _require_static_arguments(module: Module, function: Op) -> None:
    for argument in function.body.args:
        if not _is_static(argument):
            raise module.error(
                function,
                f"lowering to StableHLO needs static shapes, and argument {argument.index} of "
                f"@{function.attrs.value('sym_name')} is a {argument.type}",
                "trace or export the model with fixed sizes, that of the batch included",
            )


def _require_lowered(module: Module) -> None:
    left = [
        op
        for op in module.op.walk()
        if op.name not in (*TERMINATORS, *_STRUCTURE) and not op.name.startswith("stablehlo.")
        if not (op.name in _CONTROL and all(value.type.is_static for value in op.results))
    ]
    if not left:
        return
    shapeless = [op for op in left if op.name in _CONTROL or not all(map(_is_static, op.operands))]
    ruleless = [op for op in left if op not in shapeless]
    parts = [
        f"{reason} {', '.join(_counted(ops))}"
        for reason, ops in (("no rule removes", ruleless), ("shapes are unknown at", shapeless))
        if ops
    ]
    hint = "name the results you need with --outputs, or add a rule for each op"
    if any(op.name == "tf_executor.Switch" for op in left):
        hint = "--set NAME=VALUE removes the Switch and Merge ops that an input decides"
    elif any(op.name.startswith(("tf.TensorList", "tf.TensorArray")) for op in left):
        hint = "a list needs a constant length and static elements, and no push, pop or gradient"
    message = f"cannot lower to StableHLO: {'; '.join(parts)}"
    raise module.error((ruleless or shapeless)[0], message, hint)


def _is_static(value: Value) -> bool:
    return value.type.is_static or value.type.element is None or value.type.is_resource


def _counted(ops: Sequence[Op]) -> list[str]:
    counts = Counter(op.name for op in ops)
    return [name if count == 1 else f"{name} ({count})" for name, count in counts.items()]


def _combiner(name: str, scalar: Type) -> Block:
    block = Block([scalar, scalar])
    combined = Op(name, block.args, [scalar])
    block.ops = [combined, Op("stablehlo.return", combined.results)]
    return block


def _portable(attrs: Attrs) -> Attrs:
    """Without the attributes that only TensorFlow's dialects can read."""
    kept = {name: attr for name, attr in attrs.items() if "tf_type." not in attr.text}
    for name in ("arg_attrs", "res_attrs"):
        if name in attrs:
            entries = [_portable(item.entries) for item in attrs[name].items]
            kept[name] = Attr.of_dictionaries(entries)
    return Attrs(kept, attrs.properties)
