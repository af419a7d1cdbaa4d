import json

import numpy as np

from saturate.equiv.smt import distinguishing_inputs
from saturate.ir.reader import parse_module
from tests.corpus import SHARED, needs_corpus

WRITES_AT = """
func.func @f(%v: tensor<!tf_type.resource<tensor<i32>>>, %x: tensor<i32>) {
  tf_executor.graph {
    %k, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<NUMBER> : tensor<i32>}
      : () -> tensor<i32>
    %p, %c1 = tf_executor.island wraps "tf.Greater"(%x, %k)
      : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %f, %t, %c2 = tf_executor.Switch %x, %p : tensor<i32>
    %c3 = tf_executor.island wraps "tf.AssignAddVariableOp"(%v, %t)
      : (tensor<!tf_type.resource<tensor<i32>>>, tensor<i32>) -> ()
    tf_executor.fetch %c3 : !tf_executor.control
  }
  return
}
"""


def writes_above(number):
    return parse_module(WRITES_AT.replace("NUMBER", str(number)))


def test_it_finds_the_one_input_that_takes_another_branch():
    _, x = distinguishing_inputs(writes_above(123456), writes_above(123457), "f", timeout=20)
    assert x == 123457 and x.dtype == np.int32


def test_equal_programs_have_no_such_input():
    assert distinguishing_inputs(writes_above(7), writes_above(7), "f", timeout=20) is None


@needs_corpus
def test_it_runs_on_loops_effects_and_dynamic_shapes():
    found = set()
    for name in ("loop-body-identity-removed", "cse-random", "print-dropped", "neg-twice",
                 "cse-const-across-branches", "cse-read-across-assign", "reduce-empty-axes-as-all",
                 "switch-pivot-identity-removed", "switch-constant-predicate"):  # fmt: skip
        folder = SHARED / "pairs" / name
        a, b = (parse_module((folder / f"{side}.mlir").read_text()) for side in "ab")
        if distinguishing_inputs(a, b, "main", timeout=20) is not None:
            assert json.loads((folder / "case.json").read_text())["verdict"] == "different"
            found.add(name)
    assert len(found) == 4
