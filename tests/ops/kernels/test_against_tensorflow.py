"""Each kernel gives what TensorFlow's does, within its stated precision, or fails as it does."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from saturate.interpreter.comparison import same_elements
from saturate.interpreter.observer import Observer
from saturate.ir.attributes import Attr, Attrs, ShapeAttr
from saturate.ops.dtypes import from_numpy
from saturate.ops.facts import Fact
from saturate.ops.primitives import KernelError, Precision, Unsupported, precision
from saturate.ops.primitives.operands import kind_of
from saturate.ops.primitives.registry import KERNELS
from saturate.ops.table import BUILTIN
from saturate.rewrite.definitions import standard_ops
from tests.ops.kernels.cases import CASES, Draw

EXAMPLES = 15


def test_every_kernel_has_cases():
    assert set(KERNELS) - set(CASES) == {"tensor.cast"}


def evaluate(*use):
    return Observer().compute(standard_ops(), *use)


def precision_of(name, attrs, operands, results):
    """A definition is exact, up to the sign of a zero, unless it says otherwise."""
    dtypes = tuple(from_numpy(x.dtype) for x in results)
    if name in KERNELS:
        return precision(name, dtypes[0])
    facts = tuple(map(Fact.of, operands))
    assumed = standard_ops().compose(name, attrs, facts, dtypes).assumed
    is_exact = "rounding" not in assumed and "BatchNorm" not in name
    return Precision.ZERO_TIE if is_exact else Precision.COMPOSITE


def in_tensorflow(tf, name, operands, attrs):
    """The results, or None if it raises."""
    function = getattr(tf.raw_ops, name.removeprefix("tf."))
    inputs = tf.nest.map_structure(tf.constant, list(operands))
    attrs = {"axis" if key == "squeeze_dims" else key: value for key, value in attrs.items()}
    try:
        results = function.__wrapped__(*inputs, **attrs)
    except (tf.errors.InvalidArgumentError, tf.errors.InternalError):
        return None
    except (tf.errors.NotFoundError, tf.errors.UnimplementedError) as error:
        raise Unsupported(error.message) from None
    return [np.asarray(x.numpy(), x.dtype.as_numpy_dtype) for x in tf.nest.flatten(results)]


def as_mlir(name, attrs):
    plain = {key: value for key, value in attrs.items() if not isinstance(value, np.dtype)}
    spelled = {k: Attr.of(ShapeAttr(v) if k == "shape" else v) for k, v in plain.items()}
    return BUILTIN.with_defaults(name, Attrs(spelled))


def agrees(level, ours, theirs, operands):
    same = same_elements(ours, theirs)
    if kind_of(ours) not in "fc":
        return same.all()
    limits = ml_dtypes.finfo(ours.dtype)
    a, b = ours.astype(complex), theirs.astype(complex)
    tiny = float(limits.tiny)
    same |= (np.abs(a) < tiny) & (np.abs(b) < tiny) & ((a != b) | (level is not Precision.EXACT))
    scale = np.abs(b)
    if level in (Precision.SUMMED, Precision.COMPOSITE):
        numbers = np.concatenate([x.astype(complex).ravel() for x in (theirs, *operands)])
        scale = np.abs(numbers[np.isfinite(numbers)]).max(initial=1) ** 2
        same |= scale > float(limits.max) ** 0.5  # whether it overflows depends on the order
    if level not in (Precision.MOVED, Precision.EXACT, Precision.ZERO_TIE):
        same |= np.isfinite(b) & (np.abs(a - b) <= 16 * float(limits.eps) * scale)
    return same.all()


@pytest.mark.parametrize("name", sorted(CASES))
def test_kernel(tf, name):
    compared = []

    @settings(max_examples=EXAMPLES, phases=[Phase.generate])  # a seed does not shrink
    @given(
        st.randoms(use_true_random=True),
        st.lists(st.floats(width=32), max_size=3),
        st.lists(st.integers(-(2**31), 2**31), max_size=2),
    )
    def check(random, floats, integers):
        operands, attrs = CASES[name](Draw(random, floats, integers))
        flat = tf.nest.flatten(operands)
        try:
            expected = in_tensorflow(tf, name, operands, attrs)
            if expected is None:
                count = (
                    attrs.get("num") or attrs.get("num_split") or len(BUILTIN.lookup(name).outputs)
                )
                count = len(flat) - 1 if name == "tf.ConcatOffset" else count
                with pytest.raises(KernelError):
                    evaluate(
                        name,
                        as_mlir(name, attrs),
                        flat,
                        [from_numpy(attrs.get("type", flat[-1].dtype))] * count,
                    )
                return
            results = evaluate(
                name, as_mlir(name, attrs), flat, [from_numpy(x.dtype) for x in expected]
            )
        except Unsupported:
            return
        level = precision_of(name, as_mlir(name, attrs), flat, results)
        # A batch norm's other results are scratch space for its gradient.
        for ours, theirs in list(zip(results, expected))[: 3 if "BatchNorm" in name else None]:
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (operands, attrs)
            with np.errstate(all="ignore"):
                assert agrees(level, ours, theirs, flat), (operands, attrs, ours, theirs)
        compared.append(True)

    check()
    assert compared
