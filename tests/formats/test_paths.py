"""Files as users have them, and paths that are wrong. None of this needs TensorFlow."""

import subprocess
import sys

import pytest

from saturate.errors import SaturateError
from saturate.formats import load, paths
from saturate.formats.folders import foreign_files, move_folder, scratch_for
from saturate.formats.paths import Format, output_format

PROGRAM = """\
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
"""


def test_every_way_of_giving_mlir_reads_the_same(tmp_path, command):
    path = tmp_path / "mod\u00e8le {1}.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode())
    expected = str(load(PROGRAM).module)
    assert str(load(path).module) == str(load(str(path)).module) == expected
    assert command("convert", "-", input=PROGRAM).stdout == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mlir", b"", "is empty"),
        ("a.mlir", b" \n", "is empty"),
        ("a.pb", b"", "is empty"),
        ("a.mlir", b"ML\xefR\x01", "is MLIR bytecode"),
        ("a.keras", b"PK", "model.export"),
        ("model.ckpt.meta", b"\x0a", "part of a checkpoint"),
        ("a.pbtxt", None, "No such file"),
        ("a/notes.txt", b"", "no SavedModel"),
        ("a/3/saved_model.pb", b"", "did you mean"),
    ],
)
def test_a_wrong_file_gets_its_cause(tmp_path, command, name, content, message):
    if content is not None:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    result = command("convert", tmp_path / name.split("/")[0])
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.mlir", "wb") as file:
        file.truncate(paths.MAX_FILE_BYTES + 1)
    with pytest.raises(SaturateError, match="larger than the limit"):
        load(tmp_path / "huge.mlir")


def test_an_object_that_is_no_program():
    with pytest.raises(SaturateError, match="not a list"):
        load([])


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("out.mlir", Format.SAVED_MODEL, Format.MLIR),
        ("out.PB", Format.MLIR, Format.GRAPH_DEF),
        ("out", Format.MLIR, Format.MLIR),
        ("out/", Format.MLIR, Format.SAVED_MODEL),
        ("out", Format.GRAPH_DEF, Format.SAVED_MODEL),
        ("model.v2", Format.SAVED_MODEL, Format.SAVED_MODEL),
        ("-", Format.SAVED_MODEL, Format.MLIR),
    ],
)
def test_the_path_chooses_the_output_format(tmp_path, monkeypatch, name, source, expected):
    monkeypatch.chdir(tmp_path)
    assert output_format(name, source) is expected


def test_a_folder_of_other_things_is_not_replaced(tmp_path, command):
    (tmp_path / "thesis.tex").write_text("mine")
    result = command("convert", "-", "-o", tmp_path, input=PROGRAM)
    assert "exists and is not a SavedModel" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_an_interrupted_folder_leaves_the_old_one(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "old").touch()
    with pytest.raises(KeyboardInterrupt), scratch_for(tmp_path / "model") as folder:
        (folder / "new").touch()
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "old"]
    with scratch_for(tmp_path / "model") as folder:
        (folder / "draft").mkdir()
        (folder / "draft" / "new").touch()
        move_folder(folder / "draft", tmp_path / "model")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "new"]


def test_without_tensorflow_mlir_works_and_a_graph_gets_the_install_command(tmp_path):
    (tmp_path / "a.mlir").write_text(PROGRAM)
    script = "import sys; sys.modules['tensorflow'] = None; from saturate.cli import main; main()"

    def convert(output):
        words = [sys.executable, "-c", script, "convert", "a.mlir", "-o", output]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    assert convert("b.mlir").returncode == 0
    refused = convert("b.pb")
    assert refused.returncode == 2
    assert "pip install 'tf-saturate[tf]'" in refused.stderr


def test_only_the_parts_of_a_saved_model_are_replaced(tmp_path):
    pytest.importorskip("tensorflow")
    from tests.formats.models import v1_tables

    v1_tables(model := tmp_path / "model")
    assert list(foreign_files(model, None)) == []
    mine = ["assets/serving", "assets/words", "variables/variables.index.bak"]
    for name in mine:
        (model / name).write_text("mine")
    assert list(foreign_files(model, None)) == mine
