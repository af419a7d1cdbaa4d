"""Variables and tables of two programs, given the same names where they answer to each other."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from saturate.interpreter.pairs import Contents, Pairing
from saturate.interpreter.state import shared_name
from saturate.ir.attributes import Attr
from saturate.ir.core import Module, Op
from saturate.ops.primitives import Array

_OF_THE_NODE = ("_class", "debug_name", "use_node_name_sharing")


def resources_in(module: Module) -> set[str]:
    return {name for op in module.op.walk() if (name := _resource_of(op))}


def _resource_of(op: Op) -> str | None:
    return shared_name(op) if "shared_name" in op.attrs else None


def rename_resources(modules: Iterable[Module], names: Mapping[str, str]) -> None:
    """Changes the modules, which may share functions."""
    for function in {op for module in modules for op in module.op.body.ops}:
        for op in function.walk():
            if (name := _resource_of(op)) and name in names:
                attrs = {"shared_name": Attr.of(names[name]), "container": Attr.of("")}
                op.attrs = op.attrs.updated(attrs).without(*_OF_THE_NODE)
                op.loc = None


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
    unlike = [name for name in a if name in b and name not in paired]
    pairing.doubts += (f"variable {name} holds other values in A than in B" for name in unlike)
    fill_variables(pairing, a, {names[name]: x for name, x in b.items()})


def fill_variables(pairing: Pairing, a: Contents, b: Contents) -> None:
    for index, pair in enumerate(pairing.pairs):
        used = resources_in(pair.a) | resources_in(pair.b)
        own, theirs = ({name: x for name, x in each.items() if name in used} for each in (a, b))
        pairing.pairs[index] = replace(pair, contents=(own, theirs))
