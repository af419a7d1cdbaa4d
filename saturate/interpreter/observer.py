"""Computes pure ops on arrays: by a kernel, by the op's definition, or else by TensorFlow."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from saturate.interpreter import foreign
from saturate.ir.attributes import Attrs
from saturate.ir.core import Op
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives
from saturate.ops.composition import Composition, Part, Undefined
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array, KernelError, Unsupported
from saturate.ops.primitives.operands import is_inexact
from saturate.ops.primitives.registry import MAX_ELEMENTS
from saturate.ops.primitives.site import MAX_RANK
from saturate.ops.table import InferenceError, OpTable


def breaks_assumptions(arrays: Sequence[Array], assume: Collection[str]) -> bool:
    checks = [test for name, test in (("no_nan", np.isnan), ("no_inf", np.isinf)) if name in assume]
    return any(test(x).any() for test in checks for x in arrays if is_inexact(x))


class Observer:
    """Sees each op's values, and may change them."""

    limit = MAX_ELEMENTS
    """A run ends before a kernel makes a tensor of more elements."""

    def evaluate(
        self, name: str, attrs: Attrs, operands: Sequence[Array], types: Sequence[str]
    ) -> list[Array]:
        """An op that has a kernel."""
        return primitives.evaluate(name, attrs, operands, types, self.limit)

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        """For an op on a variable, the old contents are an operand and the new ones a result."""
        return results

    def compute(
        self, ops: OpTable, name: str, attrs: Attrs, operands: Sequence[Array], types: Sequence[str]
    ) -> list[Array]:
        """Any pure op. Raises `KernelError`."""
        if primitives.takes(name, operands):
            return self.evaluate(name, attrs, operands, types)
        if name in ops.definitions and not primitives.has_kernel(name):
            try:
                return self._by_definition(ops, name, attrs, operands, types)
            except Unsupported as error:
                if not (foreign.can_run(name) and isinstance(error.__cause__, Undefined)):
                    raise
        if foreign.can_run(name):
            given = (tensor(dtypes.from_numpy(x.dtype), x.shape) for x in operands)
            all_types = [*given, *(tensor(dtype, None) for dtype in types)]
            reply = foreign.Session().run(
                foreign.Request(name, attrs, operands, all_types, self.limit)
            )
            return self.borrowed(operands, reply.results)
        if primitives.has_kernel(name):  # which says what it does not take
            return self.evaluate(name, attrs, operands, types)
        raise Unsupported(foreign.no_kernel(name))

    def borrowed(self, operands: Sequence[Array], results: Sequence[Array]) -> list[Array]:
        """What a kernel of TensorFlow's gave."""
        return list(results)

    def _by_definition(
        self, ops: OpTable, name: str, attrs: Attrs, operands: Sequence[Array], types: Sequence[str]
    ) -> list[Array]:
        facts = tuple(map(_fact, operands))
        try:
            composition = ops.compose(name, attrs, facts, tuple(types))
            ops.infer(name, attrs, facts, None, tuple(types))
        except InferenceError as error:
            raise (Unsupported if isinstance(error, Undefined) else KernelError)(error) from error
        return self.compose(ops, composition, operands, types)

    def compose(
        self,
        ops: OpTable,
        composition: Composition,
        operands: Sequence[Array],
        types: Sequence[str],
    ) -> list[Array]:
        def apply(part: Part, arrays: list[Array]) -> list[Array]:
            if constant := part.constant:
                return [constant.array]
            results = self.compute(ops, part.op, part.attrs, arrays, part.dtypes)
            if breaks_assumptions([*arrays, *results], composition.assumed):
                raise Unsupported("its definition does not hold of NaN or infinity")
            return results

        return [
            np.zeros((), dtypes.to_numpy(dtype)) if result is None else result
            for result, dtype in zip(composition.run(operands, apply), types)
        ]


def _fact(x: Array) -> Fact:
    """A definition may ask for the values of axes and shapes."""
    dtype = dtypes.from_numpy(x.dtype)
    is_index = dtype in ("i32", "i64") and x.size <= MAX_RANK
    return Fact.of(x) if is_index else Fact(tensor(dtype, x.shape))
