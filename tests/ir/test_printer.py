import pytest
from hypothesis import given

from saturate.ir.attributes import Attr, Attrs
from saturate.ir.clone import clone
from saturate.ir.core import Op
from saturate.ir.reader import parse_module
from saturate.ir.types import Type
from saturate.ir.verifier import verify
from tests.corpus import SMALL_MODELS, corpus
from tests.generators import executor_graphs
from tests.ir.programs import EVERY_FORM, function, reprint


def test_every_form_is_reprinted_as_it_stands():
    assert reprint(EVERY_FORM) == EVERY_FORM


def test_the_generic_form_holds_the_same_program():
    generic = reprint(EVERY_FORM, generic=True)
    assert '"func.func"()' in generic and "wraps" not in generic
    assert reprint(generic, generic=True) == generic
    # A yield that was written out stays, as in TensorFlow.
    assert reprint(generic).count("tf_executor.yield") == EVERY_FORM.count("tf_executor.island")


@given(executor_graphs())
def test_printing_is_a_fixed_point(text):
    printed = reprint(text)
    assert reprint(printed) == printed


@pytest.mark.parametrize("path", SMALL_MODELS + corpus("models/[bgl]*.mlir"))
def test_models_are_reprinted_byte_for_byte(path):
    text = path.read_text()
    assert reprint(text).strip() == text.strip()


def test_values_get_tensorflows_names():
    text = function(
        '%a = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>',
        '%b = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>',
        '%c:2 = "tf.Unique"(%b) : (tensor<2xi32>) -> (tensor<?xi32>, tensor<?xi32>)',
        '%d, %e = "x.y"(%c#1) : (tensor<?xi32>) -> (i1, i1)',
    )
    names = [line.split(" = ")[0].strip() for line in reprint(text).splitlines()[2:6]]
    assert names == ["%cst", "%cst_0", "%y, %idx", "%0:2"]


def test_properties_of_unknown_ops_stay_properties():
    assert '"x.y"() <{a = 1 : i64}> {b} :' in reprint('"x.y"() <{a = 1}> {b} : () -> ()')


def test_locations_are_printed_on_request():
    text = '"x.y"() : () -> () loc(#outer)\n#inner = loc("a.py":1:2)\n#outer = loc("node"(#inner))'
    assert "loc" not in reprint(text)
    assert '() -> () loc("node"("a.py":1:2))' in reprint(text, locations=True)


def test_an_op_that_its_syntax_cannot_express_is_printed_in_generic_form():
    module = parse_module(function())
    constant = Op("arith.constant", (), [Type("i32")], Attrs({"value": Attr.of(1)}))
    module.functions["f"].body.ops.insert(0, constant)
    assert '"arith.constant"() <{value = 1 : i64}> : () -> i32' in str(module)


def test_a_clone_shares_nothing_with_its_original():
    module = parse_module(EVERY_FORM)
    copy = module.with_op(clone(module.op, {}))
    for op in module.op.walk():
        op.operands.clear()
    verify(copy)
    assert str(copy) == EVERY_FORM
