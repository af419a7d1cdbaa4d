"""TensorFlow, in its own processes, tells wrong outputs from right ones and from noise."""

import os
import time

import numpy as np
import pytest

from saturate import tensorflow_process
from saturate.runtime.calls import DEFAULT, PLAIN, Call
from saturate.runtime.compare import compare
from saturate.runtime.programs import Mlir

pytestmark = pytest.mark.usefixtures("tensorflow_installed")

T = "tensor<4xf32>"
CALLS = [Call((np.array(x, np.float32),)) for x in ([0, 1, -2, 6], [0.31, 1.7, -0.93, 2.2])]


def program(*lines, arguments=f"%x: {T}"):
    """Each line is `name = Op operands...`, `name = number`, or MLIR. The result is `y`."""
    body = []
    for line in lines:
        name, _, op, *operands = line.split()
        if '"' in line:
            body.append(line)
        elif operands:
            values, types = ", ".join(f"%{x}" for x in operands), ", ".join([T] * len(operands))
            body.append(f'%{name} = "tf.{op}"({values}) : ({types}) -> {T}')
        else:
            body.append(f'%{name} = "tf.Const"() {{value = dense<{op}> : {T}}} : () -> {T}')
    return Mlir(
        "\n".join([f"func.func @main({arguments}) -> {T} {{", *body, f"return %y : {T} }}"])
    )


def test_another_result_is_a_mismatch():
    found = compare(program("y = Relu x"), program("y = Abs x"), CALLS).mismatch
    assert (found.setting, found.call) == (PLAIN, CALLS[0])
    assert found.detail == "result 0 at [2] is 0.0 in A and 2.0 in B"


def test_a_gradient_at_a_tie_counts_unless_it_is_waived():
    a, b = program("z = 0.0", "y = Maximum x z"), program("y = Relu x")
    assert compare(a, b, CALLS).mismatch.detail == (
        "the gradient by input 0 at [0] is 1.0 in A and 0.0 in B"
    )
    waived = compare(a, b, CALLS, ["no_gradients"])
    assert (waived.mismatch, waived.calls, waived.gradients) == (None, 2, False)


def test_a_gradient_that_a_did_not_have_is_a_mismatch():
    found = compare(program("y = StopGradient x"), program("y = Identity x"), CALLS)
    assert "the gradient by input 0" in found.mismatch.detail


def test_rounding_is_no_mismatch_even_after_cancellation():
    a = program("k = 3000.0", "p = Mul x k", "q = RealDiv p k", "y = Sub q x")
    b = program("k = 3000.0", "p = RealDiv x k", "q = Mul p k", "y = Sub q x")
    calls = [
        Call((np.random.default_rng(n).uniform(1, 9, 4).astype(np.float32),)) for n in range(9)
    ]
    found = compare(a, b, calls, ["rounding"])
    assert (found.mismatch, found.gradients) == (None, True)


def test_a_small_change_of_a_constant_is_no_rounding():
    a, b = (program(f"k = {k}", "y = Mul x k") for k in ("1.3", "1.3013"))
    assert compare(a, b, CALLS, ["rounding"]).mismatch


def test_draws_without_a_seed_are_not_compared():
    draws = program(
        '%s = "tf.Const"() {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>',
        f'%r = "tf.RandomUniform"(%s) : (tensor<1xi32>) -> {T}',
        "y = AddV2 x r",
    )
    assert compare(draws, draws, CALLS, is_random=True, settings=[PLAIN]).mismatch is None


def test_a_lost_write_is_a_mismatch():
    handle = f"tensor<!tf_type.resource<{T}>>"
    write = f'"tf.AssignVariableOp"(%v, %x) : ({handle}, {T}) -> ()'
    a, b = (
        program(*lines, "y = Neg x", arguments=f"%x: {T}, %v: {handle}") for lines in ([write], [])
    )
    found = compare(a, b, [Call((np.ones(4, np.float32), np.zeros(4, np.float32)))])
    assert found.mismatch.detail == "variable %arg1 at [0] is 1.0 in A and 0.0 in B"


def test_nothing_is_compared_where_a_fails():
    a = program(f'%y = "tf.CheckNumerics"(%x) {{message = "m"}} : ({T}) -> {T}')
    found = compare(a, a, [Call((np.full(4, np.nan, np.float32),))], settings=[PLAIN, DEFAULT])
    assert found.calls == 0
    assert found.obstacle.startswith("A fails: InvalidArgumentError")


def test_the_process_outlives_a_crash_and_a_hang():
    with pytest.raises(tensorflow_process.Crash, match="crashes with SIGABRT"):
        tensorflow_process.call(False, 60, os.abort)
    with pytest.raises(tensorflow_process.Crash, match="does not finish"):
        tensorflow_process.call(False, 1, time.sleep, 600)
    assert tensorflow_process.call(False, 60, os.getenv, "TF_ENABLE_ONEDNN_OPTS") == "0"
    assert tensorflow_process.call(True, 60, os.getenv, "TF_ENABLE_ONEDNN_OPTS") == "1"


def test_a_returned_handle_is_not_compared():
    handle = "tensor<!tf_type.resource<tensor<f32>>>"
    source = Mlir(f"""func.func @main() -> {handle} {{
      %h = "tf.VarHandleOp"() {{container = "", shared_name = "v"}} : () -> {handle}
      return %h : {handle}
    }}""")
    assert compare(source, source, [Call(())]).mismatch is None


def test_a_flushed_denormal_is_no_mismatch():
    early = program("c = 1.2e-38", "s = Mul x c", "d = 8.0", "y = Mul s d")
    late = program("c = 9.6e-38", "y = Mul x c")
    assert not compare(early, late, CALLS, settings=[PLAIN]).mismatch
