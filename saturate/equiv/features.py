"""Inputs that chance would not make: the keys of tables, and the splits of ragged tensors."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from saturate.interpreter import CannotRun
from saturate.interpreter.entry import Loading, load
from saturate.interpreter.inputs import Input, ordinary_array
from saturate.interpreter.observer import Observer
from saturate.interpreter.state import State
from saturate.ir.core import Module, Op
from saturate.ir.types import tensor
from saturate.ops import dtypes
from saturate.ops.facts import Constant
from saturate.ops.primitives import Array

_KEYS = 64  # from each table or constant


class _Keys(Observer):
    def __init__(self) -> None:
        self.found: dict[str, dict[Any, None]] = {}

    def add(self, keys: Array) -> None:
        dtype = dtypes.from_numpy(keys.dtype)
        self.found.setdefault(dtype, {}).update(dict.fromkeys(keys.flat[:_KEYS]))

    def executed(self, op: Op, operands: Sequence[Array], results: list[Array]) -> list[Array]:
        if op.name in ("tf.LookupTableImportV2", "tf.InitializeTableV2"):
            self.add(operands[1])
        elif op.name == "tf.InitializeTableFromTextFileV2":
            with open(os.fsdecode(operands[1].item()), "rb") as file:
                self.add(np.array([line.rstrip() for line in islice(file, _KEYS)], object))
        return results


def known_keys(
    modules: Sequence[Module], loading: Sequence[Sequence[Loading]]
) -> dict[str, list[Any]]:
    """By dtype: the strings in the programs, and what loading puts into their tables."""
    keys = _Keys()
    for op in (op for module in modules for op in module.op.walk() if op.name == "tf.Const"):
        is_text = op.results[0].type.dtype == dtypes.STRING and "value" in op.attrs
        if is_text and (constant := Constant.from_attr(op.attrs["value"])):
            keys.add(constant.array)
    for steps in loading:
        with suppress(CannotRun):
            load(steps, State(0), keys)
    return {dtype: list(found) for dtype, found in keys.found.items()}


def drawn_from(keys: list[Any], dtype: str, shape: list[int], random: np.random.Generator) -> Array:
    """Some are strangers, and some strings are phrases."""
    values = ordinary_array(dtype, shape, random)
    for at in np.ndindex(values.shape):
        first, second = (keys[n] for n in random.integers(len(keys), size=2))
        if (roll := random.random()) < 0.8:
            is_phrase = roll < 0.25 and dtype == dtypes.STRING
            values[at] = b" ".join([first.capitalize(), second]) if is_phrase else first
    return values


def with_partitions(
    wanted: Sequence[Input], inputs: tuple[Array, ...], random: np.random.Generator
) -> tuple[Array, ...]:
    """A vector of i64 after a tensor of any length may be the row splits of a ragged tensor."""
    changed, values = list(inputs), None
    for at, each in enumerate(wanted):
        if values is not None and each.type is tensor("i64", (None,)):
            values.append(at)
        else:
            values = [at] if (each.type.shape or (1,))[0] is None else None
        if values and at == values[-1] and values[1:]:  # the outermost splits come first
            length = len(inputs[values[0]])
            for level in reversed(values[1:]):
                inner = np.sort(random.integers(0, length + 1, len(inputs[level])))
                changed[level], length = np.array([0, *inner, length], np.int64), len(inner) + 1
    return tuple(changed)
