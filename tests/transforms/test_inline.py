import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saturate.transforms.symbols import remove_unused_functions
from tests.generators import executor_graph, inputs_for
from tests.transforms.checks import assert_same_behaviour, constant_behind, names, restructured

T = "tensor<i32>"
HANDLE = f"tensor<!tf_type.resource<{T}>>"


def known_callees(module):
    changes = {}
    for op in module.op.walk():
        if op.name.endswith("PartitionedCall"):
            changes[op] = "call", op.attrs.symbols[0], 0
        elif op.name.startswith(("tf.If", "tf.Case")):
            way = constant_behind(op.operands[0])
            if way is not None and op.name == "tf.IfRegion":
                changes[op] = "region", 1 - way, 0
            elif way is not None:  # an If's symbols are in the order else, then
                changes[op] = "call", op.attrs.symbols[way if way in (0, 1) else -1], 1
    return changes


def inlined(text, inputs=([3],)):
    module = restructured(text, known_callees)
    if module:
        remove_unused_functions(module)
        assert_same_behaviour(text, module, inputs)
    return module


def function(name, *ops, attrs=""):
    """From `%0` to the last numbered value."""
    return f"""func.func {"" if name == "main" else "private"} @{name}(%0: {T}) -> {T}
        attributes {{{attrs}}} {{
      {" ".join(f"%{index + 1} = {op.replace('$', f'%{index}')}" for index, op in enumerate(ops))}
      return %{len(ops)} : {T}
    }}\n"""


def call(name, attrs="x"):
    return f'"tf.PartitionedCall"($) {{f = @{name}, {attrs}}} : ({T}) -> {T}'


def unary(name, attrs=""):
    return f'"tf.{name}"($) {{{attrs}}} : ({T}) -> {T}'


def test_a_long_chain_of_calls_goes_at_once():
    text = function("main", call("f0")) + function("f1500")
    text += "".join(function(f"f{i}", unary("Neg"), call(f"f{i + 1}")) for i in range(1500))
    module = inlined(text, [])
    assert list(module.functions) == ["main"] and names(module)["Neg"] == 1500


def test_a_function_is_copied_only_at_the_size_that_was_seen():
    text = function("main", call("f0")) + function("f30", unary("Neg"))
    text += "".join(function(f"f{i}", *[call(f"f{i + 1}")] * 2) for i in range(30))
    assert names(inlined(text, []))["Neg"] == 2


def test_ops_without_a_device_take_the_calls():
    callee = function("f", unary("Neg"), unary("Abs", 'device = "own"'))
    module = inlined(function("main", call("f", 'device = "call"')) + callee)
    assert [op.attrs.value("device") for op in module.functions["main"].body.ops[:2]] == [
        "call",
        "own",
    ]


def test_types_may_differ_across_the_call():
    callee = function("f", unary("Neg")).replace(T, "tensor<*xi32>")
    assert names(inlined(function("main", call("f")) + callee))["PartitionedCall"] == 0


@pytest.mark.parametrize("choice", ["true", "false"])
def test_a_region_takes_the_place_of_its_op(choice):
    def region(op):
        return f'{{ %r = {op.replace("$", "%0")} "tf.Yield"(%r) : ({T}) -> () }}'

    predicate = f'"tf.Const"() {{value = dense<{choice}> : tensor<i1>}} : () -> tensor<i1>'
    branch = f'"tf.IfRegion"($) ({region(call("f"))}, {region(unary("Neg"))}) : (tensor<i1>) -> {T}'
    left = names(inlined(function("main", predicate, branch) + function("f", unary("Square"))))
    assert left.keys() & {"IfRegion", "Square", "Neg"} == {"Square" if choice == "true" else "Neg"}


def test_an_island_still_dies_with_an_argument_that_the_callee_ignores():
    text = f"""func.func @main(%x: {T}, %p: tensor<i1>, %v: {HANDLE}) {{
      tf_executor.graph {{
        %s:3 = tf_executor.Switch %x, %p : {T}
        %c = tf_executor.island wraps
          "tf.StatefulPartitionedCall"(%s#1, %x, %v) {{f = @f}} : ({T}, {T}, {HANDLE}) -> ()
        tf_executor.fetch %c : !tf_executor.control
      }}
      return
    }}
    func.func private @f(%ignored: {T}, %x: {T}, %v: {HANDLE}) {{
      "tf.AssignVariableOp"(%v, %x) : ({HANDLE}, {T}) -> ()
      return
    }}"""
    module = inlined(text, [[np.int32(1), np.bool_(p), np.int32(7)] for p in (0, 1)])
    assert list(module.functions) == ["main"]


def graph(node):
    return f"tf_executor.graph {{ {node} tf_executor.fetch %0 : {T} }}"


@pytest.mark.parametrize(
    ("calls", "callee"),
    [
        ([call("f")], function("f", call("f"))),
        ([call("f")], f"func.func private @f({T}) -> {T}"),
        ([call("f")], function("f", attrs="tf._noinline = true")),
        ([call("f", "_XlaMustCompile = true")], function("f")),
        ([call("f")] * 2, function("f", unary("RandomShuffle", "seed = 1"))),
        ([call("f")], function("f", graph(f"tf_executor.island wraps {unary('Unknown')}"))),
        ([call("f")], function("f", graph("tf_executor.ControlTrigger {}"))),
    ],
    ids=["recursion", "declared", "noinline", "compiled", "seeded", "unfetched", "executor op"],
)
def test_what_is_not_inlined(calls, callee):
    assert inlined(function("main", *calls) + callee) is None


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_generated_graphs(seed):
    inlined(executor_graph(seed, 25, False), [inputs_for(seed + i, False) for i in range(3)])
