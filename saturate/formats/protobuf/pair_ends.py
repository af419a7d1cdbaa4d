"""Which of a graph's tensors answers to which input or output of a program that has other names."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from saturate.ir.types import Type
from saturate.ops.facts import meet_types


class Wanted(NamedTuple):
    """The inputs, or the outputs, of the program that leads."""

    names: Sequence[Sequence[str]]
    """Each way in which a graph may name them all. Its callers use the last."""
    types: Sequence[Type]


class Offered(NamedTuple):
    """Those of the graph."""

    tensors: Mapping[str, str]
    """By key."""
    find: Callable[[str], str | None]
    """The tensor that a name stands for there."""
    types: Callable[[], Mapping[str, Type]]
    """By key. They take time to find."""


def by_name(wanted: Wanted, offered: Offered, given: Mapping[str, str]) -> list[str | None]:
    """For each of the wanted, the graph's name for it: one that is `given`, or its own."""
    told = [
        next((given[name] for name in names if name in given), None) for names in zip(*wanted.names)
    ]
    for names in wanted.names:
        found = [own or name for own, name in zip(told, names)]
        if all(map(offered.find, found)):
            return [*found]
    ends = set(offered.tensors.values())
    return [
        own or next((name for name in names if offered.find(name) in ends), None)
        for own, names in zip(told, zip(*wanted.names))
    ]


def by_type(found: Sequence[str | None], wanted: Wanted, offered: Offered) -> list[str | None]:
    """Fills the gaps for which there is only one way."""
    taken, found = {offered.find(name) for name in found if name}, list(found)
    free = [key for key, tensor in offered.tensors.items() if tensor not in taken]
    if found.count(None) == len(free) == 1:
        return [name or free[0] for name in found]
    types = offered.types() if None in found and free else {}
    for _ in found:
        for at in (at for at, name in enumerate(found) if name is None):
            fitting = [key for key in free if meet_types(types[key], wanted.types[at])]
            if len(fitting) == 1 and not _is_contested(found, at, wanted, types[fitting[0]], free):
                found[at] = free.pop(free.index(fitting[0]))
    return found


def _is_contested(
    found: Sequence[str | None], at: int, wanted: Wanted, type: Type, free: Sequence[str]
) -> bool:
    """Whether too few are left, and another could have this one as well."""
    rivals = (n for n, name in enumerate(found) if name is None and n != at)
    return len(free) < found.count(None) and any(meet_types(type, wanted.types[n]) for n in rivals)


def left_over(found: Sequence[str | None], wanted: Wanted, offered: Offered) -> list[list[str]]:
    """The names without a partner: those of the program that leads, and those of the graph."""
    taken = {offered.find(name) for name in found if name}
    own = [name for name, other in zip(wanted.names[-1], found) if other is None]
    return [own, [key for key, tensor in offered.tensors.items() if tensor not in taken]]
