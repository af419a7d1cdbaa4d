"""The prover by itself, so that no search for a counterexample hides a false proof."""

from functools import cache

import saturate
from saturate.equiv.prove import prove
from saturate.rewrite.library import load_rules


@cache
def _rules(assume):
    return load_rules(["default", "proofs"], assume=assume)


def proof(a, b, *assume):
    """Each is explained, and so replayed."""
    return prove(saturate.load(a), saturate.load(b), "main", _rules(assume), 120, explain=True)


def proved(a, b):
    return proof(a, b).proved


def is_optimized_provably(text, **options):
    output = saturate.optimize(text, **options).module
    assert str(output) != str(saturate.parse(text))
    return proved(text, output)
