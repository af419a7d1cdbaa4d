"""Composite ops written in TFR, as rules and in `tf-opt`."""

import re

import numpy as np
import pytest

import saturate
from tests.corpus import SHARED, needs_corpus
from tests.programs import program

LIBRARY = """
tfr.func @tf__my_total(%xs: !tfr.tensor_list,
                       %scale: f32 {tfr.name = "scale", tfr.default = 2.0 : f32},
                       %sign: !tfr.attr {tfr.name = "sign", tfr.default = "+"}) -> !tfr.tensor {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = tfr.get_length %xs -> index
  %first = tfr.get_element %xs[%zero] : (!tfr.tensor_list, index) -> !tfr.tensor
  %sum = scf.for %i = %one to %count step %one iter_args(%so_far = %first) -> !tfr.tensor {
    %x = tfr.get_element %xs[%i] : (!tfr.tensor_list, index) -> !tfr.tensor
    %more = tfr.call @tf__add_v2(%so_far, %x) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor
    scf.yield %more : !tfr.tensor
  }
  %minus = tfr.constant "-" -> !tfr.attr
  %negates = tfr.equal %sign, %minus -> i1
  %signed = scf.if %negates -> !tfr.tensor {
    %negated = tfr.call @tf__neg(%sum) : (!tfr.tensor) -> !tfr.tensor
    scf.yield %negated : !tfr.tensor
  } else {
    scf.yield %sum : !tfr.tensor
  }
  %factor = "tfr.constant_tensor"(%scale) : (f32) -> !tfr.tensor
  %scaled = tfr.call @tf__mul(%signed, %factor) : (!tfr.tensor, !tfr.tensor) -> !tfr.tensor
  tfr.return %scaled : !tfr.tensor
}
tfr.func @tf__relu(%x: !tfr.tensor) -> !tfr.tensor {
  tfr.return %x : !tfr.tensor
}
tfr.func @tf__add_v2_(!tfr.tensor<T>, !tfr.tensor<T>) -> !tfr.tensor<T> attributes {T}
tfr.func @tf__mul_(!tfr.tensor<T>, !tfr.tensor<T>) -> !tfr.tensor<T> attributes {T}
tfr.func @tf__neg_(!tfr.tensor<T>) -> !tfr.tensor<T> attributes {T}
"""
MAIN = """
func.func @main(%x: $F, %y: $F) -> ($F, $F) {
  %0 = "tf.MyTotal"(%x, %y, %y) {sign = "-"} : ($F, $F, $F) -> $F
  %1 = "tf.MyTotal"(%x) {scale = -0.5 : f32, T = f32} : ($F) -> $F
  %2 = "tf.Relu"(%1) : ($F) -> $F
  return %0, %2 : $F, $F
}
"""
INPUTS, EXPECTED = [np.float32(1), np.float32(10)], [-42, 0]


@pytest.fixture
def library(tmp_path):
    (tmp_path / "library.mlir").write_text(LIBRARY)
    return tmp_path / "library.mlir"


def test_a_library_expands_the_ops_that_have_no_kernel(library):
    output = saturate.optimize(program(MAIN), rules=[library]).module
    assert "MyTotal" not in str(output)
    assert list(saturate.run(output, INPUTS).results) == EXPECTED


def test_a_library_gives_kernels(library):
    assert list(saturate.run(program(MAIN), INPUTS, rules=[library]).results) == EXPECTED


def test_the_passes_expand_them_too():
    output = saturate.run_pipeline(program(MAIN + LIBRARY), "tfr-decompose,tfr-raise-to-tf")
    assert list(saturate.run(program(str(output)), INPUTS).results) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("tfr.constant_tensor", "tfr.quant_qparam", "tfr.quant_qparam is not supported"),
        ("tfr.return %scaled : !tfr.tensor", "", "must end with a tfr.return"),
        ('tfr.name = "scale", ', "", "has no tfr.name"),
    ],
)
def test_a_function_that_cannot_be_expanded_is_named(library, command, old, new, complaint):
    library.write_text(LIBRARY.replace(old, new))
    result = command("opt", "-", "--rules", library, input=str(program(MAIN)))
    assert re.search(rf"library.mlir:\d+:\d+: warning: .*{complaint}", result.stderr)
    assert "tf.MyTotal" in result.stdout


def test_an_expansion_that_does_not_end_is_refused():
    endless = LIBRARY.replace(
        "@tf__neg(%sum) : (!tfr.tensor)",
        "@tf__my_total(%xs, %scale, %sign) : (!tfr.tensor_list, f32, !tfr.attr)",
    )
    with pytest.raises(saturate.SaturateError, match="does not end"):
        saturate.run_pipeline(program(MAIN + endless), "tfr-decompose")


@needs_corpus
def test_tensorflows_end_to_end_test():
    path = SHARED / "tf-tests" / "tfr" / "end2end.mlir"
    functions = saturate.run_pipeline(path, "tfr-decompose,tfr-raise-to-tf,canonicalize").functions
    differing = []
    for name, text in re.findall(r"CHECK-LABEL: (\w+)(.*?)\n}", path.read_text(), re.S):
        expected = re.findall(r'CHECK.*?"(tf\.\w+)"', text)
        if sorted(op.name for op in functions[name].body.ops[:-1]) != sorted(expected):
            differing.append(name)
    assert (len(functions), differing) == (10, ["my_map_and_batch_dataset"])
