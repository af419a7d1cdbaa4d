"""The static checks of a rule file. Whatever passes them can be expanded and evaluated."""

from __future__ import annotations

import contextlib

from dsl import patterns, tree
from dsl.checker import declarations, rules
from dsl.checker.context import Context, TooManyErrors
from dsl.checker.environment import Environment, Function
from dsl.diagnostics import Diagnostic


def check(file: tree.File, environment: Environment, is_complete: bool = True) -> list[Diagnostic]:
    """All errors and warnings, in the order of the text.

    `is_complete` is false if part of the file, or an import, could not be read.
    """
    if is_complete and not file.declarations:
        return [Diagnostic(file.path, file.text, (0, 0), "this file has no rules", is_error=False)]
    context = Context(file, environment, is_complete)
    with contextlib.suppress(TooManyErrors):
        declarations.check_names(context)
        declarations.check_definitions(context)
        declarations.check_defined_ops(context)
        declarations.check_sets(context)
        for declaration in file.declarations:
            _check(context, declaration)
    return context.diagnostics


def definitions(file: tree.File, environment: Environment) -> dict[str, Function]:
    """What a checked file defines for those that import it."""
    context = Context(file, environment, is_complete=True)
    declarations.check_definitions(context)
    defining = (d for d in file.declarations if isinstance(d, tree.Definition | tree.Analysis))
    return {each.name.id: context.functions[each.name.id] for each in defining}


def _check(context: Context, declaration: tree.Declaration) -> None:
    match declaration:
        case tree.Rule():
            rules.check_rule(context, declaration)
            for test in declaration.tests:
                rules.check_test(context, test)
        case tree.Analysis():
            rules.check_analysis(context, declaration)
        case tree.Cost():
            rules.check_cost(context, declaration)
        case tree.Avoid():
            rules.check_avoid(context, declaration)
        case tree.OpDeclaration():
            before = context.errors
            declarations.check_op(context, declaration)
            if declaration.body and context.errors == before:
                _check(context, patterns.defining_rule(declaration))
