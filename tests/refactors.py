"""Everyday refactors, each a model written in two ways, and bugs that look like them."""

import zlib

import numpy as np
import tensorflow as tf

VALID, BUGS = {}, {}
ROWS, TOKENS, IMAGES = [None, 8], [None, None, 8], [None, 8, 8, 4]
IDS = tf.TensorSpec([None, None], tf.int32)


def w(*shape, name="w"):
    """A weight, which its name and shape decide."""
    random = np.random.default_rng([zlib.crc32(name.encode()), *shape])
    return (random.normal(size=shape) / np.sqrt(np.prod(shape[:-1]))).astype(np.float32)


def traced(function, inputs):
    specs = [
        x if isinstance(x, tf.TensorSpec) else tf.TensorSpec(x, name=f"x{n}")
        for n, x in enumerate(inputs)
    ]
    return tf.function(lambda *xs: function(*xs), autograph=False).get_concrete_function(*specs)


def graphs(case):
    a, b, inputs = case
    return [traced(function, inputs).graph.as_graph_def() for function in (a, b)]


def valid(name, a, b, *inputs):
    VALID[name] = a, b, inputs or [ROWS]


def bug(name, a, b, *inputs):
    BUGS[name] = a, b, inputs or [ROWS]


def conv(x, kernel, stride=1, padding="SAME", **how):
    return tf.nn.conv2d(x, kernel, stride, padding, **how)


# Attention


def heads(x, name):
    return tf.reshape(x @ w(8, 8, name=name), [tf.shape(x)[0], tf.shape(x)[1], 2, 4])


def attention(x, scale=0.5, axis=-1):
    q, k, v = (tf.transpose(heads(x, name), [0, 2, 1, 3]) for name in "qkv")
    y = tf.nn.softmax(tf.matmul(q, k, transpose_b=True) * scale, axis) @ v
    return tf.reshape(tf.transpose(y, [0, 2, 1, 3]), tf.shape(x)) @ w(8, 8, name="o")


def attention_with_head_weights(x):
    q, k, v = (tf.einsum("bte,ehd->bthd", x, w(8, 8, name=n).reshape(8, 2, 4)) for n in "qkv")
    weights = tf.nn.softmax(tf.einsum("bthd,bshd->bhts", q / 2.0, k))
    y = tf.einsum("bhts,bshd->bthd", weights, v)
    return tf.einsum("bthd,hde->bte", y, w(8, 8, name="o").reshape(2, 4, 8))


def attention_fused(x):
    fused = x @ np.concatenate([w(8, 8, name=name) for name in "qkv"], 1)
    q, k, v = tf.unstack(tf.reshape(fused, [tf.shape(x)[0], tf.shape(x)[1], 3, 2, 4]), axis=2)
    powers = tf.exp(tf.einsum("bthd,bshd->bths", q, k * 0.5))
    y = tf.einsum("bths,bshd->bthd", powers, v) / tf.reduce_sum(powers, -1, keepdims=True)
    return tf.reshape(y, tf.shape(x)) @ w(8, 8, name="o")


def attention_head_by_head(x):
    def head(at):
        q, k, v = (x @ w(8, 8, name=name)[:, at : at + 4] for name in "qkv")
        return tf.nn.softmax(q @ tf.transpose(k, [0, 2, 1]) / tf.sqrt(4.0)) @ v

    return tf.concat([head(0), head(4)], -1) @ w(8, 8, name="o")


valid("attention_with_head_weights", attention, attention_with_head_weights, TOKENS)
valid("attention_divided_last", attention, attention_fused, TOKENS)
valid("attention_head_by_head", attention, attention_head_by_head, TOKENS)
valid(
    "cross_attention",
    lambda q, k, v: tf.einsum("bts,bsd->btd", tf.nn.softmax(tf.einsum("btd,bsd->bts", q, k)), v),
    lambda q, k, v: tf.nn.softmax(tf.matmul(q, k, transpose_b=True)) @ v,
    *[TOKENS] * 3,
)
bug("attention_scale", attention, lambda x: attention(x, 8**-0.5), TOKENS)
bug("softmax_axis", attention, lambda x: attention(x, axis=-2), TOKENS)

# Normalization

GAMMA, BETA, MEAN, VARIANCE = (w(4, name="g"), w(4, name="b"), w(4, name="m"), w(4, name="v") ** 2)


def batch_norm(x, epsilon=1e-3):
    return tf.nn.batch_normalization(x, MEAN, VARIANCE + 0.5, BETA, GAMMA, epsilon)


def folded(epsilon=1e-3):
    scale = GAMMA / np.sqrt(VARIANCE + 0.5 + np.float32(epsilon))
    return scale, BETA - MEAN * scale


SCALE, SHIFT = folded()


def transposed_conv(x, kernel):
    return tf.nn.conv2d_transpose(x, kernel, [tf.shape(x)[0], 16, 16, 4], 2)


valid(
    "batch_norm_into_dense",
    lambda x: tf.nn.relu(batch_norm(x @ w(8, 4) + w(4))),
    lambda x: tf.nn.relu(x @ (w(8, 4) * SCALE) + (w(4) * SCALE + SHIFT)),
)
valid(
    "batch_norm_into_next_dense",
    lambda x: batch_norm(x) @ w(4, 6),
    lambda x: x @ (SCALE[:, None] * w(4, 6)) + SHIFT @ w(4, 6),
    [None, 4],
)
valid(
    "batch_norm_into_depthwise",
    lambda x: batch_norm(tf.nn.depthwise_conv2d(x, w(3, 3, 4, 1), [1, 2, 2, 1], "SAME")),
    lambda x: (
        tf.nn.depthwise_conv2d(x, w(3, 3, 4, 1) * SCALE[:, None], [1, 2, 2, 1], "SAME") + SHIFT
    ),
    [None, None, None, 4],
)
valid(
    "batch_norm_into_transposed",
    lambda x: batch_norm(transposed_conv(x, w(3, 3, 4, 4))),
    lambda x: transposed_conv(x, w(3, 3, 4, 4) * SCALE[:, None]) + SHIFT,
    IMAGES,
)
bug(
    "folded_with_another_epsilon",
    lambda x: batch_norm(x @ w(8, 4)),
    lambda x: x @ (w(8, 4) * folded(1e-5)[0]) + folded(1e-5)[1],
)
bug(
    "batch_norm_into_padded_conv",
    lambda x: conv(batch_norm(x), w(3, 3, 4, 2)),
    lambda x: conv(x, w(3, 3, 4, 2) * SCALE[:, None]) + SHIFT @ w(3, 3, 4, 2).sum((0, 1)),
    IMAGES,
)


def standardized(x, axes, epsilon=1e-5):
    mean, variance = tf.nn.moments(x, axes, keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + epsilon)


def standardized_in_one_pass(x, axes):
    mean = tf.reduce_mean(x, axes, keepdims=True)
    return (x - mean) / (tf.reduce_mean(x**2, axes, keepdims=True) - mean * mean + 1e-5) ** 0.5


valid(
    "variance_in_one_pass",
    lambda x: standardized(x @ w(8, 8), [2]) * w(8),
    lambda x: w(8) * standardized_in_one_pass(x @ w(8, 8), [2]),
    TOKENS,
)
valid(
    "group_norm_by_split",
    lambda x: tf.reshape(standardized(tf.reshape(x, [-1, 8, 8, 2, 2]), [1, 2, 4]), [-1, 8, 8, 4]),
    lambda x: tf.concat([standardized(part, [1, 2, 3]) for part in tf.split(x, 2, -1)], -1),
    IMAGES,
)
valid(
    "rms_norm",
    lambda x: x * tf.math.rsqrt(tf.reduce_mean(tf.square(x), -1, keepdims=True) + 1e-6) * w(8),
    lambda x: w(8) * x / tf.sqrt(tf.einsum("bi,bi->b", x, x)[:, None] / 8 + 1e-6),
)
valid(
    "unit_length",
    lambda x: tf.math.l2_normalize(x, -1),
    lambda x: x / tf.sqrt(tf.maximum(tf.reduce_sum(x * x, -1, keepdims=True), 1e-12)),
)
bug("small_epsilon", lambda x: standardized(x, [1], 1e-12), lambda x: standardized(x, [1], 1e-9))
bug(
    "epsilon_outside_the_root",
    lambda x: standardized(x, [1]),
    lambda x: (x - tf.reduce_mean(x, 1, True)) / (tf.math.reduce_std(x, 1, True) + 1e-5),
)

# Convolutions and products


def dilated(kernel):
    spread = np.zeros((5, 5, *kernel.shape[2:]), np.float32)
    spread[::2, ::2] = kernel
    return spread


def merged_branches():
    kernel = w(3, 3, 4, 4)
    kernel[1, 1] += w(1, 1, 4, 4)[0, 0] + np.eye(4, dtype=np.float32)
    return kernel


def patches(x):
    blocks = tf.transpose(tf.reshape(x, [-1, 2, 4, 2, 4, 4]), [0, 1, 3, 2, 4, 5])
    return tf.reshape(blocks, [-1, 4, 64])


valid(
    "explicit_padding",
    lambda x: conv(x, w(3, 3, 4, 2), 2),
    lambda x: conv(tf.pad(x, [[0, 0], [0, 1], [0, 1], [0, 0]]), w(3, 3, 4, 2), 2, "VALID"),
    IMAGES,
)
valid(
    "dilation_as_zeros",
    lambda x: conv(x, w(3, 3, 4, 2), dilations=2),
    lambda x: conv(x, dilated(w(3, 3, 4, 2))),
    IMAGES,
)
valid(
    "merged_branches",
    lambda x: tf.nn.relu(conv(x, w(3, 3, 4, 4)) + conv(x, w(1, 1, 4, 4)) + x),
    lambda x: tf.nn.relu(conv(x, merged_branches())),
    [None, None, None, 4],
)
valid(
    "patch_embedding",
    lambda x: tf.reshape(conv(x, w(4, 4, 4, 6), 4, "VALID"), [-1, 4, 6]),
    lambda x: patches(x) @ w(4, 4, 4, 6).reshape(64, 6),
    IMAGES,
)
valid(
    "separable_as_full",
    lambda x: tf.nn.separable_conv2d(x, w(3, 3, 4, 1), w(1, 1, 4, 6), [1] * 4, "SAME"),
    lambda x: conv(x, w(3, 3, 4, 1) * w(1, 1, 4, 6)),
    IMAGES,
)
valid(
    "conv1d_as_shifts",
    lambda x: tf.nn.conv1d(x, w(2, 8, 3), 1, "VALID"),
    lambda x: x[:, :-1] @ w(2, 8, 3)[0] + x[:, 1:] @ w(2, 8, 3)[1],
    [None, 6, 8],
)
valid(
    "transposed_as_pixel_shuffle",
    lambda x: transposed_conv(x, w(2, 2, 4, 4)),
    lambda x: tf.nn.depth_to_space(x @ w(2, 2, 4, 4).reshape(16, 4).T, 2),
    IMAGES,
)
valid(
    "pooling_as_mean",
    lambda x: tf.nn.avg_pool2d(x, 2, 2, "VALID") + tf.nn.max_pool2d(x, 2, 2, "VALID"),
    lambda x: sum(
        f(tf.reshape(x, [-1, 4, 2, 4, 2, 4]), [2, 4]) for f in (tf.reduce_max, tf.reduce_mean)
    ),
    IMAGES,
)
valid(
    "mean_over_time",
    lambda x: tf.reduce_mean(x @ w(8, 3), 1),
    lambda x: tf.reduce_sum(x, 1) / tf.cast(tf.shape(x)[1], tf.float32) @ w(8, 3),
    TOKENS,
)
valid(
    "product_of_a_concatenation",
    lambda x, h: tf.tanh(tf.concat([x, h], 1) @ w(16, 4)),
    lambda x, h: tf.tanh(x @ w(16, 4)[:8] + h @ w(16, 4)[8:]),
    ROWS,
    ROWS,
)
valid(
    "merged_low_rank_update",
    lambda x: x @ w(8, 8) + 0.5 * (x @ w(8, 2) @ w(2, 8)),
    lambda x: x @ (w(8, 8) + 0.5 * w(8, 2) @ w(2, 8)),
)
valid(
    "squared_distances",
    lambda x: tf.reduce_sum(tf.square(x[:, None] - w(5, 8)), -1),
    lambda x: tf.reduce_sum(x * x, 1, True) - 2 * x @ w(5, 8).T + (w(5, 8) ** 2).sum(1),
)
valid(
    "embedding_as_product",
    lambda ids: tf.gather(w(10, 4), ids) * 2.0,
    lambda ids: tf.one_hot(ids, 10) @ (2 * w(10, 4)),
    IDS,
)
valid(
    "channel_shuffle",
    lambda x: tf.reshape(tf.transpose(tf.reshape(x, [-1, 2, 4]), [0, 2, 1]), [-1, 8]),
    lambda x: tf.gather(x, [0, 4, 1, 5, 2, 6, 3, 7], axis=1),
)
bug(
    "padding_on_the_other_side",
    lambda x: conv(x, w(3, 3, 4, 2), 2),
    lambda x: conv(tf.pad(x, [[0, 0], [1, 0], [1, 0], [0, 0]]), w(3, 3, 4, 2), 2, "VALID"),
    IMAGES,
)
bug(
    "reshape_for_transpose",
    lambda x: tf.transpose(x, [0, 3, 1, 2]),
    lambda x: tf.reshape(x, [-1, 4, 8, 8]),
    IMAGES,
)

# Activations


def dense(x):
    return x @ w(8, 8) + w(8)


def activation(name, a, b, table=valid):
    table(name, lambda x: a(dense(x)) @ w(8, 3), lambda x: b(dense(x)) @ w(8, 3))


def log_softmax(x):
    return x - tf.reduce_logsumexp(x, -1, keepdims=True)


def rough_gelu(x):
    return x * tf.sigmoid(1.5957691216057308 * x * (1 + 0.044715 * x * x))


activation("log_softmax", tf.nn.log_softmax, log_softmax)
activation("log_of_softmax", tf.nn.log_softmax, lambda x: tf.math.log(tf.nn.softmax(x)))
activation("swish_by_exp", tf.nn.silu, lambda x: x * tf.exp(x) / (1 + tf.exp(x)))
activation("tanh_by_exp", tf.tanh, lambda x: (tf.exp(x) - tf.exp(-x)) / (tf.exp(x) + tf.exp(-x)))
activation("rough_gelu_by_sigmoid", lambda x: tf.nn.gelu(x, approximate=True), rough_gelu)
activation("leaky_relu", lambda x: tf.nn.leaky_relu(x, 0.1), lambda x: tf.maximum(x, 0.1 * x))
activation("relu6_as_clip", tf.nn.relu6, lambda x: tf.clip_by_value(x, 0, 6))
activation(
    "hard_swish",
    lambda x: x * tf.nn.relu6(x + 3) / 6,
    lambda x: x * tf.clip_by_value(x / 6 + 0.5, 0, 1),
)
activation("softplus", tf.nn.softplus, lambda x: tf.math.log(1 + tf.exp(x)))
activation("mask_as_where", lambda x: x * tf.cast(x < 1, x.dtype), lambda x: tf.where(x < 1, x, 0))
activation("relu6_as_relu", tf.nn.relu6, tf.nn.relu, bug)
activation("quick_gelu", tf.nn.gelu, lambda x: x * tf.sigmoid(1.702 * x), bug)
activation("root_of_a_square", lambda x: x, lambda x: tf.sqrt(x * x), bug)
activation("square_of_a_root", lambda x: x, lambda x: tf.sqrt(x) ** 2, bug)

# Recurrence


def gates_together(x, h):
    update, reset = tf.split(tf.sigmoid(x @ w(8, 8) + h @ w(4, 8)), 2, -1)
    return update * h + (1 - update) * tf.tanh(x @ w(8, 4) + (reset * h) @ w(4, 4))


def gates_apart(x, h):
    update, reset = (
        tf.sigmoid(x @ w(8, 8)[:, n : n + 4] + h @ w(4, 8)[:, n : n + 4]) for n in (0, 4)
    )
    candidate = tf.tanh(tf.concat([x, h * reset], 1) @ np.concatenate([w(8, 4), w(4, 4)]))
    return candidate + update * (h - candidate)


def scanned(cell, x):
    start = tf.zeros([tf.shape(x)[0], 4])
    return tf.scan(lambda h, row: cell(row, h), tf.transpose(x, [1, 0, 2]), start)


def unrolled(cell, x, order=1):
    states = [tf.zeros([tf.shape(x)[0], 4])]
    for row in tf.unstack(x, axis=1)[::order]:
        states.append(cell(row, states[-1]))
    return tf.stack(states[1:])


def branch(x, then, otherwise):
    return tf.cond(tf.reduce_mean(x) >= 0, lambda: then(x), lambda: otherwise(x))


valid(
    "gates_apart",
    lambda x: scanned(gates_together, x),
    lambda x: scanned(gates_apart, x),
    TOKENS,
)
valid(
    "unrolled_scan",
    lambda x: scanned(gates_together, x),
    lambda x: unrolled(gates_together, x),
    [None, 5, 8],
)
valid(
    "branches_swapped",
    lambda x: branch(x, tf.nn.relu, dense),
    lambda x: tf.where(
        tf.reduce_sum(x) / tf.cast(tf.size(x), x.dtype) < 0, dense(x), tf.nn.relu(x)
    ),
)
bug(
    "unrolled_backwards",
    lambda x: scanned(gates_together, x),
    lambda x: unrolled(gates_together, x, -1),
    [None, 5, 8],
)


def exponential_unit(x, scale=1.0):
    return tf.where(x > 0, x, scale * (tf.exp(x) - 1))


def squashed_after(x, otherwise=3.0):
    return tf.tanh(tf.cond(tf.reduce_sum(x) > 0, lambda: x + 1, lambda: x * otherwise))


def squashed_within(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.tanh(x + 1), lambda: tf.tanh(x * 3))


activation("elu", tf.nn.elu, exponential_unit)
activation(
    "selu", tf.nn.selu, lambda x: 1.0507009873554805 * exponential_unit(x, 1.673263242354377)
)
activation("elu_scaled", tf.nn.elu, lambda x: exponential_unit(x, 1.01), bug)
valid("tail_of_both_branches", squashed_within, squashed_after)
bug("tail_of_another_branch", squashed_within, lambda x: squashed_after(x, 2.0))
valid("cumsum", lambda x: tf.cumsum(x, 1), lambda x: x @ np.triu(np.ones((8, 8), np.float32)))
valid(
    "cross_entropy",
    lambda x: tf.nn.softmax_cross_entropy_with_logits(x[:, 4:], x[:, :4]),
    lambda x: -tf.reduce_sum(x[:, 4:] * tf.nn.log_softmax(x[:, :4]), -1),
)
