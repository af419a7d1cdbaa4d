"""The examples of the README and of the general pages, and the links of all pages."""

import re
import shlex
from pathlib import Path

import pytest

from tests.corpus import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("examples/*/*.md")]


@pytest.mark.parametrize("name", ["README.md", "docs/opt.md", "docs/discover.md"])
def test_examples_run(name, command, tmp_path, monkeypatch):
    """A command's output starts with the lines below it, in which `...` stands for anything."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / name).read_text("utf-8"), re.S | re.M)
    for language, text in blocks:
        if language == "rules":
            Path("mine.rules").write_text(text, "utf-8")
        elif language == "python":
            exec(text, {})
        for step in re.split(r"^\$ saturate ", text, flags=re.M)[1:]:
            line, _, expected = step.partition("\n")
            result = command(*shlex.split(line))
            assert result.exit_code == 0, result.output
            pattern = ".*".join(map(re.escape, expected.strip().split("...")))
            assert re.match(pattern, result.output), result.output


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
