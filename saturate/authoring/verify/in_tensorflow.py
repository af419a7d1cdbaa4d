"""Running a sample of a rule's firings in the installed TensorFlow, gradients included.

Starting a session costs more than running many instances, so they go side by side into one graph.
It is halved until the one that differs, or cannot run, is alone.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from saturate.authoring.verify.firing import CASTS, Firing, Side
from saturate.authoring.verify.instance import CONST, INPUT, Ref, Step, contents, sizes, weight
from saturate.authoring.verify.programs import steps_of, to_modules
from saturate.authoring.verify.shapes import MAX_RANK, Sizes
from saturate.authoring.verify.trials import Trials, landmarks_of
from saturate.equiv.cases import draw_array
from saturate.equiv.compare_runs import Case
from saturate.equiv.tolerance import Inconclusive, Watchdog
from saturate.errors import EngineError, SaturateError
from saturate.interpreter import first_difference
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.types import tensor
from saturate.ops import dtypes, primitives, support
from saturate.ops.facts import Fact
from saturate.ops.primitives import Array, Precision
from saturate.ops.table import BUILTIN, EffectKind
from saturate.ops.traits import tf_ops
from saturate.runtime.calls import BACKWARD, DEFAULT, FORWARD, PLAIN, Call, Setting
from saturate.runtime.compare import Comparison, compare
from saturate.runtime.noise import is_moderate
from saturate.runtime.programs import Mlir

# At an effort of 1, and beside one for each member of a family.
_FOR_VALUES = 10
_FOR_GRADIENTS = 4
_VALUE_STYLES = ("ties", "ordinary", "edge", "edge")
_GRADIENT_STYLES = ("ties", "ties", "ties", "ties", "ordinary")

_PER_GRAPH = 24
_LEAST_OPERANDS = {"tf.Assert": 2, "tf.Concat": 3, "tf.ConcatV2": 3}
"""MLIR takes fewer, and TensorFlow does not."""
_USUAL = ("f32", "i32", "i1", "complex<f32>")
_TIES = (0, 1, 6)
_ROUGHLY, _CLOSELY = 1e-3, 5e-6
_INEXACT = (Precision.SUMMED, Precision.COMPOSITE, Precision.APPROXIMATE)
_FUSED = tf_ops("BatchMatMulV2 Conv2D Conv3D DepthwiseConv2dNative MatMul")
"""The runtime merges these with a bias and an activation that follow."""


class Trial(NamedTuple):
    firing: Firing
    inputs: Sequence[Sequence[Array]]
    """For each run."""


class Disagreement(NamedTuple):
    firing: Firing
    inputs: Sequence[Array]
    difference: str


class TensorFlowCheck:
    def __init__(self, trials: Trials, effort: int) -> None:
        self.trials, self.effort = trials, effort
        self.agreed: dict[Firing, None] = {}
        self.differentiated: dict[Firing, None] = {}
        self._random = np.random.default_rng(trials.seed)

    def ask(self, firings: Sequence[Firing]) -> Disagreement | None:
        runnable = [firing for firing in firings if _is_suitable(firing)]
        smooth = [firing for firing in runnable if _has_gradients(firing)]
        for_values = varied(runnable, _FOR_VALUES * self.effort)
        for_values += varied([*filter(None, map(_in_layer, runnable))], _FOR_VALUES * self.effort)
        # Where little can be fused, Grappler and oneDNN are only switched together.
        fuses = any(not _FUSED.isdisjoint(firing.ops) for firing in runnable)
        for_gradients = varied(smooth, _FOR_GRADIENTS * self.effort)
        for chosen, styles, settings in (
            (for_values, _VALUE_STYLES, FORWARD if fuses else (PLAIN, DEFAULT)),
            (for_gradients, _GRADIENT_STYLES, BACKWARD if fuses else BACKWARD[:1]),
        ):
            trials = [trial for firing in chosen if (trial := self._trial(firing, styles)).inputs]
            for start in range(0, len(trials), _PER_GRAPH):
                if found := self._halved(trials[start : start + _PER_GRAPH], settings):
                    return found
        return None

    def ask_onednn(self, firings: Sequence[Firing]) -> Disagreement | None:
        """For ops that have no other kernel."""
        chosen = varied(list(filter(_is_suitable, firings)), _FOR_VALUES * self.effort)
        trials = [
            trial for firing in chosen if (trial := self._trial(firing, _VALUE_STYLES)).inputs
        ]
        return self._halved(trials, [Setting(False, True)]) if trials else None

    def _trial(self, firing: Firing, styles: Sequence[str]) -> Trial:
        wanted = [*styles] * self.effort if firing.inputs else styles[:1]
        drawn = (
            draw_inputs(firing, x, self._random)
            for x in wanted
            if x != "edge" or _takes_edges(firing)
        )
        return Trial(firing, [inputs for inputs in drawn if self._is_fair(firing, inputs)])

    def _is_fair(self, firing: Firing, inputs: Sequence[Array]) -> bool:
        """TensorFlow cannot see a NaN inside A, or that the result hangs on what is left open."""
        comparer, case = self.trials.comparer(firing), Case(tuple(inputs))
        try:
            a = comparer.run(comparer.a, case, None, Watchdog(math.inf, firing.assumed))
            b = comparer.run(comparer.b, case, None, Watchdog(math.inf))
        except Inconclusive as obstacle:
            is_safe = firing.elements > 0 and all(x.all() for x in inputs if x.dtype.kind in "iu")
            return is_safe and "there is no kernel" in str(obstacle)
        # Rounding that was granted, as in `x + 1000 - 1000`, can exceed what passes for noise.
        tolerance = _CLOSELY if "rounding" in firing.assumed else _ROUGHLY
        return not a.error and first_difference(a, b, tolerance) is None

    def _halved(self, trials: Sequence[Trial], settings: Sequence[Setting]) -> Disagreement | None:
        found, wants_gradients = _compared(trials, settings), settings[-1].gradients
        if not (found.mismatch or found.obstacle) and found.gradients == wants_gradients:
            record = self.differentiated if wants_gradients else self.agreed
            record |= dict.fromkeys(trial.firing for trial in trials)
            return None
        if len(trials) > 1:
            first, second = _split(trials, found.obstacle or "")
            return self._halved(first, settings) or self._halved(second, settings)
        if mismatch := found.mismatch:
            inputs = mismatch.call.arrays if mismatch.call else trials[0].inputs[0]
            return Disagreement(trials[0].firing, inputs, str(mismatch))
        return None


def draw_inputs(firing: Firing, style: str, random: np.random.Generator) -> list[Array]:
    """Gradients are ambiguous where elements equal each other, or the rule's constants."""
    landmarks = landmarks_of(firing)
    near = [x for x in landmarks if abs(x) < 100 and is_moderate(np.asarray(x))]
    ties = random.choice([*_TIES, *near, *near], 2)

    def array(dtype: str, shape: Sizes) -> Array:
        if style == "ties" and dtypes.is_float(dtype):
            return np.asarray(random.choice(ties, shape), dtypes.to_numpy(dtype))
        if style == "ordinary" and dtypes.is_float(dtype):
            values = random.uniform(0.25, 4, shape) * random.choice((1, 1, -1), shape)
            return np.asarray(values, dtypes.to_numpy(dtype))
        small = draw_array(dtype, shape, random, "small")
        if style != "edge":
            return small
        edges = draw_array(dtype, shape, random, style, firing.assumed, landmarks)
        is_floating = dtypes.is_float(dtype) or dtypes.is_complex(dtype)
        if is_floating and _is_inexact(firing):
            return np.where(np.isfinite(edges) | dtypes.is_complex(dtype), small, edges)
        return edges

    return firing.fed(array)


def _split(trials: Sequence[Trial], error: str) -> tuple[Sequence[Trial], Sequence[Trial]]:
    """Those with an op that TensorFlow's error names, and the others; or else two halves."""
    parts: tuple[list[Trial], list[Trial]] = [], []
    for trial in trials:
        parts[any(f"'{op.removeprefix('tf.')}'" in error for op in trial.firing.ops)].append(trial)
    return parts if all(parts) else (trials[: len(trials) // 2], trials[len(trials) // 2 :])


def _compared(trials: Sequence[Trial], settings: Sequence[Setting]) -> Comparison:
    runs = max(len(trial.inputs) for trial in trials)
    assumed = frozenset.intersection(*(trial.firing.assumed for trial in trials))
    if settings[-1].gradients:  # so that there is some gradient unless one is undefined
        trials = [*trials, Trial(_PASSED_ON, [[np.zeros((), np.float32)]])]
    firings = [trial.firing for trial in trials]
    a, b = (Mlir(str(module)) for module in to_modules(firings))
    calls = [
        Call(tuple(x for trial in trials for x in trial.inputs[run % len(trial.inputs)]))
        for run in range(runs)
    ]
    ops = (BUILTIN.lookup(name) for firing in firings for name in firing.ops)
    draws = any(op and op.effect is EffectKind.UNIQUE for op in ops)
    try:
        return compare(a, b, calls, assumed, is_random=draws, settings=settings)
    except EngineError:
        raise
    except SaturateError as error:
        return Comparison(obstacle=str(error).partition("\n")[0])


_SCALAR = (Fact(tensor("f32", ())),)
_INPUT, _ITSELF = (Step(INPUT, NO_ATTRS, (), _SCALAR, _SCALAR),), Side((Ref(0),), ())
_PASSED_ON = Firing(_INPUT, _INPUT, _ITSELF, _ITSELF, frozenset(), 0)


def has_kernels(firing: Firing) -> bool:
    """Whether TensorFlow has all its ops, and may be able to run the left side."""
    if not all(name.startswith("tf.") and BUILTIN.lookup(name) for name in firing.ops):
        return False
    for step in map(firing.steps.__getitem__, steps_of(firing, firing.left)):
        operands = list(map(firing.actual, step.operands))
        op = BUILTIN.lookup(step.op)
        if op and step.operands:
            if len(operands) < _LEAST_OPERANDS.get(step.op, 0):
                return False
            if support.missing_dtype(op, operands, step.actual, step.attrs):
                return False
            if support.excess_axes(step.op, operands, step.actual):
                return False
    return all(dtypes.has_numpy(contents(fact.type).dtype) for fact in firing.data)


def _is_suitable(firing: Firing) -> bool:
    """Past rank 8, which ops and gradients have kernels is haphazard."""
    rank = max(len(sizes(fact)) for step in firing.steps for fact in step.actual)
    is_steady = _is_moderate(firing) or not _is_inexact(firing)
    is_plain = rank <= MAX_RANK and not firing.is_large
    return firing.for_runtime and is_plain and is_steady and has_kernels(firing)


def _is_moderate(firing: Firing) -> bool:
    constants = (step.known[0].constant for step in firing.steps if step.op == CONST)
    return all(is_moderate(constant.array) for constant in constants if constant)


def _is_inexact(firing: Firing) -> bool:
    """Whether TensorFlow's own paths through some op may differ on huge or tiny numbers."""
    return any(
        not primitives.has_kernel(step.op)
        or primitives.precision(step.op, step.actual[0].type.dtype) in _INEXACT
        for step in firing.steps
        if step.operands and step.actual and not step.effect
    )


def _takes_edges(firing: Firing) -> bool:
    """A fused activation turns NaN into 0, and other rounding can overflow."""
    return not (firing.is_in_layer or "rounding" in firing.assumed)


def _has_gradients(firing: Firing) -> bool:
    """Narrow floats lack many kernels for them, and tell nothing new but in a cast."""
    inputs = [contents(fact.type).dtype for fact in firing.input_facts]
    results = [firing.actual(result).type.dtype for result in firing.left.results]
    is_wide = {"f16", "bf16"}.isdisjoint(firing.dtypes) or not CASTS.isdisjoint(firing.ops)
    return (
        "no_gradients" not in firing.assumed
        and all(any(map(dtypes.is_float, each)) for each in (inputs, results))
        and is_wide
        and firing.elements > 0
        and _is_moderate(firing)
    )


def _in_layer(firing: Firing) -> Firing | None:
    """With a bias and an activation after both sides, if the rule makes a new form of fused op."""
    sides = firing.left, firing.right
    old, new = (
        {(step.op, step.attrs) for step in steps if step.op in _FUSED}
        for steps in (firing.instance, firing.steps)
    )
    if old == new or len(firing.left.results) != 1 or not firing.elements:
        return None
    fact = firing.steps[firing.root].actual[firing.left.results[0].position]
    if fact.type.dtype != "f32" or len(sizes(fact)) < 2 or not _is_moderate(firing):
        return None
    bias = (Fact.of(np.full(sizes(fact)[-1], 0.37, np.float32)),)
    steps, ends = [*firing.steps, Step(CONST, NO_ATTRS, (), bias, bias)], []
    for side in sides:
        [end] = side.results
        known = (Fact(firing.steps[end.step].known[end.position].type),)
        for op, others in (("tf.BiasAdd", [Ref(len(firing.steps))]), ("tf.Relu6", [])):
            attrs = BUILTIN.with_defaults(op, NO_ATTRS)
            steps.append(Step(op, attrs, (end, *others), known, (Fact(fact.type),)))
            end = Ref(len(steps) - 1)
        ends.append(side._replace(results=(end,)))
    return replace(firing, steps=tuple(steps), left=ends[0], right=ends[1], is_in_layer=True)


def varied(firings: Sequence[Firing], count: int) -> list[Firing]:
    """One of each family member, and `count` more, each the one that shows the most that is new."""
    unseen = {x: set(_features(x)) for x in sorted(firings, key=_usual, reverse=True)}
    members = {id(x.alternatives[0]): x for x in reversed(unseen)}
    chosen = list(members.values())
    seen = set().union(*(unseen.pop(firing) for firing in chosen))
    for _ in range(min(count, len(unseen))):
        chosen.append(max(unseen, key=lambda firing: len(unseen[firing] - seen)))
        seen |= unseen.pop(chosen[-1])
    return chosen


def _usual(firing: Firing) -> tuple[object, ...]:
    """Best is of f32, with elements enough for some ties."""
    is_static = all(step.known == step.actual for step in firing.instance)
    size = min(firing.elements, 12), -weight(firing.instance)[1]
    rare = sum(
        contents(fact.type).dtype not in _USUAL for step in firing.steps for fact in step.actual
    )
    return -rare, "f32" in firing.dtypes, -firing.data_constants, is_static, size


def _features(firing: Firing) -> Iterator[Hashable]:
    """What may make TensorFlow choose another kernel, or another gradient."""
    yield firing.assumed, not firing.elements
    yield firing.data_constants, tuple(step.operands for step in firing.steps[firing.root :])
    yield tuple(step.known == step.actual for step in firing.instance if step.op == INPUT)
    for index, step in enumerate(firing.steps):
        if step.operands and step.actual:
            shapes = [sizes(firing.actual(operand)) for operand in step.operands]
            ones = zip_longest(*([n == 1 for n in x[::-1]] for x in shapes), fillvalue=True)
            dtype = step.actual[0].type.dtype
            yield "rank", len(shapes[0]), len(sizes(step.actual[0])) < len(shapes[0])
            yield from ((step.op, *each) for each in step.attrs.items())
            if index >= len(firing.instance):
                yield step.op, dtype
                yield "runs of axes that broadcast alike", len(list(groupby(ones)))
            else:
                yield dtype
