import pytest

from saturate.formats.paths import MAX_FILE_BYTES
from tests.ir.programs import EVERY_FORM

UNTIDY_RULE = "rule   neg_neg: tf.Neg( tf.Neg(x) )=>x"
RULE = "rule neg_neg:\n  tf.Neg(tf.Neg(x)) => x\n"


def test_reprints_standard_input(command):
    result = command("fmt", "-", input=EVERY_FORM.replace("  ", " "))
    assert (result.exit_code, result.stdout) == (0, EVERY_FORM)


def test_a_file_saved_on_windows(command, tmp_path):
    source, target = tmp_path / "mon modèle.mlir", tmp_path / "größe 2.mlir"
    source.write_text(EVERY_FORM, encoding="utf-8-sig", newline="\r\n")
    assert command("fmt", source, "-o", target).exit_code == 0
    assert target.read_bytes() == EVERY_FORM.encode()


def test_generic_form_and_locations(command):
    text = 'module {} loc("here")'
    assert command("fmt", "-", input=text).stdout == 'module {\n} loc("here")\n'
    result = command("fmt", "-", "--generic", "--no-locations", input=text)
    assert result.stdout == '"builtin.module"() ({\n^bb0:\n}) : () -> ()\n'


def test_each_faulty_chunk_is_reported_and_the_others_are_printed(command):
    text = "\n// -----\n".join(["one", "module {}", "three"])
    result = command("fmt", "-", "--split-input-file", input=text)
    assert result.exit_code == 2 and "module {\n}" in result.stdout
    assert "<stdin>:1:1: error" in result.stderr and "<stdin>:5:1: error" in result.stderr


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.mlir", b"", "is empty"),
        ("a.mlir", b"\xef\xbb\xbf\r\n", "is empty"),
        ("a.mlir", b"ML\xefR\r\x00", "MLIR bytecode"),
        ("a.mlir", b"func @f() { return }", "func.func @name"),
        ("a.mlir", "module {}".encode("utf-16"), "not UTF-8"),
        ("a.mlir", "// größe".encode("latin-1"), "a.mlir:1:6: error: this is not UTF-8"),
        ("a.pb", b"\n", "saturate convert"),
        ("a.rules", b"rule", "a.rules:1"),
    ],
)
def test_bad_input_names_its_cause_and_spares_the_output(command, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "out").write_text("earlier")
    result = command("fmt", tmp_path / name, "-o", tmp_path / "out")
    assert result.exit_code == 2 and cause in result.stderr
    assert (tmp_path / "out").read_text() == "earlier"


def test_a_folder_a_missing_file_and_a_huge_one(command, tmp_path):
    with open(tmp_path / "huge.mlir", "wb") as sparse:
        sparse.truncate(MAX_FILE_BYTES + 1)
    for name, cause in ((".", "no *.rules files"), ("none", "cannot read"), ("huge.mlir", "2 GB")):
        result = command("fmt", tmp_path / name)
        assert result.exit_code == 2 and cause in result.stderr


def test_rule_files_are_checked_and_rewritten(command, tmp_path):
    tidy, untidy = tmp_path / "a.rules", tmp_path / "b.rules"
    tidy.write_text(RULE)
    untidy.write_text(UNTIDY_RULE)
    assert command("fmt", untidy).stdout == RULE
    result = command("fmt", "--check", tidy, untidy)
    assert (result.exit_code, result.stderr) == (1, f"{untidy} is not formatted\n")
    assert command("fmt", "-i", tmp_path).exit_code == 0
    assert untidy.read_text() == RULE


@pytest.mark.parametrize("words", ["a.mlir b.mlir", "-i a.mlir", "-i --check a.rules"])
def test_usage_errors(command, words):
    result = command("fmt", *words.split())
    assert result.exit_code == 2 and "Usage:" in result.stderr
