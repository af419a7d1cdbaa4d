"""Keeps egglog's e-graph equal to Python's, and asks it for new matches."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count

from saturate.egraph import process
from saturate.egraph.egraph import EGraph
from saturate.egraph.kinds import Role
from saturate.egraph.schema import SPLATS, Writer
from saturate.ir.core import Module
from saturate.ops.table import EffectKind, OpTable
from saturate.rewrite.query import Query, Signature

MAX_WIDTH = 1000
"""Operands or results of an op that rules can match."""
MAX_ATOMS = 64
"""Ops in one variant of a pattern. Planning a wider join takes longer than it is worth."""

Row = tuple[int, ...]
"""A match: its query's number, the number of each atom's kind, each slot, and maybe the place."""


def likely_signatures(module: Module, table: OpTable) -> list[Signature]:
    """Those of a module's pure ops, which are known without any analysis."""
    found = {(op.name, len(op.operands), len(op.results)) for op in module.op.walk()}
    return [
        Signature(name, operands, results)
        for name, operands, results in sorted(found)
        if name.startswith("tf.") and max(operands, results) <= MAX_WIDTH
        if (definition := table.lookup(name)) and definition.effect is EffectKind.PURE
    ]


class Matcher:
    def __init__(self, egraph: EGraph) -> None:
        self.queries: list[Query] = []
        self.worker: process.Worker | None = None
        self._egraph, self._writer = egraph, Writer()
        self._defined: set[tuple[int, int]] = set()
        self._unsent: dict[Signature, list[int]] = {}
        """Op nodes wait here until some rule asks for their signature."""
        self._results: list[int] = []
        self._constants: dict[int, None] = {}
        self._nodes_seen = self._unions_seen = 0
        self._files = count()

    def signatures(self) -> list[Signature]:
        """Those that occur in the e-graph."""
        egraph = self._egraph
        for node in range(self._nodes_seen, len(egraph.kind)):
            kind, fact = egraph.kind[node], egraph.info[node].fact
            if kind.number >= 0 and kind.head:
                self._unsent.setdefault(kind.head.signature, []).append(node)
            elif kind.role is Role.RESULT:
                self._results.append(node)
            if fact and fact.constant:
                self._constants[node] = None
        self._nodes_seen = len(egraph.kind)
        return [each for each in self._unsent if max(each.operands, each.results) <= MAX_WIDTH]

    def expect(self, queries: Iterable[Query]) -> None:
        """Let egglog compile these while the program is still being loaded."""
        self._define(queries, 0)
        if self.queries:
            self.worker = self.worker or process.acquire()
            self.worker.tell(self._writer.take())

    def search(
        self,
        queries: Iterable[Query],
        phase: int,
        refined: Collection[int],
        while_waiting: Callable[[], None],
    ) -> list[Row]:
        """The matches that are new since the last search of this phase. Call `signatures` first."""
        self._define(queries, phase)
        self._constants.update(dict.fromkeys(refined))
        if not self.queries:
            return []
        files, tables = [], {}
        for table, rows in self._new_rows():
            if rows:
                files.append((table, f"{next(self._files)}.tsv"))
                line = "\t".join(["%d"] * len(rows[0])) + "\n"
                tables[files[-1][1]] = "".join([line % row for row in rows])
        self._writer.iteration(files, phase)
        self.worker = self.worker or process.acquire()
        relations = list(self._writer.relations.values())
        return self.worker.ask(self._writer.take(), tables, relations, while_waiting)

    def close(self) -> None:
        if self.worker:
            self.worker.release()
        self.worker = None

    def _define(self, queries: Iterable[Query], phase: int) -> None:
        for query in queries:
            if (id(query), phase) not in self._defined and len(query.atoms) <= MAX_ATOMS:
                self._defined.add((id(query), phase))
                self._writer.rule(query, len(self.queries), phase)
                self.queries.append(query)

    def _new_rows(self) -> Iterator[tuple[str, list[tuple[object, ...]]]]:
        egraph = self._egraph
        kind, children, duplicates = egraph.kind, egraph.children, egraph.duplicates
        for signature, table in self._writer.tables.items():
            nodes = self._unsent.get(signature, [])
            yield table, [(n, kind[n].number, *children[n]) for n in nodes if n not in duplicates]
            nodes.clear()
        nodes, self._results = self._results, []
        yield "result", [(n, kind[n].detail, children[n][1]) for n in nodes]
        unions, self._unions_seen = egraph.unions[self._unions_seen :], len(egraph.unions)
        yield "union", [(a, b) for a, b, _ in unions]
        facts = [(node, egraph.info[egraph.find(node)].fact) for node in self._constants]
        constants = [(node, fact.constant) for node, fact in facts if fact and fact.constant]
        self._constants = {}
        yield "constant", [(node,) for node, _ in constants]
        splats = ((constant.splat, node) for node, constant in constants)
        yield "splat", [(int(v.real), node) for v, node in splats if v in SPLATS]
