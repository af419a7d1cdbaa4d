"""Differences that must be found, and those that must not be reported."""

import math

import numpy as np
import pytest

from saturate.equiv.compare_runs import Case, RunComparer
from saturate.equiv.search import Search
from saturate.equiv.tolerance import Inconclusive
from saturate.interpreter.literals import as_dtype, literal
from saturate.interpreter.pairs import Pair
from tests.programs import chain, graph, program

F32, I32, DYNAMIC = "tensor<3xf32>", "tensor<3xi32>", "tensor<?xi32>"


def search(a, b, assume=(), count=100):
    """The shrunk finding, or None after at least one input passed."""
    searching = Search(Pair(program(a), program(b), "main"), assume)
    finding = searching.try_inputs(count, math.inf)
    assert finding or searching.passed
    return finding and searching.simplified(finding)


@pytest.mark.parametrize(
    ("type", "a", "b", "inputs"),
    [
        ("$F", ["= 0.0", "AddV2 x 0"], [], ["-0.0", "0.0"]),
        ("$F", ["= 3.0", "RealDiv x 0"], ["= 0.333333343", "Mul x 0"], ["5.0", "0.0"]),
        ("$I", ["Abs x", "Sign 0"], ["Sign x", "Abs 0"], ["-2147483648", "0"]),
        ("$I", ["= 4711", "Minimum x 0"], ["= 4712", "Minimum x 0"], ["4712", "0"]),
        (DYNAMIC, ["AddV2 x y", "Sub 0 y"], [], ["[0]", "[0, 0]"]),
    ],
    ids=["signed zero", "last bit", "integer limit", "threshold", "broadcast"],
)
def test_counterexamples_are_found_and_shrunk(type, a, b, inputs):
    finding = search(chain(type, *a), chain(type, *b))
    assert list(map(literal, finding.case.inputs)) == inputs


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (["Maximum x y"], ["Neg x", "Neg y", "Minimum 0 1", "Neg 2"]),
        (["Rsqrt x"], ["Sqrt x", "Reciprocal 0"]),
        (["AddN x y x"], ["AddN x x y"]),
        (["Rsqrt x", "Floor 0"], ["Sqrt x", "Reciprocal 0", "Floor 1"]),
        (["= 1.0", "Mul x 0"], []),
    ],
    ids=["zero tie", "last bits", "order of a sum", "last bits that grow", "denormals"],
)
def test_what_cannot_be_observed_is_no_difference(a, b):
    assert search(chain(F32, *a), chain(F32, *b)) is None


@pytest.mark.parametrize("dtype", ["bf16", "f16", "f32"])
@pytest.mark.parametrize(
    ("a", "b", "assume"),
    [
        (["Sub x x"], ["ZerosLike x"], ["no_nan", "no_inf"]),
        (["Sub x y", "Neg 0"], ["Sub y x"], ["no_signed_zero"]),
        (["Reciprocal x", "Reciprocal 0"], [], ["rounding"]),
        (["AddV2 x y", "AddV2 0 y"], ["AddV2 y y", "AddV2 x 0"], ["rounding"]),
        (["Mul x y", "Mul 0 y"], ["Mul y y", "Mul x 0"], ["rounding"]),
    ],
)
def test_an_assumption_excuses_its_own_difference(dtype, a, b, assume):
    programs = [chain(f"tensor<3x{dtype}>", *steps) for steps in (a, b)]
    assert search(*programs)
    assert search(*programs, assume, count=50) is None


def judged(dtype, a, b, assume, *inputs):
    arrays = tuple(as_dtype(x, dtype) for x in inputs)
    programs = (program(chain(f"tensor<?x{dtype}>", *steps)) for steps in (a, b))
    return RunComparer(*programs, assume=assume).judge(Case(arrays))


def test_overflow_is_rounding_beside_an_infinity_too():
    with pytest.raises(Inconclusive, match="overflows"):
        judged("f16", ["AddV2 x y", "Sub 0 y"], [], ["rounding"], [65504, np.inf], [100, 0])


def test_underflow_is_rounding():
    assert judged("f32", ["Mul x y", "RealDiv 0 y"], [], ["rounding"], [1e-30], [1e-30]) is None


def test_each_part_of_a_complex_number_has_a_zero_of_its_own():
    a, b, x = ["Sub x x", "Neg 0"], ["Sub x x"], [complex(np.nan, -8)]
    assert judged("complex<f32>", a, b, [], x, x)
    assert judged("complex<f32>", a, b, ["no_signed_zero"], x, x) is None


def read_and_write(read_waits="", write_waits=""):
    write = f'%w = x.island{write_waits} wraps "tf.AssignVariableOp"(%v, %n) : ($VAR, $I) -> ()'
    read = f'%r, %c = x.island{read_waits} wraps "tf.ReadVariableOp"(%v) : ($VAR) -> $I'
    nodes = f"{read}\n{write}" if write_waits else f"{write}\n{read}"
    return graph("%v: $VAR, %n: $I", "$I", f"{nodes}\n x.fetch %r, %w : $I, $CTL")


def test_b_may_settle_a_race_but_not_start_one():
    racy, orders = read_and_write(), [read_and_write("(%w)"), read_and_write("", "(%c)")]
    assert search(*orders)
    for ordered in orders:
        assert search(racy, ordered) is None
        assert search(ordered, racy)


def draws(second):
    text = chain("$F", "Neg x", "Neg y", f"Sub 0 {second}")
    shape = '%s = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>\n'
    draw = '"tf.RandomUniform"(%s) : (tensor<0xi32>)'
    for name in "xy":
        text = text.replace(f'"tf.Neg"(%{name}) : (tensor<f32>)', draw)
    return text.replace("  %0 =", f"{shape}  %0 =")


def test_random_draws_are_compared_by_distribution():
    swapped = draws("1").replace("(%0, %1)", "(%1, %0)")
    assert search(draws("1"), swapped, count=20) is None
    assert search(draws("1"), draws("0"))


def test_b_may_not_fail_where_a_does_not():
    finding = search(chain(I32), chain(I32, "FloorDiv x y", "Sub 0 0", "AddV2 x 1"))
    assert finding.difference.message == "only B fails: tf.FloorDiv: integer division by zero"


def test_a_program_that_cannot_be_run_is_an_obstacle():
    searching = Search(Pair(program(chain(F32, "NotARealOp x y")), program(chain(F32)), "main"))
    assert searching.try_inputs(100, math.inf) is None
    assert searching.obstacle == "in A, there is no kernel for tf.NotARealOp"


def test_an_edge_value_does_not_become_a_huge_tensor():
    text = """func.func @main(%dims: tensor<1xi32>, %x: $F) -> tensor<?xf32> {
      %0 = "tf.Fill"(%dims, %x) : (tensor<1xi32>, $F) -> tensor<?xf32>
      func.return %0 : tensor<?xf32>
    }"""
    searching = Search(Pair(program(text), program(text), "main"))
    assert searching.is_cheap
    with pytest.raises(Inconclusive, match="past the limit"):
        searching.comparer.judge(Case((np.int32([2**24]), np.float32(1))))
