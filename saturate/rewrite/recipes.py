"""Decides a match, and writes down the terms that its right side adds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from dsl import tree
from saturate.ir.attributes import Attr, Attrs
from saturate.ops.dimensions import Dim, Size
from saturate.ops.facts import join_shapes, meet
from saturate.ops.primitives import SHAPE_FUNCTIONS
from saturate.ops.table import OpTable
from saturate.ops.traits import CONSTANTS
from saturate.rewrite import analyses, attributes
from saturate.rewrite.builtins.program import Inline
from saturate.rewrite.builtins.registry import as_term
from saturate.rewrite.builtins.tensors import full
from saturate.rewrite.constants import CONST, constant_term, number_term, spelling, to_constant
from saturate.rewrite.expansion import variant_of
from saturate.rewrite.match import Match
from saturate.rewrite.query import (
    WIDENED,
    Head,
    NewOp,
    NewPlace,
    NewResult,
    Program,
    Query,
    Recipe,
    Rejection,
    Restructure,
    Setting,
    TermInfo,
)
from saturate.rewrite.runnable import require_kernel
from saturate.rewrite.values import (
    KEEP,
    Made,
    Results,
    Splat,
    Term,
    Unknown,
    Untyped,
    deeply_plain,
    known,
    show,
)
from saturate.topology import reachable

STAGES = ("device", "constant", "attribute", "guard", "assumption", "type", "conflict")
"""How far a match got, by the kind of its rejection."""
_OF_THE_RESULT = ("_XlaSharding",)
"""Attributes that describe the root's result, and so travel only to the op that replaces it."""
_STALE = ("_output_shapes",)


def decide(
    query: Query,
    heads: Sequence[Head],
    terms: Sequence[TermInfo],
    ops: OpTable,
    setting: Setting,
    program: Program | None,
    in_detail: bool,
) -> Recipe | Rejection:
    """What all the readings of a match add, or else why the nearest of them fails."""
    recipe: Recipe | None = None
    rejections: list[Rejection] = []
    for reading in variant_of(query).readings:
        match = Match(query, reading, heads, terms, ops, setting, program, in_detail)
        outcome = match.guarded(partial(_extended, recipe or Recipe(), match))
        if isinstance(outcome, Recipe):
            recipe = outcome
        elif outcome.kind == "conflict":
            return outcome  # type: ignore[no-any-return]
        else:
            rejections.append(outcome)
    if recipe is None:
        return max(rejections, key=lambda each: (STAGES.index(each.kind), each.line))
    return recipe


def _extended(recipe: Recipe, match: Match) -> Recipe:
    match.bind()
    recipe = recipe._replace(assumed=recipe.assumed | match.check_clauses())
    right = match.reading.alternative.right
    if not right:
        return recipe._replace(marks=((0, match.rule.unit.mark(match.rule.name)),))
    try:
        if isinstance(match.rule.tree, tree.Analysis):
            return recipe._replace(marks=(*recipe.marks, *((0, mark) for mark in _found(match))))
        return _Replacer(match, recipe).replace(right)
    except Unknown as unknown:
        raise match.reject(
            unknown.kind, f"the right side has no value: {unknown}", right[0]
        ) from None


def _found(match: Match) -> list[str]:
    """What a case tells of its root."""
    evaluator, rule = match.evaluator, match.rule
    value = deeply_plain(evaluator.value(match.reading.alternative.right[0], match.env))
    join = partial(evaluator.joined, rule.tree, rule.unit)
    return analyses.news(rule.unit.mark(rule.name), evaluator.marks, value, join)


class Writer:
    """Turns new terms into steps, which take the slots from `slots` on."""

    def __init__(self, slots: int, steps: Sequence[Any] = (), token: int | None = None) -> None:
        self.steps: list[NewOp | NewResult | NewPlace] = []
        self.token = token
        """The state that the next new op with an effect sees."""
        self._first = slots
        self._slots: dict[object, int] = {}
        for step in steps:
            self.add(step)

    def add(self, step: NewOp | NewResult | NewPlace) -> int:
        is_write = isinstance(step, NewOp) and step.head.signature.effect == "write"
        if step not in self._slots or is_write:
            self._slots[step] = self._first + len(self.steps)
            self.steps.append(step)
        return self._slots[step]

    def slot(self, term: Term) -> int:
        source, slot = term.source, self.op(term.source)
        is_made = isinstance(source, Made)
        is_packed = self.head(source).signature.packed if is_made else term.index is not None  # type: ignore[arg-type]
        return self.add(NewResult(slot, term.index or 0)) if is_packed else slot

    def op(self, made: Made | int) -> int:
        if isinstance(made, int):
            return made
        if made not in self._slots:
            after = None if made.after is None else self.op(made.after)
            operands = tuple(map(self.slot, made.operands))
            head = self.head(made)
            token = (self.token if after is None else after) if head.signature.effect else None
            if head.signature.effect and token is None:
                raise Unknown(
                    f"{head.signature.op} has an effect, and the pattern has none", "type"
                )
            self._slots[made] = self.add(NewOp(head, operands, made.results, token))
            if head.signature.effect == "write":
                self.token = self._slots[made]
        return self._slots[made]

    def head(self, made: Made) -> Head:
        return Head(made.signature, made.attrs, tuple(fact.type.dtype for fact in made.results))


class _Replacer(Writer):
    def __init__(self, match: Match, recipe: Recipe) -> None:
        self.match, self.recipe, self.query = match, recipe, match.query
        self._outermost: object = None
        super().__init__(self.query.slots, recipe.steps, self._first_token())

    def _writes(self) -> dict[int, int | None]:
        return {a.slot: a.token for a in self.query.atoms if a.signature.effect == "write"}

    def _first_token(self) -> int | None:
        """Before the chain of writes that ends in the root; or what the first effect saw."""
        writes = self._writes()
        token = writes.pop(0, None)
        if token is None:
            return next((atom.token for atom in self.query.atoms if atom.token is not None), None)
        while token in writes:
            token = writes.pop(token)
        return token

    def op(self, made: Made | int) -> int:
        is_illegal = self.match.setting.is_illegal
        if isinstance(made, Made) and not (is_illegal and is_illegal(made.signature.op)):
            require_kernel(made, self.match)
        return super().op(made)

    def head(self, made: Made) -> Head:
        head, root = super().head(made), self.match.root
        signature, dialect = head.signature, root.signature.op.partition(".")[0] if root else ""
        if signature == CONST and dialect in ("arith", "stablehlo") and made.results[0].constant:
            return Head(*spelling(dialect, made.results[0].constant), head.dtypes)
        for matched in (each.signature for each in self.match.heads):
            if matched.op == signature.op:
                if matched.regions:
                    raise Unknown(f"a rule cannot build {matched.op}, which has regions", "type")
                signature = signature._replace(effect=matched.effect)
        device = self.match.evaluator.device
        inherited = root.attrs if root else {"device": Attr.of(device)} if device else {}
        left_out = _STALE + _OF_THE_RESULT * (made is not self._outermost)
        travelling = {
            n: a for n, a in inherited.items() if attributes.travels(n) and n not in left_out
        }
        attrs = Attrs({**travelling, **head.attrs}, head.attrs.properties)
        return Head(signature, attrs, head.dtypes)

    def replace(self, right: tuple[tree.Expr, ...]) -> Recipe:
        values = self.match.evaluator.items(right, self.match.env)
        if len(values) == 1 and isinstance(values[0], Inline | Restructure):
            return self.recipe._replace(restructure=self._restructure(values[0]))
        if len(values) == 1 and isinstance(values[0], NewPlace) and self.query.island:
            unions = [(0, self.add(values[0]))]
        else:
            unions = self._unions(values, right)
        unions = list(dict.fromkeys([*self.recipe.unions, *unions]))
        marks = self._own_marks({new for _, new in unions}) if self.query.distinct else ()
        marks += tuple((old, WIDENED) for old, _ in unions if self._drops_operand(old, unions))
        return self.recipe._replace(steps=tuple(self.steps), unions=tuple(unions), marks=marks)

    def _drops_operand(self, root: int, unions: Sequence[tuple[int, int]]) -> bool:
        """One from which the root's shape might yet be learnt."""
        terms, atoms = self.match.terms, self.query.atoms
        fact = terms[root].fact if root < len(terms) else None
        if not fact or fact.type.is_static or any(a.signature.is_executor_op for a in atoms):
            return False
        inner = {atom.slot: atom.operands for atom in atoms}
        inner |= {each.slot: (each.of,) for each in self.query.projections}
        used = [slot for step in self.steps if isinstance(step, NewOp) for slot in step.operands]
        kept = reachable([*used, *(new for _, new in unions)], lambda slot: inner.get(slot, ()))
        lost = {slot for atom in atoms for slot in atom.operands} - kept - inner.keys()
        return any((each := terms[slot].fact) and not each.constant for slot in lost)

    def _own_marks(self, replacements: set[int]) -> tuple[tuple[int, str], ...]:
        """For a rule with several roots, on the new ops that could be its roots in turn."""
        roots = {a.signature.op for a in self.query.atoms if a.slot in self.match.reading.roots}
        return tuple(
            (self._slots[step], self.match.rule.own_mark)
            for step in self.steps
            if isinstance(step, NewOp) and step.head.signature.op in roots
            if self._slots[step] not in replacements
        )

    def _restructure(self, change: Inline | Restructure) -> Restructure:
        if not self.query.atoms or self.query.atoms[0].slot != 0:
            raise Unknown("only a whole op can be inlined, routed or lifted", "type")
        root = self.query.atoms[0]
        if isinstance(change, Restructure):
            count = root.signature.regions if change.kind == "region" else root.signature.results
            if change.kind in ("region", "route") and change.target not in range(count):
                raise Unknown(f"{root.signature.op} has no branch {change.target}", "type")
            return change
        skip = len(root.operands) - len(change.arguments)
        if skip < 0 or root.operands[skip:] != tuple(term.source for term in change.arguments):
            raise Unknown("the arguments of `inline` are not the root's last operands", "type")
        return Restructure("call", change.function, skip)

    def _unions(self, values: list[Any], right: tuple[tree.Expr, ...]) -> list[tuple[int, int]]:
        roots = [self.match.term(slot) for slot in self.match.reading.roots]
        olds = [
            as_term(t) for root in roots for t in (root if isinstance(root, Results) else [root])
        ]
        if len(values) == 1:
            values = [retyped(values[0], olds)]
        news = [t for value in values for t in (value if isinstance(value, Results) else [value])]
        if len(news) != len(olds):
            raise Unknown(f"it gives {len(news)} values for {len(olds)} results", "type")
        pairs = [(old, as_replacement(new, old)) for old, new in zip(olds, news) if new is not KEEP]
        self._outermost = pairs[0][1].source if pairs else None
        unions = []
        for old, new in pairs:
            if meet(old.fact, new.fact) is None:
                reason = f"it replaces a {old.fact.type} by a {new.fact.type}"
                kind = "conflict" if self.match.is_well_typed() else "type"
                raise self.match.reject(kind, reason, right[0])
            if self._would_teach_shape(old, new):
                reason = f"a {new.fact.type} equals a {old.fact.type} only if the matched ops run"
                raise self.match.reject("type", reason, right[0])
            unions.append((self.slot(old), self.slot(new)))
        writes = self._writes()
        for value in values:
            if isinstance(value, Results) and value.source is not None:
                slot = self.op(value.source)
                self.token = slot if slot in writes else self.token
        if 0 in writes and self.token is not None and KEEP not in news:
            unions.append((0, self.token))
        return unions

    def _would_teach_shape(self, old: Term, new: Term) -> bool:
        """`stack([x, y])[0]` has the shape of `y`. Where nothing fetches it, `x` need not."""
        shape, terms = new.fact.type.shape, self.match.terms
        if self._writes() or self.match.setting.runs_all:
            return False
        if old.fact.unnamed and any(
            map(partial(_renames, new), old.fact.dims or (), new.fact.dims or ())
        ):
            return True
        if old.fact.type.shape == shape:
            return False
        root_gains = join_shapes(old.fact.type.shape, shape) != shape and not new.fact.constant
        if root_gains and any(WIDENED in term.marks for term in terms):
            return True
        made = {step.head.signature.op for step in self.steps if isinstance(step, NewOp)}
        is_static = all(term.fact.type.is_static for term in terms if term.fact)
        if is_static or any(op not in SHAPE_FUNCTIONS for op in made - CONSTANTS):
            return False  # the right side's shape is as certain, though not inferred
        implied = self.match.implied_shape(old)
        return join_shapes(implied, shape) != implied


def _renames(new: Term, old: Dim, own: Dim) -> bool:
    """Whether an axis of `new` would take on a size that it has only if the matched ops run."""
    if not isinstance(old, Size) or isinstance(own, int):
        return False
    return old < own if own else not (old.is_of_value or isinstance(new.source, Made))


def retyped(value: Any, olds: Sequence[Term]) -> Any:
    """An op whose result types nothing has fixed, built with those of what it replaces."""
    types = [old.fact.type for old in olds]
    if isinstance(value, Untyped):
        return value.build(types)
    made = getattr(value, "source", None)
    is_whole = isinstance(made, Made) and len(made.results) == len(olds)
    if is_whole and made.retyped:  # type: ignore[union-attr]
        return made.retyped([type.dtype for type in types])  # type: ignore[union-attr]
    return value


def as_replacement(value: Any, old: Term) -> Term:
    """Numbers, lists and splats become constants of the dtype of what they replace."""
    value, type = known(retyped(value, [old])), old.fact.type
    if isinstance(value, Term | Results):
        return as_term(value)
    if type.element is None:
        return number_term(value, type)
    if isinstance(value, Splat):
        return full(type.shape, value.element, type.dtype)
    if not isinstance(value, int | float | complex | str | list):
        raise Unknown(f"{show(value)} is not a term", "type")
    return constant_term(to_constant(value, type.dtype))
