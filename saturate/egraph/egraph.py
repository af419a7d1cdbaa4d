"""The e-graph. egglog holds it, matches, builds and unites; Python answers, and takes notes."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from saturate.egraph import schema
from saturate.egraph.answers import CROSS_TWICE, CROSS_WITHIN, Answer, Answers, Firing, Step
from saturate.egraph.connection import Connection, Report
from saturate.egraph.groups import grouped
from saturate.egraph.kinds import A_CROSS, Kind
from saturate.egraph.search import Attempt, Search
from saturate.egraph.snapshot import Cause, Snapshot
from saturate.ir.core import Op
from saturate.rewrite.query import Program, Query, Rejection, Restructure, TermInfo
from saturate.rewrite.ruleset import RuleSet

_ATTEMPTS = 64
"""At one root, of a search in the snapshot."""
_MEMBERS_SEARCHED = 16
_BATCH = 4096
WISHES = ("lift", "join", "unroll")


@dataclass
class Changes:
    """What an iteration did, by rule."""

    matches: Counter[str] = field(default_factory=Counter)
    applied: Counter[str] = field(default_factory=Counter)
    nodes: Counter[str] = field(default_factory=Counter)
    has_learnt: bool = False


class EGraph(Snapshot):
    """`add` and `union` write its input. What follows from that shows after `sync`."""

    def __init__(self, ruleset: RuleSet, program: Program | None = None) -> None:
        super().__init__(ruleset.ops)
        self.answers = Answers(self.kinds, self.infos, ruleset, program)
        self.egglog = Connection(self, self.answers)
        self.restructures: dict[int, tuple[Restructure, str]] = {}
        """Changes that must wait for the end of the round, by node, each with its rule."""
        self.wishes: dict[str, dict[int, tuple[Restructure, str]]] = defaultdict(dict)
        """Likewise, by kind, those that may well be declined, and so must not keep others out."""
        self.real: dict[int, list[int]] = defaultdict(list)
        """For the view of an executor op, the nodes of a graph that it stands for."""
        self.place: Callable[[Firing], Iterable[tuple[int, int]]] = lambda _: ()
        """Builds a right side that names executor ops, and gives the unions to make."""
        self.assumed: set[str] = set()
        self.check: Callable[[], None] = lambda: None
        """Called now and then. If it raises while egglog works, the e-graph is closed."""
        self.is_streaming = False
        """While an analysed program is written, egglog can take it in batches meanwhile."""
        self._written: dict[tuple[Kind, tuple[int, ...]], int] = {}
        self._numbers: dict[int, int] = {}
        """The node for each of egglog's terms and names."""
        self._searched: set[tuple[int, ...]] = set()
        self._changes = Changes()

    def add(
        self, kind: Kind, children: tuple[int, ...], info: TermInfo, origin: Op | None = None
    ) -> int:
        """A term that was written before is the same node. `info` must come from `self.infos`."""
        key = tuple(map(self.find, children)) if self.unions else children
        if kind.order != "list":
            key = kind.arranged(key)
            children = key if kind.order == "set" else children
        new = len(self.kind)
        node = self._written.setdefault((kind, key), new)
        if node == new:
            self.egglog.nodes.append(self._append(kind, children, info, origin, new))
            if self.is_streaming and not new % _BATCH:
                self.egglog.load()
        elif self.info[node] is not info:
            self.refine(node, info)
        return node

    def refine(self, node: int, info: TermInfo) -> None:
        eclass = self.find(node)
        if (both := self.infos.meet(self.info[eclass], info)) is not self.info[eclass]:
            self.info[eclass] = both
            self.egglog.claims.append((eclass, self.infos.number(both)))

    def union(self, a: int, b: int, cause: Cause) -> bool:
        """False if they are known to be one class."""
        pair = self.find(a), self.find(b)
        self.egglog.unions += [pair] * (pair[0] != pair[1])
        return self._unite(a, b, cause)

    def sync(self) -> None:
        """Have egglog close what was written under congruence, and spread the facts."""
        if self.egglog.has_news:
            self._note(self.egglog.settle(self.check))

    def iterate(
        self, queries: Iterable[Query], phase: int, held: Collection[str], limit: float = math.inf
    ) -> Changes:
        """Apply each rule to its new matches. Those of the `held` rules wait for a later call.

        An iteration that would leave more than `limit` nodes is noted in part, and is the last.
        """
        self.sync()
        self._changes = changes = Changes()
        queries = [*queries, *(CROSS_WITHIN, CROSS_TWICE) * (A_CROSS in self.signatures())]
        active = [query for query in queries if query.rule not in held]
        wide = list(self.answered(filter(schema.is_wide, active)))
        changes.matches += self.egglog.ask(queries, phase, self.check)
        report = self.egglog.build((query.rule for query in active), self.check)
        if len(self) + len(report.born) - len(report.congruent) > limit:
            self.close()
            self._note(report._replace(born=[], congruent=[], learnt=[]), limit)
            return changes
        self._note(report)
        for match, answer in wide:
            changes.matches[match.query.rule] += 1
            if self.answers.accepts(answer, match.query):
                self._fire(answer, match.slots, None)
        self._infer_wide()
        self.sync()
        return changes

    def answered(self, queries: Iterable[Query]) -> Iterator[tuple[Attempt, Answer | Rejection]]:
        """The matches in the snapshot that no earlier call has given, each with its answer.

        This serves `verify`, and patterns with too many operands or roots for egglog's tables.
        """
        search, listed = Search(self), list(queries)

        def fits(match: Attempt) -> bool:
            self.check()
            terms = [self.info[slot] for slot in match.slots]
            verdict = self.answers.decide(match.query, search.kinds(match), terms)
            return not isinstance(verdict, Rejection) or verdict.kind == "conflict"

        single = (
            each
            for query in listed
            if not query.repeats
            for each in search.matches(query, _ATTEMPTS)
        )
        for match in chain(single, grouped(self, search, (q for q in listed if q.repeats), fits)):
            self.check()
            kinds, slots = search.kinds(match), match.slots
            facts = [self.infos.number(self.info[slot]) for slot in slots]
            key = id(match.query), *(kind.number for kind in kinds), *slots, *facts
            if key not in self._searched:
                self._searched.add(key)
                answer = self.answers.answer(match.query, kinds, facts)
                if isinstance(answer, Rejection) or answer.holds_of(slots):
                    yield match, answer

    def close(self) -> None:
        """Let go of the egglog process. The snapshot stays."""
        self.egglog.close()

    def _note(self, report: Report, limit: float = math.inf) -> None:
        numbers, answered = self._numbers, self.egglog.answered
        for node, term, name in report.loaded:
            if node >= 0:  # or it is a list of a wide node's children
                numbers.setdefault(term, node)
                numbers[name] = node
        for number, *terms in report.firings:
            answer, is_built = answered[number]
            slots = [numbers[term] for term in terms[: answer.query.slots]]
            self._fire(answer, slots, terms if is_built else None)
            if limit < math.inf and len(self) > limit:
                return
        numbers.update({name: numbers[term] for term, name in report.born})
        for old, new, _ in report.congruent:
            if old in numbers and numbers[old] != numbers[new]:
                self._note_congruent(numbers[old], numbers[new])
        for fact, term in report.learnt:
            if term in numbers:
                eclass, info = self.find(numbers[term]), self.infos.by_number[fact]
                self._changes.has_learnt |= self.info[eclass] is not info
                self.info[eclass] = info

    def _fire(self, answer: Answer, slots: list[int], terms: Sequence[int] | None) -> None:
        """`terms` are egglog's for all the slots. Without them, the right side is written here."""
        root, before = self._matched(answer, slots, 0), len(self.kind)
        firing, is_new = Firing(answer, slots, self.origin[root]), False
        if answer.recipe.restructure:
            is_new = self._request(answer.recipe.restructure, firing)
        elif answer.is_on_executor_op:
            is_new = self._place(firing, root)
            before = before if is_new else len(self.kind)
            answer = answer._replace(steps=(), unions=(), claims=())
        for step in answer.steps:
            node = self._numbers.get(terms[len(slots)]) if terms else None
            slots.append(self._made(step, firing, root, terms) if node is None else node)
        for old, new in answer.unions:
            is_new |= (self._unite if terms else self.union)(slots[old], slots[new], firing)
        for slot, fact in () if terms else answer.claims:
            self.egglog.claims.append((slots[slot], fact))
        if is_new or len(self.kind) > before:
            self._changes.applied[firing.rule] += 1
            self._changes.nodes[firing.rule] += len(self.kind) - before
            self.assumed |= answer.recipe.assumed

    def _made(self, step: Step, firing: Firing, root: int, terms: Sequence[int] | None) -> int:
        """A new op takes after the matched root, or else after the matched effect."""
        (answer, slots, _), new = firing, len(self.kind)
        used = [slots[slot] for slot in step.children]
        if step.is_mirrored and self.kind[root] is answer.kinds[0]:
            first = slots[answer.query.atoms[0].operands[0]]  # egglog has its own order for a pair
            used = used if self.find(self.children[root][1]) == self.find(first) else used[::-1]
        children, source, time = (self.children[slots[0]][0], *used), root, slots[0]
        if step.kind.head and step.kind.head.signature.effect:
            effect = next(i for i, atom in enumerate(answer.query.atoms) if atom.token is not None)
            source = time = self._matched(answer, slots, effect)
        if terms:
            self._numbers[terms[len(slots)]] = self._append(step.kind, children, step.info, None, 0)
        elif (known := self.add(step.kind, children, step.info)) != new:
            return known
        self.origin[new], self.position[new] = self.origin[source], self.position[time]
        self.makers[new] = firing
        return new

    def _matched(self, answer: Answer, slots: Sequence[int], index: int) -> int:
        """The node of an atom. In a large class of pure ops, any member will do."""
        if not answer.query.atoms:
            return slots[0]
        atom = answer.query.atoms[index]
        eclass = slots[atom.slot]
        if atom.token is None and self._size[self.find(eclass)] > _MEMBERS_SEARCHED:
            return eclass
        node = self.member_like(eclass, answer.kinds[index], [slots[s] for s in atom.children])
        return eclass if node is None else node

    def _request(self, change: Restructure, firing: Firing) -> bool:
        answer, slots, _ = firing
        requests = self.wishes[change.kind] if change.kind in WISHES else self.restructures
        count = len(requests)
        wanted = [self.find(slots[slot]) for slot in answer.query.atoms[0].operands]
        for node in self.members(slots[0]):
            used = list(map(self.find, self.children[node][1 : 1 + len(wanted)]))
            if self.kind[node] is answer.kinds[0] and sorted(used) == sorted(wanted):
                is_view = answer.query.atoms[0].signature.is_executor_op
                for op in self.real.get(node, ()) if is_view else [node]:
                    requests.setdefault(op, (change, firing.rule))
        return len(requests) > count

    def _place(self, firing: Firing, root: int) -> bool:
        before, is_new = len(self.kind), False
        for old, new in self.place(firing):
            is_new |= self.union(old, new, firing)
        for node in range(before, len(self.kind)):
            self.makers[node] = firing
            if self.origin[node] in (None, firing.origin) and self.position[node] == node:
                self.origin[node], self.position[node] = firing.origin, self.position[root]
        return is_new

    def _infer_wide(self) -> None:
        for node in self.egglog.wide_ops:
            children = [self.info[self.find(child)] for child in self.children[node][1:]]
            known = self.info[self.find(node)]
            self.refine(node, more := self.infos.infer(self.kind[node], known, children))
            self._changes.has_learnt |= more is not known
