import pytest

from saturate.analysis.shapes import infer_facts
from saturate.ir.reader import parse_module
from saturate.ops.facts import meet_types
from saturate.ops.table import BUILTIN
from tests.corpus import SHARED, needs_corpus

ANY = "tensor<*xf32>"


def probed(text):
    """What is known of the result of each tf.Tanh."""
    module = parse_module(text.replace("$", ANY))
    facts = infer_facts(module, BUILTIN)
    return [repr(facts[op.results[0]]) for op in module.op.walk() if op.name == "tf.Tanh"]


def test_a_variable_has_the_shape_of_its_handle():
    assert probed("""
        func.func @f(%v: tensor<!tf_type.resource<tensor<?x3xf32>>>, %x: tensor<2x3xf32>) {
          %h = "tf.Identity"(%v)
            : (tensor<!tf_type.resource<tensor<?x3xf32>>>) -> tensor<*x!tf_type.resource>
          "tf.AssignVariableOp"(%h, %x) : (tensor<*x!tf_type.resource>, tensor<2x3xf32>) -> ()
          %0 = "tf.ReadVariableOp"(%h) : (tensor<*x!tf_type.resource>) -> $
          %1 = "tf.Tanh"(%0) : ($) -> $
          return
        }""") == ["tensor<?x3xf32>"]  # fmt: skip


@pytest.mark.parametrize(
    ("visibility", "inside"), [("private", "tensor<?x3xf32>"), ("", ANY)], ids=["private", "public"]
)
def test_a_callee_serves_all_callers_and_each_call_has_its_own_result(visibility, inside):
    assert probed(f"""
        func.func {visibility} @g(%x: $) -> $ {{
          %0 = "tf.Tanh"(%x) : ($) -> $
          return %0 : $
        }}
        func.func @f(%a: tensor<2x3xf32>) {{
          %c = "tf.Const"() {{value = dense<1.0> : tensor<4x3xf32>}} : () -> tensor<4x3xf32>
          %0 = "tf.PartitionedCall"(%a) {{f = @g}} : (tensor<2x3xf32>) -> $
          %1 = "tf.PartitionedCall"(%c) {{f = @g}} : (tensor<4x3xf32>) -> $
          %2 = "tf.Tanh"(%0) : ($) -> $
          %3 = "tf.Tanh"(%1) : ($) -> $
          return
        }}""") == [inside, "tensor<2x3xf32>", "tensor<4x3xf32>"]  # fmt: skip


def test_a_function_that_an_unknown_op_names_may_get_anything():
    assert probed("""
        func.func private @g(%x: $) -> $ {
          %0 = "tf.Tanh"(%x) : ($) -> $
          return %0 : $
        }
        func.func @f(%a: tensor<2xf32>) {
          %0 = "tf.PartitionedCall"(%a) {f = @g} : (tensor<2xf32>) -> $
          "my.Later"() {callback = @g} : () -> ()
          return
        }""") == [ANY]  # fmt: skip


def test_recursion_and_long_chains_of_calls_end():
    count = 1500
    functions = "".join(
        f"""func.func {"private" if i else ""} @f{i}(%x: {"$" if i else "tensor<2xf32>"}) {{
          %0 = "tf.Tanh"(%x) : ({"$" if i else "tensor<2xf32>"}) -> $
          "tf.PartitionedCall"(%0) {{f = @f{min(i + 1, count - 1)}}} : ($) -> ()
          return
        }}"""
        for i in range(count)
    )
    assert set(probed(functions)) == {"tensor<2xf32>"}


def test_branches_join():
    assert probed("""
        func.func @f(%p: tensor<i1>, %a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
          %0 = "tf.IfRegion"(%p) ({ "tf.Yield"(%a) : (tensor<2x3xf32>) -> () },
            { "tf.Yield"(%b) : (tensor<2x4xf32>) -> () }) {is_stateless = true} : (tensor<i1>) -> $
          %1 = "tf.Tanh"(%0) : ($) -> $
          return
        }""") == ["tensor<2x?xf32>"]  # fmt: skip


GROWTH = [
    ('"tf.Neg"(%x) : ($) -> $', "tensor<2x3xf32>"),
    ('"tf.ConcatV2"(%x, %x, %axis) : ($, $, tensor<i32>) -> $', "tensor<?x3xf32>"),
    ('"tf.ExpandDims"(%x, %axis) : ($, tensor<i32>) -> $', ANY),
]
AXIS = '"tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>'


@pytest.mark.parametrize(("step", "carried"), GROWTH)
def test_a_while_widens(step, carried):
    assert probed(f"""
        func.func @f(%p: tensor<i1>, %a: tensor<2x3xf32>) {{
          %0 = "tf.WhileRegion"(%a) ({{
            ^bb0(%x: $):
              "tf.Yield"(%p) : (tensor<i1>) -> ()
            }}, {{
            ^bb0(%x: $):
              %inside = "tf.Tanh"(%x) : ($) -> $
              %axis = {AXIS}
              %y = {step}
              "tf.Yield"(%y) : ($) -> ()
            }}) {{is_stateless = true}} : (tensor<2x3xf32>) -> $
          %1 = "tf.Tanh"(%0) : ($) -> $
          return
        }}""") == [carried, carried]  # fmt: skip


@pytest.mark.parametrize(("step", "carried"), GROWTH)
def test_a_v1_loop_widens_and_its_first_value_is_no_constant(step, carried):
    assert probed(f"""
        func.func @f() {{
          tf_executor.graph {{
            %a, %c0 = tf_executor.island wraps "tf.Const"()
              {{value = dense<0.0> : tensor<2x3xf32>}} : () -> $
            %in, %c1 = tf_executor.Enter %a frame "loop" : $
            %back, %token, %c2 = tf_executor.NextIteration.Source : $
            %x, %index, %c3 = tf_executor.Merge %in, %back : $
            %inside, %c4 = tf_executor.island wraps "tf.Tanh"(%x) : ($) -> $
            %axis, %c5 = tf_executor.island(%c3) wraps {AXIS}
            %y, %c6 = tf_executor.island wraps {step}
            tf_executor.NextIteration.Sink [%token] %y : $
            tf_executor.fetch
          }}
          return
        }}""") == [carried]  # fmt: skip


@needs_corpus
@pytest.mark.parametrize("name", ["bert", "gnmt_train", "resnet50_train_v1"])
def test_shapes_agree_with_tensorflow(tf, name):
    """Our facts about TensorFlow's refined program never contradict its types."""
    text = (SHARED / "models" / f"{name}.mlir").read_text()
    module = parse_module(tf.mlir.experimental.run_pass_pipeline(text, "tf-shape-inference"))
    facts, compared = infer_facts(module, BUILTIN), 0
    for op in module.op.walk():
        if op.name.startswith("tf.") and op.results and BUILTIN.lookup(op.name):
            operands = tuple(facts[value] for value in op.operands)
            blank = tuple(type(r.type)(f"tensor<*x{r.type.element}>") for r in op.results)
            for ours, result in zip(BUILTIN.infer(op.name, op.attrs, operands, blank), op.results):
                assert meet_types(ours.type, result.type), (op.name, operands, ours, result.type)
                compared += ours.type.is_static
    assert compared > 100
