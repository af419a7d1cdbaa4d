import json
import math

import pytest

from saturate.lab.egraph_json import dump_egraph, read_egraph
from tests.extract.problems import problem_of
from tests.lab.experiment import PROGRAM

PROBLEM = problem_of(
    {
        "x": [('<b>"é', 0.5)],
        "y": [("banned", math.inf, "x"), ("f", 2, "x", "x"), ("loop", 0, "y")],
    },
    "y",
)


@pytest.fixture
def egraph(tmp_path):
    path = tmp_path / "é graph.json"
    path.write_text(dump_egraph(PROBLEM))
    return path


def test_a_dump_is_plain_json_whose_children_are_nodes(egraph):
    document = json.loads(egraph.read_text(), parse_constant=pytest.fail)
    nodes = document["nodes"]
    assert [nodes[child]["op"] for child in nodes["n2"]["children"]] == ['<b>"é'] * 2
    assert document["root_eclasses"] == [nodes["n2"]["eclass"]]
    assert nodes["n1"]["cost"] > 2.5


def test_a_dump_reads_back(egraph):
    assert read_egraph(egraph).problem == PROBLEM


@pytest.mark.parametrize(("extractor", "bound"), [("greedy", None), ("ilp", 2.5)])
def test_the_command_prints_the_choice(command, egraph, extractor, bound):
    answer = json.loads(command("extract", egraph, "--extractor", extractor).stdout)
    assert (answer["cost"], answer["bound"]) == (2.5, bound)
    assert answer["choices"] == {"c0": "n0", "c1": "n2"}


def test_the_command_takes_an_extractor_from_a_file(command, egraph, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from saturate.extract.problem import Extraction\n"
        "def pick(problem): return Extraction([0, 2], 0, bound=1.25)\n"
        "def fail(problem): return 1 / 0\n"
    )
    result = command("extract", egraph, "--extractor", f"{tmp_path}/mine.py:pick")
    assert "gap to the bound 50.00%" in result.stderr
    missing = command("extract", egraph, "--extractor", f"{tmp_path}/mine.py:other")
    assert (missing.exit_code, "has no function 'other'" in missing.stderr) == (2, True)
    failed = command("extract", egraph, "--extractor", f"{tmp_path}/mine.py:fail")
    assert failed.stderr.endswith("failed: ZeroDivisionError: division by zero (line 3)\n")


def test_the_dump_of_an_optimization_extracts_to_the_same_cost(command, tmp_path):
    dump, stats = tmp_path / "dump.json", tmp_path / "stats.json"
    command("opt", "-", "--dump-egraph", dump, "--stats", stats, input=PROGRAM)
    assert "tf.Neg" in {node["op"] for node in json.loads(dump.read_text())["nodes"].values()}
    cost = json.loads(command("extract", dump).stdout)["cost"]
    assert cost == json.loads(stats.read_text())["cost_after"] == 1


def one_node(**fields):
    node = {"op": "a", "eclass": "c", "children": []} | fields
    return json.dumps({"nodes": {"n": node}, "root_eclasses": ["c"]})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n  "nodes": }', "bad.json:2:12: error: this is not JSON"),
        ("[]", 'no object "nodes"'),
        ('{"nodes": {}}', 'no "root_eclasses"'),
        (one_node(eclass=None), 'has no "eclass"'),
        (one_node(eclass="d"), "is not the id of a class"),
        (one_node(children=["c"]), "is not the id of a node"),
        (one_node(children=["n"]), "every term of a root has a cycle"),
        (one_node(children=["n"], initial=True), "form a cycle"),
        (one_node(cost=-1), "zero or more"),
        (one_node(illegal=True), "could not be avoided"),
    ],
)
def test_a_bad_file_is_refused(command, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    result = command("extract", tmp_path / "bad.json")
    assert result.exit_code == 2
    assert message in result.stderr
