"""A module's entry function, and the names by which callers know its inputs and outputs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from saturate.errors import SaturateError, suggest
from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.core import Module, Op
from saturate.ir.functions import is_private

ENTRY = "tf.entry_function"


def entry_function(module: Module, name: str | None = None) -> Op:
    functions = module.functions
    if name is not None:
        if name not in functions:
            raise SaturateError(f"{module.path} has no function {name}{suggest(name, functions)}")
        return functions[name]
    public = {n: f for n, f in functions.items() if not is_private(f)}
    entries = {n: f for n, f in public.items() if ENTRY in f.attrs} or public
    if len(entries) == 1:
        return next(iter(entries.values()))
    if "main" in entries:
        return entries["main"]
    raise SaturateError(
        f"{module.path}: cannot tell the entry function among {len(entries)} public ones\n"
        "  help: name it @main"
    )


def has_public_function(module: Module) -> bool:
    """At any depth of nested modules."""
    pending = [module.op]
    for op in pending:
        if op.name == "builtin.module":
            pending += op.body.ops
    functions = (op for op in pending if op.name == "func.func" and op.regions[0])
    return any(not is_private(op) for op in functions)


def declared_names(function: Op, kind: str) -> list[str]:
    """The function's `inputs`, `outputs` or `control_outputs`, if it lists them."""
    names: str = function.attrs.value(ENTRY, {}).get(kind, "")
    return [name.strip() for name in names.split(",") if name.strip()]


def declare_names(function: Op, **changed: Iterable[str]) -> None:
    """Give the function other `inputs`, `outputs` or `control_outputs`."""
    kinds = ("inputs", "outputs", "control_outputs")
    names = {kind: ",".join(changed.get(kind, declared_names(function, kind))) for kind in kinds}
    function.attrs = function.attrs.updated({ENTRY: Attr.of(names)})


def argument_attrs(function: Op) -> list[Attrs]:
    if "arg_attrs" not in function.attrs:
        return [NO_ATTRS] * len(function.body.args)
    return [item.entries for item in function.attrs["arg_attrs"].items]


def input_names(function: Op) -> list[str]:
    """A distinct name for each argument."""
    names = declared_names(function, "inputs")
    if len(names) != len(function.body.args):
        names = [attrs.value("tf._user_specified_name", "") for attrs in argument_attrs(function)]
    uses = Counter(names)
    return [
        name.removesuffix(":0") if name and uses[name] == 1 else f"arg{index}"
        for index, name in enumerate(names)
    ]


def output_names(function: Op) -> list[str]:
    names, count = declared_names(function, "outputs"), len(function.body.ops[-1].operands)
    return names if len(names) == count else [f"output{index}" for index in range(count)]
