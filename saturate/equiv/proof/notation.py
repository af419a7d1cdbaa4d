"""Terms and rewrites in the notation of rule files."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.egraph.answers import Firing
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import CROSS, Kind, Role
from saturate.ops.facts import Constant

_MAX_ELEMENTS = _MAX_OPERANDS = 8


def show_term(egraph: EGraph, node: int, depth: int = 2) -> str:
    """Below `depth` levels of ops, operands are left out."""
    while egraph.kind[node] is CROSS:
        node = egraph.children[node][1]
    kind, children = egraph.kind[node], egraph.children[node]
    if kind.role is Role.ARGUMENT and isinstance(kind.detail, tuple):
        return f"arg{kind.detail[0]}"
    if kind.role is Role.RESULT:
        return f"{show_term(egraph, children[1], depth)}[{kind.detail}]"
    if isinstance(kind.detail, Constant):
        return _show_constant(kind.detail)
    if not kind.head:
        return kind.label
    operands = children[1 : 1 + kind.head.signature.operands]
    if operands and not depth:
        return f"{kind.label}(...)"
    return _call(egraph, kind, [show_term(egraph, child, depth - 1) for child in operands])


def show_firing(egraph: EGraph, firing: Firing) -> str:
    query, slots = firing.query, firing.slots
    atoms = {atom.slot: (atom, egraph.kinds.ops[k]) for atom, k in zip(query.atoms, firing.kinds)}
    projections = {projection.slot: projection for projection in query.projections}

    def matched(slot: int) -> str:
        if slot in atoms:
            atom, kind = atoms[slot]
            text = _call(egraph, kind, list(map(matched, atom.operands)))
            if atom.token is not None and atom.token in atoms:
                text += f" after {matched(atom.token)}"
            return text
        if slot in projections:
            return f"{matched(projections[slot].of)}[{projections[slot].index}]"
        fact = egraph.info[egraph.find(slots[slot])].fact
        if fact is None:
            return "nothing"
        if slot and fact.constant:
            return _show_constant(fact.constant)
        return show_term(egraph, slots[slot], 1)

    def side(slot: int) -> str:
        return matched(slot) if slot < query.slots else show_term(egraph, slots[slot], 3)

    old, new = zip(*firing.recipe.unions)
    return f"{', '.join(map(side, old))} => {', '.join(map(side, new))}"


def _call(egraph: EGraph, kind: Kind, operands: Sequence[str]) -> str:
    assert kind.head
    attrs = egraph.kinds.table.without_defaults(kind.label, kind.head.attrs)
    shown = [*operands[:_MAX_OPERANDS], *["..."] * (len(operands) > _MAX_OPERANDS)]
    entries = ", ".join(f"{name} = {attr.text.split(' : ')[0]}" for name, attr in attrs.items())
    return f"{kind.label}({', '.join(shown)})" + (f" {{{entries}}}" if entries else "")


def _show_constant(constant: Constant) -> str:
    if constant.size > _MAX_ELEMENTS:
        return f"splat {constant.splat}" if constant.is_splat else f"const {constant.type}"
    return str(constant.array.tolist()).replace("True", "true").replace("False", "false")
