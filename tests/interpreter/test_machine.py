"""Calls, regions, variables, effects and errors."""

import numpy as np
import pytest

from saturate.errors import SaturateError
from saturate.interpreter import CannotRun, run
from tests.programs import chain, program

HELPERS = """
func.func private @negate(%a: $I) -> $I {
  %0 = "tf.Neg"(%a) : ($I) -> $I
  func.return %0 : $I
}
func.func private @double(%a: $I) -> $I {
  %0 = "tf.AddV2"(%a, %a) : ($I, $I) -> $I
  func.return %0 : $I
}
func.func private @is_small(%a: $I) -> $B {
  %ten = "tf.Const"() {value = dense<10> : $I} : () -> $I
  %0 = "tf.Less"(%a, %ten) : ($I, $I) -> $B
  func.return %0 : $B
}"""


def main(body, arguments="%n: $I, %k: $I"):
    return program(
        f"func.func @main({arguments}) -> $I {{ {body}\n func.return %r : $I }} {HELPERS}"
    )


def region(callee, argument="%n", type="$I"):
    header = "" if argument == "%n" else f"^entry({argument}: $I):"
    call = f"%0 = func.call @{callee}({argument}) : ($I) -> {type}"
    return f'{{ {header} {call} "tf.Yield"(%0) : ({type}) -> () }}'


BRANCHES = f"{region('negate')}, {region('double')}"
FLAG = "is_stateless = true"


@pytest.mark.parametrize(
    ("op", "results"),
    [
        ("func.call @double(%n) : ($I)", [6, 6, 6]),
        ('"tf.PartitionedCall"(%n) {f = @negate} : ($I)', [-3, -3, -3]),
        ('"tf_device.cluster_func"(%n) {func = @negate} : ($I)', [-3, -3, -3]),
        (
            f'"tf.If"(%k, %n) {{then_branch = @negate, else_branch = @double, {FLAG}}} : ($I, $I)',
            [6, -3, -3],
        ),
        (f'"tf.IfRegion"(%p) ({BRANCHES}) {{{FLAG}}} : ($B)', [6, -3, -3]),
        (f'"tf.Case"(%k, %n) {{branches = [@negate, @double], {FLAG}}} : ($I, $I)', [-3, 6, 6]),
        (f'"tf.CaseRegion"(%k) ({BRANCHES}) {{{FLAG}}} : ($I)', [-3, 6, 6]),
        (f'"tf.While"(%n) {{cond = @is_small, body = @double, {FLAG}}} : ($I)', [12, 12, 12]),
        (
            f'"tf.WhileRegion"(%n) ({region("is_small", "%a", "$B")}, {region("double", "%a")}) '
            f"{{{FLAG}}} : ($I)",
            [12, 12, 12],
        ),
    ],
    ids=lambda value: value.split("(")[0] if isinstance(value, str) else "",
)
def test_control_flow(op, results):
    module = main(f'%p = "tf.ToBool"(%k) : ($I) -> $B\n %r = {op} -> $I')
    assert [run(module, [3, k]).results[0] for k in (0, 1, -5)] == results


@pytest.mark.parametrize(("p", "result"), [(True, 3), (False, 4)])
def test_branches_between_blocks(p, result):
    body = "cf.cond_br %p, ^a(%n : $I), ^b(%k : $I)\n ^b(%s: $I): cf.br ^a(%s : $I)\n ^a(%r: $I):"
    assert run(main(body, "%n: $I, %k: $I, %p: i1"), [3, 4, p]).results == (result,)


def test_endless_recursion_is_refused():
    with pytest.raises(CannotRun, match="nest too deeply"):
        run(main("%r = func.call @main(%n, %k) : ($I, $I) -> $I"), [1, 2])


@pytest.mark.parametrize(("attrs", "result"), [("", 2), ("{tf._resource_arg_unique_id = 0}", 5)])
def test_resource_arguments_alias_only_if_they_say_so(attrs, result):
    body = """"tf.AssignVariableOp"(%v, %n) : ($VAR, $I) -> ()
      %r = "tf.ReadVariableOp"(%w) : ($VAR) -> $I"""
    module = main(body, f"%v: $VAR {attrs}, %w: $VAR {attrs}, %n: $I")
    assert run(module, [1, 2, 5]).results == (result,)


def test_a_named_variable_is_given_and_reported():
    module = main("""%v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> $VAR
      "tf.AssignAddVariableOp"(%v, %n) : ($VAR, $I) -> ()
      %r = "tf.ReadVariableOp"(%v) : ($VAR) -> $I""")
    assert run(module, [3, 0], variables={"v": 4}).variables == {"v": 7}
    assert "<variable v> is not initialized" in run(module, [3, 0]).error.message


def test_handles_with_an_empty_name_are_one_variable():
    module = main("""%v = "tf.VarHandleOp"() {container = "", shared_name = ""} : () -> $VAR
      %w = "tf.VarHandleOp"() {container = "", shared_name = ""} : () -> $VAR
      "tf.AssignVariableOp"(%v, %n) : ($VAR, $I) -> ()
      "tf.AssignVariableOp"(%w, %k) : ($VAR, $I) -> ()
      %r = "tf.ReadVariableOp"(%v) : ($VAR) -> $I""")
    assert run(module, [1, 2]).results == (2,)


def test_a_function_of_a_nested_module_is_refused():
    with pytest.raises(CannotRun, match="does not name a function of this module"):
        run(main('%r = "tf.PartitionedCall"(%n) {f = @inner::@negate} : ($I) -> $I'), [1, 2])


def test_a_ref_is_read_where_it_is_used():
    module = main("""%v = "tf.VariableV2"() {shape = #tf_type.shape<>} : () -> $REF
      %0 = "tf.Assign"(%v, %n) : ($REF, $I) -> $REF
      %1 = "tf.AssignAdd"(%v, %k) : ($REF, $I) -> $REF
      %r = "tf.Neg"(%0) : ($REF) -> $I""")
    assert run(module, [3, 4]).results == (-7,)


def test_a_failed_assertion_keeps_what_came_before_it():
    module = main(
        """%text = "tf.Const"() {value = dense<"hello"> : $S} : () -> $S
        "tf.PrintV2"(%text) : ($S) -> ()
        "tf.Assert"(%p, %r) : ($B, $I) -> ()
        "tf.PrintV2"(%text) : ($S) -> ()""",
        "%r: $I, %p: $B",
    )
    passed, failed = run(module, [5, True]), run(module, [5, False])
    assert (passed.effects, passed.error) == (("hello", "hello"), None)
    assert (failed.effects, failed.error.message) == (("hello",), "assertion failed 5")


def test_a_pure_op_fails_the_run_only_if_it_is_used():
    unused, used = (program(chain("$I", "FloorDiv x y", f"Neg {of}")) for of in "x0")
    assert run(unused, [1, 0]).results == (-1,)
    assert run(used, [1, 0]).error.kind == "bad_value"


@pytest.mark.parametrize("name", ["Timestamp", "NotARealOp"])
def test_an_op_without_a_kernel_is_named(name):
    with pytest.raises(CannotRun, match=f"no kernel for tf.{name}") as raised:
        run(program(chain("$F", "Neg x", f"{name} 0 y"), "p.mlir"), [1, 2])
    assert str(raised.value.located()).startswith("p.mlir:3:")


def test_a_result_that_breaks_its_type_is_refused():
    with pytest.raises(CannotRun, match=r"shape \[3\], but type tensor<2xf32>"):
        run(program(chain("tensor<?xf32>", "Neg x", result="tensor<2xf32>")), [[1, 2, 3], []])


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([1], "takes 2 inputs, not 1"),
        ([[1], 2], r"arg0 is a tensor<i32>, not of shape \[1\]"),
        ([1, 2.5], "arg1: not a tensor of i32"),
        ([1, np.int64(2**40)], "arg1: not a tensor of i32"),
    ],
)
def test_inputs_must_fit(inputs, message):
    with pytest.raises(SaturateError, match=message):
        run(program(chain("$I")), inputs)
