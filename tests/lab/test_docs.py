import itertools
import re
import shlex

import pytest

from saturate.lab.plan import read_plan
from tests.corpus import ROOT


def blocks(language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs/experiments.md").read_text())


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", blocks("python"), ids=itertools.count())
def test_python_examples_run(code):
    exec(code, {})


@pytest.mark.parametrize("session", blocks("console"), ids=itertools.count())
def test_commands_succeed(command, session):
    for line in session.splitlines():
        assert command(*shlex.split(line.removeprefix("$ saturate"))).exit_code == 0


def test_the_plans_are_valid(tmp_path):
    [shown] = blocks("toml")
    (tmp_path / "plan.toml").write_text(shown)
    assert len(read_plan("plan.toml", tmp_path / "out").grid) == 4
    assert len(read_plan("examples/experiment/plan.toml", tmp_path / "out").programs) == 3
