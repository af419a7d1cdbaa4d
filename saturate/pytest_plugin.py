"""A pytest plugin that collects the tests inside rule files.

It is loaded into every pytest run where Saturate is installed, so it imports nothing until asked.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from saturate.authoring.testing import RuleTest


class RuleWarning(UserWarning):
    """The checker's warning about a rule file."""


def pytest_addoption(parser: pytest.Parser) -> None:
    help = "collect the tests inside *.rules files"
    parser.getgroup("saturate").addoption("--saturate-rules", action="store_true", help=help)
    parser.addini("saturate_rules", help, type="bool", default=False)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> RuleFile | None:
    if file_path.suffix != ".rules":
        return None
    is_asked = parent.config.getoption("saturate_rules") or parent.config.getini("saturate_rules")
    if is_asked or parent.session.isinitpath(file_path):
        return RuleFile.from_parent(parent, path=file_path)
    return None


class RuleFile(pytest.File):
    def collect(self) -> Iterator[RuleItem]:
        from saturate.authoring.testing import tests_in
        from saturate.errors import SaturateError
        from saturate.rewrite.library import Library

        try:
            unit = Library().load(self.path)
        except SaturateError as error:
            raise self.CollectError(str(error)) from None
        for warning in unit.warnings:
            warnings.warn(warning, RuleWarning, stacklevel=1)
        for rule in unit.rules:
            for test in tests_in(rule):
                yield RuleItem.from_parent(self, name=test.name, test=test)


class RuleItem(pytest.Item):
    def __init__(self, *, test: RuleTest, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.test = test

    def runtest(self) -> None:
        if report := self.test.run():
            pytest.fail(report, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.test.line - 1, self.name
