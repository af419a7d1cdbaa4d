import re
import shlex
import shutil
from collections import Counter

import numpy as np

import saturate
from tests.corpus import ROOT


def op_names(path):
    return Counter(op.name for op in saturate.load(path).functions["classify"].body.ops[:-1])


def test_the_readme_decomposes_a_layer_and_raises_it_again(command, tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "examples/composite", tmp_path / "composite")
    monkeypatch.chdir(folder)
    for line in re.findall(r"^saturate (.*)", (folder / "README.md").read_text(), re.MULTILINE):
        assert command(*shlex.split(line)).exit_code == 0, line

    decomposed = {"tf.MatMul": 2, "tf.BiasAdd": 2, "tf.Relu": 1, "tf.Softmax": 1}
    assert op_names(folder / "decomposed.mlir") == decomposed
    assert op_names(folder / "raised.mlir") == op_names(folder / "classifier.mlir")

    random = np.random.default_rng(0)
    shapes = (4, 8), (8, 16), 16, (16, 3), 3
    x, w1, b1, w2, b2 = inputs = [random.standard_normal(shape, np.float32) for shape in shapes]
    scores = np.exp(np.maximum(x @ w1 + b1, 0) @ w2 + b2)
    [result] = saturate.run(folder / "decomposed.mlir", inputs).results
    np.testing.assert_allclose(result, scores / scores.sum(1, keepdims=True), rtol=1e-4)
