import json
import re
import shlex

import pytest

from tests.corpus import ROOT
from tests.programs import chain, graph, mlir

WRITE = '%w = x.island wraps "tf.AssignVariableOp"(%v, %n) : ($VAR, $I) -> ()'
READ = '%r, %c = x.island(%w) wraps "tf.ReadVariableOp"(%v) : ($VAR) -> $I'
ORDERED = mlir(graph("%v: $VAR, %n: $I", "$I", f"{WRITE}\n{READ}\nx.fetch %r, %w : $I, $CTL"))
RACY = ORDERED.replace("island(%w)", "island")
LARGE = "tensor<100x100xf32>"


@pytest.fixture
def equiv(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(a, b, *flags):
        (tmp_path / "a é.mlir").write_text(a)
        (tmp_path / "b.mlir").write_text(b)
        return command("equiv", "a é.mlir", "b.mlir", *flags)

    return run


@pytest.mark.parametrize(
    ("a", "b", "status", "exit_code"),
    [
        (chain("$F", "Neg x", "Neg 0"), chain("$F"), "equivalent", 0),
        (chain("$F", "Neg x"), chain("$F"), "different", 1),
        (chain("$F", "Cosh x"), chain("$F", "Cosh x", "Abs 0"), "unknown", 3),
    ],
)
def test_exit_status(equiv, a, b, status, exit_code):
    text, data = equiv(a, b), equiv(a, b, "--json")
    assert text.stdout.startswith(f"{status}: ")
    assert json.loads(data.stdout)["status"] == status
    assert text.exit_code == data.exit_code == exit_code


@pytest.mark.parametrize(
    ("a", "b", "flags"),
    [
        (chain("tensor<?x2xf16>", "Sub x x"), chain("tensor<?x2xf16>", "ZerosLike x"), []),
        (chain(LARGE, "Sub x y", "Abs 0"), chain(LARGE, "Sub x y"), []),
        (chain("$I", "Mul x y"), chain("$I", "AddV2 x y"), ["--set", "arg0=7"]),
        (ORDERED, RACY, []),
    ],
    ids=["literals", "seeded inputs", "a fixed input", "a schedule"],
)
def test_run_replays_a_counterexample(command, equiv, a, b, flags):
    found = json.loads(equiv(a, b, "--json", *flags).stdout)["counterexample"]
    replayed = [json.loads(command("run", *found[f"replay_{s}"], "--json").stdout) for s in "ab"]
    assert replayed[0] != replayed[1]
    for outcome, reported in zip(replayed, (found["a"], found["b"])):
        if reported["results"][0]["value"] is not None:
            assert outcome == reported


def test_added_order_is_pointed_out(equiv):
    assert "B adds order" in equiv(RACY, ORDERED).stdout
    assert "B adds order" not in equiv(ORDERED, ORDERED).stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--assume", "no_nans"], "no_nan"), (["--function", "mian"], "did you mean main")],
)
def test_bad_usage(equiv, flags, message):
    result = equiv(chain("$F"), chain("$F"), *flags)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize("page", ["run.md", "equivalence.md"])
def test_the_manual_shows_real_output(command, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text()
    for program, name in re.findall(r"```mlir\n(// (\S+)\n.*?)```", text, re.DOTALL):
        (tmp_path / name).write_text(program)
    examples = re.findall(r"^\$ saturate (.*)\n((?:[^$`].*\n)*)", text, re.MULTILINE)
    assert examples
    for words, shown in examples:
        printed = command(*shlex.split(words)).stdout
        # The lines of the built-in rules move too often to be pinned here.
        assert re.sub(r"\S*\.rules:\d+", "", printed) == re.sub(r"\S*\.rules:\d+", "", shown)
