"""Place rules are alternatives in the e-graph, and extraction chooses among them."""

import json

import pytest

import saturate
from saturate.ir.count import count_islands
from tests.sketches import graph, ops_named

STEPS = zip(["Neg", "Invert", "Square", "Sign", "Abs"], "AAABB", "CGCGC")
NODES = [
    f'%a{n + 1}, %c{n} = {op}(%a{n}) {{_cluster = "{cluster}", device = "/{device}PU:0"}}'
    for n, (op, cluster, device) in enumerate(STEPS)
]
PROGRAM = graph("%a0", ";".join([*NODES, "fetch %a5"]))
BY_CLUSTER = 'rule by_cluster: island i => under(liveness(i), attribute(i, "_cluster"))\n'
BY_DEVICE = "rule by_device: island i => under(liveness(i), device(i))\n"


@pytest.fixture
def islands(tmp_path):
    def run(rules, *shipped, program=PROGRAM, **options):
        (path := tmp_path / "mine.rules").write_text(rules)
        module = saturate.optimize(program, rules=[*shipped, path], **options).module
        assert saturate.equivalent(program, str(module)).status == "equivalent"
        return [[op.name[3:] for op in each.body.ops[:-1]] for each in ops_named(module, "island")]

    return run


@pytest.fixture
def opt(command, tmp_path):
    def run(rules, *flags):
        (path := tmp_path / "mine.rules").write_text(rules)
        return command("opt", "-", "--rules", path, *flags, input=PROGRAM)

    return run


@pytest.mark.parametrize("extractor", ["greedy", "ilp"])
@pytest.mark.parametrize("rules", [BY_CLUSTER + BY_DEVICE, BY_DEVICE + BY_CLUSTER])
def test_the_policy_with_fewer_islands_wins(islands, rules, extractor):
    assert len(islands(BY_DEVICE)) == 5
    assert islands(rules, extractor=extractor) == [["Neg", "Invert", "Square"], ["Sign", "Abs"]]


def test_a_policy_can_ask_for_the_ops(islands):
    apart = "rule apart: island i => under(liveness(i), tf.Square in ops(i))"
    assert islands(apart) == [["Neg", "Invert"], ["Square"], ["Sign", "Abs"]]


def test_a_guard_compares_an_attribute(islands):
    rule = 'rule only_a: island i => under(liveness(i)) where attribute(i, "_cluster") == "A"'
    assert islands(rule) == [["Neg", "Invert", "Square"], ["Sign"], ["Abs"]]


def test_some_islands_cannot_leave_a_graph_that_stays(islands):
    rule = 'rule lift_a: island i => body_of(i) where attribute(i, "_cluster") == "A"'
    assert islands(rule) == [["Neg", "Invert", "Square"], ["Sign"], ["Abs"]]


def test_the_cost_of_an_island_is_counted(tmp_path):
    (path := tmp_path / "mine.rules").write_text(BY_CLUSTER + "cost tf_executor.island = 10")
    stats = saturate.optimize(PROGRAM, rules=[path]).stats
    assert (stats.cost_before, stats.cost_after) == (55, 25)


def test_the_cost_of_an_island_outweighs_an_op(islands):
    """The cheaper op would be alone in its island."""
    nodes = """%a, %c0 = Neg(%x) {_cluster = "A"}; %b, %c1 = Invert(%a) {_cluster = "B"}
        %d, %c2 = Square(%b) {_cluster = "A"}; fetch %d"""
    rules = f"""{BY_CLUSTER}
        rule unfold: tf.Square(tf.Invert(y @ tf.Neg(_))) => tf.Square(tf.Sub(tf.Neg(y), 1))
    """
    program = graph("%x", nodes)
    assert len(islands(rules, program=program)) == 3
    costly = islands(rules + "cost tf_executor.island = 10", program=program)
    assert len(costly) == 1


def test_the_summary_says_which_policy_won(opt):
    said = opt(BY_CLUSTER, "--rules", "default", "--disable", "lift_islands").stderr
    assert "islands 5 -> 1" in said
    assert "by_cluster was never chosen, since coarsen_islands won" in said
    assert "--disable coarsen_islands" in said
    said = opt(BY_CLUSTER, "--rules", "default", "--disable", "islands").stderr
    assert "islands 5 -> 2" in said and "never chosen" not in said


def test_place_rules_show_in_the_trace_and_the_egraph(opt, tmp_path):
    result = opt(BY_CLUSTER + BY_DEVICE, "--trace", "--dump-egraph", tmp_path / "egraph.json")
    assert "3 islands: by_cluster" in result.stderr
    assert "islands: by_device" not in result.stderr
    nodes = json.loads((tmp_path / "egraph.json").read_text())["nodes"].values()
    classes = {
        rule: {node["eclass"] for node in nodes if node["op"] == f"(move {rule})"}
        for rule in ("by_cluster", "by_device")
    }
    assert classes["by_cluster"] == classes["by_device"] != set()


def test_they_run_in_the_iterations():
    with saturate.start(PROGRAM) as session:
        before = session.result().module
        session.step()
        assert (count_islands(before), count_islands(session.result().module)) == (5, 0)
    assert saturate.equivalent(PROGRAM, str(before)).status == "equivalent"


def test_they_are_compiled(command):
    listing = command("compile", "islands").stdout
    assert "; coarsen_islands: island i => under(liveness(i))\n(rule" in listing
    assert ":ruleset build-lift_islands" in listing
