import pytest

from saturate.ir import dense_reader
from saturate.ir.clone import clone
from saturate.ir.core import MAX_REGION_DEPTH
from saturate.ir.limits import MAX_NESTING
from saturate.ir.reader import parse_module
from tests.ir.programs import attribute, function, refusal, reprint, with_attribute


def nested(depth, opener, closer, core=""):
    return opener * depth + core + closer * depth


@pytest.mark.parametrize(
    ("opener", "closer", "levels"),
    [
        ('"x.y"() ({\n', "}) : () -> ()\n", 1),
        ("tf_executor.graph { tf_executor.island {\n", "}}\n", 2),
        ("tf_device.replicate {n = 2 : i32} {\n", "}\n", 1),
    ],
)
def test_regions_nest_to_the_limit(opener, closer, levels):
    deepest = with_attribute(nested(MAX_NESTING - 1, "{a = ", "}", "1"))
    body = nested((MAX_REGION_DEPTH - 2) // levels, opener, closer, deepest)
    module = parse_module(f"module {{ {function(body)} }}")
    assert reprint(str(module.with_op(clone(module.op, {})))) == str(module)
    assert "nest at most 100 deep" in refusal(nested(100_000, opener, closer)).message


@pytest.mark.parametrize("opener", ["[", "{a = ", "tuple<", "(", "tensor<!tf_type.variant<"])
def test_attributes_and_types_that_nest_too_deep(opener):
    assert "nest at most 50 deep" in refusal(with_attribute(opener * 100_000)).message


def test_nesting_counts_through_aliases():
    aliases = [f"#a{index + 1} = [#a{index}]" for index in range(2 * MAX_NESTING)]
    assert "nest at most 50 deep" in refusal("\n".join(["#a0 = 1", *aliases])).message


def test_constants_and_locations_may_nest_without_limit():
    location = nested(5000, "fused[", "]", "unknown")
    assert location in reprint(f'"x.y"() : () -> () loc({location})', locations=True)
    constant = f"dense<{nested(5000, '[', ']', '1, 2')}> : tensor<{'1x' * 4999}2xi8>"
    assert attribute(constant).text == constant


@pytest.mark.parametrize("twice", ["[{0}, {0}]", "loc(fused[{0}, {0}])", "#x.y<{0}, {0}>"])
def test_aliases_that_double_again_and_again(twice):
    aliases = [f"#a{index + 1} = {twice.format(f'#a{index}')}" for index in range(40)]
    error = refusal("\n".join(["#a0 = loc(unknown)", *aliases]))
    assert "aliases expand to more than the limit of 64 MB" in error.message


@pytest.mark.parametrize(
    ("literal", "element"),
    [("1.0", "f32"), ('"0x0000803F"', "f32"), ('"0xFF"', "i1"), ('"a"', "!tf_type.string")],
)
def test_a_splat_is_never_expanded(literal, element):
    attr = attribute(f"dense<{literal}> : tensor<1000000x1000000x{element}>")
    assert (attr.value.size, len(attr.value.elements)) == (10**12, 1)
    assert len(attr.text) < 100


def test_sizes_past_64_bits():
    assert "64 bits" in refusal(with_attribute(f"tensor<{2**63}xi8>")).message
    assert "2^63" in refusal(with_attribute(f"dense<0> : tensor<{2**32}x{2**31}xi8>")).message


def test_a_list_of_elements_that_is_too_long(monkeypatch):
    monkeypatch.setattr(dense_reader, "MAX_SPELLED_OUT", 1 << 20)
    error = refusal(with_attribute(f"dense<[{'1, ' * (1 << 19)}"))
    assert "at most 1 MB" in error.message and "hexadecimal" in error.hint


@pytest.mark.parametrize(
    "op",
    [
        "tf_device.replicate {n = 2000000000 : i32} {}",
        "tf_executor._SwitchN %a, %b of 2000000000 : tensor<f32>",
    ],
)
def test_a_number_cannot_stand_for_billions_of_values(op):
    assert "at most 100000" in refusal(op).message


def test_a_long_chain_needs_no_recursion():
    lines = [f'%{index + 1} = "x.y"(%{index}) : (i1) -> i1' for index in range(5000)]
    blocks = [f"cf.br ^b{index}\n^b{index}:" for index in range(2000)]
    assert reprint(function(*lines, *blocks, arguments="%0: i1")).count("x.y") == 5000
