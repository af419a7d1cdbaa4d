"""Lifting conds and loops, and the rules on them, as the interpreter and the prover see it."""

import numpy as np
import pytest

import saturate
from saturate.equiv.proof.calls import Calls
from saturate.errors import SaturateError
from saturate.ops.table import BUILTIN
from tests.corpus import corpus
from tests.equiv.proof.proofs import proved
from tests.recorded import control_flow_case, gives_recorded
from tests.sketches import counting_loop, function, graph, if_region, names, ops_named, optimized

SWITCH = "%no, %yes, %c_switch = x.Switch(%x, %p);"
DIAMOND = graph(
    "%x %p",
    f"""{SWITCH} %a, %c0 = FloorDiv(%no, %no); %b, %c1 = FloorMod(%yes, %yes)
    %m, %i, %c2 = x.Merge(%a, %b); fetch %m""",
)
LOOP = graph("%x %n", f"{counting_loop()} fetch %out")
INVARIANT = "%k, %c_k = Square(%limit); %acc, %c_acc = AddV2(%acc_in, %k)"
HOISTABLE = graph("%x %n", f"{counting_loop(INVARIANT)} fetch %out")
FORMS = ["minimal", "executor", "functional"]


def executor_ops(module):
    routing = ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "LoopCond")
    return [op for name in routing for op in ops_named(module, name)]


def in_form(text, form):
    """With nothing done to it but that."""
    rules = ["islands", "conds", "loops"]
    return optimized(text, rules=rules, disable=["hoist_invariant"], form=form)


def is_hoisted(module):
    [square] = ops_named(module, "Square")
    is_in_loop = any(square in loop.walk() for loop in ops_named(module, "WhileRegion"))
    return square.operands[0] in module.functions["main"].body.args and not is_in_loop


def value(module, *inputs):
    return saturate.run(module, inputs).results[0].item()


@pytest.mark.parametrize(
    ("text", "form", "op"),
    [
        (DIAMOND, "minimal", "IfRegion"),
        (DIAMOND, "functional", "If"),
        (DIAMOND, "executor", "Switch"),
        (LOOP, "minimal", "WhileRegion"),
        (LOOP, "functional", "While"),
        (LOOP, "executor", "Enter"),
    ],
    ids=lambda each: each if len(each) < 20 else "",
)
def test_each_form_has_its_own_ops(text, form, op):
    module = optimized(text, form=form)
    assert ops_named(module, op)
    assert bool(executor_ops(module)) == (form == "executor")
    assert proved(text, module) and proved(module, text)


@pytest.mark.parametrize("form", FORMS)
def test_one_rule_hoists_from_every_form(form):
    before = in_form(HOISTABLE, form)
    after = optimized(before, form=form)
    assert [value(each, np.int32(1), np.int32(3)) for each in (before, after)] == [28, 28]
    assert not is_hoisted(before) and is_hoisted(after)
    assert proved(HOISTABLE, after)


def test_a_loop_that_differs_is_not_proved():
    other = graph("%x %n", f"{counting_loop('%acc, %c_acc = Sub(%acc_in, %i_in)')} fetch %out")
    for form in ("minimal", "functional"):
        assert not proved(LOOP, optimized(other, form=form))


def test_a_loop_is_done_with_a_variable_only_for_the_results_that_wait_for_it():
    def program(returned):
        nodes = "%a, %c0 = Neg(%x); %c1 = AssignVariableOp(%v, %a); %b, %c2 = Identity(%a, %c1)"
        loop = "While(%x, %v) {cond = @test, body = @body, is_stateless = false}"
        return "\n".join(
            [
                graph(
                    "%x %v", f"%a, %w, %c0 = {loop}; %c1 = AssignAddVariableOp(%v, %a); fetch %c1"
                ),
                graph(
                    "%x %v", "%k, %c0 = 0; %p, %c1 = Less(%x, %k); fetch %p", "private @test", ""
                ),
                graph("%x %v", f"{nodes}; fetch {returned}, %v, %c1", "private @body", ""),
            ]
        )

    def fragile(text):
        return list(Calls(saturate.parse(text), "main", BUILTIN).fragile_order())

    assert fragile(program("%a")) and not fragile(program("%b"))


def test_a_failure_before_a_switch_is_no_difference():
    """TensorFlow runs the division in both, whichever branch is taken."""
    division = "%x, %c = FloorDiv(%a, %b);"
    merged = "%k0, %k1, %c0 = x.Switch(%a, %p); %m, %i, %c1 = x.Merge(%k0, %yes); fetch %m"
    selected = "%m, %c0 = SelectV2(%p, %x, %a); fetch %m"
    a, b = (graph("%a %b %p", division + rest) for rest in (SWITCH + merged, selected))
    assert saturate.equivalent(a, b).status == "equivalent"


def test_each_branch_gives_its_own_constants():
    nodes = f"""{SWITCH} %a, %c0 = Identity(%no); %b, %c1 = Identity(%yes)
        %d, %c2 = 5 after %c0; %e, %c3 = 7 after %c1; %m, %i, %c4 = x.Merge(%d, %e); fetch %m, %i"""
    module = optimized(graph("%x %p", nodes))
    runs = (saturate.run(module, [np.int32(0), p]).results for p in (np.False_, np.True_))
    assert [[each.item() for each in results] for results in runs] == [[5, 0], [7, 1]]


def test_a_loop_with_a_constant_count_is_folded():
    module = optimized(graph("", f"%x, %c_x = 10; %n, %c_n = 4; {counting_loop()} fetch %out"))
    assert (names(module), value(module)) == (["Const"], 16)


def test_a_read_in_a_branch_is_forwarded_from_its_write():
    then = "AssignVariableOp(%v, %x); %a = ReadVariableOp(%v); yield %a"
    text = function("%v %x %y %p", f"{if_region('%m', '%p', then, 'yield %y')}; return %m")
    assert "ReadVariableOp" not in names(module := optimized(text))
    assert proved(text, module)


def test_an_assertion_that_holds_in_a_branch_is_no_effect():
    then = "%q = true; Assert(%q, %x); %a = FloorDiv(%x, %x); yield %a"
    branches = if_region("%m", "%p", then, "yield %x")
    text = function("%v %x %p", f"{branches}; AssignVariableOp(%v, %m); return %m")
    assert "Assert" not in names(module := optimized(text))
    assert proved(text, module)


@pytest.mark.parametrize(
    ("nodes", "reason"),
    [
        ("fetch %yes", "it is fetched, and may be dead"),
        ("%a, %c0 = Neg(%x); %m, %i, %c1 = x.Merge(%a, %yes); fetch %m", "several of its inputs"),
    ],
)
def test_what_has_no_functional_form_stays_and_is_named(nodes, reason):
    text = graph("%x %p", SWITCH + nodes)
    result = saturate.optimize(text)
    assert executor_ops(result.module)
    [note] = result.stats.unlifted
    assert reason in note and "tf_executor." in note
    with pytest.raises(SaturateError, match=reason):
        saturate.optimize(text, form="functional")


def test_a_limit_is_named_if_it_stops_the_lifting():
    with pytest.raises(SaturateError, match="stopped at --node-limit"):
        saturate.optimize(LOOP, form="functional", node_limit=1)


def test_an_op_that_is_its_operand_in_a_branch_does_not_pile_up():
    nodes = """%p0, %p1, %c0 = x.Switch(%p, %p); %q0, %q1, %c1 = x.Switch(%q, %p)
        %p_both, %c2 = LogicalAnd(%p0, %q0); %p_m, %i, %c3 = x.Merge(%p_both, %q1); fetch %p_m"""
    assert (
        saturate.optimize(graph("%p %q", nodes), form="executor").stats.stop_reason == "saturated"
    )


@pytest.mark.parametrize("path", corpus("control-flow/*.mlir", slice(2, None, 3)))
def test_recorded_graphs_have_a_functional_form(path):
    module, recorded, _ = control_flow_case(path)
    output = saturate.optimize(module, form="functional").module
    assert not executor_ops(output)
    assert gives_recorded(output, recorded, schedules=[0])
