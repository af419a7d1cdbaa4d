"""The interpreter has no StableHLO, so `saturate verify` cannot run these rules. XLA can."""

from itertools import islice

import ml_dtypes
import numpy as np

import saturate
from saturate.authoring.verify.explore import Explorer
from saturate.authoring.verify.firing import Firing
from saturate.authoring.verify.instance import sizes
from saturate.authoring.verify.modules import acts_on_programs
from saturate.authoring.verify.programs import to_modules, to_text
from saturate.authoring.verify.search import search
from saturate.equiv.cases import draw_array
from saturate.interpreter import CannotRun
from saturate.ir.attributes import Attr
from saturate.ir.core import Block
from saturate.ir.types import function_type
from saturate.ops.kernels.operands import kind_of
from saturate.rewrite.library import load_rules
from tests.oracle import run_in_tensorflow
from tests.xla import run_in_xla

RULES = load_rules(["stablehlo"])


def examples(rule, random, seed=0):
    """Static instances of the rule's left side, each with inputs and the interpreter's results."""
    for firing in search(Explorer(RULES, rule, seed, effort=1)):
        if not isinstance(firing, Firing) or "!tf_type.string" in firing.dtypes:
            continue
        if "tf.Pow" in firing.ops and firing.data_constants:  # XLA mistakes huge integer exponents
            continue
        facts = [firing.steps[step].actual[0] for step in firing.inputs]
        if any(firing.steps[step].known[0].type != x.type for step, x in zip(firing.inputs, facts)):
            continue
        inputs = [draw_array(fact.type.dtype, sizes(fact), random, "small") for fact in facts]
        inputs = [np.asarray(x / 4, x.dtype) if kind_of(x) == "f" else x for x in inputs]
        try:
            outcome = saturate.run(to_modules([firing])[0], inputs)
        except CannotRun:
            continue
        if outcome.error is None:
            yield firing, inputs, outcome.results


def side_by_side(firings):
    """One program, since XLA takes longer to start on each than to finish it."""
    modules = [to_modules([firing])[0] for firing in firings]
    bodies = [module.functions["main"].body for module in modules]
    merged, last = Block(), bodies[0].ops[-1]
    merged.args = [argument for body in bodies for argument in body.args]
    for index, argument in enumerate(merged.args):
        argument.index = index
    last.operands = [result for body in bodies for result in body.ops[-1].operands]
    merged.ops = [*(op for body in bodies for op in body.ops[:-1]), last]
    function = modules[0].functions["main"]
    signature = function_type([x.type for x in merged.args], [x.type for x in last.operands])
    function.regions = [[merged]]
    function.attrs = function.attrs.updated({"function_type": Attr.of(signature)})
    return modules[0]


def disagreements(chosen):
    lowered = saturate.optimize(
        side_by_side([firing for firing, _, _ in chosen]), rules=[], target="stablehlo"
    )
    results = iter(run_in_xla(lowered.module, [x for _, inputs, _ in chosen for x in inputs]))
    return [
        f"{to_text(firing, firing.left, RULES.ops)} on {inputs}: {actual}, not {wanted}"
        for firing, inputs, expected in chosen
        for wanted, actual in zip(expected, results)
        if not is_close(actual, wanted)
    ]


def is_close(actual, wanted):
    if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
        return False
    if kind_of(wanted) not in "fc":
        return (actual == wanted).all()
    tolerance = 16 * float(ml_dtypes.finfo(wanted.dtype).eps)
    actual, wanted = actual.astype(np.complex128), wanted.astype(np.complex128)
    largest = np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    return np.allclose(actual, wanted, tolerance, tolerance * largest, equal_nan=True)


def test_instances_of_every_rule_run_under_xla():
    random, chosen = np.random.default_rng(0), []
    for rule in RULES.rules.values():
        if not acts_on_programs(rule):
            found = list(islice(examples(rule, random), 4 + 2 * len(rule.alternatives)))
            assert found, rule.name
            chosen += {firing.ops: (firing, *rest) for firing, *rest in found}.values()
    assert not disagreements(chosen)


def test_uneven_windows_agree_with_tensorflow(tf):
    window = 'strides = [1, 2, 1, 2, 1], padding = "SAME"'
    module = saturate.parse(f"""
      func.func @main(%x: tensor<1x5x4x3x2xf32>, %w: tensor<2x3x2x2x4xf32>,
                      %y: tensor<1x3x2x4xf32>, %v: tensor<3x2x3x4xf32>)
          -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) {{
        %0 = "tf.Conv3D"(%x, %w) {{{window}}}
          : (tensor<1x5x4x3x2xf32>, tensor<2x3x2x2x4xf32>) -> tensor<*xf32>
        %1 = "tf.MaxPool3D"(%x) {{ksize = [1, 2, 3, 2, 1], {window}}}
          : (tensor<1x5x4x3x2xf32>) -> tensor<*xf32>
        %2 = "tf.AvgPool3D"(%x) {{ksize = [1, 2, 3, 2, 1], {window}}}
          : (tensor<1x5x4x3x2xf32>) -> tensor<*xf32>
        %sizes = "tf.Const"() {{value = dense<[1, 6, 3, 3]> : tensor<4xi32>}} : () -> tensor<4xi32>
        %3 = "tf.Conv2DBackpropInput"(%sizes, %v, %y) {{strides = [1, 2, 2, 1], padding = "SAME"}}
          : (tensor<4xi32>, tensor<3x2x3x4xf32>, tensor<1x3x2x4xf32>) -> tensor<*xf32>
        return %0, %1, %2, %3 : tensor<*xf32>, tensor<*xf32>, tensor<*xf32>, tensor<*xf32>
      }}""")
    random = np.random.default_rng(0)
    arguments = module.functions["main"].body.args
    inputs = [random.standard_normal(x.type.shape, np.float32) for x in arguments]
    [expected] = run_in_tensorflow(module, [inputs])
    results = run_in_xla(saturate.optimize(module, target="stablehlo").module, inputs)
    assert [is_close(*pair) for pair in zip(results, expected.results)] == [True] * 4
