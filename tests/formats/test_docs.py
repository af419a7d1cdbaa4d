"""The examples of docs/formats.md."""

import re
import runpy
import shlex

from tests.corpus import ROOT
from tests.formats import models
from tests.formats.sessions import build, tf, v1

PAGE = (ROOT / "docs" / "formats.md").read_text("utf-8")


def test_the_commands(command, tmp_path, monkeypatch):
    def frozen():
        x = v1.placeholder(tf.float32, [None, 3], "x")
        training = v1.placeholder(tf.bool, [], "is_training")
        tf.identity(v1.cond(training, lambda: tf.nn.dropout(x, 0.5), lambda: x), "y")

    monkeypatch.chdir(tmp_path)
    models.v1_training(tmp_path / "model")
    (tmp_path / "frozen.pb").write_bytes(build(frozen).SerializeToString())
    lines = re.findall(r"^\$ saturate (.*)", PAGE, re.MULTILINE)
    assert [command(*shlex.split(line)).exit_code for line in lines] == [0] * 5


def test_the_python(tmp_path):
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    assert "faster" in runpy.run_path(str(tmp_path / "example.py"))
