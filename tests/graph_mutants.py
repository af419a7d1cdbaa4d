"""A GraphDef with one small change."""

import random

import numpy as np
import tensorflow as tf

KINDS = ("weight", "axis", "epsilon", "operand")
_AXES = {"Mean": 1, "Sum": 1, "Max": 1, "Transpose": 1, "ConcatV2": -1, "Split": 0, "ReverseV2": 1}
_FLIPS = ("transpose_a", "transpose_b", "adj_x", "adj_y")


def _value(node):
    return tf.make_ndarray(node.attr["value"].tensor)


def _set(node, value):
    node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(value))


def _is_float(node):
    return node.op == "Const" and node.attr["dtype"].type == tf.float32.as_datatype_enum


def _weight(node, nodes, pick):
    """One element, or all, by 0.1%."""
    if _is_float(node) and (value := _value(node)).any():
        at = pick.choice(np.flatnonzero(value)) if pick.random() < 0.5 else slice(None)
        value = value.copy()
        value.reshape(-1)[at] *= np.float32(1.001)
        _set(node, value)
        return True


def _axis(node, nodes, pick):
    if flips := [name for name in _FLIPS if name in node.attr and pick.random() < 0.2]:
        node.attr[flips[0]].b = not node.attr[flips[0]].b
        return True
    inputs = [name.partition(":")[0] for name in node.input if name[0] != "^"]
    if node.op in _AXES and (axes := nodes.get(inputs[_AXES[node.op]])) and axes.op == "Const":
        value = _value(axes).copy()
        flat = value.reshape(-1)
        if node.op == "Transpose":
            flat[:] = pick.sample(flat.tolist(), flat.size)
        elif flat.size:
            flat[pick.randrange(flat.size)] += pick.choice([-1, 1])
        is_changed = (value != _value(axes)).any()
        _set(axes, value)
        return is_changed


def _epsilon(node, nodes, pick):
    factor = np.float32(pick.choice([0.1, 1.1, 2, 10]))
    if node.op.startswith("FusedBatchNorm"):
        node.attr["epsilon"].f *= factor
        return True
    if (
        _is_float(node)
        and not node.attr["value"].tensor.tensor_shape.dim
        and 0 < _value(node) < 0.01
    ):
        _set(node, _value(node) * factor)
        return True


def _operand(node, nodes, pick):
    """Two change places, or one gives way to what it was made of."""
    places = [at for at, name in enumerate(node.input) if name[0] != "^"]
    if "T" not in node.attr or node.attr["T"].type != tf.float32.as_datatype_enum or not places:
        return False
    if node.op in ("Identity", "IdentityN", "Merge", "Switch", "Enter", "Exit", "NextIteration"):
        return False
    if (
        node.op in ("Sub", "RealDiv", "ConcatV2", "BatchMatMulV2", "SelectV2")
        and pick.random() < 0.5
    ):
        at = node.op == "SelectV2"
        node.input[at], node.input[at + 1] = node.input[at + 1], node.input[at]
        return True
    at = pick.choice(places)
    maker = nodes.get(node.input[at].partition(":")[0])
    if (
        maker
        and maker.input
        and maker.op not in ("Identity", "Switch")
        and maker.input[0][0] != "^"
    ):
        node.input[at] = maker.input[0]
        return True


def mutant(graph, kind, seed):
    """A changed copy, and the node that was changed. None if there is no such change."""
    pick, copy = random.Random(seed), type(graph)()
    copy.CopyFrom(graph)
    scopes = [copy.node, *(function.node_def for function in copy.library.function)]
    sites = [
        (node, nodes) for each in scopes for nodes in [{n.name: n for n in each}] for node in each
    ]
    change = {"weight": _weight, "axis": _axis, "epsilon": _epsilon, "operand": _operand}[kind]
    for node, nodes in pick.sample(sites, len(sites)):
        if change(node, nodes, pick):
            return copy, f"{kind} of {node.name} (seed {seed})"
    return None
