"""What a program may hold. Past a limit the reader refuses it; docs/formats.md lists them."""

MAX_NESTING = 50
"""How deep attributes and types may nest."""

MAX_ELEMENTS = 2**63 - 1
"""In a constant, or along one dimension. Only a splat can come near, and none is ever expanded."""

MAX_RANK = 32
"""Of a tensor that is computed, as NumPy cannot iterate over more. Types may have any rank."""

MAX_SPELLED_OUT = 256 << 20
"""The characters of one constant that lists its elements. In hexadecimal it may fill the file."""

MAX_MULTIPLICITY = 100_000
"""Replicas, and outputs of a `_SwitchN`: a few digits there stand for as many values."""


def max_alias_expansion(file_size: int) -> int:
    """The characters that all uses of aliases may stand for. Locations expand about tenfold."""
    return max(64 << 20, 100 * file_size)
