"""New sketches near an instance. Once a rule has fired, small changes find its other cases."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from saturate.authoring.verify.firing import CASTS
from saturate.authoring.verify.instance import CONST, INPUT, Instance, Step, largest, sizes
from saturate.authoring.verify.shapes import MAX_RANK, Sizes, grown, shrunk
from saturate.authoring.verify.sketch import Apply, Hidden, Leaf, Result, Sketch
from saturate.ir.types import Shape
from saturate.ops import dtypes
from saturate.ops.table import OpTable

Axis = tuple[int, int]
"""A data leaf, and an axis of it from the end."""
STRETCHES = ("thin", "aligned", "equal", "alone")
"""When one size changes, so do those that it broadcasts with, and if `thin` the rest become 1; or
all that equal it change; or the other operands are drawn again."""
_ALL_AXES = frozenset(range(2 * MAX_RANK))


class Variation:
    """An instance as a sketch with nothing open, and ways to open or change a part of it."""

    def __init__(
        self, instance: Instance, ops: OpTable, rng: Random, free: Collection[tuple[str, str]]
    ) -> None:
        """`free` has the attributes that the pattern leaves open, each with its op."""
        self.ops, self.rng, self.free = ops, rng, free
        self.elements = largest(instance)
        self.data: list[Leaf] = []
        self.indices: list[Leaf] = []
        self.applied: list[Apply] = []
        nodes: list[Leaf | Apply] = []
        effect = None
        for step in instance:
            if step.op in (INPUT, CONST):
                nodes.append(leaf := _leaf(step))
                (self.indices if step.is_index else self.data).append(leaf)
                continue
            operands = [
                node if isinstance(node := nodes[at], Leaf) else Result(node, position)
                for at, position in step.operands
            ]
            types = [fact.type for fact in step.actual]
            applied = Apply.settled(ops.lookup(step.op), operands, step.attrs, types)
            if step.effect:
                applied.after, effect = effect, applied
            nodes.append(applied)
            self.applied.append(applied)
        used = {operand.step for step in instance for operand in step.operands}
        roots = [node for index, node in enumerate(nodes) if index not in used]
        self.sketch: Sketch = [root if isinstance(root, Leaf) else Result(root) for root in roots]

    def retype(self, old: str, new: str) -> Variation:
        nodes: list[Leaf | Apply] = [*self.data, *self.applied]
        for node in nodes:
            node.dtype = new if node.dtype == old else node.dtype
        return self

    def recast(self, choices: Sequence[str]) -> Variation:
        """Other dtypes for the data and for each cast. One often comes back, as in a round trip."""
        casts = [node for node in self.applied if node.op.name in CASTS]
        present = dict.fromkeys(leaf.dtype for leaf in self.data)
        drawn = {old: self.rng.choice(choices) for old in present}
        for leaf in self.data:
            leaf.dtype = drawn[leaf.dtype]
        for node in self.applied:
            returns = drawn and casts[1:] and node is casts[-1] and self.rng.random() < 0.5
            pool = list(drawn.values()) if returns else choices
            node.dtype = self.rng.choice(pool) if node in casts else None
        return self

    def recast_one(self, which: int, dtype: str) -> Variation:
        """Another dtype for one of the casts, or if there is no such cast, for the data."""
        casts = [node for node in self.applied if node.op.name in CASTS]
        nodes: Sequence[Leaf | Apply] = casts[which : which + 1] or self.data
        for leaf in (leaf for leaf in self.data if leaf.is_constant):
            leaf.dtype = None
        for node in nodes:
            node.dtype = dtype
        return self

    def rename(self, names: Mapping[str, str]) -> Variation:
        """Swap ops for other members of their family."""
        for node in self.applied:
            if op := self.ops.lookup(names.get(node.op.name, "")):
                node.op, node.dtype = op, None
                node.attrs = {name: v for name, v in node.attrs.items() if name in op.attrs}
        for leaf in self.data:
            leaf.dtype = None
        return self

    def configure(self, op: str, name: str, value: Any, which: int | None) -> Variation:
        """Set an attribute of one op of a kind, or of all."""
        nodes = [node for node in self.applied if node.op.name == op]
        for node in nodes if which is None else [nodes[which]]:
            node.attrs[name] = value
        return self

    def open_attributes(self, but: Collection[str] = ()) -> Variation:
        for node in self.applied:
            self._open(node, [name for name in self._settled(node) if name not in but])
        return self

    def open_layout(self) -> Variation:
        """Every shape, axis and the like."""
        for leaf in self.data:
            _reshape(leaf, None)
            leaf.hidden = None
        self._open_indices(self.indices)
        return self

    def loosen(self) -> Variation:
        """With inputs for some constants, and with no empty axis."""
        for leaf in self._some(self.data):
            leaf.is_constant, leaf.value = False, None
        self._replace_size(0, 2)
        return self

    def outrank(self, number: int) -> Variation:
        """Leading axes of size 1 for a data leaf, until it has more axes than any had."""
        leaf, rank = self.data[number], max(len(each.shape or ()) for each in self.data)
        _reshape(leaf, (1,) * (rank + 1 - len(leaf.shape or ())) + (leaf.shape or ()))
        return self

    def clash(self) -> Variation:
        """Sizes that do not broadcast, behind types that do not show it."""
        for number, leaf in enumerate(self.data):
            *outer, _ = leaf.shape or (1,)
            _reshape(leaf, (*outer, 2 + number))
            leaf.hidden = _ALL_AXES
        return self

    @property
    def axes(self) -> list[Axis]:
        ranks = (len(leaf.shape or ()) for leaf in self.data)
        return [(number, axis) for number, rank in enumerate(ranks) for axis in range(-rank, 0)]

    def stretch(self, where: Axis, size: int, others: str) -> Variation:
        """`others` is one of `STRETCHES`."""
        number, axis = where
        old = (self.data[number].shape or ())[axis]
        for leaf in self.data:
            if others == "alone" and leaf is not self.data[number]:
                _reshape(leaf, None)
                continue
            shape = list(leaf.shape or ())
            for at in range(-len(shape), 0):
                if shape[at] == old and (others == "equal" or at == axis):
                    shape[at] = size
                elif others == "thin":
                    shape[at] = 1
            _reshape(leaf, tuple(shape))
        if others == "alone":
            self._open_indices(self.indices)
        elif others == "equal":
            self._resize_indices(old, size)
        return self

    def mutate(self) -> Variation:
        edits: tuple[Callable[[], None], ...] = (
            *(self._open_types, self._open_leaf, self._open_leaf, self._open_value),
            *(self._open_attribute, self._open_index, self._resize, self._open_shapes),
            *(self._broadcast_leaf, self._hide_sizes),
        )
        for edit in self.rng.choices(edits, k=self.rng.choice((1, 1, 2, 3))):
            edit()
        return self

    def betray(self) -> Variation:
        """Change what the types leave open. The rule cannot tell, and so fires as before."""
        if not any(leaf.hidden for leaf in self.data if not leaf.is_constant):
            self._hide_sizes()
        others: dict[int | None, int] = {}
        for leaf in self._some([x for x in self.data if x.hidden and not x.is_constant]):
            if leaf.hidden == "rank" and self.rng.random() < 0.7:
                _reshape(leaf, self._broadcast_shape(leaf))
                continue
            shape = list(leaf.shape or ())
            hidden = _ALL_AXES if leaf.hidden == "rank" else leaf.hidden or ()
            axes = [axis for axis in range(len(shape)) if axis in hidden]
            for axis in self.rng.sample(axes, min(len(axes), self.rng.choice((1, 1, 9)))):
                other = self.rng.choice((0, 1, 1, 1, 2, 3, 2 * (shape[axis] or 2)))
                shape[axis] = others.setdefault(shape[axis], other)
            _reshape(leaf, tuple(shape))
        return self

    def simplify(self) -> Variation:
        """A step towards a counterexample that is easier to read."""
        way, limit = self.rng.randrange(5), self.rng.choice((1, 2))
        longest = max((size or 0 for leaf in self.data for size in leaf.shape or ()), default=0)
        if longest > 8 and self.rng.random() < 0.6:
            below = 2 ** ((longest - 2).bit_length() - 1)
            self._replace_size(longest, self.rng.choice((below + 1, below + 2, longest - 1)))
            return self
        for leaf in self.data if self.rng.random() < 0.6 else self._some(self.data):
            shape = leaf.shape or ()
            if way == 0:
                leaf.hidden = frozenset()
            elif way == 1:
                _reshape(leaf, tuple(min(size or 0, limit) for size in shape))
            elif way == 2:
                _reshape(leaf, shape[1:] if limit == 1 else ())
            elif way == 3 and leaf.dtype:
                self.retype(leaf.dtype, "i32" if dtypes.is_int(leaf.dtype) else "f32")
        return self.mutate() if way == 4 else self

    def _some(self, leaves: list[Leaf]) -> list[Leaf]:
        return self.rng.sample(leaves, min(len(leaves), self.rng.choice((1, 1, 2, 9))))

    def _open_types(self) -> None:
        for leaf in self._some(self.data + self.indices):
            leaf.hidden = self.rng.choice((None, frozenset(), "rank", self._some_axes()))

    def _hide_sizes(self) -> None:
        choices: list[Hidden] = [frozenset({0}), _ALL_AXES, "rank", self._some_axes()]
        hidden = self.rng.choice(choices)
        for leaf in self.data if self.rng.random() < 0.6 else self._some(self.data):
            leaf.hidden = hidden

    def _broadcast_shape(self, leaf: Leaf) -> Sizes:
        shape = tuple(size or 0 for size in leaf.shape or ())
        return self.rng.choice((shrunk, grown))(shape, self.rng)

    def _broadcast_leaf(self) -> None:
        for leaf in self.rng.sample(self.data, min(len(self.data), 1)):
            _reshape(leaf, self._broadcast_shape(leaf))

    def _some_axes(self) -> frozenset[int]:
        return frozenset(axis for axis in range(MAX_RANK) if self.rng.random() < 0.6)

    def _open_leaf(self) -> None:
        for leaf in self._some(self.data):
            _reshape(leaf, None)
            if self.rng.random() < 0.2:
                leaf.is_constant = None

    def _open_value(self) -> None:
        for leaf in self._some([leaf for leaf in self.data if leaf.is_constant]):
            leaf.value, leaf.is_splat = None, False

    def _open_index(self) -> None:
        self._open_indices(self._some(self.indices))

    def _open_indices(self, leaves: list[Leaf]) -> None:
        for leaf in leaves:
            leaf.value = leaf.shape = leaf.dtype = None
            leaf.is_splat = False
            leaf.is_constant = leaf.is_constant if self.rng.random() < 0.8 else None
        for node in self.applied:
            for arg in node.op.outputs:
                node.attrs.pop(arg.count_attr, None)

    def _settled(self, node: Apply) -> list[str]:
        return [name for name in node.attrs if (node.op.name, name) in self.free]

    def _open(self, node: Apply, names: Sequence[str]) -> None:
        for name in names:
            del node.attrs[name]
            node.free.append(name)

    def _open_attribute(self) -> None:
        nodes = [node for node in self.applied if self._settled(node)]
        for node in self.rng.sample(nodes, min(len(nodes), self.rng.choice((1, 2)))):
            names = self._settled(node)
            self._open(node, self.rng.sample(names, min(len(names), self.rng.choice((1, 2, 9)))))
        if self.applied and self.rng.random() < 0.5:
            self.rng.choice(self.applied).dtype = None

    def _open_shapes(self) -> None:
        for leaf in self.data:
            _reshape(leaf, None)
        if self.rng.random() < 0.7:
            self._open_index()

    def _resize(self) -> None:
        """Change one size wherever it occurs, since the places are likely to be related."""
        present = [size for leaf in self.data for size in leaf.shape or () if size is not None]
        if present:
            self._replace_size(self.rng.choice(present), self.rng.choice((0, 1, 1, 2, 2, 3, 4, 5)))

    def _replace_size(self, old: int, new: int) -> None:
        for leaf in self.data:
            if leaf.shape is not None and old in leaf.shape:
                _reshape(leaf, tuple(new if size == old else size for size in leaf.shape))
        self._resize_indices(old, new)

    def _resize_indices(self, old: int | None, new: int) -> None:
        for leaf in self.indices:
            if leaf.value is not None and not leaf.is_splat and self.rng.random() < 0.5:
                leaf.value = np.where(leaf.value == old, new, leaf.value)


def _leaf(step: Step) -> Leaf:
    leaf, actual = Leaf.of_input(step.known[0].type), step.actual[0]
    leaf.is_constant, leaf.shape = step.op == CONST, sizes(actual)
    if constant := actual.constant:
        leaf.is_splat = constant.is_splat and not step.is_index and leaf.dtype != dtypes.STRING
        leaf.value = constant.splat if leaf.is_splat else constant.array
    return leaf


def _reshape(leaf: Leaf, shape: Shape) -> None:
    if shape != leaf.shape and not leaf.is_splat:
        leaf.value = None
    leaf.shape = shape
