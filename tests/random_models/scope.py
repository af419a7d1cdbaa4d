"""The values that a graph, a branch or a body has made so far, and the order of its effects."""

import math
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import tensorflow as tf

LARGEST = 600  # elements
_DEEPEST = 5


class Value(NamedTuple):
    tensor: object
    shape: tuple
    """As it is at run time. TensorFlow may know less."""
    depth: int = 0
    """Steps since it was last squashed into [-1, 1]."""

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)


class Scope:
    """`state` holds the program's variables and tables, and is None where effects are barred."""

    def __init__(self, random, values, state=None, level=0):
        self.random, self.state, self.level = random, state, level
        self.values, self._unused = list(values), {}
        self.predicates = []
        """Those that were made here or further out."""
        self.last = []
        """What the next effect must wait for."""
        self.graph = tf.compat.v1.get_default_graph()
        self.nested_ops = 0
        """Those in the functions of its branches, loops and calls."""

    def choice(self, *options):
        return options[self.random.integers(len(options))]

    def chance(self, probability):
        return self.random.random() < probability

    def below(self, limit):
        return int(self.random.integers(limit))

    def permutation(self, length):
        return self.random.permutation(length).tolist()

    def pick(self):
        """Mostly the newest value, so that steps meet and rules have patterns to find."""
        value = self.values[-1] if self.chance(0.7) else self.choice(*self.values)
        self._unused.pop(id(value.tensor), None)
        if value.depth < _DEEPEST:
            return value
        self._unused[id(value.tensor)] = value.tensor  # squashing would hide a wrong element
        return Value(self.choice(tf.tanh, tf.sin)(value.tensor), value.shape)

    def keep(self, tensor, shape=None, depth=0):
        self._unused[id(tensor)] = tensor
        if tensor.shape.is_fully_defined():
            shape = tensor.shape
        if shape is not None and 0 < math.prod(shape) <= LARGEST and len(shape) <= 8:
            self.values.append(Value(tensor, tuple(shape), depth))

    def leftovers(self):
        """What nothing has used, so that every step shows in the results."""
        return list(self._unused.values()) or [self.values[-1].tensor]

    def array(self, *shape):
        """Never near 0, so that it can be a divisor."""
        sizes = self.random.uniform(0.25, 1.25, shape) * self.random.choice([-1, 1], shape)
        return np.asarray(sizes, np.float32)

    def smaller(self, shape):
        """A shape that broadcasts to `shape`."""
        kept = shape[self.below(len(shape) + 1) if self.chance(0.4) else 0 :]
        return tuple(1 if self.chance(0.4) else size for size in kept)

    def splat(self, number, shape):
        return tf.constant(number, tf.float32, self.choice((), (), self.smaller(shape)))

    def like(self, x):
        """Another tensor of the same shape."""
        twins = [v.tensor for v in self.values if v.shape == x.shape and v.depth < _DEEPEST]
        if twins and self.chance(0.7):
            return self.choice(*twins)
        return tf.constant(self.array(*x.shape)) if self.chance(0.5) else tf.cos(x.tensor)

    def shaped(self, *shape, source=None):
        """Some value's elements, repeated or cut to fill `shape`."""
        x, size = source or self.pick(), math.prod(shape)
        if x.size == size:
            return tf.reshape(x.tensor, shape)
        indices = np.arange(size, dtype=np.int32).reshape(shape) * 7 % x.size
        return tf.gather(tf.reshape(x.tensor, [-1]), indices)

    def predicate(self):
        if self.chance(0.15):
            return tf.constant(self.chance(0.5))
        if self.predicates and self.chance(0.4):
            return self.choice(lambda p: p, tf.logical_not)(self.choice(*self.predicates))
        limit = self.choice(-0.3, 0.1, 0.4)
        self.predicates.append(self.shaped(source=self.choice(*self.values)) > limit)
        return self.predicates[-1]

    @contextmanager
    def in_order(self):
        """A function orders its effects by itself."""
        with tf.control_dependencies(self.last if self.state and self.state.is_graph else []):
            yield

    def fence(self):
        """TensorFlow omits a control edge beside a data edge, which a lowered op does not keep."""
        if self.last and self.state and self.state.is_graph:
            self.done(tf.group(self.last))

    def done(self, *events):
        self.last = list(events)
