"""Tensor lists. Each is an atom, and where indices are constant its elements are known too."""

from __future__ import annotations

from dataclasses import replace

from saturate.equiv.algebra.indices import number
from saturate.equiv.algebra.laws import Beyond
from saturate.equiv.algebra.layout import row, spliced, stacked
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.ops.use import Use, translates
from saturate.equiv.algebra.tensors import Datum, Items, Tensor

_MAX_LENGTH = 1024


def _holding(use: Use, items: Items) -> Tensor:
    return replace(use.cuts.tensor(use.opaque(())), items=items)


def _elements(use: Use) -> tuple[Tensor | None, ...]:
    items = use.tensor().items
    if items is None or items.elements is None:
        raise Beyond
    return items.elements


@translates("TensorListFromTensor")
def from_tensor(use: Use) -> Tensor:
    return _holding(use, Items(rows=use.tensor()))


@translates("TensorListReserve")
def reserve(use: Use) -> Tensor:
    if use.integer(1) not in range(_MAX_LENGTH):
        raise Beyond
    return _holding(use, Items(elements=(None,) * use.integer(1)))


@translates("EmptyTensorList")
def empty(use: Use) -> Tensor:
    if use.integer(1) != -1:  # its capacity
        raise Beyond
    return _holding(use, Items(elements=()))


@translates("TensorListSetItem")
def set_item(use: Use) -> Tensor:
    elements, at = _elements(use), use.integer(1)
    if at not in range(len(elements) + bool(use.attr("resize_if_index_out_of_bounds"))):
        raise Beyond
    return _holding(use, Items(elements=spliced(elements, at, use.tensor(2))))


@translates("TensorListPushBack")
def push_back(use: Use) -> Tensor:
    return _holding(use, Items(elements=(*_elements(use), use.tensor(1))))


@translates("TensorListGetItem")
def get_item(use: Use) -> Datum:
    items = use.tensor().items
    if items and items.rows:
        if isinstance(use.operands[1], Numbers) and isinstance(items.rows.dims[0], int):
            return row(use.cuts, items.rows, 0, use.integer(1))
        found = use.opaque(items.rows.dims[1:])
        use.cuts.step.needs.add((use.cuts.identity(found), "is defined"))
        return found
    elements, at = _elements(use), use.integer(1)
    if at not in range(len(elements)) or (element := elements[at]) is None:
        raise Beyond
    return element


@translates("TensorListStack")
def stack(use: Use) -> Tensor:
    items = use.tensor().items
    if items and items.rows and use.attr("num_elements") in (-1, number(items.rows.dims[0])):
        return items.rows
    elements = list(filter(None, _elements(use)))
    if len(elements) < max(1, len(_elements(use))) or use.attr("num_elements") not in (
        -1,
        len(elements),
    ):
        raise Beyond
    if len({len(x.axes) for x in elements}) > 1:
        raise Beyond
    return stacked(use.cuts, elements, 0)
