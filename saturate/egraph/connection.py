"""The conversation with egglog: input and answers go one way, questions and reports the other."""

from __future__ import annotations

import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count, filterfalse
from pathlib import Path
from typing import Any, NamedTuple

from saturate.egraph import process, schema
from saturate.egraph.answers import Answer, Answers
from saturate.egraph.script import Command, Table, write_script
from saturate.egraph.snapshot import Snapshot
from saturate.errors import EngineError
from saturate.rewrite.query import Query

Row = tuple[int, ...]
Check = Callable[[], None]


class Report(NamedTuple):
    """What has happened in egglog, in its numbers for terms and names."""

    loaded: list[Row]
    """A node that was written, its term and its name."""
    firings: list[Row]
    """The number of an answer, and a term for each slot."""
    born: list[Row]
    """A term that a rule made, and its node's name."""
    congruent: list[Row]
    learnt: list[Row]
    """The number of a fact, and a term."""


class Connection:
    def __init__(self, snapshot: Snapshot, answers: Answers) -> None:
        self._snapshot, self._answers = snapshot, answers
        self.worker: process.Worker | None = None
        self.nodes = [0]
        self.unions: list[tuple[int, int]] = []
        self.claims: list[tuple[int, int]] = []
        """These three are input that egglog has yet to get."""
        self.wide_ops: list[int] = []
        self.answered: list[tuple[Answer, bool]] = []
        """By number, each with whether egglog builds it."""
        self.script: list[Command] = []
        """Up to the end of the last iteration that was finished."""
        self._unfinished: list[Command] = []
        self._calls: list[tuple[str, Sequence[Command]]] = []
        self._rows: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        self.queries: list[Query] = []
        self._numbers: dict[int, int] = {}
        self._asking: set[tuple[int, int]] = set()
        self.forms: dict[schema.Form, str] = {}
        self._asked: set[Row] = set()
        self._sent: set[int] = set()
        self._lists = count(-1, -1)
        self._kinds_sent = self._facts_sent = self._iterations = 0
        self.is_closed = False

    @cached_property
    def _writer(self) -> schema.Writer:
        writer = schema.Writer(self._snapshot.kinds)
        declarations = writer.take()[0]
        self._unfinished += declarations
        self._calls.append(("begin", declarations))
        return writer

    @property
    def has_news(self) -> bool:
        """Whether egglog may have something to add. The first input is closed as it is written."""
        is_news = self.unions or (self._sent and (self.nodes or self.claims))
        return bool(is_news) and not self.is_closed

    def expect(self, queries: Iterable[Query], phase: int = 0) -> None:
        """Let egglog compile these while Python has other work."""
        for query in filterfalse(schema.is_wide, queries):
            number = self._numbers.setdefault(id(query), len(self.queries))
            self.queries += [query] * (number == len(self.queries))
            if (number, phase) not in self._asking:
                self._asking.add((number, phase))
                self._writer.ask(query, number, phase, self._answers.title(query))
        self._tell()

    def load(self) -> None:
        """Likewise for the first input, of which all that can be inferred is known."""
        if self.nodes:
            self._write_input()
            self._run(schema.SETTLE, schema.LEARN, schema.ANSWERED)
            self._tell()

    def ask(self, queries: Iterable[Query], phase: int, check: Check) -> Counter[str]:
        """Answer what the new matches ask. Returns their number, by rule."""
        with self._conversing():
            self.load()
            self.expect(queries, phase)
            self._run(schema.ANSWERED)
            self._writer.run_asking(phase)
            self._flush("matches")
            counts, questions = self._reply(("numbers", self._writer.questions), check)
            self._answer(questions, check)
        matches: Counter[str] = Counter()
        for name, found in counts.items():
            matches[self.queries[int(name.split()[0])].rule] += found
        return matches

    def build(self, rules: Iterable[str], check: Check) -> Report:
        """Have the right sides of these rules built, and united with their roots."""
        with self._conversing():
            self._iterations += 1
            self._writer.run_building(dict.fromkeys(rules), self._iterations)
            self._flush()
            self._calls.append(("terms", ["loaded", "born", "congruent", *self._writer.reports]))
            self._run(schema.REPORTED, schema.UNITE)
            return self._settled(check)

    def settle(self, check: Check) -> Report:
        with self._conversing():
            self._write_input()
            return self._settled(check)

    def close(self) -> None:
        if self.worker:
            self.worker.release()
        self.worker, self.is_closed = None, True

    @contextmanager
    def _conversing(self) -> Iterator[None]:
        try:
            yield
        except process.Crash as crash:
            self.close()
            folder = Path(tempfile.mkdtemp(prefix="saturate-crash-"))
            write_script(folder / "program.egg", self.script + self._unfinished)
            raise EngineError(
                f"egglog stopped with {crash}\n"
                f"  help: to reproduce this, run program.egg with egglog in {folder}"
            ) from None
        except BaseException:
            self.close()
            raise

    def _settled(self, check: Check) -> Report:
        """Facts spread by a question for each step, so this goes on until there is no new one."""
        tables: list[dict[str, list[Row]]] = []
        is_open = True
        while is_open:
            self._run(schema.ANSWERED, schema.SETTLE)
            asked = "numbers", ["meeting", *self._writer.questions]
            *reported, questions = self._reply(asked, check)
            tables += reported
            is_open = self._answer(questions, check)
        self._run(schema.LEARN)
        tables += self._reply(("terms", ["loaded", "congruent", "learnt"]), check)
        self._run(schema.REPORTED, schema.ANSWERED)
        self.script += self._unfinished
        self._unfinished = []

        def rows(*names: str) -> list[Row]:
            return [row for found in tables for name in names for row in found.get(name, ())]

        firings = rows(*self._writer.reports)
        return Report(rows("loaded"), firings, rows("born"), rows("congruent"), rows("learnt"))

    def _answer(self, questions: dict[str, list[Row]], check: Check) -> bool:
        """Whether any was new."""
        infos, kinds, known = self._snapshot.infos, self._snapshot.kinds.all, len(self._asked)
        for relation, rows in questions.items():
            for row in sorted(set(rows) - self._asked):
                check()
                self._asked.add(row)
                if relation == "meeting":
                    lower, higher = (infos.by_number[fact] for fact in row)
                    self._rows["met"].append(
                        (*row, infos.number(infos.meet(higher, lower), row[1]))
                    )
                elif row[0] == schema.INFERRING:
                    self._infer(row[1:])
                else:
                    query = self.queries[row[0]]
                    split = 1 + len(query.atoms) + sum(p.index is None for p in query.projections)
                    question = row[: split + query.slots]
                    matched = [kinds[number] for number in question[1:split]]
                    answer = self._answers.answer(query, matched, question[split:])
                    if self._answers.accepts(answer, query):
                        self._write_answer(question, answer)
        return len(self._asked) > known and bool(self._rows)

    def _infer(self, question: Row) -> None:
        infos, kind = self._snapshot.infos, self._snapshot.kinds.all[question[0]]
        assert kind.signature
        question = question[: 2 + kind.signature.arity]
        known, *children = (infos.by_number[fact] for fact in question[1:])
        if (more := infos.infer(kind, known, children)) is not known:
            row = *question, infos.number(more, question[1])
            self._rows[f"inferred{len(children)}"].append(row)

    def _write_answer(self, question: Row, answer: Answer) -> None:
        number, is_built = len(self.answered), schema.is_buildable(answer)
        self.answered.append((answer, is_built))
        if not is_built:
            answer = Answer(answer.query, answer.kinds, answer.recipe, provisos=answer.provisos)
        steps, given = [], list[int]()
        for kind, children, info, _ in answer.steps:
            steps.append((schema.table_of(kind, len(children)), children))
            given += kind.number, self._snapshot.infos.number(info)
        claimed = tuple([slot for slot, _ in answer.claims])
        row = *question[1:], number, *given, *(fact for _, fact in answer.claims)
        for equal in answer.provisos:
            parts = tuple(steps), tuple(answer.unions), claimed, equal, answer.supersedes
            form = schema.Form(question[0], *parts)
            if form not in self.forms:
                self.forms[form] = self._writer.build(answer.query, form, len(self.forms))
                self._declare()
            self._rows[self.forms[form]].append(row)

    def _write_input(self) -> None:
        snapshot, sent, nodes = self._snapshot, self._sent, self.nodes
        number = snapshot.infos.number
        claims = [(snapshot.children[node][0], node, fact) for node, fact in self.claims]
        sent.update(nodes)
        if snapshot.makers:  # egglog knows what rules made by no number, until it is written too
            mentioned = [node for row in (*self.unions, *claims) for node in row[:2]]
            mentioned += (child for node in nodes for child in snapshot.children[node])
            for node in mentioned:  # grows as it is read
                if node not in sent:
                    sent.add(node)
                    nodes.append(node)
                    mentioned += snapshot.children[node]
        by_table: dict[tuple[str, int], list[tuple[object, ...]]] = defaultdict(list)
        for node in nodes:
            kind, children = snapshot.kind[node], snapshot.children[node]
            if len(children) > 1 + schema.MAX_ARITY:
                self.wide_ops += [node] * bool(kind.signature)
                children = self._in_lists(children, by_table)
            row = node, kind.number, number(snapshot.info[node]), *children
            by_table[schema.table_of(kind, len(children) - 1), len(children) - 1].append(row)
        self._rows["term"] += [(node,) for node in nodes]  # in order, since the oldest term leads
        for (table, arity), rows in by_table.items():
            self._rows[self._writer.table(table, arity)] += rows
        self._rows["load-union"] += self.unions
        self._rows["load-claim"] += claims
        self.nodes, self.unions, self.claims = [], [], []
        self._run(schema.LOAD)

    def _in_lists(
        self, children: Row, by_table: dict[tuple[str, int], list[tuple[object, ...]]]
    ) -> Row:
        scope, *items = children
        while len(items) > schema.MAX_ARITY:
            parts = [
                items[i : i + schema.MAX_ARITY] for i in range(0, len(items), schema.MAX_ARITY)
            ]
            items = [next(self._lists) for _ in parts]
            for item, part in zip(items, parts):
                by_table[f"node{len(part)}", len(part)].append((item, schema.LIST, 0, scope, *part))
        return scope, *items

    def _run(self, *commands: str) -> None:
        self._writer.run(*commands)
        self._flush()

    def _flush(self, method: str = "run") -> None:
        """Queue the declarations, then the new rows, and then the commands that use them."""
        declarations, runs = self._writer.take()
        tables = [Table.of(relation, rows) for relation, rows in self._new_rows() if rows]
        script: list[Command] = [*declarations, *tables, *runs]
        self._unfinished += script
        self._calls.append((method, script))

    def _new_rows(self) -> Iterable[tuple[str, list[tuple[object, ...]]]]:
        rows, self._rows = self._rows, defaultdict(list)
        kinds, facts = self._snapshot.kinds.all, self._snapshot.infos.by_number
        for kind in kinds[self._kinds_sent :]:
            if kind.signature and kind.signature.arity <= schema.MAX_ARITY:
                rows["label"].append((kind.number, schema.label(kind.signature)))
        for number, info in enumerate(facts[self._facts_sent :], self._facts_sent):
            if constant := info.fact and info.fact.constant:
                rows["constant"].append((number,))
                if constant.splat in schema.SPLATS:
                    rows["splat"].append((int(constant.splat.real), number))
        self._kinds_sent, self._facts_sent = len(kinds), len(facts)
        return rows.items()

    def _declare(self) -> None:
        """Let egglog compile what was written, while Python goes on answering."""
        assert self.worker
        declarations = self._writer.take()[0]
        self._unfinished += declarations
        self.worker.tell([("run", declarations)])

    def _tell(self) -> None:
        self._flush()
        self.worker = self.worker or process.acquire()
        self.worker.tell(self._calls)
        self._calls = []

    def _reply(self, call: tuple[str, Sequence[str]], check: Check) -> list[Any]:
        calls, self._calls = [*self._calls, call], []
        self.worker = self.worker or process.acquire()
        return self.worker.ask(calls, check)
