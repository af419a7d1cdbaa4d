"""The one module that writes egglog.

No text of a program reaches egglog: nodes, attributes and constants arrive as numbers, in tables.
A rule becomes one egglog rule that asks, and one that builds for each form that its answers take.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote

from saturate.egraph.answers import CROSS_WITHIN, Answer, is_shortcut
from saturate.egraph.kinds import A_RESULT, Kind, Kinds, Role
from saturate.rewrite.query import SOME_ISLANDS, Query, Signature

MAX_ARITY = 12
"""A node with more children holds them in a tree of lists, where no egglog rule can match them."""
MAX_SLOTS = 64
"""Of an egglog rule. Planning a larger one takes longer than it is worth."""
SPLATS = (0, 1, -1, 2)
"""The splat constants that have a table, since so many rules ask for them."""
INFERRING = -1
"""In place of a query's number: what follows for a node of this kind from these facts?"""
EITHER = "either"
"""The table of commutative ops, whose operands are kept in egglog's own order."""
LIST = -1
"""In place of a kind's number: some children of a wide node."""
_REPORT_STEP = 5
"""A report has a row for each firing, so its padding is paid for many times."""

_PRELUDE = """\
; The e-graph. A node is its kind, its scope and its other children; (term n) is input.
(sort Term)
(constructor term (i64) Term)
(relation load-union (i64 i64))
(ruleset load)
(rule ((load-union a b)) ((union (term a) (term b)) (delete (load-union a b))) :ruleset load)
(ruleset commute)
; What is known of a class: the highest fact claimed for it, once all claims have met.
(relation claim (Term Term i64))
(function fact (Term) i64 :merge (max old new))
(relation constant (i64))
(relation splat (i64 i64))
(relation label (i64 String))
(relation load-claim (i64 i64 i64))
(relation meeting (i64 i64))
(relation met (i64 i64 i64))
(ruleset facts)
(ruleset answered)
(rule ((load-claim s n f)) ((claim (term s) (term n) f)) :ruleset load)
(rule ((claim s t f)) ((set (fact t) f)) :ruleset facts)
(rule ((claim s t f) (= g (fact t)) (< f g)) ((meeting f g)) :ruleset facts)
(rule ((claim s t f) (= g (fact t)) (met f g h)) ((claim s t h)) :ruleset facts)
(rule ((meeting f g) (met f g h)) ((delete (meeting f g))) :ruleset answered)
; A right side is built first, and united with its root once the firing has been reported.
(sort Match)
(function firing (Term Term) Match :merge old)
(ruleset report)
(ruleset discard)
(ruleset unite)
(rule ((= m (firing a b))) ((union a b) (delete (firing a b))) :ruleset unite)
; Names are never united, so a report can say which nodes became congruent.
(sort Name)
(constructor loaded (i64 Term) Name)
(constructor born (Term) Name)
(constructor congruent (Name Name) Name)
(constructor clock (i64) Term)
(function began () Term :merge new)
(relation learnt (i64 Term))
(ruleset learn)
(ruleset reported)
(rule ((= f (fact t))) ((learnt f t)) :ruleset learn)
(rule ((learnt f t)) ((delete (learnt f t))) :ruleset answered)
(rule ((= n (loaded i t))) ((delete (loaded i t))) :ruleset reported)
(rule ((= n (born t))) ((delete (born t))) :ruleset reported)
(rule ((= n (congruent a b))) ((delete (congruent a b))) :ruleset reported)
"""
_COMMUTE = """\
(rule ((= t (either k s a b)) (= n (either-name k s a b)) (!= a b) (= a (ordering-max a b)))
      ((union t (either k s b a)) (set (either-name k s b a) n)
       (delete (either k s a b)) (delete (either-name k s a b))) :ruleset commute)
(rule ((= t (either k s a b)) (!= a b) (= a (ordering-max a b)) (row2 l o k s t f a fa b fb))
      ((delete (row2 l o k s t f a fa b fb))) :ruleset commute)"""

LOAD = "(run load 1)"
SETTLE = "(run-schedule (saturate (run commute)) (saturate (run facts)))"
UNITE = "(run unite 1)"
LEARN = "(run learn 1)"
ANSWERED = "(run answered 1)"
REPORTED = "(run reported 1)"


class Form(NamedTuple):
    """A right side without its kinds and facts."""

    query: int
    steps: tuple[tuple[str, tuple[int, ...]], ...]
    unions: tuple[tuple[int, int], ...]
    claims: tuple[int, ...]
    equal: tuple[tuple[int, int], ...]
    supersedes: bool


MOVE_FORM = Form(0, (("node0", ()), ("node2", (1, 0))), ((0, 2),), (), (), False)
"""That of every place rule: the place, and the move to it, which is one way for the islands."""


def is_wide(query: Query) -> bool:
    arities = (atom.signature.arity for atom in query.atoms)
    return query.repeats or query.slots > MAX_SLOTS // 2 or max(arities, default=0) > MAX_ARITY


def is_buildable(answer: Answer) -> bool:
    """Whether an egglog rule can build it. If not, egglog only reports the matches."""
    arity = max((len(step.children) for step in answer.steps), default=0)
    slots = range(answer.query.slots + len(answer.steps))
    if arity > MAX_ARITY or len(slots) > MAX_SLOTS or answer.recipe.restructure:
        return False
    if answer.is_on_executor_op:
        return False
    # A node is reported with the first firing that unites something built from it.
    used = {slot for step in answer.steps for slot in step.children}.union(*answer.unions)
    return used.issuperset(slots[answer.query.slots :])


def label(signature: Signature) -> str:
    """Among the nodes of one arity."""
    op, _, results, effect, regions = signature
    return quote(op, safe="()") + f" {results} {effect} {regions}" * (signature[2:] != (1, "", 0))


def table_of(kind: Kind, arity: int) -> str:
    return EITHER if kind.order == "pair" else f"node{arity}"


def padded(width: int, step: int = 8) -> int:
    """Rows are padded, so that few relations need be declared and read."""
    return -(-width // step) * step


class Writer:
    """Starts with what every program needs, and declares the rest before its first use."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = kinds
        self._declared: set[str] = set()
        self._declarations = _PRELUDE.splitlines()
        self._runs: list[str] = []
        self.questions: list[str] = []
        """The relations that Python answers: a query's number, kinds, and then facts."""
        self.reports: list[str] = []
        """Those of the firings that were new: an answer's number, and then the slots."""
        for name, arity in (*((f"node{n}", n) for n in range(4)), (EITHER, 2)):
            self.table(name, arity)
        self._report(_REPORT_STEP)

    def take(self) -> tuple[list[str], list[str]]:
        """The declarations, and the commands to run, that were written since the last call."""
        written = self._declarations, self._runs
        self._declarations, self._runs = [], []
        return written

    def run(self, *commands: str) -> None:
        self._runs += commands

    def write(self, *declarations: str) -> None:
        self._declarations += declarations

    def comment(self, text: str) -> None:
        self.write("".join(f"\n; {line}" for line in text.splitlines()))

    def table(self, name: str, arity: int) -> str:
        """The relation that loads a table of nodes: a number, a kind, a fact, the children."""
        if self._is_new(name):
            self._rows(arity)
            self._nodes(name, arity)
        return f"load-{name}"

    def ask(self, query: Query, number: int, phase: int, title: str) -> None:
        pattern, question = self._pattern(query)
        action = self._question([str(number), *question])
        self.comment(title)
        self._rule(pattern, [action], self._ruleset(f"ask{phase}"), f' :name "{number} {phase}"')

    def build(self, query: Query, form: Form, number: int) -> str:
        """The relation for its answers: the question, a number, and the steps' kinds and facts."""
        pattern, question = self._pattern(query)
        slots = range(query.slots + len(form.steps))
        given = [f"{stem}{slot}" for slot in slots[query.slots :] for stem in ("made", "f")]
        given += _names("claimed", len(form.claims))
        pattern.append(_call(f"answer{number}", *question, "answer", *given))
        pattern += (f"(= x{a} x{b})" for a, b in form.equal if a != b)
        actions = []
        for slot, (table, children) in enumerate(form.steps, query.slots):
            self.table(table, len(children))
            node = _node(table, f"made{slot}", "s", [f"x{child}" for child in children])
            actions.append(f"(let x{slot} {node}) (claim s x{slot} f{slot})")
        actions += (f"(claim s x{slot} claimed{i})" for i, slot in enumerate(form.claims))
        width = self._report(padded(len(slots), _REPORT_STEP))
        match = "answer", *(f"x{slot}" for slot in slots), *["s"] * (width - len(slots))
        if form.unions:
            actions.append(f"(let m {_call(f'match{width}', *match)})")
            actions += (f"(set (firing x{old} x{new}) m)" for old, new in form.unions)
        elif not form.claims:
            actions.append(_call(f"report{width}", *match))
        if form.supersedes:
            used = [f"x{slot}" for slot in query.atoms[0].children]
            actions.append(_call(self._superseded(len(used)), "k0", "s", *used))
        self.comment(f"A right side of {query.rule}")
        self.write(f"(relation answer{number} {_sorts(len(question) + 1 + len(given))})")
        self._rule(pattern, actions, self._ruleset(_builder(query.rule)))
        return f"answer{number}"

    def run_asking(self, phase: int) -> None:
        self.run(f"(run {self._ruleset(f'ask{phase}')} 1)")

    def run_building(self, rules: Iterable[str], iteration: int) -> None:
        """Each rule sees the same rows, which change only when the facts are next settled."""
        runs = " ".join(f"(run {name})" for name in map(_builder, rules) if name in self._declared)
        self.run(
            f"(set (began) (clock {iteration}))",
            f"(run-schedule {runs} (run report) (run discard))",
        )

    def _pattern(self, query: Query) -> tuple[list[str], list[str]]:
        """Its facts, which bind the root's scope to `s`, and the columns of its question."""
        rows: list[tuple[Signature, str, int, Sequence[int]]] = [
            (atom.signature, f"k{index}", atom.slot, atom.children)
            for index, atom in enumerate(query.atoms)
        ]
        kinds = _names("k", len(rows))
        for slot, of, index in query.projections:
            kinds += [f"k{len(kinds)}"] * (index is None)
            kind = kinds[-1] if index is None else self._kinds.plain(Role.RESULT, index).number
            rows.append((A_RESULT, str(kind), slot, (of,)))
        rows += [(SOME_ISLANDS, "k", 0, ())] * query.island
        # An operand crosses into the scope of its user. A token need not.
        is_tied = any(atom.token is not None for atom in query.atoms)
        root = next((index for index, row in enumerate(rows) if row[2] == 0), None)
        facts = ["(claim s x0 f0)", "(= f0 (fact x0))"] * (root is None)
        for index, (signature, kind, slot, children) in enumerate(rows):
            is_free = not is_tied or signature == A_RESULT or signature.is_executor_op
            scope = "s" if index == root else f"s{index if is_free else 0}"
            scope = "s" if scope == f"s{root}" else scope
            is_open = "1" if is_shortcut(query) and index < 2 else f"o{index}"
            columns = [f"x{each} f{each}" for each in (slot, *children)]
            columns += (f"end{index}-{n} e{index}-{n}" for n in range(signature.regions))
            row = self._rows(signature.arity)
            facts.append(_call(row, f'"{label(signature)}"', is_open, kind, scope, *columns))
        for slot, splat in query.constants:
            facts.append(f"(splat {splat:g} f{slot})" if splat in SPLATS else f"(constant f{slot})")
        facts += (f"(!= x{a} x{b})" for a, b in query.distinct)
        facts += ["(claim s x1 f1)"] * (query is CROSS_WITHIN)
        return facts, kinds + _names("f", query.slots)

    def _nodes(self, table: str, arity: int) -> None:
        children, key = _names("x", arity), _sorts(1, 1 + arity)
        node, name = (_call(each, "k s", *children) for each in (table, f"{table}-name"))
        older = "(ordering-min (ordering-min old new) (congruent old new))"
        row = _call(f"load-{table}", "n k f s", *children)
        terms = [f"(term {child})" for child in children]
        written = [_node(each, "k", "(term s)", terms) for each in (table, f"{table}-name")]
        self.comment(f"Nodes with {arity} children" + " in either order" * (table == EITHER))
        self.write(
            f"(constructor {table} {key} Term)",
            f"(function {table}-name {key} Name :merge {older})",
            f"(relation load-{table} {_sorts(4 + arity)})",
        )
        actions = f"(union (term n) {written[0]}) (claim (term s) (term n) f)"
        self._rule(
            [row], [actions, f"(set {written[1]} (loaded n (term n))) (delete {row})"], "load"
        )
        is_new = f"(= t {node}) (= start (began)) (= t (ordering-max t start))"
        self._rule([is_new], [f"(set {name} (born t))"], "report")
        facts = " ".join(f"(= f{x} (fact {x}))" for x in ("t", *children))
        self._rule([f"(= t {node}) (label k l) {facts}"], [_row("l 1", "f", children)], "facts")
        self.write(*[_COMMUTE] * (table == EITHER))

    def _rows(self, arity: int) -> str:
        """A row is a node with its label, whether it is open to shortcuts, and all its facts."""
        if self._is_new(f"row{arity}"):
            self.write(f"(relation row{arity} (String i64 i64 Term{' Term i64' * (1 + arity)}))")
            children = _names("x", arity)
            row, later = _row("l o", "f", children), _row("l p", "g", children)
            facts, newer = ([f"{stem}{x}" for x in ("t", *children)] for stem in "fg")
            self._rule(
                [row, later, f"(< {_sum(facts)} {_sum(newer)})"], [f"(delete {row})"], "facts"
            )
            if arity:
                self.write(f"(relation inferred{arity} {_sorts(3 + arity)})")
                self._rule([row], [self._question([str(INFERRING), "k", *facts])], "facts")
                inferred = _call(f"inferred{arity}", "k", *facts, "g")
                self._rule([row, inferred], ["(claim s t g)"], "facts")
        return f"row{arity}"

    def _superseded(self, arity: int) -> str:
        if self._is_new(name := f"superseded{arity}"):
            children = _names("x", arity)
            self.write(f"(relation {name} {_sorts(1, 1 + arity)})")
            was, now = (_row(f"l {is_open}", "f", children) for is_open in (1, 0))
            self._rule([_call(name, "k s", *children), was], [f"(delete {was})", now], "facts")
        return name

    def _question(self, columns: Sequence[str]) -> str:
        width = padded(len(columns))
        if self._is_new(name := f"question{width}"):
            self.questions.append(name)
            row = _call(name, *_names("c", width))
            self.write(f"(relation {name} {_sorts(width)})")
            self._rule([row], [f"(delete {row})"], "answered")
        return _call(name, *columns, *["0"] * (width - len(columns)))

    def _report(self, width: int) -> int:
        if self._is_new(name := f"report{width}"):
            self.reports.append(name)
            match, row = (_call(each, "n", *_names("x", width)) for each in (f"match{width}", name))
            sorts = _sorts(1, width)
            self.write(f"(constructor match{width} {sorts} Match)", f"(relation {name} {sorts})")
            self._rule([f"(= m (firing a b)) (!= a b) (= m {match})"], [row], "report")
            self._rule([f"(= m {match})"], [f"(delete {match})"], "discard")
            self._rule([row], [f"(delete {row})"], "reported")
        return width

    def _ruleset(self, name: str) -> str:
        if self._is_new(name):
            self.write(f"(ruleset {name})")
        return name

    def _rule(
        self, facts: Sequence[str], actions: Sequence[str], ruleset: str, more: str = ""
    ) -> None:
        body, head = ("\n       ".join(parts) for parts in (facts, actions))
        self.write(f"(rule ({body})\n      ({head}) :ruleset {ruleset}{more})")

    def _is_new(self, name: str) -> bool:
        is_new = name not in self._declared
        self._declared.add(name)
        return is_new


def _builder(rule: str) -> str:
    return f"build-{quote(rule, safe='')}"


def _names(stem: str, count: int) -> list[str]:
    return [f"{stem}{index}" for index in range(count)]


def _sorts(numbers: int, terms: int = 0) -> str:
    return _call(*["i64"] * numbers, *["Term"] * terms)


def _call(*words: str) -> str:
    return f"({' '.join(words)})"


def _sum(names: Sequence[str]) -> str:
    return f"(+ {names[0]} {_sum(names[1:])})" if names[1:] else names[0]


def _row(start: str, stem: str, children: Sequence[str]) -> str:
    return _call(f"row{len(children)}", start, "k s", *(f"{x} {stem}{x}" for x in ("t", *children)))


def _node(name: str, kind: str, scope: str, children: Sequence[str]) -> str:
    if name.startswith(EITHER):
        children = [_call(f"ordering-{end}", *children) for end in ("min", "max")]
    return _call(name, kind, scope, *children)
