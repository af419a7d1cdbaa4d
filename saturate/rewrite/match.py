"""One reading of a match: binds the pattern's names, and checks what the query could not."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import Any

from dsl import patterns, tree
from saturate.ir.types import Shape, tensor
from saturate.ops.definition import InferenceError, OpDef
from saturate.ops.facts import Fact, meet
from saturate.ops.gradients import order_decides_gradient
from saturate.ops.signature import has_segments, operand_groups
from saturate.ops.table import OpTable
from saturate.rewrite import attributes, blame, fields
from saturate.rewrite.constants import has_value
from saturate.rewrite.evaluator import Env, Evaluator, Exhausted
from saturate.rewrite.expansion import Reading, variant_of
from saturate.rewrite.fitting import Site
from saturate.rewrite.new_ops import has_several_results
from saturate.rewrite.query import Head, Program, Query, Rejection, Setting, TermInfo
from saturate.rewrite.rule import ASSUMPTIONS, FAST_MATH, assume_flags, expand_assumptions
from saturate.rewrite.values import Repeated, Results, Term, Unknown, element_of, equal, plain, show


class Rejected(Exception):
    """Carries a `Rejection` out of a match."""


class Match:
    def __init__(
        self,
        query: Query,
        reading: Reading,
        heads: Sequence[Head],
        terms: Sequence[TermInfo],
        ops: OpTable,
        setting: Setting,
        program: Program | None,
        in_detail: bool = False,
    ) -> None:
        self._in_detail = in_detail
        self.query, self.reading, self.heads, self.terms = query, reading, heads, terms
        self.rule = variant_of(query).rule
        self.ops, self.setting = ops, setting
        self.root = heads[0] if heads else None
        device = _device(heads[0]) if heads else terms[0].device
        self.evaluator = Evaluator(self.rule.unit, ops, self.root, device, program, setting)
        self.evaluator.marks = terms[0].marks
        self.env: Env = dict(reading.alternative.family)
        self._repeated: dict[int | None, Env] = {}
        self._comparisons: list[Callable[[], None]] = []

    def reject(self, kind: Any, reason: str, node: Any) -> Rejected:
        return Rejected(Rejection(kind, reason, self.rule.unit.file.line(node.span), node.span))

    def excerpt(self, node: Any) -> str:
        return f"`{self.rule.unit.file.excerpt(node.span)}`"

    def term(self, slot: int) -> Any:
        """What a slot holds, as rules see it."""
        info = self.terms[slot]
        if info.island:
            return info.island
        if info.fact:
            return Term(info.fact, slot, None, info.device, info.marks)
        results = [Term(fact, slot, i, info.device) for i, fact in enumerate(info.results)]
        name = next((atom.signature.op for atom in self.query.atoms if atom.slot == slot), "")
        op = self.ops.lookup(name)
        is_single = len(results) == 1 and op and not has_several_results(op)
        return results[0] if is_single else Results(results, slot)

    def bind(self) -> None:
        """Raises `Rejected` unless the attributes, devices and constants fit the pattern."""
        if self.query.repeats:
            reason = "no other op shares its terms and fits the rule"
            raise self.reject("guard", reason, self.reading.alternative.left[0])
        if self.query.distinct:
            self._refuse_own_ops()
        for site in self.reading.sites:
            match site.node:
                case tree.Name():
                    self._bind_name(site.node, self.term(site.at), site)
                case tree.Call():
                    self._bind_op(site.node, site)
                case tree.Index(_, position):
                    found = self.terms[site.at].position or 0
                    self._bind_value("constant", "the position", position, found, site)
                case tree.Prefixed():
                    self._bind_constant(site.node, site)
        for name, count in self.reading.lists.items():
            self.env[name] = Repeated(self._repeated[each][name] for each in range(count))
        self.env.setdefault("root", self.term(0))
        for compare in self._comparisons:
            compare()

    def check_clauses(self) -> frozenset[str]:
        """The assumptions that this match needs. A guard is blamed before an assumption."""
        needed: dict[str, Any] = {}
        if swapped := next(self._swapped_at_ties(), None):
            needed["no_gradients"] = swapped
        for clause in self.reading.alternative.clauses:
            match clause:
                case tree.Where(condition):
                    for part in patterns.conjuncts(condition):  # to name the one that fails
                        self._require(part)
                case tree.Let(target, value):
                    found = self.evaluator.value_or_unknown(value, self.env)
                    try:
                        self.evaluator.bind(target, found, self.env)
                    except Unknown as unknown:
                        reason = f"{self.excerpt(clause)} does not fit: {unknown}"
                        raise self.reject("guard", reason, clause) from None
                case tree.Assumes(names, condition):
                    if condition is None or self._decide(condition) is not False:
                        needed |= dict.fromkeys(expand_assumptions([n.id for n in names]), clause)
        for name in self._waived():
            needed.pop(name, None)
        if missing := frozenset(needed) - self.setting.granted:
            reason = f"it needs {assume_flags(missing)}"
            raise self.reject("assumption", reason, needed[min(missing)])
        return frozenset(needed)

    def _waived(self) -> Sequence[str]:
        """An op that must go has no other spelling than its definition."""
        op, is_illegal = self.rule.summary.defines, self.setting.is_illegal
        if not (op and is_illegal and is_illegal(op)):
            return ()
        return FAST_MATH if self.setting.for_runtime else ASSUMPTIONS

    def guarded(self, step: Callable[[], Any]) -> Any:
        """The result of `step`, or the `Rejection` that ends it."""
        try:
            return step()
        except Rejected as rejected:
            return rejected.args[0]
        except (Exhausted, RecursionError):
            reason = "evaluating the rule takes too many steps"
            return self.reject("guard", reason, self.reading.alternative.left[0]).args[0]

    def is_well_typed(self) -> bool:
        """TensorFlow accepts some ops that can only fail, such as an AddN of different shapes."""
        for atom, head in zip(self.query.atoms, self.heads):
            operands = tuple(fact for slot in atom.operands if (fact := self.terms[slot].fact))
            if not operands:
                continue
            try:
                inferred = self.ops.infer(
                    head.signature.op, head.attrs, operands, None, head.dtypes
                )
            except InferenceError:
                return False
            info = self.terms[atom.slot]
            if not all(map(meet, inferred, [info.fact] if info.fact else info.results)):
                return False
        return True

    def implied_shape(self, term: Term) -> Shape:
        """What the pattern's ops, by not failing, tell of a matched term's shape."""
        atoms = {atom.slot: (atom, head) for atom, head in zip(self.query.atoms, self.heads)}
        picks = {each.slot: each for each in self.query.projections}

        @cache
        def facts(slot: int) -> Sequence[Fact]:
            info = self.terms[slot]
            known = [info.fact] if info.fact else info.results
            if pick := picks.get(slot):
                return [facts(pick.of)[(info.position or 0) if pick.index is None else pick.index]]
            atom, head = atoms.get(slot, (None, None))
            if not (atom and head and atom.operands):
                return known
            operands = tuple(facts(each)[0] for each in atom.operands)
            vague = tuple(Fact(tensor(f.type.dtype, None)) if f.type.element else f for f in known)
            if head.signature.is_executor_op:
                return vague
            return self.ops.infer(
                head.signature.op, head.attrs, operands, tuple(f.type for f in vague)
            )

        assert isinstance(term.source, int)
        return facts(term.source)[term.index or 0].type.shape

    def _swapped_at_ties(self) -> Iterator[tree.Expr]:
        """The ops whose gradient changes because the rule reads their operands in reverse."""
        for site in self.reading.sites if isinstance(self.rule.tree, tree.Rule) else ():
            head = self.heads[site.at] if site.is_swapped else None
            if head and any(order_decides_gradient(head.signature.op, d) for d in head.dtypes):
                yield site.node

    def _refuse_own_ops(self) -> None:
        """Merging two ops gives a third that could merge with either, and so on without end."""
        for slot, pattern in zip(self.reading.roots, cycle(self.reading.alternative.left)):
            if self.rule.own_mark in self.terms[slot].marks:
                reason = "a rule with several roots does not match an op that it made itself"
                raise self.reject("guard", reason, pattern)

    def _decide(self, condition: tree.Expr) -> bool | Unknown:
        try:
            return self.evaluator.holds(condition, self.env)
        except Unknown as unknown:
            return unknown

    def _require(self, condition: tree.Expr) -> None:
        if (verdict := self._decide(condition)) is not True:
            outcome = "is false" if verdict is False else f"is not known to hold: {verdict}"
            lines = [f"{self.excerpt(condition)} {outcome}"]
            if self._in_detail:
                lines += blame.details(self.evaluator, condition, self.env)
            raise self.reject("guard", "\n  ".join(lines), condition)

    def _scope(self, name: str, site: Site) -> Env:
        if name in self.reading.lists:
            return self._repeated.setdefault(site.repetition, {})
        return self.env

    def _bind_name(self, name: tree.Name, value: Any, site: Site) -> None:
        if name.id == "_":
            return
        earlier = self._scope(name.id, site).setdefault(name.id, value)
        is_same_op = isinstance(value, Results) or getattr(value, "index", None) == 0
        if earlier is not value and not is_same_op and not _surely_equal(earlier, value):
            reason = f"`{name.id}` would be both {show(earlier)} and {show(value)}"
            kind = "attribute" if isinstance(site.node, tree.Call) else "constant"
            raise self.reject(kind, reason, name)

    def _is_binder(self, node: tree.Expr) -> bool:
        return isinstance(node, tree.Name) and not node.is_op and node.id not in self.reading.fixed

    def _bind_value(
        self,
        kind: str,
        what: str,
        pattern: tree.Expr,
        value: Any,
        site: Site,
        fits: Callable[[Any], bool] | None = None,
    ) -> None:
        """Bind or unpack `value`, or else compare it once all names are bound."""

        def mismatch() -> Rejected:
            reason = f"{what} is {show(value)}, not {self.excerpt(pattern)}"
            return self.reject(kind, reason, pattern)

        def compare() -> None:
            env = self.env | self._repeated.get(site.repetition, {})
            wanted = self.evaluator.value_or_unknown(pattern, env)
            if not (fits(wanted) if fits else _surely_equal(value, wanted)):
                raise mismatch()

        if self._is_binder(pattern):
            self._bind_name(pattern, value, site)  # type: ignore[arg-type]
        elif patterns.is_unpacking(pattern) and any(map(self._is_binder, tree.walk(pattern))):
            items, parts = _items(value), list(tree.children(pattern))
            if items is None or len(items) != len(parts):
                raise mismatch()
            for part, item in zip(parts, items):
                self._bind_value(kind, f"an item of {what}", part, item, site)
        else:
            self._comparisons.append(compare)

    def _bind_constant(self, node: tree.Prefixed, site: Site) -> None:
        term = self.term(site.at)
        if node.keyword == "island":
            self._bind_value("constant", "the island", node.value, term, site)
            return
        constant, splat = term.fact.constant, node.keyword == "splat"
        if constant is None or (splat and not constant.is_splat):
            noun = "a splat" if splat else "a constant"
            raise self.reject("constant", f"{show(term)} is not {noun}", node)
        value = element_of(constant) if splat else term
        self._bind_value(
            "constant",
            "the constant",
            node.value,
            value,
            site,
            lambda v: has_value(constant, v, splat),
        )

    def _bind_op(self, node: tree.Call, site: Site) -> None:
        head, atom = self.heads[site.at], self.query.atoms[site.at]
        op = self.ops.lookup(head.signature.op)
        assert op is not None
        if _device(head) not in ("", self.evaluator.device):  # one without may run anywhere
            here, there = (
                f'"{d}"' if d else "none" for d in (_device(head), self.evaluator.device)
            )
            reason = f"{op.name} is on device {here}, and the root on {there}"
            raise self.reject("device", reason, node)
        if site.runs and has_segments(op):
            self._require_groups(op, node, site)
        entries, rest = node.attributes[:2] if node.attributes else ((), None)
        structured = self._bind_fields(op, node, site)
        for name, pattern, _ in (entry for entry in entries if "." not in entry.name.id):
            facts = (self.terms[slot].fact for slot in atom.operands)
            dtypes = tuple(fact.type.dtype if fact else "" for fact in facts)
            value = attributes.read(op, name.id, head.attrs, dtypes, head.dtypes)
            if value is None:
                raise self.reject("attribute", f"{op.name} has no `{name.id}`", name)
            fits = _same_attribute(op, name.id, value)
            self._bind_value("attribute", f"`{name.id}` of {op.name}", pattern, value, site, fits)
        mentioned = {entry.name.id for entry in entries} | (set() if rest else structured)
        others = {
            name: attr
            for name, attr in head.attrs.items()
            if not (
                name in mentioned or attributes.travels(name) or attributes.is_implied(op, name)
            )
        }
        if rest:
            self._bind_name(rest, attributes.Rest(op, others), site)
        else:
            for key, attr in others.items():
                if not attributes.is_default(op, key, attr):
                    reason = f"{op.name} has `{key} = {attr.text[:60]}`, which is not the default"
                    raise self.reject("attribute", f"{reason} and is not in the pattern", node)
        if node.result:
            dtypes_made = head.dtypes[0] if len(head.dtypes) == 1 else list(head.dtypes)
            self._bind_value("type", f"the dtype of {op.name}", node.result, dtypes_made, site)

    def _bind_fields(self, op: OpDef, node: tree.Call, site: Site) -> set[str]:
        """Returns the attributes whose fields the pattern names. One that is left out is empty."""
        entries, rest = node.attributes[:2] if node.attributes else ((), None)
        unnamed: dict[str, fields.Fields] = {}
        for name, pattern, _ in (entry for entry in entries if "." in entry.name.id):
            owner, _, field = name.id.partition(".")
            if owner not in unnamed:
                attr = self.heads[site.at].attrs.get(owner)
                if (found := fields.read(owner, attr) if attr else None) is None:
                    raise self.reject("attribute", f"{op.name} has no `{name.id}`", name)
                unnamed[owner] = found
            value = unnamed[owner].pop(field, [])
            self._bind_value("attribute", f"`{name.id}` of {op.name}", pattern, value, site)
        for owner, others in () if rest else unnamed.items():
            if field := next((key for key, value in others.items() if value != []), ""):
                reason = f"{op.name} has `{owner}.{field}`, which is not in the pattern"
                raise self.reject("attribute", reason, node)
        return set(unnamed)

    def _require_groups(self, op: OpDef, node: tree.Call, site: Site) -> None:
        """A pattern with a `...` for each of an op's lists of operands matches list by list."""
        if [type(arg) is tree.Spread for arg in node.args] == [arg.variadic for arg in op.inputs]:
            signature, attrs, _ = self.heads[site.at]
            groups = zip(op.inputs, operand_groups(op, signature.operands, attrs))
            if site.runs != tuple(len(at) for arg, at in groups if arg.variadic):
                raise self.reject("device", f"{op.name} groups its operands otherwise", node)


def _device(head: Head) -> str:
    return str(head.attrs.value("device", ""))


def _items(value: Any) -> list[Any] | None:
    try:
        items = plain(value)
    except Unknown:
        return None
    return items if isinstance(items, list) else None


def _surely_equal(a: Any, b: Any) -> bool:
    if isinstance(a, attributes.Rest) and isinstance(b, attributes.Rest):
        return a.attrs == b.attrs
    if isinstance(a, float) and isinstance(b, float):
        return repr(a) == repr(b)  # zeros differ and NaNs do not
    try:
        return equal(a, b)
    except Unknown:
        return False


def _same_attribute(op: OpDef, name: str, value: Any) -> Callable[[Any], bool]:
    """Compares as attributes, so that `alpha = 0.2` matches the nearest f32."""
    kind = op.attrs[name].kind if name in op.attrs else "any"

    def fits(wanted: Any) -> bool:
        try:
            return attributes.encode(wanted, kind) is attributes.encode(value, kind)
        except Unknown:
            return False

    return fits
