"""Tensors, handles and old graphs, as TensorFlow reads them."""

import pytest

import saturate
from tests.formats.sessions import text_format, tf

TENSORS = [
    ("FLOAT", [2], "float_val: [1, 2, 3]"),
    ("FLOAT", [4], "float_val: [1, -0.0]"),
    ("FLOAT", [2], "int_val: [1, 2]"),
    ("FLOAT", [3], "float_val: 5 double_val: [1, 2]"),
    ("FLOAT", [0], 'tensor_content: "abc" float_val: [1, 2]'),
    ("FLOAT", None, "float_val: 4"),
    ("HALF", [3], "half_val: [15360, 81920]"),
    ("BFLOAT16", [2], "half_val: -16512"),
    ("INT8", [3], "int_val: [300, -200]"),
    ("UINT16", [2], "int_val: [-1, 65537]"),
    ("UINT64", [2], "uint64_val: 18446744073709551615"),
    ("COMPLEX64", [3], "scomplex_val: [1, 2, 3, 4, 5]"),
    ("COMPLEX128", [2], "dcomplex_val: 1"),
    ("BOOL", [3], "bool_val: [false, true]"),
    ("STRING", [2], 'string_val: ["a", "b", "c"]'),
    ("STRING", [3], 'string_val: ["a", "b"]'),
    ("STRING", [2], r'tensor_content: "\001\002abc"'),
    ("QINT8", [2], "int_val: [1, 2, 3]"),
    ("FLOAT8_E5M2FNUZ", [3], r'float8_val: "\310@"'),
    ("UINT2", [2], "int_val: [1, 3]"),
    ("INT4", [3], "int_val: [1, -8]"),
]


def parse(text):
    return text_format.Parse(text, tf.compat.v1.GraphDef())


def as_tensorflow_reads(node):
    proto = node.attr["value"].tensor
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        [tensor] = tf.import_graph_def(
            tf.compat.v1.GraphDef(node=[node]), return_elements=[node.name]
        )
        return proto.dtype, repr(session.run(tensor.outputs[0]))


def test_a_tensor_means_what_it_does_to_tensorflow():
    text = ""
    for index, (dtype, dims, body) in enumerate(TENSORS):
        shape = "unknown_rank: true" if dims is None else f"dim {{ size: {dims[0]} }}"
        text += f"""node {{ name: "c{index}" op: "Const"
          attr {{ key: "dtype" value {{ type: DT_{dtype} }} }}
          attr {{ key: "value" value {{
            tensor {{ dtype: DT_{dtype} tensor_shape {{ {shape} }} {body} }} }} }} }}"""
    before = parse(text)
    after = {node.name: node for node in saturate.optimize(before).model.node}
    for node, case in zip(before.node, TENSORS):
        assert as_tensorflow_reads(after[node.name]) == as_tensorflow_reads(node), case


@pytest.mark.parametrize("producer", [24, 27])
def test_an_old_graph_gains_no_newer_op_or_attribute(producer, tmp_path):
    with tf.Graph().as_default() as graph:
        a, b = (tf.compat.v1.placeholder(tf.float32, [3, 2, 2], name) for name in "ab")
        product = tf.raw_ops.BatchMatMul(x=tf.transpose(a, [0, 2, 1]), y=b)
        tf.subtract(product, -a, name="y")
    old = graph.as_graph_def()
    old.versions.producer = producer
    for node in old.node:
        node.attr.pop("grad_x", None), node.attr.pop("grad_y", None)
    (tmp_path / "old.pb").write_bytes(old.SerializeToString())
    saturate.optimize(tmp_path / "old.pb", output=tmp_path / "old.mlir", rules=["identity"])
    saturate.optimize(tmp_path / "old.mlir", output=tmp_path / "back.pb", rules=["identity"])
    back = type(old).FromString((tmp_path / "back.pb").read_bytes())

    new = saturate.optimize(old).model
    assert new.node[-1].op == ("Add" if producer == 24 else "AddV2")
    assert "BatchMatMulV2" not in [node.op for node in new.node]
    assert not any("grad_x" in node.attr for node in [*new.node, *back.node])


def test_a_handle_keeps_its_type(tmp_path):
    text = """
    func.func @main() -> tensor<*x!tf_type.resource> {
      %0 = "tf.VarHandleOp"() {container = "", shared_name = "v"}
        : () -> tensor<!tf_type.resource<tensor<3xf64>>>
      %1 = "tf.Identity"(%0)
        : (tensor<!tf_type.resource<tensor<3xf64>>>) -> tensor<*x!tf_type.resource>
      return %1 : tensor<*x!tf_type.resource>
    }"""
    result = saturate.optimize(text, output=tmp_path / "out.pbtxt")
    saturate.parse(str(result.module))
    with tf.Graph().as_default():
        graph_def = parse((tmp_path / "out.pbtxt").read_text())
        [handle] = tf.import_graph_def(graph_def, return_elements=["output0:0"])
        assert tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float64).shape == [3]
