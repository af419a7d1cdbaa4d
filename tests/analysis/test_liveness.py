import re

import pytest

import saturate
from saturate.analysis.dataflow import Dataflow
from saturate.analysis.effects import Effects
from saturate.analysis.liveness import GraphLiveness
from saturate.ops.table import BUILTIN
from tests.sketches import counting_loop, graph

SWITCH = "%no, %yes, %c_switch = x.Switch(%x, %p);"
SEND, RECEIVE = "%c_send = Send(%x)", "%a, %c_receive = Recv()"


class Analysed:
    """The liveness of a graph, whose nodes go by the names of their first results."""

    def __init__(self, nodes, is_entry=True):
        self.module = saturate.parse(graph("%x %n %p %q %v", nodes))
        op = self.module.functions["main"].body.ops[0]
        self.flow = Dataflow(op, Effects(self.module, BUILTIN), is_entry)
        self.liveness = GraphLiveness(self.flow)
        defined = re.findall(r"(?:^|[;\n])\s*%(\w+)", nodes)
        self.nodes = dict(zip(defined, (node for node in op.body.ops if node.results)))

    def __getitem__(self, name):
        return self.liveness.of_value(self.nodes[name].results[0])


def test_branches_are_live_apart_and_their_merge_as_before():
    live = Analysed(f"""{SWITCH}
        %a, %c1 = Neg(%no); %b, %c2 = Neg(%yes); %d, %c3 = 1 after %c2
        %e, %c4 = Neg(%x, %c_switch)
        %m, %i, %c5 = x.Merge(%a, %d); fetch %m, %e
    """)
    assert live["a"] is not live["b"] is live["d"]
    assert live["m"] is live["e"] is live.liveness.always


@pytest.mark.parametrize(("predicate", "is_same"), [("%p", True), ("%p_copy", True), ("%q", False)])
def test_switches_on_one_predicate_share_their_conditions(predicate, is_same):
    live = Analysed(f"""{SWITCH}
        %p_copy, %c0 = Identity(%p); %no2, %yes2, %c1 = x.Switch(%n, {predicate})
        %m, %i, %c2 = x.Merge(%no, %yes2); fetch %m
    """)
    assert (live["no"] is live["no2"]) == is_same
    assert (live["m"] is live.liveness.always) == is_same


@pytest.mark.parametrize(("ways", "is_whole"), [("%a, %b, %d", True), ("%a, %b, %b", False)])
def test_a_merge_needs_every_way(ways, is_whole):
    live = Analysed(f"""
        %a, %b, %d, %c0 = x._SwitchN(%x, %n) {{num_outs = 3}}
        %m, %i, %c1 = x.Merge({ways}); fetch %m
    """)
    assert (live["m"] is live.liveness.always) == is_whole


def test_a_trigger_is_live_whatever_it_waits_for():
    live = Analysed(f"{SWITCH} %a, %c1 = Neg(%no); %c2 = x.ControlTrigger(%c1); fetch %c2")
    assert live["c2"] is live.liveness.always


def test_a_loop():
    live = Analysed(f"{counting_loop()} fetch %out")
    assert live.liveness.is_structured
    assert live["i"] is live["acc_now"] is live["p_less"]
    assert live["one"] is live["acc"] is not live["i"]
    assert live["limit"] is not live["i_0"]
    assert live["out"] is live.liveness.always
    order = live.liveness.order
    (frame,) = live.liveness.frames.all
    assert all(order.index(op) < order.index(live.nodes["out"]) for op in frame.sinks)


@pytest.mark.parametrize(
    "nodes",
    [
        '%a, %c0 = x.Enter(%x) {frame_name = "f"}; %out, %c1 = x.Exit(%a);',
        "%out, %c0 = x.Exit(%x);",
        counting_loop("%k, %c_k = 1; %acc, %c_acc = AddV2(%acc_in, %k)"),
        counting_loop("%acc, %c_acc = Neg(%acc_now)"),
    ],
    ids=["no back edge", "no frame", "an input from outside", "back edges that differ"],
)
def test_odd_loops_share_no_conditions(nodes):
    live = Analysed(f"{nodes} fetch %out")
    assert not live.liveness.is_structured
    assert live["out"] is not live.liveness.always


@pytest.mark.parametrize(
    ("node", "in_entry", "in_callee"),
    [
        ("%a, %c = Neg(%x)", False, False),
        ("%a, %c = ReadVariableOp(%v)", False, False),
        ("%c = AssignVariableOp(%v, %x)", False, True),
        ("%a, %c = CheckNumerics(%x)", True, True),
    ],
)
def test_what_stays_unfetched_blocks_lifting(node, in_entry, in_callee):
    for is_entry, stays in ((True, in_entry), (False, in_callee)):
        live = Analysed(f"{node}; fetch %x", is_entry)
        assert len(live.flow.nodes) == len(live.flow.unfetched) == stays
        assert live.liveness.only_islands != stays


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        (f"{SEND}; {RECEIVE}", True),
        (f"{RECEIVE}; {SEND}", False),
        (f"{RECEIVE}; %c_send = Send(%a)", True),
    ],
)
def test_program_order_must_not_deadlock(nodes, expected):
    assert Analysed(f"{nodes}; fetch %a, %c_send").liveness.only_islands == expected


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("%a, %c0 = Neg(%x); %b, %c1 = Neg(%n, %c0)", True),
        ("%a, %c0 = Neg(%x); %b, %c1 = Neg(%n)", False),
        (f"{SWITCH} %a, %c0 = Neg(%no); %b, %c1 = Neg(%yes)", False),
        (f"{SWITCH} %a, %c0 = Neg(%no); %b, %c1 = AddV2(%a, %yes)", False),
    ],
)
def test_a_merge_may_rely_on_arrival(nodes, expected):
    live = Analysed(f"{nodes}; %m, %i, %c2 = x.Merge(%b, %a); fetch %m")
    assert live.liveness.relies_on_arrival == expected
