"""Runs TensorFlow's kernels for ops with state: tables, optimizers, random ops and variants."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from saturate.analysis.resources import ANONYMOUS, full_name
from saturate.interpreter.foreign import Kept, Lent, Request, can_run
from saturate.interpreter.lists import has_list_kernel
from saturate.interpreter.schedule import Thread
from saturate.interpreter.state import DRAWS
from saturate.interpreter.values import Datum, Ref, Variable, unboxed
from saturate.ir.core import Op
from saturate.ir.locations import NodeName
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives
from saturate.ops.primitives import Array
from saturate.ops.table import BUILTIN, EffectKind

if TYPE_CHECKING:
    from saturate.interpreter.machine import Machine, Task


def has_state(op: Op) -> bool:
    """Whether only TensorFlow can run it, and it takes or gives more than numbers and strings."""
    name = op.name
    if primitives.has_kernel(name) or name in DRAWS or has_list_kernel(name) or not can_run(name):
        return False
    definition, values = BUILTIN.lookup(name), (*op.operands, *op.results)
    is_plain = all(dtypes.has_numpy(dtypes.value_dtype(value.type.dtype)) for value in values)
    return not (definition and definition.effect is EffectKind.PURE and is_plain)


def run_foreign(
    machine: Machine, op: Op, operands: Sequence[Datum], thread: Thread
) -> Task[Sequence[Datum]]:
    state, definition = machine.state, BUILTIN.lookup(op.name)
    assert definition
    if (key := _table_key(op)) in state.tables:
        return state.tables[key]
    # An op on refs has a twin on resources, and only that can run eagerly.
    refs = [n for n, arg in enumerate(definition.inputs) if arg.ref]
    name = op.name.replace("tf.", "tf.Resource") if refs else op.name
    if not BUILTIN.lookup(name) or (not refs and any(v.type.is_ref for v in op.results)):
        raise machine.cannot_run(op, f"there is no kernel for {op.name}")
    given: list[Array | Lent] = []
    variables: list[Variable] = []
    writes = definition.effect not in (EffectKind.PURE, EffectKind.READ)
    for at, operand in enumerate(operands):
        if at in refs and isinstance(operand, Ref):
            held: object = operand.variable
        else:
            given += yield from machine.tensors(op, [operand], thread)
            held = unboxed(given[-1])  # type: ignore[arg-type]
        if isinstance(held, Variable):
            yield from machine.access(held.key, thread, writes)
            given[at:], variables = [Lent(held.contents)], [*variables, held]
        elif isinstance(held, Kept) and op.operands[at].type.is_resource:
            yield from machine.access(held, thread, writes)
    types = [
        tensor(dtypes.RESOURCE if at in refs else dtypes.value_dtype(value.type.dtype), None)
        for at, value in enumerate(op.operands)
    ]
    types += () if refs else (value.type for value in op.results)
    attrs, draws = state.stream(op) if "seed" in definition.attrs else (op.attrs, 0)
    request = Request(name, attrs, given, types, machine.observer.limit, draws)
    reply = machine.guarded(op, state.session.run, request)
    arrays = [x.contents if isinstance(x, Lent) else x for x in given]
    seen = [x for x in arrays if x is not None]
    results = [*reply.results, *reply.lent] if writes else reply.results
    if not op.name.startswith("tf.LookupTable"):
        results = machine.observer.borrowed(seen, results)
    results = machine.observer.executed(op, seen, list(results))
    for variable, contents in zip(variables, results[len(reply.results) :]):
        variable.contents = contents
    if key is not None:
        state.tables[key] = results
    return [operands[0]] * len(op.results) if refs else results[: len(op.results)]


def _table_key(op: Op) -> Hashable:
    """For an op that finds its resource again at each run. One without a name goes by its node."""
    definition = BUILTIN.lookup(op.name)
    if not definition or "shared_name" not in definition.attrs or op.operands:
        return None
    return (
        None
        if op.attrs.value("shared_name") == ANONYMOUS
        else full_name(op) or NodeName.of(op.loc) or op
    )
