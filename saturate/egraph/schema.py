"""The one module that writes egglog.

No text of a program reaches egglog: nodes, attributes and constants arrive as numbers, in tables.
A rule records its matches in a relation; Python then decides guards and computes right sides.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from saturate.rewrite.query import Query, Signature

SPLATS = (0, 1, -1, 2)
"""The splat constants that have a table, since so many rules ask for them."""

PRELUDE = """\
(sort Term)
(constructor term (i64) Term)
(function number (Term) i64 :merge (min old new))
(constructor result (i64 Term) Term)
(relation constant (Term))
(relation splat (i64 Term))
(ruleset load)
(ruleset count)
(ruleset clear)
(relation new-result (i64 i64 i64))
(relation new-union (i64 i64))
(relation new-constant (i64))
(relation new-splat (i64 i64))
(rule ((new-result n i of)) ((union (term n) (result i (term of)))) :ruleset load)
(rule ((new-union a b)) ((union (term a) (term b))) :ruleset load)
(rule ((new-constant n)) ((constant (term n))) :ruleset load)
(rule ((new-splat v n)) ((splat v (term n))) :ruleset load)
(rule ((= t (term n))) ((set (number t) n)) :ruleset count)
"""


class Relation(NamedTuple):
    """Holds matches. A row has `numbers` integers, then `terms` terms."""

    name: str
    numbers: int
    terms: int


def reports_place(query: Query) -> bool:
    """Operands cross into the place of their user, so only these atoms could be in two places."""
    return any(
        atom.token is not None or atom.signature.op.startswith("tf_executor.")
        for atom in query.atoms
    )


class Writer:
    """Declares each table, relation and ruleset before its first use."""

    def __init__(self, loads: bool = True) -> None:
        """Without `loads`, no rules are written that fill the tables of ops from files."""
        self._loads = loads
        self.tables: dict[Signature, str] = {}
        self.relations: dict[str, Relation] = {}
        self._rulesets: set[int] = set()
        self._lines = PRELUDE.splitlines()

    def take(self) -> list[str]:
        """The commands and comments that have been written since the last call."""
        lines, self._lines = self._lines, []
        return lines

    def comment(self, text: str) -> None:
        self._lines += ["", *(f"; {line}" for line in text.splitlines())]

    def rule(self, query: Query, number: int, phase: int) -> None:
        """A match gives a row: `number`, the kind of each atom, each slot, and maybe the place."""
        in_one_place = reports_place(query)
        facts = []
        for index, atom in enumerate(query.atoms):
            slots = (*atom.operands, *([] if atom.token is None else [atom.token]))
            ends = (f"end{index}-{region}" for region in range(atom.signature.regions))
            place = "place" if in_one_place else f"place{index}"
            columns = " ".join([f"kind{index}", place, *(f"x{slot}" for slot in slots), *ends])
            facts.append(f"(= x{atom.slot} ({self._table(atom.signature)} {columns}))")
        facts += (f"(= x{p.slot} (result {p.index} x{p.of}))" for p in query.projections)
        for slot, splat in query.constants:
            is_tabled = splat is not None and splat in SPLATS
            facts.append(
                f"(splat {int(splat or 0)} x{slot})" if is_tabled else f"(constant x{slot})"
            )
        facts += (f"(!= x{a} x{b})" for a, b in query.distinct)
        if not facts:
            facts.append("(= x0 (term n))")
        kinds = _variables("kind", len(query.atoms))
        terms = _variables("x", query.slots) + ["place"] * in_one_place
        row = " ".join([self._relation(1 + len(kinds), len(terms)), str(number), *kinds, *terms])
        ruleset, body = self._ruleset(phase), "\n       ".join(facts)
        self._lines.append(f"(rule ({body})\n      (({row})) :ruleset {ruleset})")

    def iteration(self, files: Iterable[tuple[str, str]], phase: int) -> None:
        """Load new rows, and leave the new matches in the relations."""
        ruleset = self._ruleset(phase)
        self._lines += (f'(input new-{table} "{file}")' for table, file in files)
        self._lines.append(f"(run-schedule (run clear) (run load) (run count) (run {ruleset}))")

    def _ruleset(self, phase: int) -> str:
        if phase not in self._rulesets:
            self._rulesets.add(phase)
            self._lines.append(f"(ruleset phase{phase})")
        return f"phase{phase}"

    def _table(self, signature: Signature) -> str:
        if signature not in self.tables:
            op = re.sub(r"[^A-Za-z0-9_.]", "_", signature.op)
            name = self.tables[signature] = f"{op}-{len(self.tables)}"
            width = 1 + signature.operands + bool(signature.effect) + signature.regions
            children = _variables("c", width)
            node = " ".join([name, "kind", *(f"(term {child})" for child in children)])
            self._lines.append(f"(constructor {name} (i64{' Term' * width}) Term)")
            self._lines += self._loads * [
                f"(relation new-{name} (i64 i64{' i64' * width}))",
                _rule(f"new-{name} n kind", children, f"(union (term n) ({node}))", "load"),
            ]
        return self.tables[signature]

    def _relation(self, numbers: int, terms: int) -> str:
        name = f"match-{numbers}-{terms}"
        if name not in self.relations:
            self.relations[name] = Relation(name, numbers, terms)
            columns = _variables("c", numbers + terms)
            self._lines += [
                f"(relation {name} ({' '.join(['i64'] * numbers + ['Term'] * terms)}))",
                _rule(name, columns, f"(delete ({name} {' '.join(columns)}))", "clear"),
            ]
        return name


def _variables(stem: str, count: int) -> list[str]:
    return [f"{stem}{index}" for index in range(count)]


def _rule(start: str, columns: Sequence[str], action: str, ruleset: str) -> str:
    return f"(rule (({start} {' '.join(columns)})) ({action}) :ruleset {ruleset})"
