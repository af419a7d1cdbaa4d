"""Pipelines: elements resolved to passes with their options, and run on a module."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple

from saturate.analysis.effects import UNKNOWN_OPS_FINISH
from saturate.errors import SaturateError, suggest
from saturate.ir.attributes import UNIT, Attr
from saturate.ir.core import Module
from saturate.ir.verifier import verify
from saturate.passes.registry import PASSES, RESTORES_ORDER, Pass
from saturate.passes.syntax import Element, parse_list, parse_options, parse_pipeline

MODULE, FUNCTION = "builtin.module", "func.func"
_BOOLEANS = {"true": True, "1": True, "": True, "false": False, "0": False}


class Step(NamedTuple):
    """A pass, ready to run on the modules that are nested `depth` deep."""

    name: str
    arguments: dict[str, Any]
    depth: int


Observer = Callable[[Step, Module], AbstractContextManager[object]]


def run_pipeline(module: Module, pipeline: str) -> Module:
    """Run passes, written as for tf-opt's `-pass-pipeline`, on a copy of `module`.

    The `builtin.module(...)` around them is optional.
    """
    steps = resolve(top_level(parse_pipeline(pipeline)))
    result = module.copy()
    run_steps(result, steps)
    return result


def top_level(elements: tuple[Element, ...]) -> tuple[Element, ...]:
    """A pipeline without the anchor that stands for the input's own module."""
    match elements:
        case [Element(name, _, nested)] if name in (MODULE, "any") and nested is not None:
            return nested
    return elements


def resolve(elements: Iterable[Element], depth: int = 0, anchor: str = MODULE) -> list[Step]:
    steps = []
    for name, options, nested in elements:
        if nested is None:
            found = _lookup(name)
            if anchor == FUNCTION and not found.per_function:
                raise SaturateError(f"{name} works on a whole module: move it out of {FUNCTION}()")
            steps.append(Step(name, _arguments(name, found, options), depth))
        elif anchor == MODULE and name in (MODULE, FUNCTION):
            steps += resolve(nested, depth + (name == MODULE), name)
        else:
            raise SaturateError(
                f"cannot nest {name}() in {anchor}(): passes run on {MODULE} or on a "
                f"{FUNCTION} in it"
            )
    return steps


def run_steps(module: Module, steps: Iterable[Step], observe: Observer | None = None) -> None:
    """Run the steps in place, each inside the context that `observe` gives."""
    unordered_by = None
    for step in steps:
        with observe(step, module) if observe else nullcontext():
            for target in _nested_modules(module, step.depth):
                if _run(step, target):
                    unordered_by = step.name
            verify(module)
        if step.name == RESTORES_ORDER:
            unordered_by = None
    if unordered_by is not None:
        message = f"{unordered_by} drops the order of effects; follow it with {RESTORES_ORDER}"
        warnings.warn(message, stacklevel=3)


def _run(step: Step, module: Module) -> bool | None:
    """TensorFlow's passes take it that ops which they do not know never block."""
    run = partial(PASSES[step.name].run, module, **step.arguments)
    if step.name == "saturate" or UNKNOWN_OPS_FINISH in module.op.attrs:
        return run()
    module.op.attrs = module.op.attrs.updated({UNKNOWN_OPS_FINISH: Attr.of(UNIT)})
    try:
        return run()
    finally:
        module.op.attrs = module.op.attrs.without(UNKNOWN_OPS_FINISH)


def option_defaults(found: Pass) -> dict[str, Any]:
    """A pass's options are the keyword parameters of its function."""
    parameters = list(inspect.signature(found.run).parameters.values())[1:]
    defaults = found.options or {parameter.name: parameter.default for parameter in parameters}
    return {name.replace("_", "-"): default for name, default in defaults.items()}


def _arguments(name: str, found: Pass, options: str) -> dict[str, Any]:
    defaults = option_defaults(found)
    arguments: dict[str, Any] = {}
    for key, text in parse_options(options):
        if key in found.ignored_options:
            continue
        if key not in defaults:
            known = f"its options are {', '.join(defaults)}" if defaults else "it has none"
            raise SaturateError(f"{name} has no option {key!r}; {known}")
        keyword, default = key.replace("-", "_"), defaults[key]
        try:
            value = _convert(text, default)
        except ValueError as error:
            raise SaturateError(f"option {key} of {name} takes {error}") from None
        if isinstance(value, tuple):  # a list may be given in several words
            value = arguments.get(keyword, ()) + value
        arguments[keyword] = value
    return arguments


def _convert(text: str | None, default: object) -> object:
    if isinstance(default, bool):
        flag = _BOOLEANS.get((text or "").lower())
        if flag is None:
            raise ValueError(f"true or false, not {text!r}")
        return flag
    if text is None:
        raise ValueError("a value")
    if isinstance(default, int | float):
        try:
            return type(default)(text)
        except ValueError:
            kind = "an integer" if isinstance(default, int) else "a number"
            raise ValueError(f"{kind}, not {text!r}") from None
    return parse_list(text) if isinstance(default, tuple) else text


def _lookup(name: str) -> Pass:
    if name in PASSES:
        return PASSES[name]
    guess = suggest(name, PASSES, cutoff=0.8) or "."
    known = "".join(f"\n  {other}" for other in sorted(PASSES))
    raise SaturateError(f"unknown pass {name!r}{guess} The known passes are:{known}")


def _nested_modules(module: Module, depth: int) -> Iterator[Module]:
    ops = [module.op]
    for _ in range(depth):
        ops = [inner for op in ops for inner in op.body.ops if inner.name == MODULE]
    return map(module.with_op, ops)
