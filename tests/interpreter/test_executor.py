"""Deadness, frames and schedules."""

import pytest
from hypothesis import given, settings

from saturate.interpreter import first_difference, run
from saturate.interpreter.outcome import Endless
from tests.corpus import corpus
from tests.generators import executor_graphs, inputs_for
from tests.oracle import difference_from, run_in_tensorflow
from tests.programs import graph, program
from tests.recorded import control_flow_case, gives_recorded, pair_case

SWITCH = """
  %f, %t, %switched = x.Switch %n, %p : $I
  %pivot, %taken = x.island wraps "tf.Identity"(%t) : ($I) -> $I
"""
SEVEN = 'wraps "tf.Const"() {value = dense<7> : $I} : () -> $I'
WRITE = 'wraps "tf.AssignVariableOp"(%v, %n) : ($VAR, $I) -> ()'
READ = 'wraps "tf.ReadVariableOp"(%v) : ($VAR) -> $I'


def outcome(nodes, n=3, p=False, schedule=None, **how):
    module = program(graph("%n: $I, %p: $B, %v: $VAR", "$I", nodes, **how))
    return run(module, [n, p, 0], schedule=schedule)


@pytest.mark.parametrize(
    ("nodes", "if_false", "if_true"),
    [
        ("x.fetch %f : $I", 3, "dead_result"),
        (f"%r, %c = x.island(%taken) {SEVEN} x.fetch %r : $I", "dead_result", 7),
        (f"%r, %c = x.island(%switched) {SEVEN} x.fetch %r : $I", 7, 7),
        (f"%g = x.ControlTrigger %taken %r, %c = x.island(%g) {SEVEN} x.fetch %r : $I", 7, 7),
        ("x.fetch %n, %taken : $I, $CTL", 3, 3),
        ("%r, %i, %c = x.Merge %f, %pivot : $I x.fetch %i : $I", 0, 1),
        ("%r, %i, %c = x.Merge %t, %pivot : $I x.fetch %r : $I", "dead_result", 3),
        ("%r, %i, %c = x.Merge %f, %t, %taken : $I x.fetch %r : $I", 3, 3),
    ],
    ids=[
        "a Switch kills one output",
        "a dead control kills an island",
        "the control of a Switch lives on both branches",
        "a trigger revives",
        "a dead control may be fetched",
        "a Merge names its live input",
        "a Merge of dead inputs is dead",
        "a Merge ignores a dead control",
    ],
)
def test_deadness(nodes, if_false, if_true):
    outcomes = [outcome(SWITCH + nodes, p=p) for p in (False, True)]
    assert [o.error.kind if o.error else o.results[0] for o in outcomes] == [if_false, if_true]


@pytest.mark.parametrize(("index", "way"), [(0, 0), (1, 1), (2, 2), (9, 2), (-1, 2)])
def test_the_last_way_of_a_switch_takes_any_other_index(index, way):
    nodes = """%w:3, %c = x._SwitchN %n, %n of 3 : $I
      %r, %i, %m = x.Merge %w#0, %w#1, %w#2 : ($I, $I, $I) -> ($I, $I, $CTL)
      x.fetch %i : $I"""
    assert outcome(nodes, n=index).results == (way,)


def doubling(start="%n", limit="constant"):
    """Doubles `start` until it reaches 7."""
    return f"""
      %seven, %c0 = x.island {SEVEN}
      %limit, %c1 = x.Enter %seven frame "loop" {limit} : $I
      %first, %c2 = x.Enter {start} frame "loop" : $I
      %back, %token, %c3 = x.NextIteration.Source : $I
      %now, %which, %c4 = x.Merge %first, %back : $I
      %less, %c5 = x.island wraps "tf.Less"(%now, %limit) : ($I, $I) -> $B
      %go, %c6 = x.LoopCond %less : $B
      %leave, %stay, %c7 = x.Switch %now, %go : $I
      %next, %c8 = x.island wraps "tf.AddV2"(%stay, %stay) : ($I, $I) -> $I
      x.NextIteration.Sink [%token] %next : $I
      %last, %c9 = x.Exit %leave : $I
    """


@pytest.mark.parametrize(("start", "last"), [(1, 8), (3, 12), (9, 9)])
def test_loop(start, last):
    assert outcome(doubling() + "x.fetch %last : $I", n=start).results == (last,)


def test_an_enter_that_is_not_constant_feeds_only_the_first_iteration():
    assert outcome(doubling(limit="") + "x.fetch %last : $I", n=9).results == (9,)
    assert outcome(doubling(limit="") + "x.fetch %last : $I", n=1).error is not None


@pytest.mark.parametrize(("p", "result"), [(False, 3), (True, 12)])
def test_a_dead_loop_sends_deadness_through_its_exits(p, result):
    nodes = f"""{SWITCH} {doubling("%t")}
      %either, %i, %m = x.Merge %last, %f : $I
      %ended = x.ControlTrigger %c9
      %r, %c = x.island(%ended) wraps "tf.Identity"(%either) : ($I) -> $I
      x.fetch %r : $I"""
    assert outcome(nodes, p=p).results == (result,)


def test_an_endless_loop_is_stopped():
    module = program(graph("%n: $I", "$I", doubling() + "x.fetch %last : $I"))
    with pytest.raises(Endless, match="within 500 steps"):
        run(module, [0], step_limit=500)


@pytest.mark.parametrize(("edge", "results"), [("(%w)", {3}), ("", {0, 3})])
def test_schedules_show_every_outcome_of_a_race(edge, results):
    nodes = f"%w = x.island {WRITE} %r, %c = x.island{edge} {READ} x.fetch %r, %w : $I, $CTL"
    outcomes = [outcome(nodes, schedule=seed) for seed in range(12)]
    assert {int(each.results[0]) for each in outcomes} == results
    assert {bool(each.races) for each in outcomes} == {len(results) > 1}


def test_a_merge_of_two_live_inputs_may_take_either():
    nodes = f"%s, %c = x.island {SEVEN} %r, %i, %m = x.Merge %n, %s : $I x.fetch %r : $I"
    assert {int(outcome(nodes, schedule=seed).results[0]) for seed in range(12)} == {3, 7}


def test_an_unfetched_write_runs_only_outside_an_entry_function():
    nodes = f"%w = x.island {WRITE} x.fetch %n : $I"
    assert outcome(nodes).variables == {"%arg2": 0}
    assert outcome(nodes, attributes="").variables == {"%arg2": 3}


def test_an_unfetched_check_runs():
    nodes = """%y, %c = x.island wraps "tf.CheckNumerics"(%x) {message = "m"} : ($F) -> $F
      x.fetch %x : $F"""
    assert run(program(graph("%x: $F", "$F", nodes)), ["nan"]).error.kind == "assertion"


@given(executor_graphs())
def test_a_race_free_graph_has_one_outcome(text):
    module, inputs = program(text), inputs_for(len(text))
    first = run(module, inputs)
    assert first.error.kind == "assertion" if first.error else not first.races
    for seed in (0, 1):
        assert first_difference(first, run(module, inputs, schedule=seed)) is None


@settings(max_examples=20)
@given(executor_graphs())
def test_graphs_run_as_in_tensorflow(tf, text):
    module, cases = program(text), [inputs_for(len(text) + number) for number in range(3)]
    for inputs, theirs in zip(cases, run_in_tensorflow(module, cases)):
        assert difference_from(run(module, inputs), theirs, module, inputs) is None


@pytest.mark.parametrize("path", corpus("control-flow/*.mlir"))
def test_recorded_control_flow(path):
    module, recorded, _ = control_flow_case(path)
    assert gives_recorded(module, recorded, schedules=[0])


@pytest.mark.parametrize("folder", corpus("pairs/*"))
def test_recorded_pairs(folder):
    a, _, _, recorded = pair_case(folder)
    assert gives_recorded(a, recorded)
