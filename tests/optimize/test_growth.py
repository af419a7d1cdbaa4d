"""Long chains and wide ops cost in proportion to their size, counted in e-nodes."""

import numpy as np
import pytest

import saturate
from tests.optimize import hostile
from tests.sketches import function, names

ROW = "tensor<2xf32>"


def counter(steps):
    lines = (f"%a{n + 1} = AddV2(%a{n}, %one)" for n in range(steps))
    return function("%a0", ";".join(["%one = 1", *lines, f"return %a{steps}"]))


def main(type, lines, result):
    return "\n".join(
        [f"func.func @main(%x: {type}) -> {result} {{", *lines, f"return %r : {result}}}"]
    )


def reshapes(steps):
    lines, value, type = [], "%x", "tensor<24xf32>"
    for n in range(steps):
        rows = (2, 3, 4, 6)[n % 4]
        made, new = "%r" if n == steps - 1 else f"%v{n}", f"tensor<{rows}x{24 // rows}xf32>"
        shape = f"{{value = dense<{[rows, 24 // rows]}> : tensor<2xi32>}}"
        lines.append(f'%s{n} = "tf.Const"() {shape} : () -> tensor<2xi32>')
        lines.append(f'{made} = "tf.Reshape"({value}, %s{n}) : ({type}, tensor<2xi32>) -> {new}')
        value, type = made, new
    return main("tensor<24xf32>", lines, type)


def unstacked(width, order=list):
    whole, rows = f"tensor<{width}x2xf32>", ", ".join([ROW] * width)
    lines = [f'%u:{width} = "tf.Unpack"(%x) {{axis = 0}} : ({whole}) -> ({rows})']
    lines += (f'%s{n} = "tf.Sin"(%u#{n}) : ({ROW}) -> {ROW}' for n in range(width))
    sines = ", ".join(f"%s{n}" for n in order(range(width)))
    return main(
        whole, [*lines, f'%r = "tf.Pack"({sines}) {{axis = 0}} : ({rows}) -> {whole}'], whole
    )


@pytest.mark.parametrize(
    ("program", "size", "left"),
    [
        (counter, 300, ["Const", "AddV2"]),
        (reshapes, 200, ["Const", "Reshape"]),
        (unstacked, 13, ["Sin"]),
        (unstacked, 300, ["Sin"]),
    ],
)
def test_it_saturates_in_few_nodes(program, size, left):
    result = saturate.optimize(program(size))
    assert (result.stats.stop_reason, names(result.module)) == ("saturated", left)
    assert result.stats.nodes < 25 * size


def test_a_long_counter_is_right_and_proved():
    module = saturate.optimize(counter(100)).module
    assert saturate.run(module, [np.int32(5)]).results == (105,)
    assert saturate.equivalent(counter(100), module).status == "equivalent"


def test_the_order_of_a_wide_op_matters():
    text, x = unstacked(40, reversed), np.arange(80, dtype=np.float32).reshape(40, 2)
    (result,) = saturate.run(saturate.optimize(text).module, [x]).results
    np.testing.assert_allclose(result, np.sin(x)[::-1], atol=1e-6)
    assert saturate.equivalent(text, unstacked(40)).status == "different"


def test_wide_ops_meet_by_congruence():
    rest = ", %y" * 30
    body = (
        f"%d = Identity(%x); %a = AddN(%x{rest}); %b = AddN(%d{rest}); %e = Sub(%a, %b); return %e"
    )
    assert names(saturate.optimize(function("%x %y", body)).module) == ["Const"]


def test_the_node_limit_holds_within_an_iteration(tmp_path):
    program, _, rules = hostile.write(tmp_path)
    result = saturate.optimize(program, rules=[rules], node_limit=1000)
    assert (result.stats.stop_reason, result.stats.stop_rule) == ("node_limit", "regroup")
    assert result.stats.nodes < 1010
    assert saturate.run(result.module, list(np.arange(40, dtype=np.int32))).results == (780,)


def test_back_off_can_be_tuned_or_turned_off():
    def run(**how):
        stats = saturate.optimize(reshapes(40), **how).stats
        assert (stats.stop_reason, stats.ops_after) == ("saturated", 2)
        return sum(rule.backoffs for rule in stats.rules.values())

    assert run(backoff=1) > 0 == run(backoff=0) == run(backoff=1, backoff_wait=0)
