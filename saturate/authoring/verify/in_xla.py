"""Checking a lowering: XLA runs the StableHLO ops of a sample of its firings."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from saturate.authoring.sides import module_around
from saturate.authoring.verify.firing import Firing, Side
from saturate.authoring.verify.in_tensorflow import (
    Disagreement,
    draw_inputs,
    varied,
)
from saturate.authoring.verify.instance import CONST, INPUT
from saturate.authoring.verify.programs import steps_of
from saturate.formats.stablehlo import finish
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.literals import literal
from saturate.interpreter.observer import Observer
from saturate.ir.attributes import Attrs
from saturate.ir.core import Block, Module, Op
from saturate.ir.types import Type, tensor
from saturate.ops import dtypes
from saturate.ops.primitives import Array, KernelError
from saturate.ops.primitives.operands import is_inexact
from saturate.ops.table import OpTable
from saturate.runtime.noise import is_moderate

_SAMPLE = 16
"""At an effort of 1, and beside one for each member of a family."""
_STYLES = ("ordinary", "ties", "small")
_ULPS = 64


class _Refused(Exception):
    """XLA does not compile an op."""


def is_installed() -> bool:
    return find_spec("jax") is not None


def is_lowering(firing: Firing) -> bool:
    return any(op.startswith("stablehlo.") for op in firing.ops)


def run_in_xla(module: Module, inputs: Sequence[Array]) -> list[Array]:
    """The function `main` of a lowered module, on the CPU."""
    import jax

    executable, device = _compiled(str(module))
    with jax.enable_x64():
        return list(
            map(np.asarray, executable.execute([jax.device_put(x, device) for x in inputs]))
        )


@lru_cache(maxsize=256)
def _compiled(text: str) -> tuple[Any, Any]:
    from jax.extend.backend import get_backend

    cpu = get_backend("cpu")
    device = cpu.local_devices()[0]
    return cpu.compile_and_load(text, [device]), device


class XlaCheck:
    def __init__(self, ops: OpTable, seed: int, effort: int) -> None:
        self._ops, self._effort = ops, effort
        self._random = np.random.default_rng(seed)
        self.agreed: dict[Firing, None] = {}

    def ask(self, firings: Sequence[Firing]) -> Disagreement | None:
        for firing in varied(list(filter(self._can_run, firings)), _SAMPLE * self._effort):
            for style in _STYLES:
                inputs = draw_inputs(firing, style, self._random)
                if difference := self._difference(firing, inputs):
                    return Disagreement(firing, inputs, f"under XLA, {difference}")
        return None

    def _can_run(self, firing: Firing) -> bool:
        if not _is_suitable(firing):
            return False
        try:
            self._run(firing, firing.left, draw_inputs(firing, "ordinary", self._random))
        except (KernelError, _Refused):
            return False
        return True

    def _difference(self, firing: Firing, inputs: Sequence[Array]) -> str | None:
        try:
            sides = [self._run(firing, side, inputs) for side in (firing.left, firing.right)]
        except KernelError:
            return None
        except _Refused as error:
            return str(error)
        for index, (a, b) in enumerate(zip(*sides)):
            if not _are_close(a, b, inputs):
                return f"result {index} is {literal(a)} in A and {literal(b)} in B"
        self.agreed[firing] = None
        return None

    def _run(self, firing: Firing, side: Side, inputs: Sequence[Array]) -> list[Array]:
        values = {step: [x] for step, x in zip(firing.inputs, inputs)}
        for index in steps_of(firing, side):
            op, attrs, used, _, actual, *_ = firing.steps[index]
            operands, types = [values[at][n] for at, n in used], [fact.type for fact in actual]
            if op == CONST and actual[0].constant:
                values[index] = [actual[0].constant.array]
            elif op.startswith("stablehlo."):
                values[index] = _in_xla(op, attrs, operands, types)
            elif op != INPUT:
                wanted = [type.dtype for type in types]
                values[index] = Observer().compute(self._ops, op, attrs, operands, wanted)
        return [values[at][position] for at, position in side.results]


def _is_suitable(firing: Firing) -> bool:
    facts = (fact for step in firing.steps for fact in step.actual)
    is_numeric = all(
        dtypes.has_numpy(x.type.dtype) and x.type.dtype != dtypes.STRING for x in facts
    )
    is_pure = not any(step.effect for step in firing.steps)
    constants = (step.known[0].constant for step in firing.instance if step.op == CONST)
    is_plain = all(is_moderate(constant.array) for constant in constants if constant)
    return is_numeric and is_pure and is_plain and not firing.is_large


def _in_xla(
    name: str, attrs: Attrs, operands: Sequence[Array], types: Sequence[Type]
) -> list[Array]:
    body = Block(tensor(dtypes.from_numpy(x.dtype), x.shape) for x in operands)
    body.ops.append(op := Op(name, body.args, types, attrs))
    try:
        return run_in_xla(finish(module_around(body, op.results)), operands)
    except RuntimeError as error:
        raise _Refused(f"{name} does not compile: {str(error).partition(chr(10))[0]}") from None


def _are_close(a: Array, b: Array, inputs: Sequence[Array]) -> bool:
    """XLA has its own approximations, and its own order for sums."""
    if (a.dtype, a.shape) != (b.dtype, b.shape):
        return False
    if not is_inexact(a):
        return bool(same_elements(a, b).all())
    x, y = a.astype(complex), b.astype(complex)
    involved = np.concatenate([np.ravel(each).astype(complex) for each in (a, *inputs)])
    scale = np.abs(involved[np.isfinite(involved)]).max(initial=1)
    bound = min(_ULPS * float(dtypes.float_limits(a.dtype).eps), 0.05) * scale
    with np.errstate(all="ignore"):
        is_open = ~np.isfinite(x) & (a.dtype.kind == "c")
        return bool((same_elements(a, b) | (np.abs(x - y) <= bound) | is_open).all())
