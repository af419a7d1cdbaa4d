"""Programs as users hold them: MLIR, GraphDef, SavedModel and concrete functions.

A program is given as a path, `-`, MLIR text, a Module, a GraphDef or a concrete function.
Reading and writing MLIR never imports TensorFlow.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from saturate.errors import SaturateError
from saturate.formats.fixed import parse_shape
from saturate.formats.loaded import Loaded
from saturate.formats.mlir import MlirSource, read_source
from saturate.formats.paths import Format, find_saved_model, input_format, read_bytes
from saturate.formats.source import Selection, Side, Source
from saturate.formats.state import name_variables
from saturate.interpreter.entry import Loading
from saturate.ir.core import Module
from saturate.ir.reader import parse_module

__all__ = ["Loaded", "Selection", "load", "load_runnable", "load_to_run", "open_sides"]

Shapes = Mapping[str, str | Sequence[int | None]]


def load(
    source: object,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: Shapes | None = None,
    freeze: bool = False,
    *,
    whole: bool = True,
    keeps_records: bool = True,
    has_gradients: bool = True,
) -> Loaded:
    """Read a program, to optimize it and write it back.

    Unless `whole`, read only what a compiler needs: a function for each signature, which takes the
    variables as arguments. That can be written only as MLIR. See `Selection` for the rest.
    """
    selection = _select(inputs, outputs, fixed, shape)._replace(
        freezes=freeze, keeps_records=keeps_records, has_gradients=has_gradients
    )
    original, selection = open_source(source).repaired(selection)
    opened = original
    if original.is_served_apart(selection):
        from saturate.formats.protobuf.signatures_only import SignaturesOnly

        opened = SignaturesOnly(original, selection)
    if whole:
        return Loaded(opened, selection, opened.module(selection), original)
    module = opened.runnable(selection._replace(variables_as_inputs=True))
    return Loaded(MlirSource(module, opened.path), selection, module)


def load_runnable(
    source: object,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
) -> Module:
    """Read what a program computes. A SavedModel gives a function for each signature."""
    return load_to_run(source, inputs, outputs, fixed)[0]


def load_to_run(
    source: object,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    shape: Shapes | None = None,
) -> tuple[Module, list[Loading]]:
    """Also what a loader would run first."""
    opened, selection = open_source(source).repaired(_select(inputs, outputs, fixed, shape))
    module, loading = opened.runnable(selection), []
    if opened.format is Format.SAVED_MODEL:
        from saturate.formats.protobuf.pair_models import loading_of

        loading = loading_of(opened)
    if opened.format is not Format.MLIR:
        for each in (module, *(step.module for step in loading)):
            name_variables(each)
    return module, loading


def open_sides(
    a: object,
    b: object,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    fixed: Mapping[str, str] | None = None,
    pair: Mapping[str, str] | None = None,
    shape: Shapes | None = None,
) -> tuple[Side, Side]:
    """Read two programs to compare them. A selection needs to apply to only one of them."""
    selection = _select(inputs, outputs, fixed, shape)
    (first, own), (second, theirs) = (open_source(each).repaired(selection) for each in (a, b))
    to_b = {a.removesuffix(":0"): b.removesuffix(":0") for a, b in (pair or {}).items()}
    if to_b and first.format is second.format is not Format.GRAPH_DEF:
        raise SaturateError("--pair is for a GraphDef, or for a SavedModel and another format")
    for source, names in ((first, to_b), (second, to_b.values())):
        lacking = [name for name in names if not source.has(name)]
        if lacking and source.format is not Format.MLIR:
            raise SaturateError(f"{source.name} has no input or output {lacking[0]}")
    to_a = {b: a for a, b in to_b.items()}
    return (
        Side(first, _share(own, first, second)._replace(partners=to_a)),
        Side(second, _share(theirs, second, first)._replace(partners=to_b)),
    )


def _select(
    inputs: Sequence[str],
    outputs: Sequence[str],
    fixed: Mapping[str, str] | None,
    shape: Shapes | None,
) -> Selection:
    feeds, fetches = ([n] if isinstance(n, str) else list(n) for n in (inputs, outputs))
    values = {name: str(value) for name, value in (fixed or {}).items()}
    if shape and not (isinstance(shape, Mapping) and all(isinstance(n, str) for n in shape)):
        raise SaturateError(f'shape must be like {{"x": (1, 224, 224, 3)}}, not {shape!r}')
    shapes = {name: parse_shape(name, sizes) for name, sizes in (shape or {}).items()}
    return Selection(feeds, fetches, values, shapes=shapes)


def _share(selection: Selection, source: Source, other: Source) -> Selection:
    """Leave out what only `other` can use, such as an input that `source` has fixed already."""
    fixed = {n: text for n, text in selection.fixed.items() if source.has(n) or not other.has(n)}
    shapes = {n: x for n, x in selection.shapes.items() if source.has(n) or not other.has(n)}
    if source.format is Format.MLIR and other.format is not Format.MLIR:
        return Selection(fixed=fixed, shapes=shapes)
    for kind in ("inputs", "outputs") if source.format is not other.format else ():
        names = getattr(selection, kind)
        if not all(map(source.has, names)) and all(map(other.has, names)):
            selection = selection._replace(**{kind: ()})  # type: ignore[arg-type]
    return selection._replace(fixed=fixed, shapes=shapes)


def open_source(source: object) -> Source:
    if isinstance(source, Module):
        return MlirSource(source)
    if isinstance(source, str) and ("\n" in source or "{" in source) and not os.path.exists(source):
        return MlirSource(parse_module(source))
    if isinstance(source, str | os.PathLike):
        return _open_path(os.fspath(source))
    if type(source).__module__.startswith("tensorflow."):
        from saturate.formats.protobuf.concrete import open_object

        return open_object(source)
    raise SaturateError(
        "a program is a path, MLIR text, a Module, a GraphDef or a concrete function, "
        f"not a {type(source).__name__}"
    )


def _open_path(name: str) -> Source:
    path = Path(name)
    format = Format.MLIR if name == "-" else input_format(path)
    if format is Format.MLIR:
        return MlirSource(parse_module(*read_source(name)))
    # The file is read first, so that a wrong path is reported without waiting for TensorFlow.
    path = path if format is Format.GRAPH_DEF else find_saved_model(path)
    data = read_bytes(path)
    if format is Format.GRAPH_DEF:
        from saturate.formats.protobuf.graph_def import open_graph_def

        return open_graph_def(data, path)
    from saturate.formats.protobuf.saved_model import open_saved_model

    return open_saved_model(data, path)
