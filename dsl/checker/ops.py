"""Checks of an op's name, operands and attributes, which patterns and right sides share."""

from __future__ import annotations

from collections.abc import Sequence

from dsl import tree
from dsl.checker import kinds
from dsl.checker.context import Context, Scope, Spanned
from dsl.checker.environment import OpInfo
from dsl.checker.kinds import Kind
from dsl.diagnostics import plural, quoted, suggest

_Fault = tuple[Spanned, str, str]
"""Where, the message, and the help."""


def travels(attribute: str) -> bool:
    return attribute == "device" or attribute.startswith("_")


def suggest_op(context: Context, name: str) -> str:
    """Also for Python's spellings, such as `tf.nn.bias_add`."""
    names = context.environment.op_names()
    dialect = name.partition(".")[0] if "." in name else "tf"
    word = name.rpartition(".")[2].removeprefix("reduce_").replace("_", "")
    if not any(each.startswith(f"{dialect}.") for each in names):
        same = [each for each in names if each.rpartition(".")[2] == word]
        return suggest(name, same)
    inside = {each.partition(".")[2]: each for each in names if each.startswith(f"{dialect}.")}
    return suggest(word, inside).replace("`", f"`{dialect}.", 1)


def op_named(context: Context, name: tree.Name) -> OpInfo | None:
    op = context.environment.op(name.id)
    if op is None:
        hint = suggest_op(context, name.id) or f"declare it: `op {name.id}(x) -> type(x) is pure`"
        report = context.error if name.id.startswith("tf.") else context.unknown
        report(name, f"unknown op `{name.id}`", hint)
    return op


def ops_called(context: Context, callee: tree.Name, scope: Scope) -> list[OpInfo]:
    """The ops that a name may stand for, as far as they are known."""
    names: tuple[str, ...] = ()
    if callee.is_op:
        names = (callee.id,)
    elif callee.id in scope:
        names = scope[callee.id].kind.ops
    elif callee.id in context.functions and context.functions[callee.id].parameters is None:
        names = context.functions[callee.id].result.ops
    return list(filter(None, map(context.environment.op, names)))


def check_call(context: Context, call: tree.Call, ops: Sequence[OpInfo], is_new: bool) -> None:
    """Against each of the ops that the callee may be. Some members of a family may not fit."""
    before = context.errors
    _report(context, [_operands(call, op) for op in ops])
    seen: dict[str, tree.Name] = {}
    for entry in call.attributes.entries if call.attributes else ():
        if seen.setdefault(entry.name.id, entry.name) is not entry.name:
            context.duplicate(entry.name, seen[entry.name.id], "attribute")
        _report(context, [_attribute(entry, op) for op in ops])
    if is_new and context.errors == before:
        _report(context, [_missing_attributes(call, op) for op in ops])


def _report(context: Context, faults: list[_Fault | None]) -> None:
    if faults and all(faults):
        assert faults[0] is not None
        context.error(*faults[0])


def _operands(call: tree.Call, op: OpInfo) -> _Fault | None:
    given = sum(not isinstance(arg, tree.Spread) for arg in call.args)
    needed = sum(not name.endswith("...") for name in op.operands)
    too_few = given < needed and given == len(call.args)
    too_many = given > needed and needed == len(op.operands)
    if not (too_few or too_many):
        return None
    takes = "at least " * (needed < len(op.operands)) + plural(needed, "operand")
    help = f"it is `{op.name}({', '.join(op.operands)})`"
    if too_many and any(each.is_required for each in op.attributes.values()):
        help += ", and its attributes follow in braces"
    return call, f"`{op.name}` takes {takes}, not {given}", help


def _attribute(entry: tree.Attribute, op: OpInfo) -> _Fault | None:
    (name, _, field), value = entry.name.id.partition("."), entry.value
    if name not in op.attributes:
        if travels(name):
            return None
        others = f"it has {quoted(op.attributes)}" if op.attributes else "it has none"
        if name in op.operands:
            others = f"`{name}` is an operand: `{op.name}({', '.join(op.operands)})`"
        hint = others if name in op.operands else suggest(name, op.attributes) or others
        return entry.name, f"`{op.name}` has no attribute `{name}`", hint
    kind, _, allowed, fields = op.attributes[name]
    if field and field not in fields and (fields or kind != "any"):
        hint = suggest(field, fields) or f"it has {quoted(fields) if fields else 'none'}"
        return entry.name, f"`{name}` of `{op.name}` has no field `{field}`", hint
    is_text = isinstance(value, tree.Literal) and isinstance(value.value, str)
    if is_text and allowed and value[0] not in allowed:
        hint = f"it is {quoted(allowed, 'or')}"
        return value, f'`{name}` of `{op.name}` cannot be "{value[0]}"', hint
    return None


def _missing_attributes(call: tree.Call, op: OpInfo) -> _Fault | None:
    entries, rest = call.attributes[:2] if call.attributes else ((), None)
    given = {entry.name.id.partition(".")[0] for entry in entries}
    missing = [n for n, each in op.attributes.items() if each.is_required and n not in given]
    if rest or not missing:
        return None
    example = ", ".join(f"{name} = ..." for name in missing)
    return call.callee, f"`{op.name}` needs {quoted(missing)}", f"add `{{{example}}}`"


def attribute_kind(name: str, ops: Sequence[OpInfo]) -> Kind:
    if name == "device":
        return kinds.STRING
    found = (op.attributes[name].kind for op in ops if name in op.attributes)
    return kinds.union([kinds.of_attribute(kind) for kind in found])


def result_count(ops: Sequence[OpInfo]) -> int | None:
    """None unless they all have the same number."""
    counts = {op.results for op in ops}
    return counts.pop() if len(counts) == 1 else None


def result_kind(ops: Sequence[OpInfo]) -> Kind:
    found = [kinds.TERM if op.results == 1 else kinds.RESULTS for op in ops]
    return kinds.union(found or [kinds.TERM, kinds.RESULTS])


def check_one_result(context: Context, node: Spanned, ops: Sequence[OpInfo]) -> None:
    """For an op that stands as an operand."""
    if (count := result_count(ops)) not in (1, None):
        hint = "pick one with `[0]`, or pass them all with `...`" * bool(count)
        message = f"`{ops[0].name}` has {plural(count or 0, 'result')}, so it is not one operand"
        context.error(node, message, hint)


def check_position(context: Context, index: tree.Index, ops: Sequence[OpInfo]) -> None:
    count, position = result_count(ops), index.position
    if count is not None and isinstance(position, tree.Literal):
        value = position.value
        if isinstance(value, int) and value >= count:
            message = f"`{ops[0].name}` has {plural(count, 'result')}, so none is `[{value}]`"
            context.error(position, message, "positions start at 0")
