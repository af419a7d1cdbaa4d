"""Result dtypes, from an op's signature and its operands."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ir.types import Type
from saturate.ops.definition import Arg, InferenceError, OpDef
from saturate.ops.dtypes import ref_dtype, value_dtype

Bindings = dict[str, "str | int | tuple[str, ...]"]
"""The values of attributes such as `T`, `N` and `Tin`."""


SEGMENTS = "operandSegmentSizes"
"""The attribute in which MLIR gives the length of each group of operands."""


def group(args: Sequence[Arg], count: int) -> list[range]:
    """Which of `count` operands or results belong to each arg. Lists get equal shares."""
    lists = sum(arg.variadic for arg in args)
    spare = count - (len(args) - lists)
    if spare < 0 or (spare % lists if lists else spare):
        wanted = f"at least {len(args) - lists}" if lists else len(args)
        raise InferenceError(f"takes {wanted}, not {count}")
    return _ranges(spare // lists if arg.variadic else 1 for arg in args)


def _ranges(lengths: Iterable[int]) -> list[range]:
    return list(starmap(range, pairwise(accumulate(lengths, initial=0))))


def has_segments(op: OpDef) -> bool:
    """Whether it takes lists of operands whose lengths may differ."""
    return len({arg.count_attr or arg.list_attr for arg in op.inputs if arg.variadic}) > 1


def operand_groups(op: OpDef, count: int, attrs: Mapping[str, Attr] = NO_ATTRS) -> list[range]:
    """As `group`. Where lists may differ in length, attributes tell those of all but one."""
    if not has_segments(op):
        return group(op.inputs, count)

    def length(arg: Arg) -> int | None:
        declared = op.attrs.get(arg.count_attr)
        attr = attrs.get(arg.count_attr) or (declared and declared.default)
        return 1 if not arg.variadic else attr.value if attr else None

    lengths: list[Any] = (
        list(attrs[SEGMENTS].value) if SEGMENTS in attrs else list(map(length, op.inputs))
    )
    if lengths.count(None) == 1:
        lengths[lengths.index(None)] = count - sum(filter(None, lengths))
    if (
        len(lengths) != len(op.inputs)
        or None in lengths
        or sum(lengths) != count
        or min(lengths) < 0
    ):
        return group(op.inputs, count)
    return _ranges(lengths)


def result_dtypes(
    op: OpDef, attrs: Attrs, operands: Sequence[Type], given: Sequence[str] | None
) -> tuple[str, ...]:
    """Check the dtypes of a new op, and complete those of its results if they are not given."""
    bound: Bindings = {}
    _bind(op, attrs, op.inputs, [value_dtype(type.dtype) for type in operands], bound)
    if given is not None:
        _bind(op, attrs, op.outputs, [value_dtype(dtype) for dtype in given], bound)
        return tuple(given)
    results: list[str] = []
    for arg in op.outputs:
        dtype = arg.dtype or _lookup(op, attrs, bound, arg.type_attr or arg.list_attr)
        count = _lookup(op, attrs, bound, arg.count_attr) if arg.count_attr else 1
        assert isinstance(count, int) and not isinstance(dtype, int)
        found = dtype if isinstance(dtype, tuple) else (dtype,) * count
        results += map(ref_dtype, found) if arg.ref else found
    return tuple(results)


def _bind(op: OpDef, attrs: Attrs, args: Sequence[Arg], dtypes: list[str], bound: Bindings) -> None:
    what, count = "operands" if args is op.inputs else "results", len(dtypes)
    try:
        ranges = operand_groups(op, count, attrs) if args is op.inputs else group(args, count)
    except InferenceError as error:
        raise InferenceError(f"wrong number of {what}: {op.name} {error}") from None
    for arg, positions in zip(args, ranges):
        found = tuple(dtypes[i] for i in positions)
        if arg.list_attr:
            bound.setdefault(arg.list_attr, found)
        if arg.count_attr:
            bound.setdefault(arg.count_attr, len(found))
        for dtype in found:
            wanted = bound.setdefault(arg.type_attr, dtype) if arg.type_attr else arg.dtype
            allowed = op.attrs[arg.type_attr].allowed if arg.type_attr in op.attrs else ()
            if wanted not in (None, dtype):
                raise InferenceError(f"`{arg.name}` of {op.name} must be {wanted}, not {dtype}")
            if allowed and dtype not in allowed:
                raise InferenceError(f"`{arg.name}` of {op.name} cannot be {dtype}")


def _lookup(op: OpDef, attrs: Attrs, bound: Bindings, name: str) -> str | int | tuple[str, ...]:
    if name in bound:
        return bound[name]
    attr = attrs.get(name) or (op.attrs[name].default if name in op.attrs else None)
    if attr is None:
        needed = f"`{name}`" if name else "a result type"
        raise InferenceError(f"the results of {op.name} cannot be inferred without {needed}")
    if isinstance(attr.value, list):
        return tuple(map(str, attr.value))
    return attr.value if isinstance(attr.value, int) else str(attr.text)
