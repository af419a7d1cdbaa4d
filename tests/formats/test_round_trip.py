"""Without optimizing, what is read is what is written."""

import numpy as np
import pytest

from saturate.errors import SaturateError
from saturate.formats import load
from tests.corpus import SHARED, needs_corpus
from tests.formats.sessions import build, session, text_format, tf, v1


def described(nodes):
    """Nodes by name, in a form that does not depend on how they were spelled."""

    def value(attr):
        if not attr.HasField("tensor"):
            return attr
        array = tf.make_ndarray(attr.tensor)
        return (
            attr.tensor.dtype,
            array.shape,
            array.tolist() if array.dtype == object else array.tobytes(),
        )

    return {
        node.name: (
            node.op,
            node.device,
            [name.removesuffix(":0") for name in node.input if name[0] != "^"],
            {name for name in node.input if name[0] == "^"},
            {name: value(attr) for name, attr in node.attr.items()},
        )
        for node in nodes
    }


def through_text(graph_def, tmp_path):
    """By way of MLIR text, so that nothing comes from the original message."""
    loaded = load(graph_def)
    loaded.save(loaded.module, tmp_path / "out.mlir")
    loaded = load(tmp_path / "out.mlir")
    loaded.save(loaded.module, tmp_path / "out.pb")
    return type(graph_def).FromString((tmp_path / "out.pb").read_bytes())


def rebuilt(source, **selection):
    loaded = load(source, **selection)
    return loaded.rebuild(loaded.module)


def loop_and_variable():
    x = v1.placeholder("float32", [None, 2], "x")
    with v1.device("/cpu:0"):
        total = v1.Variable([0.0, 0.0], name="total", use_resource=False)
    _, doubled = v1.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * 2), (0, x))
    added = v1.cond(x[0, 0] > 0, lambda: v1.assign_add(total, doubled[0]), lambda: total * 1)
    with v1.control_dependencies([added]):
        v1.identity(doubled, "y")


def test_nodes_survive_exactly(tmp_path):
    graph_def = build(loop_and_variable)
    original = described(graph_def.node)
    assert {"RefSwitch", "NextIteration", "Merge"} <= {node[0] for node in original.values()}
    for result in (rebuilt(graph_def), through_text(graph_def, tmp_path)):
        nodes = described(result.node)
        assert nodes == {name: original[name] for name in nodes}
        assert original.keys() - nodes.keys() <= {"while/Exit", "cond/switch_t", "cond/switch_f"}
        assert result.versions == graph_def.versions


def test_tensorflow_reads_the_mlir():
    text = str(load(build(loop_and_variable)).module)
    assert "tf_executor.NextIteration.Sink" in tf.mlir.experimental.run_pass_pipeline(text, "")


def test_datasets_and_tensor_lists_are_spelled_as_tensorflow_spells_them(tmp_path):
    with tf.Graph().as_default() as graph:
        doubled = tf.data.Dataset.range(3).map(lambda n: n * 2).reduce(np.int64(0), tf.add)
        tf.TensorArray(tf.int64, 1).write(0, doubled).stack()
    graph_def = graph.as_graph_def()
    text = tf.mlir.experimental.run_pass_pipeline(str(load(graph_def).module), "")
    assert "f._tf_data_function" in text
    assert "tf.TensorListReserve" in text
    original, nodes = described(graph_def.node), described(through_text(graph_def, tmp_path).node)
    assert nodes == original


def test_constants_keep_their_bits(tmp_path):
    def make():
        v1.constant(np.uint32([0x7FC00123, 0x80000000, 1]).view(np.float32))
        v1.constant(-0.0, shape=[3, 2])
        v1.constant([1, 2], shape=[5])
        v1.constant([b'\xff"\\\n', b""])
        v1.constant(np.zeros((0, 3), np.int64))
        v1.constant(np.arange(200) % 3 == 0)
        v1.constant([1 + 2j, 3j])
        v1.constant(2**64 - 1, tf.uint64)
        v1.constant(np.array([1, 2], tf.qint8.as_numpy_dtype), tf.qint8)
        for dtype in (tf.half, tf.bfloat16, tf.uint8):
            v1.constant([1, 2], dtype)
            v1.constant(3, dtype, [4])

    graph_def = build(make)
    assert described(through_text(graph_def, tmp_path).node) == described(graph_def.node)


def test_a_huge_splat_is_never_expanded():
    graph_def = build(lambda: v1.constant(1.5, name="c"))
    graph_def.node[0].attr["value"].tensor.tensor_shape.CopyFrom(
        tf.TensorShape([10**6, 10**6]).as_proto()
    )
    assert rebuilt(graph_def).node[0] == graph_def.node[0]


def test_names_may_start_with_an_underscore():
    graph_def = build(lambda: v1.negative(v1.abs(v1.placeholder("int32", [], "x"), "a"), "y"))
    for node in graph_def.node:
        node.name = f"_{node.name}"
        node.input[:] = [f"_{name}" for name in node.input]
    assert described(rebuilt(graph_def).node) == described(graph_def.node)


def test_the_library_and_its_gradients_survive(tmp_path):
    from tensorflow.python.framework.function import Defun

    @Defun(tf.float32, tf.float32, func_name="Steep")
    def steep(x, dy):
        return dy * 100

    @Defun(tf.float32, func_name="Double", grad_func=steep)
    def double(x):
        return x + x

    graph_def = build(lambda: v1.identity(double(v1.placeholder("float32", [], "x")), "y"))
    for result in (rebuilt(graph_def), through_text(graph_def, tmp_path)):
        assert list(result.library.gradient) == list(graph_def.library.gradient)
        assert described(result.node) == described(graph_def.node)
        assert session(result).run("y:0", {"x:0": 2}) == 4
    functions = {f.signature.name: f for f in rebuilt(graph_def).library.function}
    for original in graph_def.library.function:
        function = functions[original.signature.name]
        assert (function.signature, function.ret) == (original.signature, original.ret)
        assert described(function.node_def) == described(original.node_def)


def test_a_function_template_is_carried_over():
    graph_def = text_format.Parse(
        """
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
        node { name: "y" op: "Flip" input: "x" attr { key: "T" value { type: DT_INT32 } } }
        library { function {
          signature { name: "Flip" attr { name: "T" type: "type" }
            input_arg { name: "a" type_attr: "T" } output_arg { name: "b" type_attr: "T" } }
          node_def { name: "n" op: "Neg" input: "a" attr { key: "T" value { placeholder: "T" } } }
          ret { key: "b" value: "n:y:0" }
        } }
        """,
        tf.compat.v1.GraphDef(),
    )
    result = rebuilt(graph_def)
    assert result.library == graph_def.library
    assert described(result.node) == described(graph_def.node)


def test_inputs_and_outputs_cut_the_graph():
    def make():
        hidden = v1.square(v1.placeholder("float32", [2], "x"), "hidden")
        v1.exp(v1.negative(hidden, "y"), "unwanted")

    result = rebuilt(build(make), inputs=["hidden"], outputs=["y:0"])
    assert {node.name: node.op for node in result.node} == {"hidden": "Placeholder", "y": "Neg"}
    assert session(result).run("y:0", {"hidden:0": [1, 2]}).tolist() == [-1, -2]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"outputs": ["totl"]}, "no node totl; did you mean total"),
        ({"outputs": ["y:1"]}, "its node has 1 outputs"),
        ({"outputs": ["while/mul"]}, "inside a loop"),
        ({"inputs": ["while/mul"]}, "inside a loop"),
    ],
)
def test_a_bad_selection(selection, message):
    with pytest.raises(SaturateError, match=message):
        load(build(loop_and_variable), **selection)


FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'
X = 'node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }\n'


def node(name, op, *inputs, attrs=FLOAT):
    edges = " ".join(f'input: "{each}"' for each in inputs)
    return f'node {{ name: "{name}" op: "{op}" {edges} {attrs} }}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            X + node("a", "Add", "x", "c") + node("b", "Neg", "a") + node("c", "Neg", "x", "^b"),
            "cycle: a -> b -> c -> a",
        ),
        (X + X, "two nodes are named x"),
        (node("a", "Neg", "gone"), "node a: there is no node gone"),
        (X + node("a", "Frobnicate", "x"), "TensorFlow has no op Frobnicate"),
        (X + node("a", "Neg", "x", "x"), "Neg takes 1 inputs, not 2"),
        (X + node("a", "Neg", "x", attrs=""), "the attribute T is missing"),
        (X + node("a", "Neg", "x", attrs=FLOAT.replace("FLOAT", "INT32")), "must be i32, not f32"),
        (X + 'node { nmae: "a" }', "graph.pbtxt:2:8: error:"),
        ("# nothing\n", "has no nodes"),
    ],
)
def test_a_bad_graph(tmp_path, command, text, message):
    (tmp_path / "graph.pbtxt").write_text(text)
    result = command("convert", tmp_path / "graph.pbtxt")
    assert result.exit_code == 2
    assert message in result.stderr


def test_text_in_a_binary_file_is_pointed_out(tmp_path, command):
    (tmp_path / "graph.pb").write_text(X)
    assert "must end in .pbtxt" in command("convert", tmp_path / "graph.pb").stderr


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_pbtxt_as_editors_save_it(end, tmp_path, command):
    text = X + node("y", "Neg", "x")
    saved = f"\ufeff# mod\u00e8le\n\n{text}".replace(" ", "\t").replace("\n", end).rstrip()
    (tmp_path / "plain.pbtxt").write_text(text)
    (tmp_path / "mon mod\u00e8le.pbtxt").write_bytes(saved.encode())
    plain = command("convert", tmp_path / "plain.pbtxt").stdout
    assert "tf.Neg" in plain
    assert command("convert", tmp_path / "mon mod\u00e8le.pbtxt").stdout == plain


def test_accents_in_strings_survive(tmp_path, command):
    attrs = FLOAT + ' attr { key: "_clé" value { s: "été \\377" } }'
    (tmp_path / "a.pbtxt").write_text(X + node("y", "Neg", "x", attrs=attrs), "utf-8")
    assert command("convert", tmp_path / "a.pbtxt", "-o", tmp_path / "b.pbtxt").exit_code == 0
    result = text_format.Parse((tmp_path / "b.pbtxt").read_text("utf-8"), v1.GraphDef())
    assert result.node[1].attr["_clé"].s == "été ".encode() + b"\xff"


def test_the_input_is_never_overwritten(tmp_path, command):
    (tmp_path / "graph.pbtxt").write_text(X)
    result = command("convert", tmp_path / "graph.pbtxt", "-o", tmp_path / "graph.pbtxt")
    assert "would change the input" in result.stderr
    assert (tmp_path / "graph.pbtxt").read_text() == X


@needs_corpus
@pytest.mark.parametrize("name", ["gnmt_train.pb", "resnet50_train.pb"])
def test_training_graphs_survive(name):
    graph_def = tf.compat.v1.GraphDef.FromString((SHARED / "graphdefs" / name).read_bytes())
    result = rebuilt(graph_def)
    assert described(result.node) == described(graph_def.node)
    assert len(result.library.function) == len(graph_def.library.function)


def test_attributes_that_mlir_omits_get_their_defaults(tmp_path):
    program = """
    func.func @main(%a: tensor<1x2xf32>, %b: tensor<2x1xf32>) -> tensor<1x1xf32> {
      %c = "tf.MatMul"(%a, %b) : (tensor<1x2xf32>, tensor<2x1xf32>) -> tensor<1x1xf32>
      return %c : tensor<1x1xf32>
    }"""
    loaded = load(program)
    loaded.save(loaded.module, tmp_path / "out.pb")
    opened = session(v1.GraphDef.FromString((tmp_path / "out.pb").read_bytes()))
    assert opened.run("output0:0", {"arg0:0": [[1, 2]], "arg1:0": [[3], [4]]}) == 11
