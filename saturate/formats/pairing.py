"""Two programs in any formats, paired as their callers would: by key, or else by position."""

from __future__ import annotations

from dataclasses import replace

from saturate.formats.source import Side
from saturate.interpreter.pairs import Pairing, pair_by_name


def pair_sides(a: Side, b: Side, function: str | None = None, gradients: bool = True) -> Pairing:
    """Unless `gradients`, the functions that only compute those are left out."""
    function = function and function.removeprefix("@")
    is_in_library = function is not None and a.source.has_function(function)
    if (a.source.is_tensorflows or b.source.is_tensorflows) and not is_in_library:
        from saturate.formats.protobuf.pairing import pair_programs

        return pair_programs(a, b, function, gradients)
    first, second = (source.runnable(selection) for source, selection in (a, b))
    pairing = pair_by_name(first, second, function)
    for index, pair in enumerate(pairing.pairs):
        signature = None if is_in_library else pair.signature
        own, theirs = (
            [side.source.name, *words[1:], *side.selection.flags()] if words else ()
            for words, side in zip(pair.replay, (a, b))
        )
        pairing.pairs[index] = replace(pair, replay=(own, theirs), signature=signature)
    return pairing
