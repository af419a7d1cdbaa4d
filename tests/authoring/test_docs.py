"""Runs the examples in the pages on writing rules."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from saturate.authoring.verify import verify_rules
from saturate.ops.traits import TRAITS
from saturate.rewrite.builtins import BUILTINS
from saturate.rewrite.loader import format_rules
from tests.corpus import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name):
    return re.findall(r"^```(\w*)\n(.*?)^```", page(name), re.S | re.M)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["language.md", "hazards.md"])
def test_examples_are_clean_and_pass_their_tests(name, command):
    for language, text in blocks(name):
        assert language == "rules"
        assert format_rules(text, name) == text
        Path("example.rules").write_text(text, encoding="utf-8")
        result = command("test", "example.rules")
        assert (result.exit_code, result.stderr) == (0, ""), result.stdout


def test_the_reference_names_every_builtin_and_trait():
    text = page("language.md")
    assert [name for name in BUILTINS if f"`{name}(" not in text] == []
    assert [name for name in TRAITS if f"`{name}`" not in text] == []


def test_exactly_the_wrong_rules_of_the_hazards_are_refuted():
    Path("hazards.rules").write_text("\n".join(text for _, text in blocks("hazards.md")))
    statuses = {report.rule: report.status for report in verify_rules(["hazards.rules"])}
    assert statuses
    for rule, status in statuses.items():
        assert status in (["refuted"] if rule.startswith("wrong_") else ["proved", "tested"]), rule


def test_the_tutorial(command):
    """Each `rules` block is saved, and each command prints what follows it, with `...` for any."""
    Path("examples").mkdir()
    shutil.copy(ROOT / "examples" / "convnet.mlir", "examples")
    for language, text in blocks("tutorial.md"):
        if language == "rules":
            Path("mine.rules").write_text(text, encoding="utf-8")
            continue
        for step in re.split(r"^\$ saturate ", text, flags=re.M)[1:]:
            line, _, expected = step.partition("\n")
            output = command(*shlex.split(line)).output
            pieces = re.split(r"\n?\.\.\.\n?", expected.strip())
            assert re.fullmatch(".*".join(map(re.escape, pieces)), output.strip(), re.S), output
