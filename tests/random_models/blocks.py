"""Blocks of steps, with effects, control flow, calls and gradients. They have no races."""

import numpy as np
import tensorflow as tf

from tests.random_models.scope import Scope, Value
from tests.random_models.steps import STEPS

v1 = tf.compat.v1
_DEEPEST = 3
CARRIED = (2, 3)
"""The shape of variables, and of what branches, loops and calls pass on."""


class State:
    """A program's variables and tables. Make it outside of any function."""

    def __init__(self, random, kind):
        self.is_graph, self.is_saved = not tf.executing_eagerly(), kind == "SavedModel"
        has_refs = self.is_graph and random.random() < 0.35
        self._initial = random.uniform(-1, 1, (3, *CARRIED)).astype(np.float32)
        self.variables = [tf.Variable(x, name=f"v{i}") for i, x in enumerate(self._initial)]
        self.refs = [v1.Variable(self._initial[0], use_resource=False)] if has_refs else []
        self.static, self.mutable = None, None
        if random.random() < 0.3:
            entries = tf.lookup.KeyValueTensorInitializer([0, 1], [0.5, -0.75])
            self.static = tf.lookup.StaticHashTable(entries, 0.25)
            self.mutable = tf.lookup.experimental.MutableHashTable(tf.int32, tf.float32, 0.125)

    def reset(self):
        for variable, value in zip(self.variables, self._initial):
            variable.assign(value)
        if self.mutable is not None:
            self.mutable.remove(tf.constant([0, 1]))


def fill(s, ops):
    """Add about that many ops to the scope."""
    graph = v1.get_default_graph()
    start = graph.version + s.nested_ops
    while (left := ops - (graph.version + s.nested_ops - start)) > 0:
        if s.level < _DEEPEST and left > 15 and s.chance(0.2):
            nest = s.choice(*(_cond, _loop, _call) * 2, _case, _gradient, _diamond, _sequence)
            nest(s, s.choice(4, 10, 25, left // 3))
        elif s.state and s.chance(0.25):
            s.choice(_read, _read, _write, _write, _ref, _table, _draw, _check)(s)
        else:
            x = s.pick()
            made = s.choice(*STEPS)(s, x)
            s.keep(*(made if isinstance(made, tuple) else (made, None)), x.depth + 1)


def _carried(s):
    return s.shaped(*CARRIED)


def _slowly(x):
    """So that whatever has lost its order with `x` overtakes it."""
    m = tf.fill([160, 160], tf.stop_gradient(tf.sigmoid(x[0, 0])) / 160)
    return x * tf.sign((m @ m @ m)[0, 0] + 1)


def _read(s):
    with s.in_order():
        value = s.choice(*s.state.variables).read_value()
    s.done(value)
    s.keep(value)


def _write(s):
    variable, value = s.choice(*s.state.variables), tf.tanh(_carried(s))
    for _ in range(s.choice(1, 1, 2)):
        write = s.choice(variable.assign, variable.assign_add, variable.assign_sub)
        value = _slowly(value) if s.chance(0.3) else value / 2
        with s.in_order():
            s.done(write(value, read_value=False))
    if s.chance(0.6):
        with s.in_order():
            s.done(read := variable.read_value())
        s.keep(read)


def _ref(s):
    if not s.state.refs or s.level:
        return
    ref, update = s.state.refs[0]._ref(), tf.tanh(_carried(s))
    forward = s.choice(  # these kernels pass on their operand's buffer
        *(tf.identity, lambda z: tf.reshape(z, [6]), lambda z: tf.stack([z])),
        *(lambda z: tf.reduce_sum(z, []), lambda z: tf.pad(z, [[0, 0], [0, 0]])),
    )
    with s.in_order():
        s.done(old := forward(ref) * s.choice(1.0, 0.5))
    with s.in_order():
        s.done(s.choice(v1.assign, v1.assign_add)(ref, update))
    with s.in_order():
        s.keep(tf.identity(old))


def _table(s):
    if s.state.static is None:
        return
    key, value = tf.cast(s.predicate(), tf.int32), tf.tanh(s.shaped())
    if s.chance(0.5):
        with s.in_order():
            s.done(s.state.mutable.insert(key, tf.stop_gradient(value)))
    with s.in_order():
        s.done(found := s.state.mutable.lookup(s.choice(key, tf.constant(1))))
    s.keep(tf.reshape(found, []) + s.state.static.lookup(key) * value)


def _draw(s):
    if not s.level:  # the calls of a function share a stream or not, as TensorFlow inlines it
        draw = tf.raw_ops.RandomUniform(
            shape=CARRIED, dtype=tf.float32, seed=1 + s.below(9), seed2=7
        )
        s.keep(tf.cast(tf.shape(draw), tf.float32))
        s.keep(draw)


def _check(s):
    holds = s.choice(tf.constant(True), tf.size(s.pick().tensor) > 0)
    with s.in_order():
        s.done(tf.raw_ops.Assert(condition=holds, data=[holds]))


def _body(s, ops, given=(), is_pure=False):
    """Two tensors. Every effect precedes the first, and the second may depend on little."""
    values = [*(s.values[-2:] if s.chance(0.6) else ()), *(Value(x, CARRIED) for x in given)]
    inner = Scope(s.random, values or s.values[-2:], None if is_pure else s.state, s.level + 1)
    graph, inner.predicates = v1.get_default_graph(), list(s.predicates)
    before = graph.version
    fill(inner, ops)
    parts = [
        x if x.shape == CARRIED else tf.reduce_mean(x) * inner.array(*CARRIED)
        for x in inner.leftovers()
    ]
    total = tf.sin(tf.add_n(parts))
    with inner.in_order():
        first = tf.identity(total)
    second = s.choice(lambda x: x, lambda x: x * 0.5)(given[-1]) if given else _carried(inner)
    s.nested_ops += inner.nested_ops + (graph.version - before) * (graph is not s.graph)
    return first, second


def _finish(s, results):
    s.done(results[0])
    for result in s.choice(results, results[::-1]):
        s.keep(tf.reshape(result, CARRIED) if result.shape != CARRIED else result)
    if s.state and s.chance(0.3):
        with s.in_order():
            s.done(s.choice(*s.state.variables).assign(results[1], read_value=False))


def _operands(s):
    if s.state and s.chance(0.4):
        _write(s)
        _read(s)
    s.fence()
    return _carried(s), s.shaped(*CARRIED, source=s.choice(*s.values))


def _cond(s, ops):
    predicate, given = s.predicate(), _operands(s)
    with s.in_order():
        results = tf.cond(predicate, *[lambda: _body(s, ops // 2, given)] * 2)
    _finish(s, results)


def _case(s, ops):
    index, given = tf.cast(s.predicate(), tf.int32) * s.choice(1, 2, 5), _operands(s)
    with s.in_order():
        results = tf.switch_case(index, [lambda: _body(s, ops // 3, given)] * 3)
    _finish(s, results)


def _loop(s, ops):
    count, given = s.choice(0, 1, 2, 3, tf.cast(s.predicate(), tf.int32) + 1), _operands(s)
    is_pure = s.chance(0.4)

    def body(i, *carried):
        # In a graph, the effects of one iteration wait for those of the last.
        with tf.control_dependencies([] if is_pure else [carried[0]]):
            results = _body(s, ops, carried, is_pure)
        return i + 1, *(tf.reshape(x, CARRIED) for x in results)

    with s.in_order():
        given = tf.identity(given[0]), given[1]
        results = tf.while_loop(lambda i, *_: i < count, body, (0, *given))[1:]
    _finish(s, results)


def _diamond(s, ops):
    """Branches so short that the rules for conds match them."""
    x, y = _carried(s), _carried(s)
    ways = (lambda: x, lambda: y, lambda: -x, lambda: x + y, lambda: tf.exp(x), lambda: tf.exp(y))
    ways += (lambda: x * 2, lambda: tf.math.log1p(x * x), lambda: tf.zeros(CARRIED))
    s.keep(tf.cond(s.predicate(), s.choice(*ways), s.choice(*ways)), CARRIED)


def _sequence(s, ops):
    """Loops on TensorArrays, and variables that are invariant, twins or unused."""
    rows, weight = s.shaped(3, *CARRIED), tf.tanh(_carried(s))

    def step(state, row):
        return _body(s, min(ops, 10), (state, row * tf.cos(weight)), is_pure=True)[0]

    def body(i, twin, fixed, unused, state):
        return i + 1, twin + 1, fixed, unused * state, step(state, rows[twin] + fixed * weight)

    match s.below(3):
        case 0:
            result = tf.scan(step, rows, weight)
        case 1:
            result = tf.map_fn(lambda row: step(weight, row), rows)
        case _:
            count, first = s.choice(0, 1, 3), (0, 0, weight, weight, rows[0])
            result = tf.stack(tf.while_loop(lambda i, *_: i < count, body, first)[2::2])
    s.keep(tf.reduce_mean(result, 0), CARRIED)


def _call(s, ops):
    given, is_pure = _operands(s), s.chance(0.4) or bool(s.state and s.state.refs)
    function = tf.function(lambda *xs: _body(s, ops, xs, is_pure), autograph=False)
    function = function.get_concrete_function(*[tf.TensorSpec(CARRIED)] * 2)
    for _ in range(s.choice(1, 1, 2)):
        with s.in_order():
            given = function(*given)
        if not is_pure:
            s.done(given[0])
            s.fence()
    if is_pure:
        with s.in_order():
            given = tf.identity(given[0]), given[1]
    _finish(s, given)


def _gradient(s, ops):
    if s.level:
        return
    x = tf.identity(_carried(s))
    inner = Scope(s.random, [Value(x, CARRIED)], None, _DEEPEST - 1)
    fill(inner, min(ops, 25))
    [gradient] = tf.gradients([tf.sin(y) for y in inner.leftovers()], [x])
    if gradient is not None:
        s.keep(tf.stop_gradient(tf.tanh(tf.convert_to_tensor(gradient))), CARRIED)
