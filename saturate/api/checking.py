"""The check of an optimization: what was made of it is read back, and only then put in place."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial

from saturate.equiv.blame import rules_at_fault
from saturate.equiv.check import TIME_LIMIT, compare, recurs
from saturate.equiv.verdict import OutputDiffers, Verdict
from saturate.errors import SaturateError
from saturate.formats.loaded import Loaded, Output
from saturate.formats.pairing import pair_sides, read_back
from saturate.formats.source import Side
from saturate.interpreter.pairs import Pairing
from saturate.ir.core import Module
from saturate.ir.entry import has_public_function
from saturate.options import Options
from saturate.results import Result
from saturate.rewrite.rule import expand_assumptions
from saturate.runtime.check import ask_tensorflow

Maker = Callable[[Module], AbstractContextManager[object]]
"""Turns an optimized module into a path or an object."""


@contextmanager
def checked(
    loaded: Loaded, result: Result, options: Options, output: Output | None, tensorflow: bool
) -> Iterator[Result]:
    """`result` with its verdict. It is written when the block ends.

    Raises `OutputDiffers` before the block begins.
    """
    check, verdicts = partial(_check, loaded, result, options, tensorflow), []
    with ExitStack() as stack:
        if result.model is not None:
            verdicts.append(check(result.model, lambda m: nullcontext(loaded.rebuild(m))))
        if output is not None or result.model is None:
            path = "-" if output is None else output
            draft = stack.enter_context(loaded.draft(result.module, path))
            verdicts.append(check(draft, lambda module: loaded.draft(module, path)))
        yield replace(result, verdict=min(verdicts, key=bool))
        if output is not None:
            loaded.publish(draft, output)


def verdict_on(loaded: Loaded, module: Module, options: Options) -> Verdict:
    """On an optimized module, printed and read back. No rule is blamed."""
    with loaded.draft(module, "-") as draft:
        _, pairing = _pair(loaded, module, draft, options)
        return compare(pairing, options.rules, options.assume, strict=False)


def _pair(
    loaded: Loaded, module: Module, artifact: object, options: Options
) -> tuple[tuple[Side, Side] | None, Pairing]:
    """The input and the artifact, unless they cannot be compared."""
    if not has_public_function(loaded.module):
        return None, Pairing(doubts=["the input has no public function to compare"])
    try:
        sides = read_back(loaded, module, artifact)
        return sides, pair_sides(*sides, gradients="no_gradients" not in options.assume)
    except SaturateError as error:
        original = loaded.original_side
        try:
            pair_sides(original, original)
        except SaturateError:
            return None, Pairing(doubts=[f"the input cannot be compared: {error}"])
        return None, Pairing(mismatches=[f"the output cannot be read: {error}"])


def _check(
    loaded: Loaded, result: Result, options: Options, tensorflow: bool, made: object, make: Maker
) -> Verdict:
    """On what was `made` of the result. A difference is raised, with the rules at fault."""
    assume = expand_assumptions(options.assume)
    sides, pairing = _pair(loaded, result.module, made, options)
    verdict = compare(pairing, options.rules, options.assume, strict=False)
    if tensorflow and sides and verdict.status != "different":
        verdict = ask_tensorflow(*sides, pairing.pairs, assume, TIME_LIMIT).on(verdict)
    if verdict.status != "different":
        return verdict

    def is_wrong(module: Module) -> bool:
        with make(module) as other:
            sides, pairing = _pair(loaded, module, other, options)
            if not verdict.tensorflow:
                return recurs(verdict, pairing, assume, options.rules)
            pairs = [pair for pair in pairing.pairs if pair.function in verdict.functions]
            return sides is not None and ask_tensorflow(*sides, pairs, assume, TIME_LIMIT).differs

    culprits = rules_at_fault(loaded.module, result, options, is_wrong)
    raise OutputDiffers(replace(verdict, rules_at_fault=culprits))
