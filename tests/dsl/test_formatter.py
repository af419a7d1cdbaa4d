import random

import pytest

from dsl import tree
from dsl.formatter import format_file
from dsl.parser import parse
from saturate.errors import SaturateError
from saturate.rewrite.loader import format_rules
from tests.corpus import ROOT
from tests.dsl.generator import rule_file

SHIPPED = sorted([*ROOT.glob("rules/*.rules"), *ROOT.glob("examples/**/*.rules")])


def words_of_comments(file):
    return [comment.text.lstrip("/ ") for comment in file.comments]


def assert_formats_faithfully(text):
    original = parse(text)
    formatted = format_file(original)
    again = parse(formatted)
    assert tree.structure(again.declarations) == tree.structure(original.declarations)
    assert (again.doc, words_of_comments(again)) == (original.doc, words_of_comments(original))
    return formatted, format_file(again)


@pytest.mark.parametrize("seed", range(4))
def test_formatting_then_parsing_is_the_identity(seed):
    source = random.Random(seed)
    for _ in range(40):
        once, twice = assert_formats_faithfully(rule_file(source))
        assert once == twice


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_shipped_files_are_formatted(path):
    text = path.read_text(encoding="utf-8")
    assert format_rules(text, path.name) == text


def test_layout():
    messy = """//! Header.
import   shapes
/// Doc.
rule a for F in(tf.Neg,tf.Abs):F( F(x) ){ .. }=>(x) where (is_int(x))or is_bool(x)and true // why
     // own line
  test(a:tensor<f32>,):a stays
def long = [1111111111, 2222222222, 3333333333, 4444444444, 5555555555, 6666666666,
7777777777, 8888888888, 9999999999]



def kept = (1 + 2) * -(3 - 4.50)"""
    assert format_rules(messy, "messy.rules") == (
        """//! Header.
import shapes

/// Doc.
rule a for F in (tf.Neg, tf.Abs):
  F(F(x)) {..} => x
  where is_int(x) or (is_bool(x) and true) // why
  // own line
  test (a: tensor<f32>): a stays

def long = [
  1111111111, 2222222222, 3333333333, 4444444444, 5555555555, 6666666666, 7777777777, 8888888888,
  9999999999
]

def kept = (1 + 2) * -(3 - 4.50)
"""
    )


def test_a_file_that_does_not_parse_is_refused():
    with pytest.raises(SaturateError, match=r"bad\.rules:1:16"):
        format_rules("rule a: x => x )", "bad.rules")
