"""Answers the question that a match asks: given these kinds and facts, what does the rule add?"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple, TypeGuard

from saturate.egraph.facts import NOTHING, UNORDERED, Infos
from saturate.egraph.kinds import A_CROSS, CROSS, Kind, Kinds, Role
from saturate.errors import SaturateError
from saturate.ir.core import Op
from saturate.ops.dtypes import is_float
from saturate.rewrite.expansion import variant_of
from saturate.rewrite.query import (
    DERIVED,
    Atom,
    NewOp,
    NewPlace,
    NewResult,
    Program,
    Query,
    Recipe,
    Rejection,
    TermInfo,
)
from saturate.rewrite.ruleset import RuleSet

CROSS_WITHIN = Query("(cross)", 2, (Atom(A_CROSS, 0, (1,)),))
"""`cross(p, x) = x` for an `x` in `p`."""
CROSS_TWICE = Query("(cross)", 3, (Atom(A_CROSS, 0, (1,)), Atom(A_CROSS, 1, (2,))))
"""`cross(q, cross(p, x)) = cross(q, x)`."""


class Step(NamedTuple):
    """A node of a right side, in the root's scope. It takes the next free slot."""

    kind: Kind
    children: tuple[int, ...]
    info: TermInfo
    is_mirrored: bool = False
    """Whether the rule makes it in either order, so that it can keep that of the root."""


class Answer(NamedTuple):
    query: Query
    kinds: Sequence[Kind]
    """Of each atom, and then of each result whose position is open."""
    recipe: Recipe
    steps: Sequence[Step] = ()
    unions: Sequence[tuple[int, int]] = ()
    claims: Sequence[tuple[int, int]] = ()
    """Slots, each with the number of what is now known of it."""
    provisos: Sequence[tuple[tuple[int, int], ...]] = ((),)
    """It holds of the matches in which, for one of these, each pair of slots is equal."""
    supersedes: bool = False
    """Whether it takes the root's part in further shortcuts: see `is_shortcut`."""
    is_on_executor_op: bool = False
    """Its steps are in several scopes, which Python finds for each match."""

    def projections(self) -> list[tuple[int, int, Hashable]]:
        """Those of the query, with the positions that it leaves open."""
        found = (kind.detail for kind in self.kinds[len(self.query.atoms) :])
        return [
            (slot, of, next(found) if at is None else at) for slot, of, at in self.query.projections
        ]

    def holds_of(self, slots: Sequence[int]) -> bool:
        return any(all(slots[a] == slots[b] for a, b in pairs) for pairs in self.provisos)


class Firing(NamedTuple):
    """One application of a rule."""

    answer: Answer
    slots: list[int]
    """The matched classes, then the nodes of the steps."""
    origin: Op | None
    """The op of the input at or near the root."""

    @property
    def rule(self) -> str:
        return self.answer.query.rule


def is_shortcut(query: Query) -> bool:
    """Whether a pattern may make one op of two in a chain.

    A chain of n ops has n² shortcuts. So such patterns do not match a node that one of them has
    superseded, and each iteration doubles the length of those that remain.
    """
    if len(query.atoms) != 2:
        return False
    outer, inner = (atom.signature for atom in query.atoms)
    if outer.is_executor_op or inner.is_executor_op:
        return False
    if outer.op == inner.op or outer.effect == inner.effect == "write":
        return True
    return any(each.ops == (outer.op,) for each in variant_of(query).rule.alternatives)


class Answers:
    def __init__(
        self, kinds: Kinds, infos: Infos, ruleset: RuleSet, program: Program | None
    ) -> None:
        self._kinds, self._infos, self._ruleset, self._program = kinds, infos, ruleset, program
        self._decided: dict[Hashable, Recipe | Rejection] = {}

    def answer(
        self, query: Query, kinds: Sequence[Kind], facts: Sequence[int]
    ) -> Answer | Rejection:
        terms = list(map(self._infos.by_number.__getitem__, facts))
        if query is CROSS_WITHIN:
            return Answer(query, kinds, Recipe(), (), ((0, 1),))
        if query is CROSS_TWICE:
            direct = Step(CROSS, (2,), terms[2])
            return Answer(query, kinds, Recipe(), (direct,), ((0, 3),), supersedes=True)
        recipe = self.decide(query, kinds, terms)
        if isinstance(recipe, Rejection):
            return recipe
        answer = Answer(query, kinds, recipe)
        if recipe.restructure:
            return answer
        if query.island:
            return self._move(answer, terms[0])
        made = [step.head.signature for step in recipe.steps if isinstance(step, NewOp)]
        for each in made:
            if each.op.startswith("tf_executor.") and not each.is_executor_op:
                return Rejection("conflict", f"it makes a {each.op}, which would change liveness")
        if any(each.is_executor_op for each in (*made, *(atom.signature for atom in query.atoms))):
            if any(each.effect for each in made):
                return Rejection("guard", "a rule on executor ops cannot make an op with an effect")
            answer = answer._replace(is_on_executor_op=bool(recipe.unions))
        return self._with_effects(self._with_steps(answer, terms, facts), terms)

    def decide(
        self, query: Query, kinds: Sequence[Kind], terms: Sequence[TermInfo]
    ) -> Recipe | Rejection:
        """Once for all matches that agree in heads and facts."""
        heads = [kind.head for kind in kinds if kind.head]
        key: Hashable = (id(query), *map(id, heads), *map(id, terms))
        positions = [kind.detail for kind in kinds[len(heads) :]]
        if positions and variant_of(query).only_passes_position:
            known = self._decided.get(key)
            if moved := isinstance(known, Recipe) and _picking(known, positions[0]):
                return moved
            key = key if known is None else (key, *positions)
        elif positions:
            key = key, *positions
        if key not in self._decided:
            told = with_positions(query, kinds, terms)
            self._decided[key] = self._ruleset.apply(query, heads, told, self._program)
        return self._decided[key]

    def accepts(self, answer: Answer | Rejection, query: Query) -> TypeGuard[Answer]:
        """Raises if the rule is at fault."""
        if isinstance(answer, Rejection) and answer.kind == "conflict":
            raise self.fault(query, answer.reason)
        return isinstance(answer, Answer)

    def title(self, query: Query) -> str:
        return self._ruleset.show(query) if query.variant else "A law of crosses"

    def fault(self, query: Query, reason: str) -> SaturateError:
        rule = self._ruleset.rules[query.rule]
        return SaturateError(f"{rule.path}:{rule.line}: rule {rule.name} is refused: {reason}")

    def _move(self, answer: Answer, islands: TermInfo) -> Answer:
        (place,), rule = answer.recipe.steps, answer.query.rule
        steps = (
            Step(self._kinds.plain(Role.PLACE, place), (), NOTHING),
            Step(self._kinds.plain(Role.MOVE, rule), (1, 0), islands),
        )
        return answer._replace(steps=steps, unions=((0, 2),))

    def _with_steps(self, answer: Answer, terms: list[TermInfo], facts: Sequence[int]) -> Answer:
        """Two steps that differ only in the order of a commutative op's operands become one."""
        infos, recipe, first = self._infos, answer.recipe, len(terms)
        slots, steps = list(range(first)), list[Step]()
        known: dict[Hashable, int] = {}
        for made in recipe.steps:
            step = self._step(answer, made, slots, terms)
            slot = known.setdefault(
                (step.kind, step.kind.arranged((0, *step.children))), len(terms)
            )
            if slot == len(terms):
                steps.append(step)
                terms.append(step.info)
            elif steps[slot - first].children != step.children:
                steps[slot - first] = steps[slot - first]._replace(is_mirrored=True)
            slots.append(slot)
        unions = list(dict.fromkeys((slots[old], slots[new]) for old, new in recipe.unions))
        claims = []
        for slot, mark in recipe.marks:
            marked = infos.meet(terms[slots[slot]], TermInfo(None, marks=frozenset([mark])))
            claims.append((slots[slot], infos.number(marked)))
        numbers = [*facts, *(infos.number(step.info) for step in steps)]
        for old, new in unions:
            if terms[old].device != terms[new].device:  # a value is made where its oldest op is
                older, newer = (new, old) if new < first else (old, new)
                both = infos.meet(terms[older], terms[newer])
                claims.append((old, infos.number(both, max(numbers[old], numbers[new]))))
        is_one_op = sum(not (step.info.fact and step.info.fact.constant) for step in steps) == 1
        supersedes = is_one_op and is_shortcut(answer.query)
        supersedes = supersedes and steps[-1].kind.label == answer.kinds[0].label
        return answer._replace(steps=steps, unions=unions, claims=claims, supersedes=supersedes)

    def _step(
        self,
        answer: Answer,
        new: NewOp | NewResult | NewPlace,
        slots: Sequence[int],
        terms: Sequence[TermInfo],
    ) -> Step:
        infos, kinds = self._infos, self._kinds
        if isinstance(new, NewResult):
            op = terms[slots[new.of]]
            info = infos.value(op.results[new.index], op.device)
            return Step(kinds.plain(Role.RESULT, new.index), (slots[new.of],), info)
        assert isinstance(new, NewOp)
        signature, device = new.head.signature, str(new.head.attrs.value("device", ""))
        detail = new.results[0].constant if signature.op == "tf.Const" else None
        if signature.effect == "write":  # it happens when the matched one did
            times = (k.detail for k in answer.kinds if k.head and k.head.signature.effect)
            detail = next((time for time in times if isinstance(time, int)), None)  # type: ignore[assignment]
        kind = kinds.op(new.head, detail or kinds.stated_types(signature.op, new.results))
        used = new.operands if new.token is None else (*new.operands, new.token)
        children = tuple([slots[slot] for slot in used])
        if signature.packed:
            return Step(kind, children, infos.packed(new.results, device))
        info = infos.value(new.results[0], device)
        if detail and signature.op == "tf.Const" and _are_weights(new, answer, len(slots)):
            info = infos.intern(info._replace(marks=frozenset([DERIVED])))
        return Step(kind, children, info)

    def _with_effects(self, answer: Answer, terms: Sequence[TermInfo]) -> Answer | Rejection:
        effects = [atom for atom in answer.query.atoms if atom.token is not None]
        if not effects:
            return answer
        made = [step.kind.head.signature.effect for step in answer.steps if step.kind.head]
        # In a graph, later writes wait for a read by name, and would not wait for its replacement.
        is_in_graph = UNORDERED.marks <= terms[effects[0].token or 0].marks
        if (is_in_graph and "read" in made) or any(atom.signature.regions for atom in effects):
            return Rejection("guard", "its effect cannot be replaced where it stands")
        if answer.query.atoms[0].signature.effect != "write":
            return answer
        # `v = read(v) + x` is `v += x` only if no write comes between the two.
        kept = {slot for step in answer.steps for slot in step.children}
        kept.update(new for _, new in answer.unions)
        states = {atom: (*atom.operands[:1], atom.token or 0) for atom in effects}
        writes = [state for atom, state in states.items() if atom.signature.effect == "write"]
        provisos: list[tuple[tuple[int, int], ...]] = [()]
        for atom, read in states.items():
            if atom.signature.effect == "read" and atom.slot not in kept:
                ways = [tuple(zip(read, write)) for write in writes if len(write) == len(read)]
                provisos = [earlier + way for earlier in provisos for way in ways]
        return answer._replace(provisos=provisos)


def _are_weights(constant: NewOp, answer: Answer, slot: int) -> bool:
    type = constant.results[0].type
    replaces_root = any(slot == new for _, new in answer.recipe.unions)
    return is_float(type.dtype) and len(type.shape or ()) > 1 and not replaces_root


def with_positions(
    query: Query, kinds: Sequence[Kind], terms: Sequence[TermInfo]
) -> Sequence[TermInfo]:
    """What is known of each slot, and of a result also its position if that is open."""
    told = list(terms)
    results = (each.slot for each in query.projections if each.index is None)
    for slot, kind in zip(results, kinds[len(query.atoms) :]):
        told[slot] = told[slot]._replace(position=kind.detail)  # type: ignore[arg-type]
    return told


def _picking(recipe: Recipe, position: Hashable) -> Recipe | None:
    """For another result of the same op, since deciding each anew would take quadratic time."""
    match recipe.steps[-2:]:
        case [NewOp(results=results) as op, NewResult(of, index)] if isinstance(position, int):
            if position < len(results) and results[position] is results[index]:
                return recipe._replace(steps=(*recipe.steps[:-2], op, NewResult(of, position)))
    return None
