"""A damaged rule file gives diagnostics, or else rules whose tests pass or fail. Nothing raises."""

import random
import re
from pathlib import Path

import pytest

from dsl import tree
from saturate.authoring import testing
from saturate.rewrite.library import Library
from saturate.rewrite.loader import RuleError
from tests.corpus import ROOT
from tests.dsl.generator import damaged, rule_file


def samples():
    """Short files that use the whole language."""
    pages = (path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("docs/*.md")))
    blocks = [block for page in pages for block in re.findall(r"```rules\n(.*?)```", page, re.S)]
    features = Path(__file__).parent.parent / "rewrite" / "features.rules"
    return blocks + features.read_text(encoding="utf-8").split("\n\n")


def outcome(text, path):
    path.write_text(text, encoding="utf-8")
    try:
        unit = Library().load(path)
    except RuleError as error:
        assert re.search(r"^error: .*\n *--> .*:\d+:\d+$", str(error), re.M)
        return "refused"
    for rule in unit.rules:
        for test in testing.tests_in(rule):
            if not isinstance(test.test.before, tree.Mlir):
                test.run()
    return "loaded"


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files(seed, tmp_path):
    source, texts = random.Random(seed), samples()
    files = (damaged(source.choice(texts), source) for _ in range(150))
    assert {outcome(text, tmp_path / "damaged.rules") for text in files} == {"refused", "loaded"}


def test_files_that_parse_and_mean_nothing(tmp_path):
    source = random.Random(0)
    assert "refused" in {outcome(rule_file(source), tmp_path / "noise.rules") for _ in range(60)}
