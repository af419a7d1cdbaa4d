import pytest

from saturate.errors import SourceError
from saturate.passes.syntax import Element, parse_list, parse_options, parse_pipeline


def test_nesting_and_options():
    text = " builtin.module( func.func(a, b{x=1 y={c,d}}) ,\n e{s='}'} ) "
    function = Element("func.func", nested=(Element("a"), Element("b", "x=1 y={c,d}")))
    module = Element("builtin.module", nested=(function, Element("e", "s='}'")))
    assert parse_pipeline(text) == (module,)
    assert parse_pipeline(str(module)) == (module,)


def test_empty_pipelines():
    assert parse_pipeline("") == ()
    assert parse_pipeline("builtin.module()") == (Element("builtin.module", nested=()),)


def test_options_may_be_quoted():
    options = parse_options("""flag a=1 b='x y' c="" d={p,q} e=""")
    assert options == [("flag", None), ("a", "1"), ("b", "x y"), ("c", ""), ("d", "p,q"), ("e", "")]
    assert parse_list("default,'my, rules.rules'") == ("default", "my, rules.rules")


@pytest.mark.parametrize(
    ("text", "message", "column"),
    [
        ("a(b", r"expected ',' or '\)'", 4),
        ("a)", "expected ',' or the end", 2),
        ("a,,b", "expected the name of a pass", 3),
        ("a{x='}", "never closed", 2),
        ("a(" * 1000, "nests more than", 103),
    ],
)
def test_errors_point_at_their_cause(text, message, column):
    with pytest.raises(SourceError, match=message) as caught:
        parse_pipeline(text)
    assert caught.value.column == column
