import numpy as np
import pytest

import saturate
from saturate.errors import SaturateError
from saturate.formats import load
from saturate.interpreter import run
from saturate.ir.reader import parse_module

SIGNATURE = """
func.func @main(%x: tensor<2xf32>, %k: tensor<?xf32>) -> (tensor<2xf32>, tensor<?xf32>)
    attributes {tf.entry_function = {inputs = "x,k", outputs = "y,z"}}
"""
MUL = '"tf.Mul"(%x, %k) : (tensor<2xf32>, tensor<?xf32>) -> tensor<2xf32>'
RETURN = "return %y, %k : tensor<2xf32>, tensor<?xf32>"
LIFTED = f"{SIGNATURE} {{\n %y = {MUL}\n {RETURN}\n}}"
GRAPH = f"""{SIGNATURE} {{
  %y = tf_executor.graph {{
    %m, %done = tf_executor.island wraps {MUL}
    tf_executor.fetch %m : tensor<2xf32>
  }}
  {RETURN}
}}"""


@pytest.mark.parametrize("program", [LIFTED, GRAPH], ids=["lifted", "graph"])
def test_a_fixed_input_is_a_constant_and_no_argument(program):
    module = parse_module(str(load(program, fixed={"k": "[2, 3]"}).module))
    y, z = run(module, [np.float32([1, 10])]).results
    assert (y.tolist(), z.tolist()) == ([2, 30], [2, 3])
    assert module.functions["main"].attrs.value("tf.entry_function")["inputs"] == "x"


def test_one_value_fills_a_static_shape():
    module = load(LIFTED, fixed={"x:0": "4"}).module
    assert run(module, [np.float32([1, 2])]).results[0].tolist() == [4, 8]


def test_the_given_module_is_left_alone():
    module = parse_module(GRAPH)
    before = str(module)
    load(module, fixed={"k": "[1]"})
    assert str(module) == before


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("kk=1", "no input kk; did you mean k?"),
        ("x=[1,2,3]", "it is a tensor<2xf32>"),
        ("x=yes", "cannot set x"),
        ("x", "expected NAME=VALUE"),
    ],
)
def test_a_bad_value(command, flag, message):
    result = command("convert", "-", "--set", flag, input=LIFTED)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_pair_may_have_an_input_fixed_on_one_side_already():
    fixed = {"k": "[2]"}
    assert saturate.equivalent(LIFTED, load(LIFTED, fixed=fixed).module, fixed=fixed)
    with pytest.raises(SaturateError, match="no input q"):
        saturate.equivalent(LIFTED, LIFTED, fixed={"q": "1"})
