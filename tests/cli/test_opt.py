import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import saturate
from tests.corpus import ROOT
from tests.optimize import hostile
from tests.sketches import counting_loop, function, graph, names, ops_named

SMALL = graph("%x", "%a, %c0 = Neg(%x); %b, %c1 = Identity(%a); fetch %b")
OPT = [sys.executable, "-m", "saturate", "opt"]
OUT_OF_REACH = {"--time-limit": 600, "--node-limit": 10**9, "--iteration-limit": 10**6}


@pytest.fixture
def opt(command, tmp_path):
    """Optimize text, with a rule file of one's own if `rules` is given."""

    def run(text, *flags, rules=None):
        if rules:
            (tmp_path / "mine.rules").write_text(rules)
            flags = (*flags, "--rules", tmp_path / "mine.rules")
        return command("opt", "-", *flags, input=text)

    return run


def left(result):
    assert result.exit_code == 0, result.stderr
    return names(saturate.parse(result.stdout))


def test_the_program_goes_to_stdout_and_the_summary_to_stderr(opt):
    result = opt(SMALL)
    assert left(result) == ["Neg"]
    assert result.stderr.startswith("ops 2 -> 1, islands 2 -> 0; saturated after")
    assert opt(SMALL, "-q").stderr == ""


def test_output_and_stats_files(opt, tmp_path):
    output, stats = tmp_path / "déjà vu.mlir", tmp_path / "stats.json"
    assert opt(SMALL, "-o", output, "--stats", stats).stdout == ""
    assert names(saturate.load(output)) == ["Neg"]
    found = json.loads(stats.read_text())
    assert (found["ops_before"], found["ops_after"], found["stop_reason"]) == (2, 1, "saturated")
    assert found["rules"]["remove_identity"]["used"] == 1


def test_trace(opt):
    lines = opt(SMALL, "--trace", "-q").stderr.splitlines()
    assert any(":4: tf.Identity: remove_identity (" in line for line in lines)


def test_disable(opt):
    assert left(opt(SMALL, "--disable", "remove_identity")) == ["Neg", "Identity"]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("func.func @f() {\n  %a = ", [], ":2:"),
        (SMALL, ["--disable", "remove_identiy"], "remove_identity"),
        (SMALL, ["--rules", "ilands"], "islands"),
        (SMALL, ["--assume", "anything"], "anything"),
        (SMALL, ["--cost", "money"], "money"),
        (SMALL, ["--extractor", "best"], "best"),
        (SMALL, ["--schedule", "never"], "never"),
        (SMALL, ["--time-limit", "nan"], "time_limit"),
        (SMALL, ["--illegal", "tf.N*"], "tf.Neg"),
        (SMALL, ["--stats", "no/such/folder/stats.json"], "stats.json"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) and value else "",
)
def test_bad_input_writes_nothing(opt, tmp_path, text, flags, message):
    result = opt(text, "-o", tmp_path / "out.mlir", *flags)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_split_input_file(opt):
    good = opt(f"{SMALL}// -----\n{SMALL}", "--split-input-file")
    assert [names(saturate.parse(part)) for part in good.stdout.split("// -----")] == [["Neg"]] * 2
    bad = opt(f"{SMALL}// -----\n%\n// -----\n{SMALL}", "--split-input-file")
    assert (bad.exit_code, bad.stdout.count("tf.Neg")) == (2, 2)
    assert f":{len(SMALL.splitlines()) + 2}:" in bad.stderr


def test_an_illegal_op_goes_at_any_cost(opt):
    rules = "rule expand:\n  tf.Neg(x) => tf.Sub(zeros_like(x), x)\n"
    assert "Neg" in left(opt(SMALL, rules=rules))
    assert left(opt(SMALL, "--illegal", "tf.Neg", rules=rules)) == ["Const", "Sub", "Identity"]


def test_cost(opt, tmp_path):
    (tmp_path / "costs.py").write_text("def price(op):\n  return 9 if op.name == 'tf.Neg' else 1\n")
    rules = "rule expand:\n  tf.Neg(x) => tf.Sub(zeros_like(x), x)\n"
    result = opt(SMALL, "--cost", f"{tmp_path / 'costs.py'}:price", rules=rules)
    assert "Neg" not in left(result)
    assert "cost 10 -> 3" in result.stderr


def test_form(opt):
    text = function("%x", "%a = Neg(%x); %b = Invert(%a); return %b")
    assert len(ops_named(saturate.parse(opt(text, "--form", "per-op").stdout), "island")) == 2


def test_schedule(opt):
    text = function("%x", "%a = Neg(%x); %b = Identity(%a); %d = Neg(%b); return %d")
    assert left(opt(text, "--schedule", "identity; arithmetic")) == []
    assert left(opt(text, "--schedule", "arithmetic; identity")) == ["Neg", "Neg"]


def test_a_rule_of_ones_own_that_never_matches_is_named(opt):
    result = opt(SMALL, rules="rule idle:\n  tf.Abs(tf.Abs(x)) => tf.Abs(x)\n")
    assert "rule idle never matched; see `saturate why-not idle" in result.stderr


@pytest.mark.parametrize(
    ("flag", "value", "rules"),
    [
        ("--time-limit", 2, hostile.REGROUP),
        ("--node-limit", 2000, hostile.REGROUP),
        ("--node-limit", 2000, hostile.COUNT),
        ("--iteration-limit", 3, hostile.COUNT),
        ("--memory-limit", 100, hostile.REGROUP),
    ],
    ids=lambda value: str(value).split(":")[0],
)
def test_limits_stop_a_hostile_rule(tmp_path, flag, value, rules):
    limits = [str(word) for pair in (OUT_OF_REACH | {flag: value}).items() for word in pair]
    words = [*OPT, *hostile.write(tmp_path, rules), *limits]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert f"stopped at {flag}" in done.stderr
    assert f"note: {rules.split(':')[0]} grew the e-graph most" in done.stderr
    module = saturate.parse(done.stdout)
    assert names(module) == ["AddV2"] * 39
    assert saturate.run(module, list(range(40))).results[0] == sum(range(40))


def test_ctrl_c_leaves_no_process_and_no_file(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    limits = [str(word) for pair in OUT_OF_REACH.items() for word in pair]
    with subprocess.Popen(
        [*OPT, *hostile.write(tmp_path), *limits, "-o", scratch / "out.mlir"],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        # A shell makes its background jobs ignore the signal, and they would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not list(scratch.glob("*/*.tsv")):
            time.sleep(0.02)
        workers = psutil.Process(process.pid).children()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert workers and not any(worker.is_running() for worker in workers)
    assert not list(scratch.iterdir())


def test_output_is_the_same_in_every_process(tmp_path):
    loop = graph("%x %n", f"{counting_loop()} fetch %out", "@loop")
    module = saturate.load(ROOT / "examples/convnet.mlir")
    module.op.body.ops += saturate.parse(loop).op.body.ops
    outputs = {
        subprocess.run(
            [*OPT, "-", "--assume", "fast_math"],
            input=str(module).encode(),
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        ).stdout
        for seed in "123"
    }
    assert len(outputs) == 1


def test_heavy_libraries_are_not_imported():
    words = [sys.executable, "-X", "importtime", *OPT[1:], ROOT / "examples/convnet.mlir"]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "saturate" in imported
    assert imported.isdisjoint({"tensorflow", "z3", "matplotlib", "hypothesis", "rich", "egglog"})
