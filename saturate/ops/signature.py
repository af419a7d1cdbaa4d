"""Result dtypes, from an op's signature and its operands."""

from __future__ import annotations

from collections.abc import Sequence

from saturate.ir.attributes import Attrs
from saturate.ir.types import Type
from saturate.ops.definition import Arg, InferenceError, OpDef
from saturate.ops.dtypes import ref_dtype, value_dtype

Bindings = dict[str, "str | int | tuple[str, ...]"]
"""The values of attributes such as `T`, `N` and `Tin`."""


def group(args: Sequence[Arg], count: int) -> list[range]:
    """Which of `count` operands or results belong to each arg. Lists get equal shares."""
    lists = sum(arg.variadic for arg in args)
    spare = count - (len(args) - lists)
    if spare < 0 or (spare % lists if lists else spare):
        wanted = f"at least {len(args) - lists}" if lists else len(args)
        raise InferenceError(f"takes {wanted}, not {count}")
    ranges, start = [], 0
    for arg in args:
        ranges.append(range(start, start := start + (spare // lists if arg.variadic else 1)))
    return ranges


def result_dtypes(
    op: OpDef, attrs: Attrs, operands: Sequence[Type], given: Sequence[str] | None
) -> tuple[str, ...]:
    """Check the dtypes of a new op, and complete those of its results if they are not given."""
    bound: Bindings = {}
    _bind(op, "operands", op.inputs, [value_dtype(type.dtype) for type in operands], bound)
    if given is not None:
        _bind(op, "results", op.outputs, [value_dtype(dtype) for dtype in given], bound)
        return tuple(given)
    results: list[str] = []
    for arg in op.outputs:
        dtype = arg.dtype or _lookup(op, attrs, bound, arg.type_attr or arg.list_attr)
        count = _lookup(op, attrs, bound, arg.count_attr) if arg.count_attr else 1
        assert isinstance(count, int) and not isinstance(dtype, int)
        found = dtype if isinstance(dtype, tuple) else (dtype,) * count
        results += map(ref_dtype, found) if arg.ref else found
    return tuple(results)


def _bind(op: OpDef, what: str, args: Sequence[Arg], dtypes: list[str], bound: Bindings) -> None:
    try:
        ranges = group(args, len(dtypes))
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
