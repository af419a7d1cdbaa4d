"""`--check` judges what is written, and no output falls on another file."""

import numpy as np
import pytest

import saturate
from saturate.formats import loaded
from saturate.interpreter import CannotRun
from tests.programs import chain, mlir

PROGRAM = mlir(chain("$I", "Neg x", "Neg 0", "Sub 1 y"))
KINDS = ["out.pb", "out.pbtxt", "out/"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.mlir").write_text(PROGRAM)
    return tmp_path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.fixture
def faulty_exporter(tf, monkeypatch):
    """Call it, and every Sub is written with its operands swapped."""
    from saturate.formats.protobuf.export_nodes import NodeWriter

    write = NodeWriter.write

    def swapping(self, nodes):
        write(self, nodes)
        for node in (node for node in nodes if node.op == "Sub"):
            node.input[0], node.input[1] = node.input[1], node.input[0]

    return lambda: monkeypatch.setattr(NodeWriter, "write", swapping)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(("tf.Sub", "tf.Mul"), "result 0"), (("func.func", "func.fun c"), "cannot be read")],
)
def test_a_faulty_printer_is_caught(here, command, monkeypatch, fault, reason):
    printed = loaded.print_module
    monkeypatch.setattr(loaded, "print_module", lambda m, **how: printed(m, **how).replace(*fault))
    for output in ("-", "out.mlir"):
        result = command("opt", "in.mlir", "-o", output, "--check", "--stats", "stats.json")
        assert (result.exit_code, result.stdout) == (1, "")
        assert reason in result.stderr
        assert "rule at fault" not in result.stderr
    assert names_in(here) == ["in.mlir"]


@pytest.mark.parametrize("output", KINDS)
def test_a_faulty_exporter_is_caught(here, faulty_exporter, output):
    assert saturate.optimize("in.mlir", output=output, check=True).verdict.status == "equivalent"
    before = names_in(here)
    faulty_exporter()
    for program in ("in.mlir", output):
        with pytest.raises(saturate.OutputDiffers) as raised:
            saturate.optimize(program, output=f"new_{output}", check=True)
        assert raised.value.verdict.counterexample
    assert names_in(here) == before


def test_objects_in_memory_are_read_back(tf, faulty_exporter):
    w, spec = tf.Variable(2.0), tf.TensorSpec([])
    function = tf.function(lambda x, y: {"gap": x * w - y}).get_concrete_function(spec, spec)
    graph = tf.function(tf.subtract).get_concrete_function(spec, spec).graph.as_graph_def()
    for program in (function, graph):
        assert saturate.optimize(program, check=True, fixed={"y": "1"}).verdict
    faulty_exporter()
    for program in (function, graph):
        with pytest.raises(saturate.OutputDiffers):
            saturate.optimize(program, check=True)


def test_the_error_carries_the_verdict_and_the_old_output_stays(here):
    (here / "wrong.rules").write_text("rule wrong: tf.Sub(x, y) => x")
    (here / "out.mlir").write_text("old")
    with pytest.raises(saturate.SaturateError, match="rule at fault: wrong") as raised:
        saturate.optimize("in.mlir", rules="wrong.rules", output="out.mlir", check=True)
    assert raised.value.verdict.status == "different"
    assert (here / "out.mlir").read_text() == "old"
    assert saturate.optimize("in.mlir").verdict is None


def test_no_public_function_is_no_proof(command):
    result = command("opt", "-", "--check", input=PROGRAM.replace("func @", "func private @"))
    assert result.exit_code == 0
    assert "warning: <stdin> has no public function" in result.stderr
    assert "check: unknown" in result.stderr


def test_nested_modules_are_compared():
    a, b = (f"{PROGRAM}\nmodule {{ {mlir(chain('$I', op))} }}" for op in ("Neg x", "Neg y"))
    assert saturate.equivalent(a, b).status == "different"
    assert saturate.equivalent(a, PROGRAM).status == "unknown"
    assert len(saturate.optimize(a, check=True).verdict.functions) == 2


def test_names_that_change_places_leave_a_doubt():
    def named(names):
        attributes = f'attributes {{tf.entry_function = {{inputs = "{names}"}}}} {{'
        return PROGRAM.replace("{", attributes, 1)

    assert saturate.equivalent(named("a,b"), named("c,d"))
    assert saturate.equivalent(named("a,b"), named("b,a")).status == "unknown"


@pytest.mark.parametrize(
    "flags",
    [
        "--stats in.mlir",
        "--report link.mlir",
        "--dump-egraph out.mlir -o ./out.mlir",
        "--stats same --report same",
        "--rules mine.rules -o mine.rules",
        "--rules mine.rules --stats mine.rules",
        "--cost cost.py:cost --stats cost.py",
        "-o model/ --stats model/stats.json",
        "-o out.mlir --stats missing/stats.json",
    ],
)
def test_an_output_that_falls_on_another_file_is_refused(here, command, flags):
    (here / "link.mlir").symlink_to("in.mlir")
    (here / "mine.rules").write_text("rule twice: tf.Neg(tf.Neg(x)) => x")
    (here / "cost.py").write_text("def cost(op): return 1")
    before = {path: path.read_text() for path in here.iterdir()}
    result = command("opt", "in.mlir", *flags.split())
    assert result.exit_code == 2
    assert "cannot write" in result.stderr
    assert {path: path.read_text() for path in here.iterdir()} == before


def test_mlir_may_be_optimized_in_place_and_a_device_shared(here, command):
    flags = "-o in.mlir --check --stats /dev/null --dump-egraph /dev/null"
    assert command("opt", "in.mlir", *flags.split()).exit_code == 0
    assert "Neg" not in (here / "in.mlir").read_text()


@pytest.mark.parametrize("name", ["notes.txt", "assets/notes.txt", "variables/best.index"])
def test_a_model_that_holds_other_files_is_not_replaced(here, command, tf, name):
    assert command("convert", "in.mlir", "-o", "a/").exit_code == 0
    (here / "a" / name).parent.mkdir(exist_ok=True)
    (here / "a" / name).write_text("mine")
    assert f"it holds {name}" in command("convert", "in.mlir", "-o", "a/").stderr
    assert (here / "a" / name).read_text() == "mine"
    for _ in range(2):  # the second time it holds a copy of the input's file, which is no loss
        assert command("convert", "a", "-o", "b").exit_code == 0


def test_a_list_has_a_budget():
    text = mlir("""
    func.func @main(%dims: tensor<1xi32>, %n: $I) -> tensor<*xi32> {
      %0 = "tf.TensorListReserve"(%dims, %n) : (tensor<1xi32>, $I) -> LIST
      %1 = "tf.TensorListStack"(%0, %dims) : (LIST, tensor<1xi32>) -> tensor<*xi32>
      func.return %1 : tensor<*xi32>
    }""").replace("LIST", "tensor<!tf_type.variant<tensor<*xi32>>>")
    assert saturate.run(text, [[2], 3]).results[0].tolist() == np.zeros((3, 2)).tolist()
    for inputs in ([[1], 2**27], [[2**20], 2**10]):
        with pytest.raises(CannotRun, match="past the limit"):
            saturate.run(text, inputs)


def test_tensorflow_sees_what_the_interpreter_cannot(here, command, tf):
    (here / "in.mlir").write_text(mlir(chain("$F", "StopGradient x", "Mul 0 y")))
    (here / "wrong.rules").write_text("rule wrong: tf.StopGradient(x) => x")
    words = ["opt", "in.mlir", "-o", "out.mlir", "--rules", "wrong.rules"]
    result = command(*words, "--tensorflow")
    assert (result.exit_code, "out.mlir" in names_in(here)) == (1, False)
    assert "different: in TensorFlow" in result.stderr
    assert "rule at fault: wrong" in result.stderr
    verdict = saturate.equivalent("in.mlir", "in.mlir", tensorflow=True)
    assert (verdict.status, verdict.tensorflow.split()[0]) == ("equivalent", "agreed")


def test_an_elided_constant_equals_itself_only_in_its_own_file(tmp_path):
    a, b, link = (tmp_path / f"{name}.mlir" for name in ("a", "b", "link"))
    for path in (a, b):
        path.write_text("""func.func @main() -> tensor<3xi8> {
          %w = "tf.Const"() {value = dense_resource<__elided__> : tensor<3xi8>} : () -> tensor<3xi8>
          %y = "tf.Identity"(%w) : (tensor<3xi8>) -> tensor<3xi8>
          return %y : tensor<3xi8>
        }""")
    link.symlink_to(a)
    assert saturate.equivalent(a, b).status == "unknown"
    assert saturate.equivalent(a, link).status == "equivalent"
    assert saturate.optimize(a, output=tmp_path / "out.mlir", check=True).verdict
