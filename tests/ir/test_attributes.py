import math
import pickle
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saturate.ir.attributes import UNIT, Attr, Attrs, Dense, FuncAttr, Opaque, ShapeAttr, Symbol
from saturate.ir.types import Type, tensor
from tests.ir.programs import attribute


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("unit", UNIT),
        ("true", True),
        ("-3 : i64", -3),
        ("5.000000e-01 : f32", 0.5),
        (r'"a\22\0A\\"', 'a"\n\\'),
        ('[1, ["b"]]', [1, ["b"]]),
        ('{a = "x", b}', {"a": "x", "b": UNIT}),
        ('@"a b"', Symbol("a b")),
        ("#tf_type.shape<2x?>", ShapeAttr((2, None))),
        ("#tf_type.shape<*>", ShapeAttr(None)),
        ("#tf_type.func<@f, {k = 1 : i64}>", FuncAttr("f", {"k": 1})),
        ("#x.y<[z]>", Opaque("#x.y<[z]>")),
        ("tensor<?xf32>", tensor("f32", (None,))),
        ("dense<[1, 2]> : tensor<2xi8>", Dense.of(tensor("i8", (2,)), [1, 2])),
    ],
)
def test_text_and_value_give_each_other(text, value):
    assert attribute(text).value == value
    assert Attr.of(value).text == text


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("0x10", "16 : i64"),
        ("255 : i8", "-1 : i8"),
        ("1.0e-4 : f32", "9.99999974E-5 : f32"),
        ("-0.0 : f16", "-0.000000e+00 : f16"),
        ("{b = 1 : i1, a = unit}", "{a, b = true}"),
        ("tensor< 2 x f32 >", "tensor<2xf32>"),
        ("!tf_type<string>", "!tf_type.string"),
        ("dense<[[7,7] , [7, 7]]> : tensor<2x2xi8>", "dense<7> : tensor<2x2xi8>"),
        ('dense<"0x0102"> : tensor<2xi8>', "dense<[1, 2]> : tensor<2xi8>"),
        ("dense<[]> : tensor<0xi8>", "dense<> : tensor<0xi8>"),
        (
            f"dense<{list(range(3000))}> : tensor<3000xi16>",
            f'dense<"0x{struct.pack("<3000h", *range(3000)).hex().upper()}"> : tensor<3000xi16>',
        ),
    ],
    ids=lambda text: text[:20],
)
def test_spellings_of_one_value_are_one_attribute(written, printed):
    assert attribute(written) is Attr(printed)


def test_zeros_of_either_sign_are_no_splat():
    elements = attribute("dense<[0.0, -0.0]> : tensor<2xf32>").value.elements
    assert [math.copysign(1, each) for each in elements] == [1, -1]


@pytest.mark.parametrize("digits", ["0501", "010001000000000001"], ids=["bits", "bytes"])
def test_booleans_in_hexadecimal_keep_their_packing(digits):
    text = f'dense<"0x{digits}"> : tensor<9xi1>'
    assert attribute(text).text == text
    assert attribute(text).value.elements == [index in (0, 2, 8) for index in range(9)]


@settings(max_examples=200)
@given(st.sampled_from([("f16", 2), ("bf16", 2), ("f32", 4), ("f64", 8)]), st.binary(min_size=8))
def test_every_float_keeps_its_bits(kind, data):
    dense = Dense(tensor(kind[0], ()), data[: kind[1]])
    assert attribute(dense.text).value.raw == dense.raw


@given(st.binary())
def test_every_string_keeps_its_bytes(data):
    assert attribute(Attr.of(data).text).value.encode(errors="surrogateescape") == data


def test_symbols_are_found_and_renamed_outside_strings():
    attr = attribute('[@f, "@g", {k = #tf_type.func<@"h i", {}>}, @m::@f]')
    assert attr.symbols == ("f", "h i", "m")
    renamed = attr.with_symbols({"f": "a b", "g": "no"})
    assert renamed.text == '[@"a b", "@g", {k = #tf_type.func<@"h i", {}>}, @m::@f]'


def test_interning_survives_pickling():
    attrs = Attrs({"b": Attr.of(1), "a": Attr.of(Type("f32"))})
    assert pickle.loads(pickle.dumps(attrs)) is attrs
