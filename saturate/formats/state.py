"""Variables and tables of two programs, given the same names where they answer to each other."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from saturate.analysis.resources import full_name
from saturate.interpreter.pairs import Contents, Pairing
from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op
from saturate.ir.locations import NodeName
from saturate.ops.primitives import Array
from saturate.ops.traits import REF_VARIABLES
from saturate.transforms.freeze import written_variables

_OF_THE_NODE = ("_class", "debug_name", "use_node_name_sharing")


def name_variables(module: Module) -> None:
    """Give a shared name to the variables and tables that sessions find by their node's name."""
    for op in module.op.walk():
        by_node = op.name in REF_VARIABLES or op.attrs.value("use_node_name_sharing")
        if by_node and not op.attrs.value("shared_name") and (node := NodeName.of(op.loc)):
            op.attrs = op.attrs.updated({"shared_name": Attr.of(node.name)})


def resources_in(module: Module) -> set[str]:
    return {name for op in module.op.walk() if (name := _resource_of(op))}


def _resource_of(op: Op) -> str | None:
    return full_name(op) if "shared_name" in op.attrs else None


def rename_resources(modules: Iterable[Module], names: Mapping[str, str]) -> None:
    """Changes the modules, which may share functions."""
    for function in {op for module in modules for op in module.op.body.ops}:
        for op in function.walk():
            if (name := _resource_of(op)) and name in names:
                attrs = {"shared_name": Attr.of(names[name]), "container": Attr.of("")}
                op.attrs = op.attrs.updated(attrs).without(*_OF_THE_NODE)


def twins(a: Contents, b: Contents) -> dict[str, str]:
    """For variables of B, one of A each that holds the same: its namesake, or else the first."""
    own, theirs = ({name: digest(x) for name, x in each.items()} for each in (a, b))
    found = {name: name for name, held in theirs.items() if own.get(name) == held}
    free: dict[Hashable, list[str]] = {}
    for name in reversed(own):
        if name not in found:
            free.setdefault(own[name], []).append(name)
    for name, held in theirs.items():
        if name not in found and free.get(held):
            found[name] = free[held].pop()
    return found


def digest(x: Array) -> Hashable:
    data = repr(x.tolist()).encode() if x.dtype.kind == "O" else x.tobytes()
    return x.dtype, x.shape, hashlib.sha256(data).digest()


def pair_variables(pairing: Pairing, a: Contents, b: Contents) -> None:
    """Start each side's variables with its contents. Only those that start equal share a name."""
    paired = twins(a, b)
    names = {name: paired.get(name, f"{name} of B") for name in b}
    # One of B's that holds nothing known must not pass for A's of the same name.
    names |= {name: f"{name} of B" for name in a if name not in b}
    rename_resources((pair.b for pair in pairing.pairs), names)
    written = fill_variables(pairing, a, {names[name]: x for name, x in b.items()})
    unlike = (name for name in a if name in b and name not in paired)
    pairing.doubts += (
        f"variable {name} holds other values in A than in B"
        for name in unlike
        if name in written or names[name] in written
    )


def fill_variables(pairing: Pairing, a: Contents, b: Contents) -> set[str]:
    """Returns the variables that some pair may write."""
    modules = (m for pair in pairing.pairs if not pair.restores for m in (pair.a, pair.b))
    written = written_variables(modules) if a or b else set()
    for index, pair in enumerate(pairing.pairs):
        used = resources_in(pair.a), resources_in(pair.b)
        own, theirs = (_only(each, used[0] | used[1]) for each in (a, b))
        fixed = _only(a, used[0] - written), _only(b, used[1] - written)
        pairing.pairs[index] = replace(
            pair, contents=(own, theirs), fixed=({}, {}) if pair.restores else fixed
        )
    return written


def _only(contents: Contents, names: set[str]) -> Contents:
    return {name: x for name, x in contents.items() if name in names}
