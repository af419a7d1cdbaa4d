"""Documents for declarations, their clauses and their tests."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from dsl import tree
from dsl.formatter.expressions import Expressions, quoted, target
from dsl.formatter.layout import HARD, SPACE, Break, Doc, Group, Indented

_SET_APART = (tree.Rule, tree.Analysis, tree.Avoid)
"""The declarations that have a blank line on both sides."""


def _names(names: Iterable[tree.Name]) -> str:
    return ", ".join(name.id for name in names)


def _parameter(parameter: tree.Parameter) -> str:
    return f"{parameter.name.id}: {parameter.type.text}"


class Declarations(Expressions):
    def all(self) -> Doc:
        parts: list[Doc] = []
        end, follows_apart = 0, False
        for declaration in self.file.declarations:
            is_defined = isinstance(declaration, tree.OpDeclaration) and bool(declaration.body)
            is_apart = is_defined or isinstance(declaration, _SET_APART)
            must_part = bool(parts) and (is_apart or follows_apart)
            parts.append(self.comments.between(end, declaration.span[0], must_part))
            parts.append(self._declaration(declaration))
            end, follows_apart = declaration.span[1], is_apart
        return [parts, self.comments.between(end, len(self.file.text), follows_apart)]

    def _declaration(self, node: tree.Declaration) -> Doc:
        match node:
            case tree.Rule():
                return self._rule(node)
            case tree.Definition(name, parameters, body):
                listed = "" if parameters is None else f"({_names(parameters)})"
                return [f"def {name.id}{listed}", self._assigned(body)]
            case tree.Analysis(name, join, cases):
                lines: Doc = [[self.line(HARD, case), self._case(case)] for case in cases]
                return [f"analysis {name.id}", f" by {join.id}:" if join else ":", Indented(lines)]
            case tree.OpDeclaration():
                return self._op(node)
            case tree.Cost(pattern, families, value, clauses):
                head = ["cost ", self.expression(pattern), self._families(families)]
                return Group([head, self._assigned(value), self._clauses(clauses, SPACE)])
            case tree.Avoid(pattern, families, clauses):
                head = ["avoid ", self.expression(pattern), self._families(families)]
                return [head, self._clauses(clauses, HARD)]
            case tree.Import(source):
                return ["import ", self.expression(source)]
            case tree.SetDeclaration(name, members):
                return [f"set {name.id} =", self._filled(members, "")]
            case tree.Schedule(name, phases):
                ends = [";"] * (len(phases) - 1) + [""]
                return [f"schedule {name.id} =", *map(self._filled, phases, ends)]

    def _filled(self, names: Sequence[tree.Name], end: str) -> Doc:
        parts: list[Doc] = []
        for name, mark in zip(names, [","] * (len(names) - 1) + [end]):
            comments, space = self.line(SPACE, name)
            parts += (comments, Group([space, name.id, mark]))
        return Indented(parts)

    def _assigned(self, value: tree.Expr) -> Doc:
        if isinstance(value, tree.Items | tree.Comprehension):
            return [" = ", self.expression(value)]
        below = [self.line(SPACE, value), self.expression(value, is_first=True)]
        return [" =", Group(Indented(below))]

    def _rule(self, rule: tree.Rule) -> Doc:
        head = [f"rule {rule.name.id}", self._families(rule.families), ":"]
        arrow = "<=>" if rule.both_ways else "=>"
        sides = [self.line(HARD, rule.left[0]), self._sides(rule.left, arrow, rule.right)]
        return [head, Indented(sides), self._clauses_and_tests(rule)]

    def _clauses_and_tests(self, owner: tree.Rule | tree.OpDeclaration) -> Doc:
        clauses = self._clauses(owner.clauses, HARD)
        tests: Doc = [[self.line(HARD, test), self._test(test)] for test in owner.tests]
        return [clauses, Indented(tests)]

    def _sides(self, left: Sequence[tree.Expr], arrow: str, right: Sequence[tree.Expr]) -> Doc:
        first, between = self.separated(left, self.expression), self.line(SPACE, right[0])
        return Group([first, between, f"{arrow} ", self.separated(right, self.expression)])

    def _case(self, case: tree.Case) -> Doc:
        head = ["case ", self.expression(case.pattern), self._families(case.families)]
        if case.value:
            value = [self.line(SPACE, case.value), "=> ", self.expression(case.value)]
            head.append(Group(Indented(value)))
        return Group([head, self._clauses(case.clauses, SPACE)])

    def _families(self, loops: Sequence[tree.Loop]) -> Doc:
        if len(loops) == 1:
            return [" ", self.loop(loops[0])]
        return Group(Indented([[self.line(SPACE, loop), self.loop(loop)] for loop in loops]))

    def _clauses(self, clauses: Sequence[tree.Clause], kind: Break) -> Doc:
        return Indented([[self.line(kind, clause), self._clause(clause)] for clause in clauses])

    def _clause(self, clause: tree.Clause) -> Doc:
        match clause:
            case tree.Where(condition):
                return ["where ", self.expression(condition)]
            case tree.Let(bound, value):
                return [f"let {target(bound)}", self._assigned(value)]
            case tree.Assumes(names, condition):
                guard: Doc = [" if ", self.expression(condition)] if condition else ""
                return [f"assumes {_names(names)}", guard]
            case tree.EffectChange(keyword, names):
                return f"{keyword} {_names(names)}"

    def _op(self, op: tree.OpDeclaration) -> Doc:
        operands = self.enclosed("()", op.operands, self.expression)
        head = [f"op {op.name.id}", operands, self.attributes(op.attributes)]
        tail: list[Doc] = []
        if op.results:
            tail += (self.line(SPACE, op.results[0]), "-> ")
            tail.append(self.separated(op.results, self.expression))
        if op.traits:
            tail += (self.line(SPACE, op.traits[0]), f"is {_names(op.traits)}")
        if op.body:
            tail += (self.line(SPACE, op.body[0]), "= ", self.separated(op.body, self.expression))
        return [head, Group(Indented(tail)), self._clauses_and_tests(op)]

    def _test(self, test: tree.Test) -> Doc:
        head: list[Doc] = ["test", f" {quoted(test.title)}" if test.title is not None else ""]
        if test.parameters:
            head += (" ", self.enclosed("()", test.parameters, _parameter))
        head += [" for_runtime"] * test.for_runtime
        for keyword, names in (("with", test.with_rules), ("without", test.without)):
            head += [f" {keyword} {_names(names)}"] * bool(names)
        before, after = test.before, test.after
        if isinstance(before, tree.Mlir):
            first = self._program(before)
            if isinstance(after, tree.Mlir):
                return [head, ":", Indented([first, HARD, "=>", self._program(after)])]
            return [head, ":", Indented(first), " stays"]
        start = self.line(SPACE, before[0])
        if after is None or isinstance(after, tree.Mlir):
            body: Doc = [self.separated(before, self.expression), " stays"]
        else:
            body = self._sides(before, "=>", after)
        return [head, ":", Group(Indented([start, body]))]

    def _program(self, program: tree.Mlir) -> Doc:
        lines = ['"""', *program.text.split("\n"), '"""']
        return [self.comments.before(program.span[0]), [[HARD, line] for line in lines]]
