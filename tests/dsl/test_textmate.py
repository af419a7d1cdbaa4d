"""The TextMate grammar is flat, and its regular expressions mean the same in Python."""

import json
import re

from saturate.rewrite.rule import ASSUMPTIONS
from tests.corpus import ROOT

FOLDER = ROOT / "editors" / "vscode"
GRAMMAR = json.loads((FOLDER / "rules.tmLanguage.json").read_text())


def scopes(text):
    """As TextMate does it: the earliest match wins, and of those the first pattern."""
    found, position = {}, 0
    while True:
        matches = [
            (match.start(), number, match)
            for number, each in enumerate(GRAMMAR["patterns"])
            for pattern in [each.get("match") or rf"{each['begin']}[\s\S]*?{each['end']}"]
            if (match := re.compile(pattern, re.M).search(text, position))
        ]
        if not matches:
            return found
        _, number, match = min(matches)
        pattern, position = GRAMMAR["patterns"][number], match.end()
        for group, capture in pattern.get("captures", {"0": pattern}).items():
            found[match[int(group)]] = capture["name"].removesuffix(".rules")


def test_a_rule():
    text = """/// Doc.
    rule r:
      my.or(order, splat 1e3) => f(_) // where
      test "a // b" (a: tensor<2xi1>)"""
    assert scopes(text) == {
        "/// Doc.": "comment.line.documentation",
        "rule": "storage.type",
        "r": "entity.name.function",
        "my.or": "support.function.op",
        "splat": "storage.modifier",
        "1e3": "constant.numeric",
        "=>": "keyword.control.arrow",
        "f": "entity.name.function.call",
        "_": "variable.language",
        "// where": "comment.line.double-slash",
        "test": "keyword.control",
        '"a // b"': "string.quoted.double",
        "tensor<2xi1>": "support.type",
    }


def test_every_keyword_is_highlighted():
    keywords = re.findall(r'"([a-z]+)"', (ROOT / "dsl" / "grammar.lark").read_text())
    assert [word for word in (*keywords, *ASSUMPTIONS) if word not in scopes(f"{word} x")] == []


def test_the_extension_names_the_grammar():
    (grammar,) = json.loads((FOLDER / "package.json").read_text())["contributes"]["grammars"]
    assert json.loads((FOLDER / grammar["path"]).read_text())["scopeName"] == grammar["scopeName"]
