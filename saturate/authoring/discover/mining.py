"""The small subgraphs that recur in programs, and cheaper terms for them."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice, product

import numpy as np

from saturate.analysis.shapes import infer_facts
from saturate.authoring.discover.bank import Bank, Maker
from saturate.authoring.discover.terms import (
    CONSTANT,
    NUMBER,
    ROOT_SHAPE,
    SPECIAL,
    VARIABLE,
    Equation,
    Sample,
    Term,
    value_of,
)
from saturate.ir.attributes import Attrs
from saturate.ir.core import Module, Op, Value
from saturate.ops import dtypes
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array, KernelError
from saturate.ops.table import BUILTIN
from saturate.ops.traits import TRAITS, tf_ops
from saturate.rewrite import attributes

_SPREADING = tf_ops("BroadcastTo Tile")
_RESIZING = tf_ops("BroadcastTo Reshape")
_WITH_SETTINGS = TRAITS["reduction"] | _RESIZING | tf_ops("ExpandDims Tile Transpose")
"""Their second operand is a constant that says how."""
_MINED = TRAITS["elementwise"] | _WITH_SETTINGS | tf_ops("BiasAdd Einsum L2Loss MatMul Squeeze")
_BASIC = [Maker(op, 2) for op in ("tf.AddV2", "tf.Sub", "tf.Mul", "tf.RealDiv")]
_UNARY = "Abs Expm1 L2Loss Log1p Neg Reciprocal Relu Relu6 Rsqrt Sigmoid Softplus Square Tanh"
_BINARY = "RsqrtGrad SigmoidGrad SquaredDifference TanhGrad"
_FUSED = [
    *(Maker(f"tf.{op}", 1) for op in _UNARY.split()),
    *(Maker(f"tf.{op}", 2) for op in _BINARY.split()),
]
_WIDE = [Maker("tf.AddN", 3), Maker("tf.AddN", 4), Maker("tf.ClipByValue", 3)]
_CONFIRMATIONS, _MAX_TERMS = 24, 20_000
_VARIABLES, _CONSTANTS = "xyzuvw", "cdefgh"
_ROUND = (0, 0.5, 1, -1, 2)
_MAX_LEAVES = 5


@dataclass
class Pattern:
    term: Term
    """Its float constants are not told apart by their values, unless those are round."""
    leaves: Mapping[str, Value]
    facts: Mapping[Value, Fact]
    ops: Sequence[Op]
    users: Mapping[Value, Sequence[Op]]
    """These four are of its first occurrence."""
    occurrences: list[frozenset[Op]] = field(default_factory=list)

    def shared(self) -> set[Term]:
        """Its constants that would stay, for other ops."""
        own = frozenset[Op]().union(*self.occurrences)
        constants = self.term.leaves(CONSTANT, NUMBER)
        return {c for c in constants if not own.issuperset(self.users[self.leaves[c.name]])}


def patterns_in(modules: Sequence[Module], size: int) -> list[Pattern]:
    """Trees of ops whose inner values have no other use. The smallest and commonest come first."""
    found: dict[str, Pattern] = {}
    for module in modules:
        facts = infer_facts(module, BUILTIN)
        users: dict[Value, list[Op]] = defaultdict(list)
        for op in module.op.walk():
            for value in op.operands:
                users[value].append(op)
        mined = {op for op in module.op.walk() if _is_mined(op, facts)}
        inner = {op for op in mined if len(users[op.results[0]]) == 1}
        for root in (op for op in module.op.walk() if op in mined):
            for ops in _trees(root, size, inner):
                leaves: dict[Value, Term] = {}
                term = _abstracted(root.results[0], ops, facts, leaves)
                if ops[1:] and len(leaves) <= _MAX_LEAVES and not term.is_constant:
                    ranks = [len(facts[value].type.shape or ()) for value in leaves]
                    named = {leaf.name: value for value, leaf in leaves.items()}
                    key = f"{term.key}{[min(rank, 1) for rank in ranks]}"
                    pattern = found.setdefault(key, Pattern(term, named, facts, ops, users))
                    pattern.occurrences.append(frozenset(ops))
    recurring = (each for each in found.values() if each.occurrences[1:])
    return sorted(recurring, key=lambda each: (len(each.ops), -len(each.occurrences)))


def _is_mined(op: Op, facts: Mapping[Value, Fact]) -> bool:
    known = [facts.get(value) for value in (*op.operands, *op.results)]
    if op.name not in _MINED or len(op.operands) > 3:
        return False
    if not all(x and x.type.shape is not None and dtypes.has_numpy(x.type.dtype) for x in known):
        return False
    return op.name not in _WITH_SETTINGS or facts[op.operands[1]].constant is not None


def _trees(root: Op, size: int, inner: set[Op]) -> Iterator[tuple[Op, ...]]:
    below = [value.op for value in root.operands if value.op in inner and size > 1]
    for parts in product(*([(), *_trees(op, size - 1, inner)] for op in below if op)):
        if len(ops := (root, *(op for part in parts for op in part))) <= size:
            yield ops


def _abstracted(
    value: Value, ops: Sequence[Op], facts: Mapping[Value, Fact], leaves: dict[Value, Term]
) -> Term:
    fact, op = facts[value], value.op
    if op and op in ops:
        args = tuple(_abstracted(each, ops, facts, leaves) for each in op.operands)
        return Term(
            "tf.AddV2" if op.name == "tf.Add" else op.name, fact.type.dtype, args, attrs=_stated(op)
        )
    if value not in leaves:
        kind, names = (CONSTANT, _CONSTANTS) if fact.constant else (VARIABLE, _VARIABLES)
        count = sum(leaf.op == kind for leaf in leaves.values())
        leaves[value] = Term(kind, fact.type.dtype, name=f"{names[count % len(names)]}")
        is_float = fact.constant and dtypes.is_float(fact.type.dtype) and not fact.type.shape
        if is_float and fact.constant and fact.constant.splat in _ROUND:
            leaves[value] = Term(NUMBER, fact.type.dtype, name=f"{fact.constant.splat:g}")
    return leaves[value]


def _stated(op: Op) -> Attrs:
    """Those that a pattern must mention."""
    definition = BUILTIN.lookup(op.name)
    assert definition
    return Attrs(
        {
            name: attr
            for name, attr in op.attrs.items()
            if name in definition.attrs and not attributes.is_implied(definition, name)
            if not attributes.is_default(definition, name, attr)
        }
    )


def cheaper(pattern: Pattern, seed: int, check_time: Callable[[], object]) -> Equation | None:
    """The cheapest term found that has the pattern's values, on tensors of small sizes."""
    left, random = pattern.term, np.random.default_rng(seed)
    try:
        sample = _sample(pattern, random)
        goal = value_of(left, sample, is_wide=True)
    except KernelError:
        return None
    if not np.isfinite(goal).all() or len(np.unique(goal)) < min(goal.size, 2):
        return None
    sample[ROOT_SHAPE] = np.array(goal.shape, np.int32)
    leaves, shared = _leaves(left, sample), pattern.shared()
    others = [_varied(left, sample, random.normal) for _ in range(_CONFIRMATIONS)]
    searches = [(1, _WIDE), (2, _BASIC + _FUSED)]
    if left.size > 3 or (left.size == 3 and any(each.op in _SPREADING for each in left.walk())):
        searches.append((3, _BASIC[:3]))
    for size, makers in searches:
        bank = Bank(leaves, list(dict.fromkeys(_own(left) + makers)), sample)
        found = {x: x.cost(shared) for x in _equals(left, goal, bank, size, check_time)}
        for right in sorted(found, key=lambda term: (found[term], term.size)):
            gain = left.cost(shared) - found[right]
            if gain > 0 and all(_agree(left, right, each) for each in others):
                edges = [
                    _varied(left, sample, lambda size: random.choice(SPECIAL, size)) for _ in others
                ]
                judged = [Equation.judged(left, right, sample, *x) for x in zip(others, edges)]
                worst = max(judged, key=lambda each: (each.is_rounded, not each.is_exact))
                return worst._replace(saving=gain * len(pattern.occurrences))
    return None


def _equals(
    term: Term, goal: Array, bank: Bank, size: int, check_time: Callable[[], object]
) -> Iterator[Term]:
    """Those of up to `size` ops that have the value `goal`, as `term` has."""
    most = {x: list(term.walk()).count(x) + (size < 3) for x in term.leaves(VARIABLE)}
    yield from filter(None, [bank.first_with(term.dtype, goal)])
    for level in range(1, size + 1):
        grown = []
        uses = {x: range(level == size, count + 1) for x, count in most.items()}
        for pair in islice(bank.grow(uses), _MAX_TERMS):
            check_time()
            grown.append(pair)
        first = bank.first_with(term.dtype, goal)
        yield from (each for each, same in grown if same is first)


def _varied(term: Term, sample: Sample, draw: Callable[..., Array]) -> Sample:
    """With other values for the variables."""
    varied = dict(sample)
    for leaf in term.leaves(VARIABLE):
        values = 2 * draw(size=sample[leaf.name].shape)
        whole = np.nan_to_num(3 * values, posinf=9, neginf=-9).round()
        is_bool = dtypes.is_bool(leaf.dtype)
        varied[leaf.name] = (
            values if dtypes.is_float(leaf.dtype) else whole > 0 if is_bool else whole
        )
    return varied


def _agree(left: Term, right: Term, sample: Sample) -> bool:
    try:
        a, b = (value_of(side, sample, is_wide=True) for side in (left, right))
    except KernelError:
        return False
    return bool(np.allclose(a, b, rtol=1e-7, atol=1e-9, equal_nan=True))


def _own(term: Term) -> list[Maker]:
    """Its ops, with their settings; other reductions over its axes; and a reshape to its shape."""
    makers = []
    for each in (each for each in term.walk() if each.args):
        fixed = each.args[1:] if each.op in _WITH_SETTINGS else ()
        dtype = each.dtype if each.op == "tf.Cast" else ""
        makers.append(Maker(each.op, len(each.args) - len(fixed), fixed, each.attrs, dtype))
        if each.op in TRAITS["reduction"]:
            makers += (makers[-1]._replace(op=op) for op in ("tf.Mean", "tf.Sum"))
    if any(maker.fixed for maker in makers):
        makers.append(Maker("tf.Reshape", 1, (Term(ROOT_SHAPE, "i32", name=ROOT_SHAPE),)))
    return makers


def _leaves(term: Term, sample: dict[str, Array]) -> list[Term]:
    """Its own that are data, and constants that follow from those. `sample` gains their numbers."""
    settings = {arg for each in term.walk() if each.op in _WITH_SETTINGS for arg in each.args[1:]}
    leaves = [leaf for leaf in term.leaves() if leaf not in settings]
    sample.update({"1": np.ones(()), "2": np.full((), 2.0)})
    constants = [leaf for leaf in leaves if leaf.op != VARIABLE and dtypes.is_float(leaf.dtype)]
    for c in constants:
        one, two = (Term(NUMBER, c.dtype, name=name) for name in "12")
        pairs = (
            ("tf.RealDiv", (one, c)),
            ("tf.Sub", (one, c)),
            ("tf.Mul", (c, two)),
            ("tf.Neg", (c,)),
        )
        leaves += (Term(op, c.dtype, args) for op, args in pairs)
    for a, b in combinations(constants, 2):
        if a.dtype == b.dtype and not (sample[a.name].ndim and sample[b.name].ndim):
            leaves += (Term(maker.op, a.dtype, (a, b)) for maker in _BASIC)
    return leaves


def _sample(pattern: Pattern, random: np.random.Generator) -> dict[str, Array]:
    facts, is_positive = (
        pattern.facts,
        any("qrt" in op.name or "Log" in op.name for op in pattern.ops),
    )
    values = [*pattern.leaves.values(), *(op.results[0] for op in pattern.ops)]
    small = _shrunk({size for value in values for size in facts[value].type.shape or ()})
    targets = {op.operands[1]: op.results[0] for op in pattern.ops if op.name in _RESIZING}
    sample: dict[str, Array] = {}
    for leaf in pattern.term.leaves():
        fact = facts[value := pattern.leaves[leaf.name]]
        shape = [small[size] for size in facts[targets.get(value, value)].type.shape or ()]
        if value in targets:
            sample[leaf.name] = np.array(shape, np.int32)
        elif fact.constant and (leaf.op == NUMBER or not dtypes.is_float(leaf.dtype)):
            sample[leaf.name] = fact.constant.array
        elif dtypes.is_float(leaf.dtype):
            signs = 1 if is_positive or leaf.op == CONSTANT else random.choice([-1, 1], shape)
            sample[leaf.name] = np.asarray(random.uniform(0.3, 3, shape) * signs).round(2)
        else:
            sample[leaf.name] = random.integers(0, 2 if dtypes.is_bool(leaf.dtype) else 7, shape)
    return sample


def _shrunk(sizes: set[int | None]) -> dict[int | None, int]:
    """A small size for each, such that one that is a product of others still is."""
    small: dict[int | None, int] = {None: 2, 0: 0, 1: 1}
    for size in sorted(size for size in sizes if size and size > 1):
        earlier = [each for each in small if each and each > 1]
        groups = (group for count in (2, 3) for group in combinations(earlier, count))
        factors = next((group for group in groups if math.prod(group) == size), None)
        small[size] = (
            math.prod(small[each] for each in factors) if factors else 3 + len(earlier) % 3
        )
    return small
