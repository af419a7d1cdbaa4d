"""The order that a sequence of effects must keep."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

from saturate.analysis.effects import BY_NAME, KEEP, Effect, claims_no_state
from saturate.analysis.resources import EVERYTHING, Resources
from saturate.ir.core import Op
from saturate.ops.table import BUILTIN, EffectKind


def observable(effect: Effect | None) -> Effect | None:
    """The effect, unless all it says is that the op cannot be shared."""
    return effect if effect and effect._replace(unique=False) != Effect() else None


def is_only_named(op: Op) -> bool:
    """Whether it is pure, and kept for its name. Control edges would keep Grappler from it."""
    definition = op.attrs.value(KEEP) == BY_NAME and BUILTIN.lookup(op.name)
    is_pure = definition and definition.effect is EffectKind.PURE
    return bool(is_pure) and not any(value.type.is_ref for value in op.operands)


def is_marked_stateless(op: Op) -> bool:
    """Whether an op that we do not know claims to have no state, and nothing speaks against it."""
    return claims_no_state(op) and KEEP not in op.attrs and not BUILTIN.lookup(op.name)


def predecessors(
    effects: Sequence[Effect | None], branches: Sequence[Mapping[str, str]] = ()
) -> list[list[int]]:
    """For each effect, the earlier ones that it conflicts with and does not follow through others.

    `branches` gives each its branch in some groups. Two branches of a group are not ordered.
    """
    acting = [(index, effect) for index, effect in enumerate(effects) if effect]
    readers, writers, groups = _Users(), _Users(), _Branches()
    above: list[int] = []  # sets of effects are bits, by position in `acting`
    found: list[list[int]] = [[] for _ in effects]
    for position, (index, effect) in enumerate(acting):
        branch = branches[index] if branches else {}
        conflicting = writers.of(effect.reads | effect.writes) | readers.of(effect.writes)
        conflicting &= ~groups.beside(branch)
        bit = ancestors = 1 << position
        while conflicting:
            latest = conflicting.bit_length() - 1
            found[index].append(acting[latest][0])
            ancestors |= above[latest]
            conflicting &= ~ancestors
        found[index].reverse()
        above.append(ancestors)
        readers.add(effect.reads, bit)
        writers.add(effect.writes, bit)
        groups.add(branch, bit)
    return found


class _Users:
    """The effects so far that use each resource in one way."""

    def __init__(self) -> None:
        self._by_resource: dict[Hashable, int] = defaultdict(int)
        self._all = 0

    def add(self, resources: Resources, bit: int) -> None:
        for resource in resources:
            self._by_resource[resource] |= bit
            self._all |= bit

    def of(self, resources: Resources) -> int:
        if EVERYTHING in resources:
            return self._all
        users = 0
        for resource in resources:
            users |= self._by_resource[resource] | self._by_resource[EVERYTHING]
        return users


class _Branches:
    """The effects so far in each group, and in each of its branches."""

    def __init__(self) -> None:
        self._in_group: dict[str, int] = defaultdict(int)
        self._in_branch: dict[tuple[str, str], int] = defaultdict(int)

    def add(self, branch: Mapping[str, str], bit: int) -> None:
        for group, number in branch.items():
            self._in_group[group] |= bit
            self._in_branch[group, number] |= bit

    def beside(self, branch: Mapping[str, str]) -> int:
        others = 0
        for group, number in branch.items():
            others |= self._in_group[group] & ~self._in_branch[group, number]
        return others
