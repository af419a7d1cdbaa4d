"""Passes over a module's functions as a whole."""

from __future__ import annotations

from collections import deque
from graphlib import CycleError, TopologicalSorter
from itertools import count

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.clone import clone
from saturate.ir.core import Module, Op
from saturate.ir.functions import references
from saturate.ops.table import BUILTIN
from saturate.transforms.inline import inline_all
from saturate.transforms.symbols import remove_unused_functions

MAX_COPIED_OPS = 1_000_000
_PUBLIC_ONLY = ("tf_saved_model.exported_names",)


def symbol_dce(module: Module) -> None:
    """Remove the private functions that nothing reaches."""
    remove_unused_functions(module)


def inline_calls(module: Module) -> None:
    """Inline every call that can be, and remove the private functions that are then unused."""

    def refuse_too_many(_rounds: int, growth: int) -> bool:
        if growth > MAX_COPIED_OPS:
            raise module.error(module.op, f"inlining takes more than {MAX_COPIED_OPS:,} new ops")
        return True

    remove_unused_functions(module)
    inline_all(module, BUILTIN, refuse_too_many)


def guarantee_one_use(module: Module) -> None:
    """Copy functions until nothing refers to one twice."""
    functions = module.functions
    _refuse_explosion(module, functions)
    taken = {op.attrs.value("sym_name") for op in module.op.body.ops}
    suffixes = count()
    used: set[str] = set()
    # Copies are made of the functions as they were written, before their callees were renamed.
    originals = {name: clone(f, {}) for name, f in functions.items() if f.regions[0]}
    pending = deque(functions.values())

    def unshared(name: str) -> str:
        if name not in used or name not in originals:
            used.add(name)
            return name
        fresh = next(new for suffix in suffixes if (new := f"{name}_{suffix}") not in taken)
        copy = clone(originals[name], {})
        renamed = {"sym_name": Attr.of(fresh), "sym_visibility": Attr.of("private")}
        copy.attrs = copy.attrs.without(*_PUBLIC_ONLY).updated(Attrs(renamed, properties=renamed))
        module.op.body.ops.append(copy)
        pending.append(copy)
        return fresh

    def with_own_copies(attr: Attr) -> Attr:
        if attr.symbols and attr.text.startswith("["):  # the branches of a Case may repeat
            return Attr.of([with_own_copies(item) for item in attr.items])
        return attr.with_symbols({name: unshared(name) for name in dict.fromkeys(attr.symbols)})

    while pending:
        for op in pending.popleft().walk():
            if op.attrs.symbols:
                op.attrs = op.attrs.updated({k: with_own_copies(a) for k, a in op.attrs.items()})


def _refuse_explosion(module: Module, functions: dict[str, Op]) -> None:
    """A chain of functions that each call the next twice doubles at every link."""
    callers: dict[str, list[str]] = {name: [] for name in functions}
    for name, function in functions.items():
        for callee in filter(callers.__contains__, references(function)):
            callers[callee].append(name)
    try:
        order = list(TopologicalSorter(callers).static_order())
    except CycleError as error:
        cycle = " -> ".join(f"@{name}" for name in error.args[1])
        message = f"a recursive call graph cannot be transformed to one use per function: {cycle}"
        culprit = module.op if module.op.offset >= 0 else functions[error.args[1][0]]
        raise module.error(culprit, message) from None
    instances: dict[str, int] = {}
    copied = 0
    for name in order:
        instances[name] = max(1, sum(instances[caller] for caller in callers[name]))
        copied += (instances[name] - 1) * sum(1 for _ in functions[name].walk())
        if copied > MAX_COPIED_OPS:
            message = f"one use per function takes copies of more than {MAX_COPIED_OPS:,} ops"
            raise module.error(functions[name], message)
