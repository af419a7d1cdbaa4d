import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saturate.errors import SourceError
from saturate.ir.lines import FamiliarLines
from saturate.ir.printer import print_module
from saturate.ir.reader import parse_module, split_chunks
from tests.ir.programs import EVERY_FORM, function, refusal, reprint, with_attribute

NEG = '"tf.Neg"({}) : (tensor<f32>) -> tensor<f32>'


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t"),
        lambda text: text.replace("\n", " \t\n\n"),
        lambda text: text.replace("\n", ' // größe %0 "{ loc(\n'),
        lambda text: text.rstrip(),
        lambda text: text.replace(" : (", "\n : (").replace(") {", ")\n{"),
        lambda text: " ".join(line.partition("//")[0] for line in text.splitlines()),
    ],
    ids=["crlf", "cr", "bom", "tabs", "blanks", "comments", "no-newline", "wrapped", "one-line"],
)
def test_however_it_was_saved(save):
    assert reprint(save(EVERY_FORM)) == EVERY_FORM


def test_accents_in_strings_and_quoted_names():
    module = parse_module('func.func private @"größe"() attributes {"é" = "ü\\C3\\BC"}')
    assert module.functions["größe"].attrs.value("é") == "üü"
    assert list(parse_module(str(module)).functions) == ["größe"]


def test_aliases_are_expanded():
    text = '!t = tensor<2xf32>\n#a = [1, !t]\n"x.y"() {a = #a, b = #x.z<#a>} : () -> !t'
    expanded = "{a = [1, tensor<2xf32>], b = #x.z<[1, tensor<2xf32>]>} : () -> tensor<2xf32>"
    assert expanded in reprint(text)


def test_resources_and_unknown_dialects_pass_through():
    op = '"x.y"() {a = dense_resource<w> : tensor<1xi8>, b = #x.z<"}" (a) -> b>} : () -> !x.t<[1]>'
    resources = '{-#\n  dialect_resources: {builtin: {w: "0x0100000007"}}\n#-}'
    printed = reprint(f"{op}\n{resources}")
    assert op in printed and resources in printed


def test_a_use_may_precede_its_definition_in_the_text():
    text = """func.func @f() -> i32 {
      cf.br ^first
    ^second:
      return %x : i32
    ^first:
      %x = arith.constant 1 : i32
      cf.br ^second
    }"""
    assert "return %c1_i32 : i32" in reprint(text)


def test_a_bare_trigger_as_tensorflow_prints_it():
    lines = ["%a = tf_executor.ControlTrigger ", "%b = tf_executor.ControlTrigger", "%a"]
    graph = parse_module(function("tf_executor.graph {", *lines, "}")).functions["f"].body.ops[0]
    assert [len(op.operands) for op in graph.body.ops] == [0, 1, 0]


def test_chunks_keep_their_line_numbers():
    first, second = split_chunks("module {}\n// -----\n\n  oops")
    assert reprint(first) == "module {\n}\n"
    assert (refusal(second).line, refusal(second).column) == (4, 3)


@pytest.mark.parametrize(
    ("text", "column", "message", "hint"),
    [
        ("func @f() { return }", 1, "MLIR before 2022", "func.func @name"),
        ("%0 = stablehlo.add %a, %b : tensor<f32>", 6, "'stablehlo.add'", "print-op-generic"),
        ("tf.NoOp() : () -> ()", 1, "custom syntax", '"tf.NoOp"(...)'),
        ('"x.y"() : () -> tensor<!tf.resource>', 24, "old version", "!tf_type.resource"),
        ("func.func @größe()", 14, "found 'öße'", "only ASCII"),
        ("module\xa0{}", 7, "found '\\xa0'", "only ASCII"),
        ('"x.y"(%a) : (i1) -> ()', 7, "%a is not defined", ""),
        ('%a = "x.y"() : () -> ()', 1, "has 0 results, not 1", ""),
        ('%a = "x.y"() : () -> i1 "x.y"(%a#1) : (i1) -> ()', 31, "does not have a result #1", ""),
        ('"x.y"() : (i1) -> ()', 20, "0 operands but 1 operand types", ""),
        ('"x.y"() {a = "b} : () -> ()', 14, "never closed", ""),
        ('"x.y"() {a, a} : () -> ()', 13, "given twice", ""),
        ('"x.y"() {a = #b} : () -> ()', 14, "alias '#b' is not defined", ""),
        ("func.func @f() { cf.br ^b }", 24, "block ^b is not defined", ""),
        ("module {", 9, "found the end of the input", ""),
        (with_attribute("300 : i8"), 14, "out of range", ""),
        (with_attribute("dense<[1, 2]> : tensor<3xi8>"), 20, "do not have the shape", ""),
        (with_attribute("dense<[[1], 2]> : tensor<2xi8>"), 26, "do not form a tensor", ""),
        (with_attribute("dense<1, 2> : tensor<2xi8>"), 20, "do not have the shape", ""),
        (with_attribute('dense<"a"> : tensor<i8>'), 20, "must be numbers", ""),
        (with_attribute("dense<1> : tensor<f32>"), 20, "decimal point", ""),
        (with_attribute('dense<"0x0102"> : tensor<3xi8>'), 20, "do not fill", ""),
        (with_attribute("dense<1> : tensor<?xi8>"), 25, "static shape", ""),
    ],
)
def test_errors_point_at_the_cause(text, column, message, hint):
    error = refusal(text)
    assert (error.path, error.line, error.column) == ("in.mlir", 1, column)
    assert message in error.message and hint in error.hint


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%a = " + NEG.format("%x"), "%a is defined twice"),
        ("%b = " + NEG.format("%i"), "%i has type i1, but is used as tensor<f32>"),
        ("%b = " + NEG.format("%z"), "%z is not defined"),
        ("%b#1 = " + NEG.format("%x"), "expected '=', found '#1'"),
        ("%b = " + NEG.format("%x") + " loc(#nowhere)", "alias '#nowhere' is not defined"),
    ],
)
def test_a_familiar_line_is_checked_like_a_new_one(line, message):
    error = refusal(function("%a = " + NEG.format("%x"), line, arguments="%x: tensor<f32>, %i: i1"))
    assert (error.line, error.message) == (3, message)


@pytest.mark.parametrize(
    "lines",
    [
        ['"x.y"() {a = "%one"} : () -> ()', '"x.y"() {a = "%two"} : () -> ()'],
        ['"x.y"() {a = " loc(1)"} : () -> ()', '"x.y"() {a = " loc(2)"} : () -> ()'],
        ['"x.y"() : () -> () loc("one")', '"x.y"() : () -> () loc("%two")', '"x.y"() : () -> ()'],
        ['"x.y"() : () -> ()', '"x.y"() : () -> ()\nloc("next line")'],
        ['"x.y"() : () -> () // a', '"x.y"() : () -> () // a loc("comment")'],
        ['"x.y"() : () -> () "x.z"() : () -> ()'] * 2,
        [f'%{name}:2, %{name}b = "x.y"() : () -> (i1, i8, i16)' for name in "ab"],
        [f'%{name} : 2 = "x.y"() : () -> (i1, i8)' for name in "ab"],
        ['"x.y"() : () -> (i1, i8)'] * 2,
        ['tf_executor.island wraps "x.y"() : () -> i1 loc("a")'] * 2,
        ['tf_executor.island wraps "x.y"() : () -> ()' + end for end in ("", "\n{a}", " {b}")],
        ['tf_executor.island wraps "x.y"() : () -> () loc("a") {b}'] * 2,
        ["tf_executor.yield", "tf_executor.yield\n%x : i1"],
    ],
)
def test_lines_that_only_look_alike(lines, monkeypatch):
    def read():
        module = parse_module(function(*lines, arguments="%x: i1"), verify=False)
        ops = [(op.name, op.attrs, op.loc, op.offset) for op in module.op.walk()]
        return ops, print_module(module, generic=True)

    with_templates = read()
    monkeypatch.setattr(FamiliarLines, "learn", lambda *_: None)
    assert with_templates == read()


INTACT = [EVERY_FORM, reprint(EVERY_FORM, generic=True)]
DEBRIS = [*'(){}[]<>%#!@^":,=?*-\\\n\0é', "loc(", "//", "->", "0x", "9" * 30, "dense<", "{-#", ""]


@st.composite
def damaged_programs(draw):
    """Cut, or with debris or a piece of itself in place of another piece."""
    text, random = draw(st.sampled_from(INTACT)), draw(st.randoms(use_true_random=True))
    for _ in range(random.randint(1, 3)):
        start, source = random.randrange(len(text) + 1), random.randrange(len(text) + 1)
        end = start + random.choice([0, 1, 1, 1, 2, 5, 40, len(text)])
        piece = random.choice([random.choice(DEBRIS), text[source : source + random.randrange(20)]])
        text = text[:start] + piece + text[end:]
    return text


@settings(max_examples=400)
@given(damaged_programs())
def test_damage_gives_a_diagnostic_or_a_program(text):
    try:
        module = parse_module(text, "in.mlir")
    except SourceError as error:
        assert str(error).startswith(f"in.mlir:{error.line}:{error.column}: error: ")
        assert error.line <= text.count("\n") + 1
    else:
        assert reprint(str(module)) == str(module)
