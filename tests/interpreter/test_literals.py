import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saturate.equiv.cases import draw_array
from saturate.errors import SaturateError
from saturate.interpreter.comparison import same_elements
from saturate.interpreter.literals import as_dtype, literal, parse_literal, tensor_to_json

DTYPES = ["f16", "bf16", "f32", "f64", "i1", "i8", "i64", "ui64", "complex<f32>", "!tf_type.string"]


@pytest.mark.parametrize("dtype", DTYPES)
@given(shape=st.lists(st.integers(0, 3), max_size=3), seed=st.integers(0, 1000))
def test_text_and_json_read_back_to_the_same_bits(dtype, shape, seed):
    x = draw_array(dtype, shape, np.random.default_rng(seed), ("edge", "spread")[seed % 2])
    stored = json.loads(json.dumps(tensor_to_json(x), allow_nan=False))
    from_json = as_dtype(stored["value"], stored["dtype"]).reshape(stored["shape"])
    for back in (parse_literal(literal(x), dtype), from_json):
        assert (back.dtype, back.shape) == (x.dtype, x.shape)
        assert same_elements(back, x).all()


@pytest.mark.parametrize(
    ("text", "dtype", "message"),
    [
        ("[1, 2", "f32", "cannot read"),
        ("[[1], [2, 3]]", "f32", "rows differ in length"),
        ("1.5", "i32", "1.5 is not an integer"),
        ("200", "i8", "out of bounds"),
        ("-1", "ui8", "out of bounds"),
        ("yes", "i1", "neither true nor false"),
        ("empty(2, 3)", "f32", "not empty"),
    ],
)
def test_bad_literals(text, dtype, message):
    with pytest.raises(SaturateError, match=message):
        parse_literal(text, dtype)


def test_nans_are_equal_and_zeros_are_not():
    a, b = np.array([np.nan, 0.0, 0.0]), np.array([-np.nan, -0.0, 0.0])
    assert same_elements(a, b).tolist() == [True, False, True]
