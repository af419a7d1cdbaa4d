"""Coarsening, lifting, and what the emitter must keep of a graph."""

import numpy as np
import pytest

import saturate
from saturate.errors import SaturateError
from saturate.ir.count import count_islands
from tests.corpus import ROOT
from tests.sketches import counting_loop, graph, names, ops_named, optimized

CHAIN = graph("%x", "%a, %c0 = Neg(%x); %b, %c1 = Identity(%a); %d, %c2 = Invert(%b); fetch %d")
SWITCH = "%no, %yes, %c_switch = x.Switch(%x, %p);"
COND = graph(
    "%x %p",
    f"""{SWITCH} %a, %c0 = Neg(%no); %b, %c1 = Invert(%a); %d, %c2 = Abs(%yes)
    %m, %i, %c3 = x.Merge(%b, %d); fetch %m""",
)


def held(module):
    """The ops of each island."""
    return [[op.name[3:] for op in each.body.ops[:-1]] for each in ops_named(module, "island")]


def results(module, *inputs):
    return [each.item() for each in saturate.run(module, inputs).results]


def test_islands_are_lifted_and_identities_removed():
    module = optimized(CHAIN)
    assert names(module) == ["Neg", "Invert"]
    assert not ops_named(module, "graph")


def test_without_lift_islands_the_graph_stays():
    module = optimized(CHAIN, rules=["islands", "identity"], disable="lift_islands")
    assert held(module) == [["Neg", "Invert"]]


def test_without_coarsen_islands_the_islands_stay_apart():
    assert sorted(held(optimized(COND, form="executor"))) == [["Abs"], ["Neg", "Invert"]]
    assert sorted(held(optimized(COND, form="executor", disable="coarsen_islands"))) == [
        ["Abs"],
        ["Invert"],
        ["Neg"],
    ]


def test_without_remove_identity_it_stays():
    assert "Identity" in names(optimized(CHAIN, disable="remove_identity"))


def test_coarsening_by_device():
    steps = zip("xabd", "abde", ["Neg", "Invert", "Square", "Sign"], "CCGC")
    nodes = [f'%{y}, %c{y} = {op}(%{x}) {{device = "/{d}PU:0"}}' for x, y, op, d in steps]
    text = graph("%x", ";".join([*nodes, "fetch %e"]))
    module = optimized(text, rules=[ROOT / "examples/by_device.rules"])
    assert held(module) == [["Neg", "Invert"], ["Square"], ["Sign"]]
    assert saturate.equivalent(text, module).status == "equivalent"


@pytest.mark.parametrize("place", ["under(device(i))", "body_of(i)"])
def test_places_whose_liveness_differs_are_not_united(tmp_path, place):
    rules = tmp_path / "mine.rules"
    rules.write_text(f"rule reckless:\n  island i => {place}\n")
    with pytest.raises(SaturateError, match=r"rule reckless .* liveness differs"):
        saturate.optimize(COND, rules=[rules])


def test_a_rule_cannot_see_through_a_switch(tmp_path):
    rules = tmp_path / "mine.rules"
    rules.write_text("rule reckless:\n  tf_executor.Switch(x, _) {..}[0] => x\n")
    with pytest.raises(SaturateError, match="reckless"):
        saturate.optimize(COND, rules=[rules])


def test_a_constant_in_a_branch_dies_with_it():
    nodes = f"""{SWITCH} %a, %c0 = Identity(%no); %b, %c1 = Identity(%yes)
        %d, %c2 = 1 after %c0; %e, %c3 = Sub(%b, %b); %m, %i, %c4 = x.Merge(%d, %e); fetch %m"""
    module = optimized(graph("%x %p", nodes), form="executor", disable="choose_by_select")
    assert names(module) == ["Const", "Const"]
    assert [results(module, np.int32(7), p) for p in (np.False_, np.True_)] == [[1], [0]]


def test_a_dead_fetch_still_fails():
    module = optimized(graph("%x %p", f"{SWITCH} %a, %c0 = Sub(%no, %no); fetch %a"))
    assert results(module, np.int32(7), np.False_) == [0]
    assert saturate.run(module, [np.int32(7), np.True_]).error


def test_islands_before_and_after_a_loop_stay_apart():
    nodes = f"%x, %c_x = Neg(%y); {counting_loop()} %a, %c_a = Sub(%out, %x); fetch %a"
    module = optimized(graph("%y %n", nodes), form="executor")
    assert ["Sub"] in held(module)
    assert results(module, np.int32(5), np.int32(4)) == [6]


def test_an_unfetched_check_stays_unfetched():
    module = optimized(graph("%f", '%f1, %c = CheckNumerics(%f) {message = "m"}; fetch %f'))
    assert held(module) == [["CheckNumerics"]]
    assert len(ops_named(module, "fetch")[0].operands) == 1


def test_a_send_does_not_come_to_wait_for_a_receive():
    module = optimized(graph("%x", "%a, %c0 = Recv(); %c1 = Send(%x); fetch %a, %c1"))
    assert sorted(held(module)) == [["Recv"], ["Send"]]
    assert not any(island.operands for island in ops_named(module, "island"))


def test_a_merge_that_relies_on_arrival_is_left_alone():
    nodes = "%a, %c0 = Neg(%x); %b, %c1 = Abs(%x, %c0); %m, %i, %c2 = x.Merge(%b, %a); fetch %m"
    result = saturate.optimize(graph("%x", nodes))
    assert count_islands(result.module) == 2
    assert "arrives first" in result.stats.skipped[0]


@pytest.mark.parametrize(("form", "islands"), [("minimal", 0), ("executor", 1), ("per-op", 2)])
def test_forms(form, islands):
    module = optimized(CHAIN, rules=["islands", "identity"], form=form)
    assert (count_islands(module), names(module)) == (islands, ["Neg", "Invert"])
