"""Terms and rewrites in the notation of rule files."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.egraph.answers import Firing
from saturate.egraph.kinds import Kind, Role
from saturate.egraph.snapshot import Snapshot
from saturate.ir.types import CONTROL
from saturate.ops.facts import Constant

_MAX_ELEMENTS = _MAX_OPERANDS = 8


def show_term(
    egraph: Snapshot, node: int, depth: int = 2, names: Sequence[str] | None = None
) -> str:
    """Below `depth` levels, operands are left out. With `names` for arguments, as in a test."""
    while egraph.kind[node].role in (Role.CROSS, Role.GATE, Role.BETWEEN):
        node = egraph.children[node][1]
    kind, children = egraph.kind[node], egraph.children[node]
    if kind.role is Role.ARGUMENT and isinstance(kind.detail, tuple):
        index = kind.detail[0]
        return names[index] if names and index < len(names) else f"arg{index}"
    if kind.role is Role.PORT:
        return f"{origin.name if (origin := egraph.origin[node]) else 'tf.IfRegion'}(...)"
    if kind.role in (Role.CARRIED, Role.VARIABLE):
        return "a loop variable"
    if kind.role is Role.RESULT:
        is_only = sum(fact.type is not CONTROL for fact in egraph.info[children[1]].results) == 1
        return show_term(egraph, children[1], depth, names) + f"[{kind.detail}]" * (not is_only)
    if isinstance(constant := kind.detail, Constant):
        text = _show_constant(constant)
        return text if names is None else f"tensor({text}, {constant.type.dtype})"
    if not kind.head:
        return "nothing" if kind.role is Role.START else kind.label
    operands = children[1 : 1 + kind.head.signature.operands]
    if operands and not depth:
        return f"{kind.label}(...)"
    return _call(egraph, kind, [show_term(egraph, child, depth - 1, names) for child in operands])


def show_firing(egraph: Snapshot, firing: Firing) -> str:
    answer, slots, _ = firing
    query = answer.query
    atoms = {atom.slot: (atom, kind) for atom, kind in zip(query.atoms, answer.kinds)}
    projections = {slot: (of, index) for slot, of, index in answer.projections()}

    def matched(slot: int, *around: int) -> str:
        if slot in around:
            return "itself"
        if slot in atoms:
            atom, kind = atoms[slot]
            text = _call(egraph, kind, [matched(each, slot, *around) for each in atom.operands])
            if atom.token is not None and atom.token in atoms:
                text += f" after {matched(atom.token, slot, *around)}"
            return text
        if slot in projections:
            return f"{matched(projections[slot][0], slot, *around)}[{projections[slot][1]}]"
        fact = egraph.info[egraph.find(slots[slot])].fact
        if fact is None:
            return "nothing"
        if slot and fact.constant:
            return _show_constant(fact.constant)
        return show_term(egraph, slots[slot], 1)

    def side(slot: int) -> str:
        return matched(slot) if slot < query.slots else show_term(egraph, slots[slot], 3)

    old, new = zip(*answer.unions)
    return f"{', '.join(map(side, old))} => {', '.join(map(side, new))}"


def _call(egraph: Snapshot, kind: Kind, operands: Sequence[str]) -> str:
    assert kind.head
    attrs = egraph.kinds.table.without_defaults(kind.label, kind.head.attrs)
    shown = [*operands[:_MAX_OPERANDS], *["..."] * (len(operands) > _MAX_OPERANDS)]
    entries = ", ".join(f"{name} = {attr.text.split(' : ')[0]}" for name, attr in attrs.items())
    return f"{kind.label}({', '.join(shown)})" + (f" {{{entries}}}" if entries else "")


def _show_constant(constant: Constant) -> str:
    if constant.size > _MAX_ELEMENTS:
        return f"splat {constant.splat}" if constant.is_splat else f"const {constant.type}"
    return str(constant.array.tolist()).replace("True", "true").replace("False", "false")
