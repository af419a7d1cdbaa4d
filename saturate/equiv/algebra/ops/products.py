"""Reductions, products of matrices, and softmax."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from saturate.equiv.algebra import corners
from saturate.equiv.algebra.arithmetic import contract, divide, for_contraction, size_as_number
from saturate.equiv.algebra.cuts import Cuts, Request
from saturate.equiv.algebra.indices import known, number
from saturate.equiv.algebra.laws import FIELD, ROUNDING, Beyond
from saturate.equiv.algebra.layout import spliced
from saturate.equiv.algebra.numbers import Numbers
from saturate.equiv.algebra.ops.use import Use, axis_of, translates
from saturate.equiv.algebra.tensors import Tensor
from saturate.equiv.algebra.terms import MAX_ELEMENTS
from saturate.ops import dtypes
from saturate.ops.dimensions import product

Reduction = Callable[[Cuts, Tensor, Sequence[int]], Tensor]


def _others(x: Tensor, axes: Sequence[int]) -> list[int]:
    return [axis for axis in range(len(x.axes)) if axis not in axes]


def reduced(name: str, cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    """By a function to which the order of the elements is nothing."""
    kept, over = (
        tuple(x.axes[a] for a in _others(x, axes)),
        tuple(chain(*(x.axes[a] for a in axes))),
    )
    if not over:
        return x.with_axes(kept)
    return cuts.function(Request(name, (x.terms,), kept, over, is_peak=name == "Max"), x.dtype)[0]


def summed(cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    return contract(cuts, [(for_contraction(cuts, x), range(len(x.axes)))], _others(x, axes))


def _mean(cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    if not (dtypes.is_float(x.dtype) and cuts.laws.grants(ROUNDING)):
        return reduced("Mean", cuts, x, axes)
    count = size_as_number(cuts, known(product(x.dims[axis] for axis in axes)), x.dtype)
    return divide(cuts, summed(cuts, x, axes), count)


def _largest(cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    return corners.largest(cuts, x, partial(reduced, "Max", cuts, axes=axes))


def _smallest(cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    try:
        return corners.smallest(cuts, x, partial(reduced, "Max", cuts, axes=axes))
    except Beyond:
        return reduced("Min", cuts, x, axes)


def _keeping(reduction: Reduction, cuts: Cuts, x: Tensor, axes: Sequence[int]) -> Tensor:
    """With an axis of size 1 for each that was reduced."""
    found = reduction(cuts, x, axes)
    kept = iter(found.axes)
    return found.with_axes([() if axis in axes else next(kept) for axis in range(len(x.axes))])


def _reduction(name: str, reduction: Reduction) -> None:
    @translates(name)
    def apply(use: Use) -> Tensor:
        x = use.tensor()
        axes = sorted(axis_of(axis, len(x.axes)) for axis in use.ints(1))
        if len(set(axes)) < len(axes):
            raise Beyond
        how = partial(_keeping, reduction) if use.attr("keep_dims") else reduction
        return how(use.cuts, x, axes)


for _name, _function in {"Sum": summed, "Mean": _mean, "Max": _largest, "Min": _smallest}.items():
    _reduction(_name, _function)
for _name in ("All", "Any", "Prod"):
    _reduction(_name, partial(reduced, _name))


def _shifted_and_total(use: Use) -> tuple[Tensor, Tensor]:
    use.cuts.laws.need(ROUNDING)
    if not (x := use.tensor()).axes:
        raise Beyond
    last = [len(x.axes) - 1]
    shifted = use.apply("Sub", x, _keeping(_largest, use.cuts, x, last))
    return shifted, _keeping(summed, use.cuts, use.apply("Exp", shifted), last)


@translates("Softmax")
def softmax(use: Use) -> Tensor:
    shifted, total = _shifted_and_total(use)
    return use.apply("RealDiv", use.apply("Exp", shifted), total)


@translates("LogSoftmax")
def log_softmax(use: Use) -> Tensor:
    shifted, total = _shifted_and_total(use)
    return use.apply("Sub", shifted, use.apply("Log", total))


@translates("SoftmaxCrossEntropyWithLogits")
def cross_entropy(use: Use) -> list[Tensor]:
    logits, labels = use.tensors
    if logits.dims != labels.dims or len(logits.axes) != 2:
        raise Beyond
    losses = use.apply("Mul", labels, use.apply("Neg", log_softmax(use)))
    return [summed(use.cuts, losses, [1]), use.apply("Sub", softmax(use), labels)]


@translates("Cumsum")
def cumulative_sum(use: Use) -> Tensor:
    """A product with a triangle of ones."""
    x = for_contraction(use.cuts, use.tensor())
    size = number(x.dims[axis := use.axis(1, x)])
    use.cuts.laws.need(FIELD)
    if not dtypes.is_float(x.dtype) or size**2 > MAX_ELEMENTS:
        raise Beyond
    ones = np.tri(size, k=-bool(use.attr("exclusive")), dtype=dtypes.to_numpy(x.dtype))
    triangle = use.cuts.tensor(Numbers.written(ones if use.attr("reverse") else ones.T))
    own = range(len(x.axes))
    return contract(use.cuts, [(x, own), (triangle, [axis, -1])], spliced(own, axis, -1))


def _einsum(
    use: Use, inputs: Sequence[Sequence[Hashable]], output: Sequence[Hashable], batch: range
) -> Tensor:
    if any(x.dtype != use.dtypes[0] or dtypes.is_complex(x.dtype) for x in use.tensors):
        raise Beyond
    operands = [(for_contraction(use.cuts, x), labels) for x, labels in zip(use.tensors, inputs)]
    return contract(use.cuts, operands, output, batch)


@translates("MatMul BatchMatMulV2 BatchMatMulV3")
def matmul(use: Use, broadcasts: bool = True) -> Tensor:
    ranks = [len(x.axes) - 2 for x in use.tensors]
    flips = (use.attr(f"transpose_{a}") or use.attr(f"adj_{x}") for a, x in ("ax", "by"))
    inputs = [
        [*range(-rank, 0), *(matrix[::-1] if flip else matrix)]
        for rank, matrix, flip in zip(ranks, ("ik", "kj"), flips)
    ]
    batch = range(-max(ranks), 0)
    return _einsum(use, inputs, [*batch, "i", "j"], batch if broadcasts else range(0))


translates("BatchMatMul")(partial(matmul, broadcasts=False))


@translates("Einsum")
def einsum(use: Use) -> Tensor:
    def labels(text: str, spare: int) -> list[Hashable]:
        before, dots, after = text.partition("...")
        return [*before, *range(-spare if dots else 0, 0), *after]

    left, _, right = use.attr("equation").partition("->")
    texts = left.split(",")
    spares = [len(x.axes) - len(text.replace("...", "")) for x, text in zip(use.tensors, texts)]
    inputs, output = list(map(labels, texts, spares)), labels(right, max(spares))
    is_batch_kept = "..." in right or not max(spares)
    if " " in left + right or len(set(output)) < len(output) or not is_batch_kept:
        raise Beyond
    if not set(output) <= set(chain(*inputs)):
        raise Beyond
    return _einsum(use, inputs, output, range(-max(spares), 0))
