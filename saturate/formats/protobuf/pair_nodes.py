"""State that lives in a node: a table or queue without a name, or the stream of a seeded op.

The prover takes one run at a time, and pairs such nodes as it likes. Those that several runs or
fetches use are paired here, once for all of them, and get a mark that the prover must respect.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from saturate.analysis.effects import SHARED_STATE, is_seeded
from saturate.formats.calls import Call
from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op
from saturate.ir.functions import with_callees
from saturate.ir.locations import NodeName
from saturate.ops.table import BUILTIN
from saturate.ops.traits import VARIABLES

_GUESSES = 3

_Behind = Callable[[Sequence[str]], Mapping[str, frozenset[str]]]


@dataclass(eq=False)
class _Holder:
    node: NodeName
    ops: list[Op] = field(default_factory=list)
    """Each run may have a copy of its own."""
    sites: dict[Hashable, set[tuple[str, str]]] = field(default_factory=dict)
    """For itself, or each node of the graph that calls it, the runs and fetches that need that."""

    @property
    def uses(self) -> frozenset[tuple[str, str]]:
        return frozenset().union(*self.sites.values())

    @property
    def guesses(self) -> tuple[Hashable, ...]:
        """What its partner may have in common with it, the likeliest first."""
        op = self.ops[0]
        kind = op.name, op.attrs.value("seed") or 0, op.attrs.value("seed2") or 0
        return (kind, self.node), (kind, self.uses), kind

    def sharing(self, other: _Holder) -> set[frozenset[tuple[str, str]]]:
        """The uses of each site in the runs that `other` is in. Inlined, a call has its own stream.

        That the remaining runs draw nothing is for the prover to show.
        """
        runs = {run for run, _ in other.uses}
        found = (frozenset(use for use in uses if use[0] in runs) for uses in self.sites.values())
        return set(filter(None, found))


class NodeState:
    """Of one side of a comparison."""

    def __init__(self) -> None:
        self.holders: dict[Hashable, _Holder] = {}

    def add(self, call: Call, behind: _Behind | None = None) -> None:
        """`behind` tells for each fetch which of some nodes it needs. Else the call runs whole."""
        found = list(_holders_in(call.module, call.function))
        sites = sorted({_node(site).name for site, _ in found})
        needs = behind(sites) if behind and sites else {}
        for site, op in found:
            name = _node(site).name if behind else ""
            keys = [key for key in needs if name in needs[key]] or [""]
            holder = self.holders.setdefault(NodeName.of(op.loc) or op, _Holder(_node(op)))
            holder.ops.append(op)
            uses = holder.sites.setdefault(name or (call.function,), set())
            uses.update((call.function, key) for key in keys)


def pair_nodes(a: NodeState, b: NodeState) -> list[str]:
    """Marks the ops, and returns the doubts. Any pairing is sound, so this one is a guess."""
    own, theirs = (sorted(each.holders.values(), key=attrgetter("node")) for each in (a, b))
    groups, doubts = list[tuple[_Holder, ...]](), []
    for guess in range(_GUESSES):
        free: dict[Hashable, list[_Holder]] = {}
        for holder in reversed(theirs):
            free.setdefault(holder.guesses[guess], []).append(holder)
        groups += ((each, alike.pop()) for each in own if (alike := free.get(each.guesses[guess])))
        taken = {holder for group in groups for holder in group}
        own, theirs = ([each for each in side if each not in taken] for side in (own, theirs))
    for index, group in enumerate([*groups, *zip(own + theirs)]):
        if all(len(holder.uses) == 1 for holder in group):
            continue
        for op in (op for holder in group for op in holder.ops):
            op.attrs = op.attrs.updated({SHARED_STATE: Attr.of(str(index))})
        first, last = group[0], group[-1]
        if is_seeded(first.ops[0]) and first.sharing(last) != last.sharing(first):
            doubts.append(f"other fetches share the stream of {first.node.name} in A than in B")
    return doubts


def _holders_in(module: Module, entry: str) -> Iterator[tuple[Op, Op]]:
    """Each after the op of `entry` that it is, or that calls it."""
    functions = module.functions
    inside = {each: list(filter(_holds_state, each.walk())) for each in functions.values()}
    for site in functions[entry].walk() if any(inside.values()) else ():
        if _holds_state(site):
            yield site, site
        if callees := [functions[name] for name in site.attrs.symbols if name in functions]:
            for function in with_callees(callees, functions):
                yield from ((site, op) for op in inside[function])


def _holds_state(op: Op) -> bool:
    """Not a variable, which always goes by a name."""
    definition = BUILTIN.lookup(op.name)
    if definition and "shared_name" in definition.attrs and op.name not in VARIABLES:
        return not (op.attrs.value("shared_name") or op.attrs.value("use_node_name_sharing"))
    return is_seeded(op)


def _node(op: Op) -> NodeName:
    return NodeName.of(op.loc) or NodeName("")
