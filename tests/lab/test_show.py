from xml.etree import ElementTree

import pytest

import saturate
from saturate.lab.drawing import Drawing, Vertex
from saturate.lab.program_drawing import draw_change
from saturate.lab.show import show
from tests.corpus import ROOT, corpus
from tests.lab.experiment import PROGRAM


def texts(svg, group_class="node"):
    groups = [g for g in ElementTree.fromstring(svg).iter() if g.get("class") == group_class]
    return [[part.text for part in group if part.tag.endswith("text")] for group in groups]


def test_islands_are_clusters_and_edges_join_ops(command):
    svg = command("show", "-", input=PROGRAM).stdout
    assert sorted(lines[0] for lines in texts(svg)) == ["%arg0", "Abs", "Neg", "Neg", "return"]
    assert sorted(texts(svg, "cluster")) == [[], [], [], ["@main"], ["graph"]]
    assert (len(texts(svg, "edge")), svg.count("stroke-dasharray")) == (5, 1)


def test_an_egraph_has_its_extracted_nodes_marked(command):
    svg = command("show", "-", "--egraph", input=PROGRAM).stdout
    extracted = {lines[0] for lines in texts(svg, "node extracted")}
    assert "tf.Abs" in extracted and "tf.Neg" not in extracted
    assert "tf.Neg" in {lines[0] for lines in texts(svg)}


@pytest.mark.parametrize("name", ["<b>=1+1</b>", 'a"]; x -> y', "\\N\\", "&amp; é {a|b}"])
def test_a_label_stays_text(name):
    assert texts(Drawing([Vertex((name,), None)]).svg) == [[name]]


def test_a_large_graph_shows_a_neighbourhood(command):
    result = command(
        "show", ROOT / "examples/convnet.mlir", "--around", "Softmax", "--max-nodes", 5
    )
    assert len(texts(result.stdout)) == 5
    assert "Softmax" in {lines[0] for lines in texts(result.stdout)}
    assert "drew 5 of" in result.stderr


def test_a_large_change_shows_the_same_place_in_both_programs():
    before = saturate.parse((ROOT / "examples/convnet.mlir").read_text())
    old, new = draw_change(before, saturate.optimize(before).module)
    assert old.omitted and new.omitted
    assert any(vertex.style.get("color") == "#dc2626" for vertex in old.vertices)
    assert {vertex.lines for vertex in old.vertices} & {vertex.lines for vertex in new.vertices}


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("dot", b"di")]
)
def test_the_suffix_chooses_the_format(tmp_path, suffix, start):
    show(PROGRAM).save(tmp_path / f"graph.{suffix}")
    assert (tmp_path / f"graph.{suffix}").read_bytes().startswith(start)


@pytest.mark.parametrize("path", corpus("control-flow/01.mlir") + corpus("egraphs/vgg.json"))
def test_real_graphs_are_drawn(path):
    assert len(texts(show(path, max_nodes=40).svg)) >= 10


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--function", "other"], "has no function 'other'; it has main"),
        (["--around", "tf.Tanh"], "has no op at"),
        (["--rules", "islands"], "only for drawing an e-graph"),
        (["-o", "graph.gif"], "choose from svg"),
    ],
)
def test_bad_requests_are_refused(command, flags, message):
    result = command("show", "-", *flags, input=PROGRAM)
    assert (result.exit_code, message in result.stderr) == (2, True)
