"""Random race-free executor graphs that TensorFlow can run.

Every program has a function `main`. Its scalar integer arguments may hold anything, and all dynamic
dimensions may be 2, so `saturate.interpreter.random_inputs` suits it; `inputs_for` varies more.
"""

from __future__ import annotations

import random
from dataclasses import dataclass, field, replace

import numpy as np
from hypothesis import strategies as st

from saturate.ops.dtypes import to_numpy
from saturate.ops.traits import TRAITS
from tests.functional_ops import call, functional_loop, with_regions
from tests.tensor_ops import INTEGER, STEPS, Tensor, names, scalar_step, type_text, types

CONTROL = "!tf_executor.control"
DEVICES = ("/device:CPU:0", "/device:CPU:1")
HANDLE = "!tf_type.resource<tensor<i32>>"
REF = "!tf_type.int32ref"
ARGUMENTS = [("i32", ()), ("i32", ()), ("i1", ()), ("i1", ()), (HANDLE, ())]
TENSOR_ARGUMENTS = [
    ("f32", (2, 3)),
    ("f32", ("n", 3)),
    ("f32", ("c",)),
    ("i32", (3, 2)),
    ("i32", ("c", 1)),
    ("f64", (2, 1, 2)),
    ("i64", (2,)),
]
"""The dimension n has any size, and c is 1 or 2, so that it may or may not be broadcast."""


def executor_graphs(tensors=True, calls=True, max_size=30, regions=False):
    """MLIR text with nested conds and loops, pivots, variables, prints and asserts.

    `tensors` adds shapes, dtypes and devices to the integer scalars; `calls` adds functions;
    `regions` adds IfRegion and WhileRegion, which a GraphDef cannot hold.
    """
    sizes, seeds = st.integers(3, max_size), st.integers(0, 2**32)
    return st.builds(executor_graph, seeds, sizes, *map(st.just, (tensors, calls, regions)))


def executor_graph(seed, size=20, tensors=True, calls=True, regions=False):
    functions = []
    nested = [Builder.cond, Builder.cond, Builder.loop] * 2
    nested += [call, call, functional_loop] * calls + [with_regions] * regions
    builder = Builder(random.Random(seed), tensors, nested, functions)
    return "\n".join([builder.main(size), *functions])


def inputs_for(seed, tensors=True):
    """Arguments for any generated `main`, with edge values and varied dynamic sizes."""
    rng = np.random.default_rng(seed)
    sizes = {"n": rng.integers(4), "c": rng.integers(1, 3)}
    inputs = []
    for dtype, shape in ARGUMENTS + TENSOR_ARGUMENTS * tensors:
        target = to_numpy("i32" if dtype == HANDLE else dtype)
        pool = [-7, -2, -1, 0, 1, 2, 3, 5, 300] if dtype != "i1" else [0, 1]
        if target.kind == "f":
            pool += [0.1, -2.5, 1 / 3] + [-0.0, np.nan, np.inf, -np.inf, 1e30] * (seed % 2)
        elif target.kind == "i":
            pool += [np.iinfo(target).min, np.iinfo(target).max] * (seed % 2)
        dims = [sizes.get(dim, dim) for dim in shape]
        inputs.append(np.asarray(rng.choice(np.array(pool, target), dims)))
    return inputs


@dataclass(eq=False)
class Scope:
    """The whole graph, one branch of a cond, or a loop's body."""

    parent: Scope | None = None
    bring: object = None
    """Makes a tensor of the parent usable here, through a Switch or an Enter."""
    pivot: str | None = None
    tensors: list = field(default_factory=list)
    brought: dict = field(default_factory=dict)
    writes: dict = field(default_factory=dict)
    """For each resource, the controls that any use of it must wait for."""
    reads: dict = field(default_factory=dict)
    """And those that a write must wait for too."""
    touched: dict = field(default_factory=dict)

    def pending(self):
        return [c for table in (self.writes, self.reads) for cs in table.values() for c in cs]


class Builder:
    def __init__(self, rng, tensors, nested, functions, depth=0):
        self.nested = nested
        self.rng, self.with_tensors, self.functions, self.depth = rng, tensors, functions, depth
        self.scope = Scope()
        self.lines, self.handles = [], []
        self.ref = None
        self.count = 0
        self.devices = DEVICES if tensors and rng.random() < 0.2 else ()

    def chance(self, probability):
        return self.rng.random() < probability

    # Nodes

    def node(self, text, likes):
        """Add a node whose data results are like `likes`. Gives those and its control."""
        self.count += 1
        control = f"%c{self.count}"
        results = [
            replace(like, name=f"%v{self.count}_{i}", scope=self.scope, control=control)
            for i, like in enumerate(likes)
        ]
        self.lines.append(f"{', '.join([*(r.name for r in results), control])} = {text}")
        return results, control

    def use(self, tensor, scope=None):
        scope = scope or self.scope
        if tensor.scope is scope:
            return tensor
        if tensor.name not in scope.brought or self.chance(0.1):
            outer = self.use(tensor, scope.parent)
            scope.brought[tensor.name] = replace(scope.bring(outer), scope=scope)
        return scope.brought[tensor.name]

    def island(self, name, operands, likes, attrs="", after=(), regions=""):
        operands = [self.use(operand) for operand in operands]
        if self.scope.pivot and not any(operand.guarded for operand in operands):
            after = [*after, self.scope.pivot]
        waits = f"({', '.join(dict.fromkeys(after))})" if after else ""
        is_free = not regions and not any(x.dtype in (HANDLE, REF) for x in (*operands, *likes))
        if self.devices and is_free and self.chance(0.5):
            attrs = ", ".join(filter(None, [attrs, f'device = "{self.rng.choice(self.devices)}"']))
        wrapped = f'"tf.{name}"({names(operands)}) {regions}{{{attrs}}}'
        text = (
            f"tf_executor.island{waits} wraps {wrapped} : ({types(operands)}) -> ({types(likes)})"
        )
        return self.node(text, [replace(like, guarded=True) for like in likes])

    def ops(self, name, operands, forms, attrs=""):
        """A pure op with a result for each (dtype, shape). Its types may say less than is known."""
        # TensorFlow refuses a broadcast whose result says more than its ranked operands imply.
        is_vague = f"tf.{name}" in TRAITS["broadcasting"] and any(
            "*" in x.type and x.shape for x in operands
        )
        likes = [
            Tensor(dtype, shape, type_text(dtype, None if is_vague or self.chance(0.25) else shape))
            for dtype, shape in forms
        ]
        near = [x.control for x in self.scope.tensors[-4:] if x.control]
        after = [self.rng.choice(near)] if near and self.chance(0.05) else []
        results, _ = self.island(name, operands, likes, attrs, after)
        self.scope.tensors += results
        return results

    def op(self, name, operands, dtype, shape, attrs=""):
        return self.ops(name, operands, [(dtype, tuple(shape))], attrs)[0]

    def const(self, text, dtype="i32", shape=()):
        like = Tensor.of(dtype, shape)
        return self.island("Const", [], [like], f"value = dense<{text}> : {like.type}")[0][0]

    def anchored(self, tensor, after=(), like=None):
        """An Identity that is live only here, and waits for `after`."""
        return self.island("Identity", [tensor], [like or tensor], after=after)[0][0]

    def guarded(self, tensor):
        tensor = self.use(tensor)
        return tensor if tensor.guarded else self.anchored(tensor)

    def pick(self, accepts=lambda tensor: True):
        """A tensor in reach, more likely a recent one; None if none will do."""
        found, scope = [], self.scope
        while scope:
            found, scope = [x for x in scope.tensors if accepts(x)] + found, scope.parent
        return self.rng.choice(found[-2:] if self.chance(0.5) else found) if found else None

    def alike(self, tensor):
        return self.pick(lambda x: (x.dtype, x.shape) == (tensor.dtype, tensor.shape)) or tensor

    def integer(self):
        return self.alike(INTEGER)

    def predicate(self):
        if self.chance(0.15):
            return self.const(self.rng.choice(["true", "false"]), "i1")
        given = self.pick(lambda x: (x.dtype, x.shape) == ("i1", ()))
        if given and self.chance(0.6):
            return given
        return self.op("Less", [self.integer(), self.integer()], "i1", ())

    def switch(self, data, predicate):
        results = f"{data.type}, {data.type}, {CONTROL}"
        signature = f"({data.type}, {predicate.type}) -> ({results})"
        text = f"tf_executor.Switch {data.name}, {predicate.name} : {signature}"
        return self.node(text, [replace(data, guarded=True)] * 2)[0]

    def merge(self, left, right):
        like = left if left.type == right.type else replace(left, type=type_text(left.dtype, None))
        signature = f"({types([left, right])}) -> ({like.type}, tensor<i32>, {CONTROL})"
        text = f"tf_executor.Merge {names([left, right])} : {signature}"
        return self.node(text, [like, INTEGER])[0]

    def enter(self, tensor, frame, constant=False, after=()):
        operands = ", ".join([tensor.name, *dict.fromkeys(after)])
        text = f'tf_executor.Enter {operands} frame "{frame}"{" constant" * constant}'
        return self.node(f"{text} : {tensor.type}", [replace(tensor, guarded=not constant)])[0][0]

    # Effects

    def effect(self, name, operands, likes, resources, writes, attrs="", regions=""):
        scope = self.scope
        after = [c for r in resources for c in scope.writes.get(r, [])]
        after += [c for r in resources for c in scope.reads.pop(r, [])] if writes else []
        results, control = self.island(name, operands, likes, attrs, after, regions)
        if writes and self.chance(0.15):
            control = self.relay(control)
        for resource in resources:
            scope.touched[resource] = True
            if writes:
                scope.writes[resource] = [control]
            else:
                scope.reads[resource] = [*scope.reads.get(resource, []), control]
        scope.tensors += [x for x in results if x.dtype not in (HANDLE, REF)]
        return results

    def relay(self, control):
        if self.scope.parent is None and self.chance(0.5):
            return self.node(f"tf_executor.ControlTrigger {control}", [])[1]
        return self.island("NoOp", [], [], after=[control])[1]

    def read(self):
        handle = self.rng.choice(self.handles)
        self.effect("ReadVariableOp", [handle], [INTEGER], [handle.name], False)

    def write(self):
        handle = self.rng.choice(self.handles)
        name = self.rng.choice(["Assign", "Assign", "AssignAdd", "AssignSub"]) + "VariableOp"
        self.effect(name, [handle, self.integer()], [], [handle.name], True)

    def use_ref(self):
        """Update or read a V1 variable. Each read makes a tensor that shares no buffer with it."""
        if self.scope.parent or not self.ref:
            return
        name = self.rng.choice(["Assign", "AssignAdd", "AddV2", "Mul"])
        if name.startswith("Assign"):
            self.effect(name, [self.ref, self.integer()], [self.ref], ["ref"], True)
        else:
            other = self.const(self.rng.randint(0, 1)) if self.chance(0.6) else self.integer()
            self.effect(name, [self.ref, other], [INTEGER], ["ref"], False)

    def output(self):
        if self.chance(0.7):
            text = self.const(f'"line {self.count}"', "!tf_type.string")
            self.effect("PrintV2", [text], [], ["output"], True)
            return
        x = self.integer()
        holds = self.op("NotEqual", [x, self.const(300)], "i1", ())
        condition = holds if self.chance(0.6) else self.const("true", "i1")
        self.effect("Assert", [condition, x], [], self.resources(), True)

    def resources(self):
        return ["output", *["ref"] * bool(self.ref), *(handle.name for handle in self.handles)]

    def absorb(self, inner, control):
        """Order what follows after the effects of `inner`, for which `control` stands."""
        for resource in inner.touched:
            self.scope.touched[resource] = True
            self.scope.writes[resource] = [*self.scope.writes.get(resource, []), control]

    # Control flow

    def cond(self, size):
        outer, predicate = self.scope, self.guarded(self.predicate())
        likes = [self.pick() for _ in range(self.rng.randint(1, 2))]
        pivots, branches, ends = self.switch(predicate, predicate), [], []
        for side in (0, 1):
            inner = Scope(outer, lambda x, side=side: self.switch(x, predicate)[side])
            inner.writes, inner.reads = dict(outer.writes), dict(outer.reads)
            self.scope = inner
            inner.pivot = self.anchored(replace(pivots[side], scope=inner)).control
            self.statements(self.rng.randint(0, size))
            results = [self.use(self.alike(like)) for like in likes]
            if inner.touched:
                results[0] = self.anchored(results[0], inner.pending())
            branches.append(inner)
            ends.append(results)
        self.scope = outer
        merges = [self.merge(*pair[:: self.rng.choice([1, -1])]) for pair in zip(*ends)]
        outer.tensors += [index for _, index in merges if self.chance(0.2)]
        outer.tensors += [value for value, _ in merges]
        for inner in branches:
            self.absorb(inner, merges[0][0].control)

    def loop(self, size):
        outer, frame = self.scope, f"loop{self.count}_{self.rng.getrandbits(32)}"
        trips = self.op("FloorMod", [self.integer(), self.const(4)], "i32", ())
        starts = [
            self.const(0),
            *(self.guarded(self.pick()) for _ in range(self.rng.randint(1, 2))),
        ]
        inner = self.scope = Scope(outer, lambda x: self.enter(x, frame, constant=True))
        merges, tokens = [], []
        for index, start in enumerate(starts):
            entered = self.enter(start, frame, after=[] if index else outer.pending())
            source = f"tf_executor.NextIteration.Source : {start.type}"
            (back, token), _ = self.node(source, [entered, entered])
            merges.append(self.merge(entered, back)[0])
            tokens.append(token)
        (less,), _ = self.island("Less", [merges[0], trips], [Tensor.of("i1", ())])
        (go,), _ = self.node(f"tf_executor.LoopCond {less.name} : tensor<i1>", [less])
        switches = [self.switch(merge, go) for merge in merges]
        counter = self.anchored(switches[0][1])
        inner.pivot = counter.control
        inner.writes = {resource: [counter.control] for resource in self.resources()}
        inner.tensors = [counter]
        for _, stay in switches[1:]:  # a Switch's control is live on both sides, so it is no pivot
            inner.tensors.append(
                self.anchored(stay) if self.chance(0.7) else replace(stay, control=None)
            )
        self.statements(self.rng.randint(1, size))
        step = self.op("AddV2", [counter, self.const(1)], "i32", ())
        ends = [self.anchored(step, inner.pending(), counter)]
        for start in starts[1:]:
            end = self.guarded(self.alike(start))
            ends.append(end if end.type == start.type else self.anchored(end, like=start))
        for token, end in zip(tokens, ends):
            self.lines.append(
                f"tf_executor.NextIteration.Sink [{token.name}] {end.name} : {end.type}"
            )
        self.scope = outer
        exits = [self.node(f"tf_executor.Exit {x.name} : {x.type}", [x])[0][0] for x, _ in switches]
        outer.tensors += exits
        self.absorb(inner, exits[0].control)

    def callee(self, size):
        """A new function of two integers and a variable, which gives an integer."""
        inner = Builder(self.rng, False, self.nested, self.functions, self.depth + 1)
        arguments = inner.begin([("i32", ()), ("i32", ()), (HANDLE, ())])
        inner.statements(self.rng.randint(0, size))
        results = [inner.typed(inner.integer())]
        name = f"@f{len(self.functions)}"
        self.functions.append(inner.function(f"private {name}", arguments, results))
        return name

    def trips(self):
        return self.typed(self.op("FloorMod", [self.integer(), self.const(4)], "i32", ()))

    def typed(self, integer):
        return self.anchored(integer, like=INTEGER)

    def statements(self, count):
        for _ in range(count):
            roll = self.rng.random()
            if roll < 0.15 and self.depth < 3:
                self.depth += 1
                self.rng.choice(self.nested)(self, max(2, count // 4))
                self.depth -= 1
            elif roll < 0.35:
                self.rng.choice([self.read, self.read, self.write, self.write, self.output])()
                if self.chance(0.5):
                    self.use_ref()
            elif roll < 0.45 or not self.with_tensors:
                scalar_step(self)
            else:
                step = self.rng.choice(STEPS)
                step(self, self.pick(lambda x: x.shape) if self.chance(0.8) else self.pick())
                if self.chance(0.3):  # most rules are about an op that meets its like
                    step(self, self.scope.tensors[-1] if self.scope.tensors else self.pick())

    # Functions

    def begin(self, forms):
        arguments = [
            replace(Tensor.of(dtype, shape), name=f"%arg{index}", scope=self.scope)
            for index, (dtype, shape) in enumerate(forms)
        ]
        self.handles = [x for x in arguments if x.dtype == HANDLE]
        self.scope.tensors = [x for x in arguments if x.dtype != HANDLE]
        return arguments

    def main(self, size):
        arguments = self.begin(ARGUMENTS + TENSOR_ARGUMENTS * self.with_tensors)
        if self.chance(0.5):
            attrs, like = 'container = "", shared_name = "v"', Tensor.of(HANDLE, ())
            (handle,), _ = self.island("VarHandleOp", [], [like], attrs)
            self.handles.append(handle)
            self.effect("AssignVariableOp", [handle, self.integer()], [], [handle.name], True)
        if self.chance(0.25):
            attrs = 'container = "", shared_name = "", shape = #tf_type.shape<>'
            (self.ref,), _ = self.island("VariableV2", [], [Tensor.of(REF, ())], attrs)
            self.effect("Assign", [self.ref, self.integer()], [self.ref], ["ref"], True)
        self.statements(size)
        text = "\n".join(self.lines)
        made = self.scope.tensors
        unused = [x for x in made if x.control and text.count(x.name) == 1 and self.chance(0.85)]
        results = [*unused[-8:], self.pick()]
        inputs = ",".join(f"in{index}" for index in range(len(arguments)))
        outputs = ",".join(f"out{index}" for index in range(len(results)))
        entry = f'tf.entry_function = {{inputs = "{inputs}", outputs = "{outputs}"}}'
        return self.function("@main", arguments, results, f" attributes {{{entry}}}")

    def function(self, name, arguments, results, attributes=""):
        controls = list(dict.fromkeys(self.scope.pending()))
        fetched = ", ".join([names(results), *controls])
        fetched_types = ", ".join([types(results), *[CONTROL] * len(controls)])
        fetch = f"tf_executor.fetch {fetched} : {fetched_types}"
        parameters = ", ".join(f"{x.name}: {x.type}" for x in arguments)
        returned = ", ".join(f"%result{index}" for index in range(len(results)))
        return "\n".join(
            [
                f"func.func {name}({parameters}) -> ({types(results)}){attributes} {{",
                f"  {returned} = tf_executor.graph {{",
                *(f"    {line}" for line in [*self.lines, fetch]),
                "  }",
                f"  func.return {returned} : {types(results)}",
                "}\n",
            ]
        )
