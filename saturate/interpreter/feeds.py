"""Inputs as the command line gives them, and outcomes as files."""

from __future__ import annotations

import io
import os
import re
import zipfile
from collections.abc import Sequence

import numpy as np

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.interpreter.inputs import (
    Input,
    arguments_of,
    function_name,
    random_input,
    variables_of,
)
from saturate.interpreter.literals import literal, parse_literal
from saturate.interpreter.outcome import Outcome
from saturate.ir.core import Module
from saturate.ops import dtypes
from saturate.ops.primitives import Array
from saturate.ops.primitives.operands import widened

_NAMED = re.compile(r"""([^\s="\[]+)=(.*)""", re.DOTALL)
_RANDOM = re.compile(r"random(?: *\* *(\d+(?:\.\d*)?(?:[eE][-+]?\d+)?))?")


def read_inputs(
    module: Module, function: str | None, given: Sequence[str], seed: int
) -> tuple[list[Array], list[str]]:
    """A value for each argument, and the names of those that were left out and so are random."""
    wanted = arguments_of(module.functions[function_name(module, function)])
    positions = {f"{prefix}arg{i}": i for i in range(len(wanted)) for prefix in ("", "%")}
    positions |= {each.name.removesuffix(":0"): i for i, each in enumerate(wanted)}
    positions |= {each.name: i for i, each in enumerate(wanted)}

    named: dict[int, str | Array] = {}
    in_order: list[str | Array] = []
    for name, value in (entry for text in given for entry in _entries(text)):
        if name is None:
            in_order.append(value)
        elif name not in positions:
            raise SaturateError(f"there is no input {name}; {_listing([w.name for w in wanted])}")
        elif named.setdefault(positions[name], value) is not value:
            raise SaturateError(f"input {name} is given twice")
    free = [index for index in range(len(wanted)) if index not in named]
    if len(in_order) > len(free):
        raise SaturateError(f"too many inputs; {_listing([each.name for each in wanted])}")
    named.update(zip(free, in_order))
    values = [_value(each, named.get(i, "random"), seed, str(i)) for i, each in enumerate(wanted)]
    return values, [each.name for index, each in enumerate(wanted) if index not in named]


def read_variables(
    module: Module, given: Sequence[str], seed: int, fill: bool
) -> tuple[dict[str, Array], list[str]]:
    """Contents by name, and the names that the program lacks. With `fill`, the rest are random."""
    wanted = variables_of(module)
    values: dict[str, str | Array] = dict.fromkeys(wanted if fill else (), "random")
    for name, value in (entry for text in given for entry in _entries(text)):
        if name is None:
            raise SaturateError("a variable is given as NAME=VALUE")
        values[name] = value
    contents = {n: _value(wanted[n], x, seed, n) for n, x in values.items() if n in wanted}
    return contents, [name for name in values if name not in wanted]


def _listing(names: Sequence[str]) -> str:
    return f"the function takes {', '.join(names[:12]) or 'none'}{', ...' * (len(names) > 12)}"


def _entries(text: str) -> list[tuple[str | None, str | Array]]:
    match = None if os.path.isfile(text) else _NAMED.fullmatch(text)
    name, value = (match[1], match[2]) if match else (None, text)
    if not value.endswith((".npy", ".npz")):
        return [(name, value)]
    try:
        loaded = np.load(value, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return [(name, loaded)]
        with loaded:
            if name is not None and len(loaded) != 1:
                raise SaturateError(f"{value} holds {len(loaded)} arrays, and {name} takes one")
            return [
                (name or (None if key.startswith("arr_") else key), x) for key, x in loaded.items()
            ]
    except OSError as error:
        raise SaturateError(f"cannot read {value}: {error.strerror}") from None
    except (ValueError, EOFError, zipfile.BadZipFile):
        raise SaturateError(f"{value} is not a NumPy file of plain arrays") from None


def _value(wanted: Input, given: str | Array, seed: int, key: str) -> Array:
    if not isinstance(given, str):
        return wanted.converted(given)
    if scaled := _RANDOM.fullmatch(given):
        return random_input(wanted, seed, key, float(scaled[1] or 1))
    if not dtypes.has_numpy(wanted.type.dtype):
        raise SaturateError(f"input {wanted.name}, a {wanted.type}, takes no literal")
    try:
        value = parse_literal(given, wanted.type.dtype)
    except SaturateError as error:
        raise SaturateError(f"input {wanted.name}: {error}") from None
    return wanted.converted(value)


def save_outcome(outcome: Outcome, path: str) -> None:
    """As a .npz file with `result0`, `result1`... and each variable under its name."""
    arrays = {f"result{index}": x for index, x in enumerate(outcome.results)}
    arrays |= {name.removeprefix("%"): x for name, x in outcome.variables.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:  # np.savez would take some names as its options
        for name, x in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, _plain(x), allow_pickle=False)
    write_atomically(path, buffer.getvalue())


def _plain(x: Array) -> Array:
    """In a dtype that NumPy loads without pickle or extensions."""
    if x.dtype.kind != "O":
        return widened(x) if x.dtype.kind == "V" else x
    return (
        x.astype(bytes) if all(isinstance(item, bytes) for item in x.flat) else np.array(literal(x))
    )
