"""Steps without effects, most of them patterns that rules look for, or near misses.

Each takes the scope and a value, and gives a float32 tensor, or that and its shape at run time.
"""

import numpy as np
import tensorflow as tf

from tests.random_models.scope import Value

raw = tf.raw_ops
STEPS = []


def step(weight=1):
    def register(function):
        STEPS.extend([function] * weight)
        return function

    return register


def _float(x):
    return tf.cast(x, tf.float32)


def _unary(s):
    return s.choice(
        *(tf.negative, tf.abs, tf.square, tf.sin, tf.cos, tf.tanh, tf.sigmoid, tf.nn.relu),
        *(tf.nn.relu6, tf.nn.softplus, tf.nn.elu, tf.nn.leaky_relu, tf.identity, tf.stop_gradient),
    )


def _binary(s):
    return s.choice(
        *(tf.add, tf.subtract, tf.multiply, tf.maximum, tf.minimum, tf.math.squared_difference),
        lambda a, b: _float(s.choice(tf.less, tf.greater_equal)(a, b)),
    )


@step(4)
def elementwise(s, x):
    if s.chance(0.5):
        return _unary(s)(x.tensor), x.shape
    other = s.like(x) if s.chance(0.5) else s.array(*s.smaller(x.shape))
    return _binary(s)(*s.choice((x.tensor, other), (other, x.tensor))), x.shape


@step(5)
def algebra(s, value):
    x, y, k = value.tensor, s.like(value), s.array(*s.smaller(value.shape))

    def c(number):
        return s.splat(number, value.shape)

    def positive():
        return tf.abs(x) + 0.5

    return s.choice(
        *(lambda: x * c(1.0), lambda: x + c(0.0), lambda: x + c(-0.0), lambda: x - c(0.0)),
        *(lambda: x / c(1.0), lambda: x * c(-1.0), lambda: c(0.0) - x, lambda: x * c(0.0)),
        *(lambda: x - x, lambda: x * x, lambda: tf.negative(-x), lambda: x + (-y)),
        *(lambda: -(x - y), lambda: -x * y, lambda: -(x * k), lambda: -x * (y * k)),
        *(lambda: tf.abs(-x), lambda: tf.square(tf.abs(x)), lambda: tf.square(x - y)),
        *(lambda: x ** c(2.0), lambda: positive() ** c(s.choice(0.0, 1.0, 0.5, -0.5))),
        *(lambda: c(1.0) / positive(), lambda: y * tf.math.reciprocal(positive())),
        *(lambda: x / c(s.choice(2.0, 3.0, 0.25)), lambda: tf.math.divide_no_nan(x, c(2.0))),
        *(lambda: tf.math.multiply_no_nan(x, c(s.choice(0.0, 2.0))), lambda: raw.Add(x=x, y=y)),
        *(lambda: tf.add_n([x, y]), lambda: tf.add_n([x, tf.zeros(value.shape), y])),
        *(lambda: (x + k) + 0.75, lambda: (x * k) * 1.5, lambda: (x + k) * 0.5),
        *(lambda: x * k + y * k, lambda: (x + y) - y, lambda: x + y + k),
        *(lambda: tf.sqrt(tf.square(positive())), lambda: 1 / tf.sqrt(positive())),
        *(lambda: tf.math.log(positive() + c(1.0)), lambda: tf.exp(tf.tanh(x)) - c(1.0)),
        *(lambda: tf.exp(tf.math.log(positive())), lambda: tf.identity_n([x, y])[s.below(2)]),
        *(lambda: x * (tf.constant(1e-30) * 1e-10 * 1e38), lambda: x * tf.exp(tf.constant(k))),
    )(), value.shape


@step(4)
def selection(s, value):
    x, y = value.tensor, s.like(value)
    if s.chance(0.6):  # exact zeros that have a gradient, so that there are ties
        x -= tf.stop_gradient(tf.nn.relu(x))
    zero, six = s.splat(0.0, value.shape), s.splat(6.0, value.shape)
    compare = s.choice(tf.less, tf.less_equal, tf.greater, tf.equal, tf.not_equal)
    where = s.choice(tf.where, tf.compat.v1.where)
    return s.choice(
        *(
            lambda: tf.maximum(x, zero),
            lambda: tf.maximum(x, x),
            lambda: tf.nn.relu6(tf.nn.relu(x)),
        ),
        *(lambda: tf.minimum(tf.nn.relu(x * 4), six), lambda: tf.nn.relu(tf.minimum(x * 4, six))),
        *(lambda: tf.clip_by_value(x, 0.0, 6.0), lambda: tf.maximum(tf.minimum(x, 1.0), -1.0)),
        *(lambda: tf.maximum(x, 0.0), lambda: tf.minimum(x, zero) + tf.minimum(zero, x) * 2),
        *(lambda: where(~compare(x, y), x, y), lambda: where(compare(x, y), x, x)),
        *(lambda: where(compare(x, x), x, y), lambda: tf.where(compare(x, y), 1.0, 0.0)),
        lambda: where(compare(x, y) & tf.constant(s.chance(0.5)), x, y),
        lambda: tf.nn.leaky_relu(x, 1.0),
    )(), value.shape


@step(2)
def casts(s, x):
    if s.chance(0.5):
        dtype = s.choice(tf.float64, tf.float16, tf.bfloat16, tf.float32)
        inner = s.choice(tf.identity, tf.negative, tf.abs)
        return _float(inner(tf.cast(x.tensor, dtype))), x.shape
    n = tf.cast(tf.where(x.tensor > 0.3, 200, -3), s.choice(tf.int32, tf.int64))
    result = s.choice(
        *(lambda: n // 7 * 7 + n % 7, lambda: n * 0 + n, lambda: (n + 3) + 4, lambda: n // 1),
        *(lambda: tf.cast(tf.cast(n, tf.int8), n.dtype), lambda: tf.maximum(n, 0), lambda: n - n),
    )()
    return _float(result) / 64, x.shape


def _factors(s, size):
    """A random shape with that many elements."""
    shape = [1] * s.choice(1, 2, 2, 3, 4, 6, 8)
    for prime in (2, 3, 5, 7):
        while size % prime == 0:
            size //= prime
            shape[s.below(len(shape))] *= prime
    shape[0] *= size
    return shape


@step(4)
def reshape(s, x):
    shape, axis = _factors(s, x.size), s.below(x.rank + 1)
    expanded = (*x.shape[:axis], 1, *x.shape[axis:])
    return s.choice(
        lambda: (tf.reshape(x.tensor, shape), shape),
        lambda: (tf.reshape(x.tensor, [-1, *shape[1:]]), shape),
        lambda: (tf.reshape(x.tensor, tf.shape(x.tensor)), x.shape),
        lambda: (tf.expand_dims(x.tensor, axis), expanded),
        lambda: (tf.stack([x.tensor], axis), expanded),
        lambda: (tf.squeeze(tf.expand_dims(x.tensor, axis), [axis]), x.shape),
        lambda: (tf.ensure_shape(x.tensor, x.shape), x.shape),
        lambda: (x.tensor + tf.fill(tf.shape(x.tensor), s.choice(0.0, 1.0)), x.shape),
        lambda: _binary(s)(tf.reshape(x.tensor, shape), tf.reshape(s.like(x), shape)),
    )()


@step(4)
def transpose(s, x):
    order = s.permutation(x.rank)
    shape, turned = [x.shape[i] for i in order], tf.transpose(x.tensor, order)
    small = s.shaped(*(1 if s.chance(0.5) else size for size in x.shape), source=x)
    return s.choice(
        lambda: (turned, shape),
        lambda: (_binary(s)(turned, tf.transpose(s.choice(s.like(x), small), order)), shape),
        lambda: (_float(turned == tf.transpose(s.like(x), order)), shape),
        lambda: (tf.transpose(turned + s.array(*s.smaller(shape)), np.argsort(order)), x.shape),
        lambda: (tf.transpose(_unary(s)(turned), np.argsort(order)), x.shape),
    )()


@step(2)
def broadcast(s, x):
    if s.chance(0.4):
        shape = [2] * s.choice(5, 6, 7)
        x = Value(s.shaped(*shape, source=x), tuple(shape))
    stripes = s.below(2)
    shape = [1 if (i + stripes) % 2 or s.chance(0.1) else n for i, n in enumerate(x.shape)]
    small, counts = s.shaped(*shape), [n // m for n, m in zip(x.shape, shape)]
    if x.rank > 5 or s.chance(0.5):  # BroadcastTo has no kernel for more groups of axes
        return _binary(s)(tf.tile(small, tf.constant(counts, tf.int32)), x.tensor), x.shape
    return _binary(s)(_unary(s)(tf.broadcast_to(small, x.shape)), x.tensor), x.shape


@step(3)
def reduction(s, x):
    reduce = s.choice(tf.reduce_sum, tf.reduce_max, tf.reduce_min, tf.reduce_mean)
    tensor, shape, keep = x.tensor, x.shape, s.chance(0.4)
    for _ in range(s.choice(1, 2)):
        axes = s.permutation(len(shape))[: s.choice(0, 1, 1, 2)]
        tensor = reduce(tensor, [a - len(shape) * s.below(2) for a in axes], keep)
        shape = [1 if i in axes else n for i, n in enumerate(shape) if keep or i not in axes]
    return tensor / s.choice(1.0, 2.0, 3.0), shape


@step(4)
def slices(s, value):
    if not 0 < value.rank < 6:
        value = Value(s.shaped(2, 3, 2, source=value), (2, 3, 2))
    x, y, axis = value.tensor, s.like(value), s.below(value.rank)
    n, f = value.shape[axis], _unary(s)
    widths = [[s.below(2), s.below(2) * (i == axis)] for i in range(value.rank)]
    return s.choice(
        lambda: tf.concat([f(x), f(y)], axis),
        lambda: tf.concat([tf.concat([x, y], axis), x], axis),
        lambda: tf.concat([x * 2.0, y * 2.0], axis),
        lambda: (tf.concat(tf.split(x, n, axis), axis), value.shape),
        lambda: (tf.split(tf.concat([x, y], axis), 2, axis)[s.below(2)], value.shape),
        lambda: tf.stack([f(t) for t in tf.unstack(x, n, axis)[:4]], s.choice(axis, 0)),
        lambda: (tf.unstack(tf.stack([x, y], axis), axis=axis)[1], value.shape),
        lambda: (tf.stack([x, y])[s.choice(0, 1, -1)], value.shape),
        lambda: s.choice(x[...], x[::-1], x[None], x[0], x[-1:]),
        lambda: tf.slice(
            tf.slice(x, [0] * value.rank, value.shape), [0] * value.rank, [1] * value.rank
        ),
        lambda: tf.pad(tf.pad(x, widths), s.choice(widths, [[0, 0]] * value.rank)),
        lambda: (tf.reverse(tf.reverse(x, [axis]), [s.below(value.rank)]), value.shape),
        lambda: (tf.math.log(tf.nn.softmax(tf.tanh(x))), value.shape),
        lambda: _float(tf.cast(tf.argmax(tf.cast(x > 0.2, tf.int32), axis), tf.int32)),
        lambda: (tf.cumsum(x, axis) / n, value.shape),
    )()


def _activated(s, y):
    channels = y.shape[-1]
    bias = s.choice(
        lambda: tf.nn.bias_add(y, s.array(channels)),
        lambda: y + s.array(*s.choice([channels], [1, channels], [])),
        lambda: y + tf.broadcast_to(s.array(1, channels), y.shape),
        lambda: y * s.array(channels) + s.array(channels),
        lambda: y,
    )()
    clip = s.choice(lambda z: tf.maximum(z, 0.0), lambda z: tf.clip_by_value(z, 0.0, 6.0))
    return s.choice(tf.nn.relu, tf.nn.relu6, tf.nn.gelu, tf.identity, clip, clip)(bias)


@step(3)
def product(s, x):
    m, k, n = (s.choice(1, 2, 3, 4) for _ in range(3))

    def weights(*shape):
        return s.shaped(*shape) if s.chance(0.3) else tf.constant(s.array(*shape) / 2)

    def given(*shape):
        return s.shaped(*shape, source=x)

    def parallel(a):
        return s.choice(tf.add, tf.multiply)(a @ weights(k, n), a @ weights(k, n))

    return _activated(
        s,
        s.choice(
            lambda: given(m, k) @ weights(k, n),
            lambda: tf.transpose(given(k, m)) @ tf.transpose(weights(n, k)),
            lambda: tf.transpose(weights(n, k) @ given(k, m)),
            lambda: given(m, k) @ weights(k, n) @ weights(n, 2),
            lambda: parallel(given(m, k)),
            lambda: tf.transpose(given(2, k, m), [0, 2, 1]) @ weights(2, k, n),
            lambda: tf.transpose(given(2, m, k) @ weights(2, k, n), s.permutation(3)),
            lambda: tf.reshape(tf.reshape(given(2, m, k), [-1, k]) @ weights(k, n), [2, m, n]),
            lambda: tf.einsum(
                "abc,cd->abd", tf.transpose(given(m, 2, k), [1, 0, 2]), weights(k, n)
            ),
            lambda: tf.reduce_sum(tf.einsum("abc,adc->abd", given(2, m, k), weights(2, n, k)), 0),
        )(),
    )


@step(2)
def convolution(s, x):
    channels, stride = s.choice(1, 2, 4), s.choice(1, 2)
    image = s.shaped(1, 4, 4, channels, source=x)
    if s.chance(0.6):
        image = tf.pad(image, [[0, 0], [s.below(2), 1], [s.below(2), 1], [0, 0]])
    convolve = s.choice(tf.nn.conv2d, tf.nn.depthwise_conv2d)
    weights = s.array(3, 3, channels, s.choice(1, 2)) / 4
    y = convolve(image, weights, [1, stride, stride, 1], s.choice("VALID", "VALID", "SAME"))
    mean, variance, scale, offset = (np.abs(s.array(y.shape[-1])) for _ in range(4))
    return _activated(
        s,
        s.choice(
            lambda: y,
            lambda: tf.nn.batch_normalization(y, mean, variance, offset, scale, 1e-3),
            lambda: tf.compat.v1.nn.fused_batch_norm(
                y, scale, offset, mean, variance, is_training=False
            )[0],
        )(),
    )


@tf.custom_gradient
def _doubled(x):
    y = tf.sin(x)
    return y, lambda dy: 2 * dy * y


@step()
def own_gradient(s, x):
    def overridden(t):
        with tf.compat.v1.get_default_graph().gradient_override_map({"Mul": "AddV2"}):
            return t * s.choice(1.0, 2.0)

    can_override = s.state and not s.state.is_saved  # TensorFlow cannot save an override
    return s.choice(_doubled, overridden if can_override else tf.nn.silu)(x.tensor), x.shape


@step()
def in_place(s, x):
    """A product as the copy is rare, since a program that has one is left as it is."""
    row = s.shaped(2, 3, source=x)
    if s.level:
        return row
    copy = tf.stop_gradient(row) * 1.0 if s.chance(0.05) else raw.DeepCopy(x=tf.stop_gradient(row))
    written = raw.InplaceAdd(x=copy, i=[s.below(2)], v=s.array(1, 3))
    return row + tf.stop_gradient(written)
