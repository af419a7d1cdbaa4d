"""Checks names, definitions, custom ops, sets and schedules."""

from __future__ import annotations

import graphlib
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from dsl import patterns, tree
from dsl.checker import kinds
from dsl.checker.context import Context
from dsl.checker.effects import Effects
from dsl.checker.environment import BUILT_IN, Function
from dsl.checker.expressions import Expressions
from dsl.diagnostics import quoted, suggest

_NAMESPACES = (
    (tree.Rule, tree.SetDeclaration),
    (tree.Schedule,),
    (tree.Definition, tree.Analysis),
    (tree.OpDeclaration,),
)


def check_names(context: Context) -> None:
    imported, declarations = context.environment.imported_rules(), context.file.declarations
    defined = {each.name.id: each for each in _defined_ops(context)}
    declarations += tuple(map(patterns.defining_rule, defined.values()))
    for namespace in _NAMESPACES:
        first: dict[str, tree.Name] = {}
        for declaration in declarations:
            if (
                isinstance(declaration, tree.Cost | tree.Avoid | tree.Import)
                or type(declaration) not in namespace
            ):
                continue
            name, is_op = declaration.name, isinstance(declaration, tree.OpDeclaration)
            if first.setdefault(name.id, name) is not name:
                context.duplicate(name, first[name.id])
            elif name.is_op != is_op:
                hint = (
                    f"start it with its dialect: `my.{name.id}`" if is_op else "only ops have one"
                )
                context.error(
                    name, f"`{name.id}` {'needs' if is_op else 'cannot have'} a dot", hint
                )
            elif is_op and (origin := context.environment.origin(name.id, name.id in defined)):
                context.error(name, f"duplicate name `{name.id}`", f"it is already in {origin}")
            elif isinstance(declaration, tree.Rule) and name.id in imported:
                context.error(
                    name, f"duplicate name `{name.id}`", f"it is also at {imported[name.id]}"
                )


def _ordered(
    context: Context, names: Mapping[str, tree.Name], uses: Mapping[str, set[str]], what: str
) -> list[str]:
    """Each name after those that it uses. A cycle is reported, and its names are left out."""
    graph = {name: sorted(used & names.keys()) for name, used in uses.items()}
    while True:
        try:
            return [
                name for name in graphlib.TopologicalSorter(graph).static_order() if name in graph
            ]
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
            hint = "an `analysis` may refer to itself" * (
                what == "definition" and "." not in cycle[0]
            )
            label = " uses ".join(f"`{name}`" for name in cycle[:6])
            context.error(names[cycle[0]], f"a {what} cannot refer to itself", hint, label)
            graph = {name: used for name, used in graph.items() if name not in cycle}


def _free_names(node: tree.Expr, bound: frozenset[str]) -> Iterable[str]:
    match node:
        case tree.Name(name):
            return {name} - bound
        case tree.Attribute(_, value):
            return _free_names(value, bound)
        case tree.Call(callee):  # a variable hides a function only if it holds an op
            return {callee.id}.union(*(_free_names(n, bound) for n in tree.children(node)))
        case tree.Comprehension(_, loops):
            targets = tree.walk(tuple(loop.target for loop in loops))
            bound |= {each.id for each in targets if isinstance(each, tree.Name)}
    return {name for child in tree.children(node) for name in _free_names(child, bound)}


def check_definitions(context: Context) -> None:
    """Adds the file's definitions and analyses to the functions of the context."""
    definitions: dict[str, tree.Definition] = {}
    for each in context.file.declarations:
        if isinstance(each, tree.Analysis):
            result = kinds.ANY if each.join else kinds.BOOL
            context.functions[each.name.id] = Function(("term",), result, is_analysis=not each.join)
        elif isinstance(each, tree.Definition):
            definitions[each.name.id] = each
            parameters = None if each.parameters is None else ("unknown",) * len(each.parameters)
            context.functions[each.name.id] = Function(parameters, kinds.ANY)
    uses = {
        name: set(_free_names(each.body, frozenset(p.id for p in each.parameters or ())))
        for name, each in definitions.items()
    }
    names = {name: each.name for name, each in definitions.items()}
    for name in _ordered(context, names, uses, "definition"):
        expressions, body = Expressions(context, ChainMap()), definitions[name].body
        _bind_parameters(expressions, definitions[name].parameters or (), kinds.ANY)
        before, result = context.errors, expressions.kind(body)
        if context.errors == before:
            context.warn_of_unused(list(expressions.scope.values()))
        writes = Effects(context, expressions.scope).made(body)
        context.functions[name] = context.functions[name]._replace(result=result, writes=writes)


def _defined_ops(context: Context) -> list[tree.OpDeclaration]:
    ops = (each for each in context.file.declarations if isinstance(each, tree.OpDeclaration))
    return [op for op in ops if op.body]


def check_defined_ops(context: Context) -> None:
    """None may be made of itself, be it by way of other ops and definitions."""
    if not (ops := _defined_ops(context)):
        return
    functions = (each for each in context.file.declarations if isinstance(each, tree.Definition))
    names = {op.name.id: op.name for op in ops}
    bodies = {op.name.id: (op.body, op.clauses) for op in ops}
    for each in functions:
        names[each.name.id], bodies[each.name.id] = each.name, ((each.body,), ())
    uses = {
        name: {node.callee.id for node in tree.walk(body) if isinstance(node, tree.Call)}
        for name, body in bodies.items()
    }
    _ordered(context, names, uses, "definition")


def _bind_parameters(
    expressions: Expressions, names: Iterable[tree.Name], kind: kinds.Kind
) -> None:
    for name in names:
        if name.id in expressions.scope:
            expressions.context.duplicate(name, expressions.scope[name.id].name)
        expressions.context.bind(name, kind, expressions.scope)


def check_op(context: Context, op: tree.OpDeclaration) -> None:
    expressions = Expressions(context, ChainMap())
    is_built_in = bool(op.body) and context.environment.origin(op.name.id, False) == BUILT_IN
    if is_built_in and (stated := op.results or op.traits):
        message = f"the types and traits of `{op.name.id}` are known"
        context.error(stated[0], message, "only its operands and attributes go before the `=`")
    for operand in op.operands:
        is_run = isinstance(operand, tree.Spread)
        name = operand.value if isinstance(operand, tree.Spread) else operand
        if isinstance(name, tree.Name):
            _bind_parameters(
                expressions, [name], kinds.list_of(kinds.TERM) if is_run else kinds.TERM
            )
        else:
            context.error(operand, "an operand is declared by its name", "write `x` or `xs...`")
    entries, rest = op.attributes[:2] if op.attributes else ((), None)
    if rest and not op.body:
        context.error(rest, "a declaration lists its attributes", "`..` belongs in a pattern")
    for entry in entries:
        _bind_parameters(expressions, [entry.name], kinds.ANY)
        if entry.value != entry.name and is_built_in:
            context.error(entry.value, f"the defaults of `{op.name.id}` are known")
        elif entry.value != entry.name:
            before = context.errors
            Expressions(context, ChainMap()).kind(entry.value)
            if context.errors == before and (problem := context.environment.default_error(entry)):
                context.error(entry.value, f"this cannot be a default: {problem}")
    for result in op.results:
        value = result.value if isinstance(result, tree.Spread) else result
        if isinstance(value, tree.Name) and value.id in ("_", "nothing"):
            continue
        if isinstance(result, tree.Spread):
            expressions.item(result)
        else:
            expressions.expect(result, "dtype", "the type of a result")
    _check_traits(context, op.traits)
    info = context.environment.op(op.name.id)
    if op.body and info and info.effect:
        context.error(op.name, f"`{op.name.id}` has an effect, and only a pure op can be defined")


def _check_traits(context: Context, traits: Sequence[tree.Name]) -> None:
    effects = context.environment.effects
    known = [*effects, *context.environment.traits]
    for trait in traits:
        if trait.id not in known:
            hint = suggest(trait.id, known) or f"choose from {quoted(known)}"
            context.error(trait, f"unknown trait `{trait.id}`", hint)
    stated = [trait for trait in traits if trait.id in effects]
    if stated[1:]:
        related = stated[0].span, "first here"
        context.error(stated[1], "an op has one effect", label="again here", related=related)


def check_sets(context: Context) -> None:
    """The members of sets and schedules, and the rules that tests ask for."""
    declarations, environment = context.file.declarations, context.environment
    sets = {each.name.id: each for each in declarations if isinstance(each, tree.SetDeclaration)}
    rules = list(patterns.rules_in(context.file))
    schedules = [each for each in declarations if isinstance(each, tree.Schedule)]
    known = {*sets, *(rule.name.id for rule in rules), *environment.imported_sets()}
    known.add(PurePath(context.file.path).stem)
    members = [name for each in sets.values() for name in each.members]
    members += (name for each in schedules for phase in each.phases for name in phase)
    for name in members:
        if name.id not in known:
            is_shipped = name.id in environment.shipped_files()
            hint = f"add `import {name.id}`" if is_shipped else suggest(name.id, sorted(known))
            context.unknown(name, f"unknown rule or set `{name.id}`", hint)
    for name in (name for rule in rules for test in rule.tests for name in test.with_rules):
        if name.id in known or name.id in environment.shipped_files():
            continue
        if name.id not in (shipped := environment.shipped_sets()):
            hint = suggest(name.id, sorted({*known, *shipped}))
            context.unknown(name, f"unknown rule or set `{name.id}`", hint)
    uses = {name: {member.id for member in each.members} for name, each in sets.items()}
    _ordered(context, {name: each.name for name, each in sets.items()}, uses, "set")
