import pytest

from saturate.errors import SaturateError
from saturate.ir.core import Op
from saturate.ir.reader import parse_module, split_chunks
from saturate.ir.verifier import verify
from tests.corpus import corpus
from tests.ir.programs import EVERY_FORM, function, refusal

ARGUMENTS = "%x: tensor<f32>, %p: tensor<i1>, %i: tensor<i32>"
F, I, C = "tensor<f32>", "tensor<i32>", "!tf_executor.control"  # noqa: E741
SOURCE = f"%s:3 = tf_executor.NextIteration.Source : {F}"
SINK = f"tf_executor.NextIteration.Sink[%s#1] %x : {F}"
NO_OP = 'tf_executor.island wraps "tf.NoOp"() : () -> ()'
CALLEE = f"func.func private @g({F}) -> {F}"


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ('"tf.NoOp"() : () -> ()', "unallowed inside a tf_executor.graph"),
        ("tf_executor.graph {}", "unallowed directly inside another"),
        ('"tf_executor.Jump"() : () -> ()', "is not an op of the tf_executor dialect"),
        ("tf_executor.yield " + NO_OP, "must be the last operation"),
        ("tf_executor.island { tf_executor.fetch }", "must be the last operation"),
        ("tf_executor.island { tf_executor.ControlTrigger }", "expects parent op"),
        (f"%c = {NO_OP} tf_executor.island {{ tf_executor.yield %c : {C} }}", "control type"),
        (f"%c = {NO_OP} tf_executor.fetch %c, %x : {C}, {F}", "after a control operand"),
        (f"tf_executor.ControlTrigger %c {{}} %c = {NO_OP}", "does not dominate"),
        (f'%a:2 = tf_executor.island wraps "tf.Neg"(%a#0) : ({F}) -> {F}', "does not dominate"),
        (f"tf_executor.Switch %x, %x : ({F}, {F}) -> ({F}, {F}, {C})", "a tensor of i1"),
        (f"tf_executor.Merge %x, %i : ({F}, {I}) -> ({F}, {I}, {C})", "broadcastable"),
        (f"tf_executor.Merge %x : ({F}) -> ({F}, {C})", "requires 3 results"),
        (f'tf_executor.Enter %x frame "f" : ({F}) -> (tensor<!tf_type.f32ref>, {C})', "same"),
        (f'"tf_executor.Enter"(%x) : ({F}) -> ({F}, {C})', "requires attribute 'frame_name'"),
        (f"tf_executor.LoopCond %x : {F}", "a tensor of i1"),
        (SOURCE, "a single user for produced token"),
        (f"{SOURCE} {SINK} {SINK}", "a single user for produced token"),
        (f"{SOURCE} tf_executor.NextIteration.Sink[%s#1] %i : {I}", "mismatch"),
    ],
)
def test_faults_in_a_graph(nodes, message):
    error = refusal(function("tf_executor.graph {", nodes, "}", arguments=ARGUMENTS))
    assert message in error.message and error.line == 3


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        (f'"x.y"(%a) : ({F}) -> () %a = "x.y"() : () -> {F}', "does not dominate"),
        ('cf.br ^b ^a: %a = "x.y"() : () -> i1 cf.br ^b ^b: "x.y"(%a) : (i1) -> ()', "dominate"),
        ("cf.br ^b ^b(%a: i1):", "operand types must be (i1)"),
        (f"return %x : {F} ^b:", "the returned types must be ()"),
        ("func.call @h() : () -> ()", "undefined function: @h"),
        (f"func.call @g(%i) : ({I}) -> {F}", "operand types must be"),
        ('"tf.PartitionedCall"() {f = @g} : () -> ()', "passes 0 arguments"),
        ('"tf.If"(%p) {then_branch = @g} : (tensor<i1>) -> ()', "requires attribute 'else_branch'"),
        (f'"tf.While"(%x) {{cond = @g, body = @g}} : ({F}) -> ()', "requires 1 results"),
        (f'"tf.CaseRegion"(%i) ({{ "tf.Yield"() : () -> () }}) : ({I}) -> {F}', "must yield 1"),
        (f'"tf.Const"() : () -> {F}', "requires attribute 'value'"),
        (f"tensor.cast %x : {F} to {I}", "cast incompatible"),
        (f"tf_device.replicate([%x] as %a: {F}) {{n = 2 : i32}} {{}}", "to be 'n' (2), got 1"),
        ('"tf_device.launch"() ({ "x.y"() : () -> () }) : () -> ()', "tf_device.return"),
    ],
)
def test_faults_in_a_function(ops, message):
    error = refusal(function(ops, arguments=ARGUMENTS) + CALLEE)
    assert message in error.message and error.line == 2


def test_a_function_needs_a_terminator_and_a_name_of_its_own():
    assert "no terminator" in refusal('func.func @f() { "tf.NoOp"() : () -> () }').message
    assert "redefinition of symbol named 'g'" in refusal(CALLEE + CALLEE).message


def test_a_transform_that_loses_a_definition_is_caught():
    module = parse_module(EVERY_FORM)
    del module.functions["conds"].body.ops[0].body.ops[0]
    with pytest.raises(SaturateError, match="does not dominate"):
        verify(module)
    assert "%<<undefined>>" in str(module)


def test_an_op_that_stands_in_no_text_is_named_by_its_location():
    error = parse_module("", "model.pb").error(Op("tf.MatMul", loc='"dense/MatMul"'), "is wrong")
    assert str(error) == 'model.pb: at "dense/MatMul": is wrong'


@pytest.mark.parametrize("path", corpus("tf-tests/tf_[de][ex]*_ops_invalid.mlir"))
def test_tensorflows_invalid_programs_are_refused(path):
    chunks = [chunk for chunk in split_chunks(path.read_text()) if "expected-error" in chunk]
    assert len(chunks) > 20
    for chunk in chunks:
        refusal(chunk)
