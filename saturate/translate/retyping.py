"""Which emitted values may still change their printed type.

Values are printed with all that is known of their shapes. A terminator, or an op of another
dialect, needs exactly the type that it was written with; the op that makes the value then takes
that type if it can, which saves a Cast.
"""

from __future__ import annotations

from functools import cache

from saturate.analysis.dataflow import EXIT, GRAPH, LOOP_COND, SOURCE
from saturate.ir.core import Op, Value
from saturate.ir.types import Type, tensor
from saturate.ops.table import OpTable
from saturate.ops.traits import REGION_FORMS, TRAITS, tf_ops

_STATE_WHAT_THEY_HOLD = tf_ops("VarHandleOp MlirLocalVarOp EmptyTensorList TensorListReserve")
"""Their result's element type stands for their attributes."""


class Retyping:
    def __init__(self, table: OpTable) -> None:
        self._table = table
        self.is_lenient = cache(self._is_lenient)
        self._pinned: set[Value] = set()
        self._tied: dict[Value, list[Value]] = {}

    def note(self, op: Op) -> None:
        """Keep a new op valid whatever becomes of its operands' types."""
        if op.name == EXIT and not op.operands[0].type.is_ref:
            # TensorFlow prints one type for both, and then cannot read what it printed.
            group = self._tied.setdefault(op.operands[0], [op.operands[0]])
            group.append(op.results[0])
            op.results[0].type, self._tied[op.results[0]] = op.operands[0].type, group
        elif op.name in TRAITS["broadcasting"] and op.results:
            self._note_broadcast(op)

    def give(self, value: Value, type: Type) -> bool:
        """Whether the value has this type now, and will keep it."""
        group = self._tied.get(value, [value])
        if value.type is not type:
            maker = group[0].op
            if not maker or maker.attrs.symbols or not self.is_lenient(maker.name):
                return False
            if maker.regions and maker.name not in REGION_FORMS:
                return False
            is_fixed = maker.name in (LOOP_COND, SOURCE) or value.type.is_ref != type.is_ref
            is_fixed |= maker.name in _STATE_WHAT_THEY_HOLD and value.type.element != type.element
            if is_fixed or not self._pinned.isdisjoint(group):
                return False
            for member in group:
                member.type = type
        self._pinned.add(value)
        return True

    def _is_lenient(self, name: str) -> bool:
        """Whether an op takes any type that is compatible with the one it was written with."""
        is_tensorflow = name.startswith(("tf.", "tf_executor.")) and name != GRAPH
        return is_tensorflow and self._table.lookup(name) is not None

    def _note_broadcast(self, op: Op) -> None:
        """MLIR checks the result against the ranked operands, as if there were no others."""
        result = op.results[0]
        shape = result.type.shape or ()
        stretched = {
            axis
            for value in op.operands
            for axis, size in enumerate(reversed(value.type.shape or ()), 1)
            if size == 1 and axis <= len(shape) and shape[-axis] not in (1, None)
        }
        if not stretched:
            return
        self._pinned.update(op.operands)
        if any(value.type.shape is None for value in op.operands):
            loose = [None if len(shape) - i in stretched else size for i, size in enumerate(shape)]
            result.type = tensor(result.type.element or "", tuple(loose))
            self._pinned.add(result)
