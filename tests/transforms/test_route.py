import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.generators import executor_graph, inputs_for
from tests.transforms.checks import assert_same_behaviour, constant_behind, names, restructured

I32, I1, CONTROL = "tensor<i32>", "tensor<i1>", "!tf_executor.control"
HANDLE = f"tensor<!tf_type.resource<{I32}>>"
INPUTS = [[np.int32(x), np.bool_(p), np.int32(7)] for x in (0, 3) for p in (0, 1)]


def known_switches(module):
    switches = (op for op in module.op.walk() if op.name.endswith(("Switch", "SwitchN")))
    ways = {op: constant_behind(op.operands[1]) for op in switches}
    return {op: ("route", way, 0) for op, way in ways.items() if way is not None}


def routed(text, inputs=INPUTS):
    module = restructured(text, known_switches)
    if module:
        assert_same_behaviour(text, module, inputs)
    return module


def island(name, *operands, after="", result=I32, attrs=""):
    types = ", ".join(HANDLE if operand == "%v" else I32 for operand in operands)
    op = f'"tf.{name}"({", ".join(operands)}) {{{attrs}}} : ({types}) -> ({result})'
    return f"tf_executor.island({after}) wraps {op}"


def constant(value, type=I32, after=""):
    return island("Const", after=after, result=type, attrs=f"value = dense<{value}> : {type}")


def program(nodes, result, *controls):
    """Of `%x`, the predicate `%p` and the variable `%v`. `%no` and `%yes` are constants."""
    return f"""func.func @main(%x: {I32}, %p: {I1}, %v: {HANDLE}) -> {I32} {{
      %result = tf_executor.graph {{
        %no:2 = {constant("false", I1)}
        %yes:2 = {constant("true", I1)}
        {nodes}
        tf_executor.fetch {", ".join([result, *controls])} : {I32}{f", {CONTROL}" * len(controls)}
      }}
      return %result : {I32}
    }}"""


def cond(name, predicate, data="%x", attrs=""):
    return f"""
      %{name}_s:3 = tf_executor.Switch {data}, {predicate} : {I32}
      %{name}_f:2 = {island("Neg", f"%{name}_s#0", attrs=attrs)}
      %{name}_t:2 = {island("Square", f"%{name}_s#1")}
      %{name}:3 = tf_executor.Merge %{name}_f#0, %{name}_t#0 : {I32}"""


def loop(start, predicate="%less#0", after=""):
    return f"""
      %enter:2 = tf_executor.Enter {start}{after} frame "f" : {I32}
      %back:3 = tf_executor.NextIteration.Source : {I32}
      %i:3 = tf_executor.Merge %enter#0, %back#0 : {I32}
      %five:2 = {constant(5, after="%i#2")}
      %never:2 = {constant("false", I1, after="%i#2")}
      %less:2 = {island("Less", "%i#0", "%five#0", result=I1)}
      %go:2 = tf_executor.LoopCond {predicate} : {I1}
      %turn:3 = tf_executor.Switch %i#0, %go#0 : {I32}
      %next:2 = {island("AddV2", "%turn#1", "%five#0")}
      tf_executor.NextIteration.Sink[%back#1] %next#0 : {I32}
      %exit:2 = tf_executor.Exit %turn#0 : {I32}"""


@pytest.mark.parametrize("result", ["%a#0", "%a#1"], ids=["value", "index"])
@pytest.mark.parametrize(("predicate", "gone"), [("%yes#0", "Neg"), ("%no#0", "Square")])
def test_a_cond_becomes_its_live_branch(predicate, gone, result):
    assert not names(routed(program(cond("a", predicate), result))).keys() & {
        "Switch",
        "Merge",
        gone,
    }


def test_a_switch_with_more_ways():
    nodes = f"""%k:2 = {constant(1)}
      %s:4 = tf_executor._SwitchN %x, %k#0 of 3 : {I32}
      %m:3 = tf_executor.Merge %s#0, %s#1, %s#2 : ({I32}, {I32}, {I32}) -> ({I32}, {I32}, {CONTROL})
    """
    assert not names(routed(program(nodes, "%m#1"))).keys() & {"_SwitchN", "Merge"}


def test_a_constant_predicate_may_itself_be_dead():
    nodes = f"""%s:3 = tf_executor.Switch %x, %p : {I32}
      %pivot:2 = {island("Identity", "%s#1")}
      %inner:2 = {constant("true", I1, after="%pivot#1")}
      {cond("a", "%inner#0")}
      %write = {island("AssignVariableOp", "%v", "%a#0", result="")}"""
    assert names(routed(program(nodes, "%x", "%write")))["Switch"] == 1


def test_an_effect_behind_a_dead_branch_still_happens_in_its_turn():
    nodes = f"""%write = {island("AssignVariableOp", "%v", "%x", result="")}
      %s:3 = tf_executor.Switch %x, %yes#0 : {I32}
      %dead:2 = {island("Neg", "%s#0", after="%write")}
      %done = tf_executor.ControlTrigger %dead#1
      %read:2 = {island("ReadVariableOp", "%v", after="%done")}"""
    assert not names(routed(program(nodes, "%read#0"))).keys() & {"Neg", "ControlTrigger"}


def test_a_loop_in_a_dead_branch_goes_and_the_effect_before_it_stays():
    nodes = f"""%write = {island("AssignVariableOp", "%v", "%x", result="")}
      %s:3 = tf_executor.Switch %x, %yes#0 : {I32}
      {loop("%s#0", after=", %write")}
      %m:3 = tf_executor.Merge %exit#0, %s#1 : {I32}"""
    left = names(routed(program(nodes, "%m#0")))
    assert not left.keys() & {"Enter", "Exit", "Merge", "NextIteration.Source"}


@pytest.mark.parametrize(
    ("nodes", "fetched"),
    [
        (cond("a", "%yes#0"), ["%a_f#0"]),
        (cond("a", "%yes#0", attrs="_saturate_keep"), ["%a#0"]),
        (cond("a", "%yes#0") + f"\n%c = {island('_Send', '%a_f#0', result='')}", ["%x", "%c"]),
        (loop("%x", "%never#0"), ["%exit#0"]),
    ],
    ids=["dead result", "kept op", "dead send", "part of a loop"],
)
def test_what_must_stay(nodes, fetched):
    assert routed(program(nodes, *fetched)) is None


def test_a_cond_that_must_stay_does_not_hold_up_the_others():
    nodes = [cond("a0", "%yes#0", attrs="_saturate_keep")]
    for index in range(1, 100):
        nodes.append(f"%k{index}:2 = {constant('true', I1)}")
        nodes.append(cond(f"a{index}", f"%k{index}#0", f"%a{index - 1}#0"))
    assert names(routed(program("\n".join(nodes), "%a99#0")))["Switch"] == 1


def with_constant_predicates(text, choices):
    """The predicate arguments of the first function become constants, where a choice is given."""
    head, graph, rest = text.partition("tf_executor.graph {\n")
    body, end, tail = rest.partition("tf_executor.fetch")
    for name, choice in zip(re.findall(rf"(%\w+): {I1}", head), choices):
        if choice:
            body = f"{name}_:2 = {constant(choice, I1)}\n" + re.sub(rf"{name}\b", f"{name}_", body)
    return head + graph + body + end + tail


@settings(max_examples=60)
@given(st.integers(0, 2**32), st.tuples(*[st.sampled_from(["true", "false", None])] * 2))
def test_generated_graphs(seed, choices):
    text = with_constant_predicates(executor_graph(seed, 25, False, False), choices)
    routed(text, [inputs_for(seed + index, False) for index in range(3)])
