"""What the checks of one file share: its diagnostics, its functions, and scopes of variables."""

from __future__ import annotations

from collections import ChainMap
from dataclasses import dataclass
from typing import Protocol

from dsl import tree
from dsl.checker.environment import Environment, Function
from dsl.checker.kinds import Kind
from dsl.diagnostics import Diagnostic

MAX_DIAGNOSTICS = 100
_QUOTED = 50


class Spanned(Protocol):
    @property
    def span(self) -> tree.Span: ...


class TooManyErrors(Exception):
    pass


@dataclass
class Variable:
    name: tree.Name
    kind: Kind
    is_used: bool = False
    is_repeated: bool = False
    """It has a value for each operand under a `...`; `kind` is that of one."""
    is_family: bool = False
    is_shorthand: bool = False
    """It was bound as in `{axis}`."""


Scope = ChainMap[str, Variable]


class Context:
    def __init__(self, file: tree.File, environment: Environment, is_complete: bool) -> None:
        self.file, self.environment = file, environment
        self.is_complete = is_complete
        """False if a declaration or an import could not be read, and may define any name."""
        self.functions: dict[str, Function] = dict(environment.functions)
        self.errors = 0
        """Counts also those that are not shown."""
        self._found: dict[tuple[tree.Span, bool], Diagnostic] = {}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return sorted(self._found.values(), key=lambda diagnostic: diagnostic.span)

    def error(
        self,
        node: Spanned,
        message: str,
        help: str = "",
        label: str = "",
        related: tuple[tree.Span, str] | None = None,
    ) -> None:
        self.errors += 1
        path, text = self.file.path, self.file.text
        found = Diagnostic(path, text, node.span, message, help, label, related)
        self._found.setdefault((node.span, True), found)
        if self.errors >= MAX_DIAGNOSTICS:
            raise TooManyErrors

    def unknown(self, node: Spanned, message: str, help: str = "") -> None:
        """An error about a name that some other declaration could define."""
        if self.is_complete:
            self.error(node, message, help)
        else:
            self.errors += 1

    def warn(self, node: Spanned, message: str, help: str = "") -> None:
        if len(self._found) < MAX_DIAGNOSTICS:
            found = Diagnostic(self.file.path, self.file.text, node.span, message, help)
            self._found.setdefault((node.span, False), found._replace(is_error=False))

    def duplicate(self, name: tree.Name, first: tree.Name, what: str = "name") -> None:
        related = first.span, "first here"
        self.error(name, f"duplicate {what} `{name.id}`", label="again here", related=related)

    def text(self, node: Spanned) -> str:
        """The source of a node, short enough for a message."""
        excerpt = self.file.excerpt(node.span)
        return excerpt if len(excerpt) <= _QUOTED else excerpt[: _QUOTED - 3] + "..."

    def bind(self, name: tree.Name, kind: Kind, scope: Scope) -> Variable:
        if name.is_op:
            self.error(name, f"`{name.id}` cannot name a variable", "only ops have a dot")
        variable = Variable(name, kind)
        if name.id != "_":
            scope[name.id] = variable
        return variable

    def warn_of_unused(self, variables: list[Variable]) -> None:
        for variable in variables:
            name = variable.name
            if not (variable.is_used or name.id.startswith("_")):
                blank = f"{name.id} = _" if variable.is_shorthand else "_"
                self.warn(name, f"unused variable `{name.id}`", f"write `{blank}` if that is meant")
