import json
import re
import subprocess
import sys
import time

import psutil

from saturate.authoring.verify import verify_rules
from tests.corpus import ROOT

SOUND = "rule not_not: tf.LogicalNot(tf.LogicalNot(x)) => x\n"
FAULTY = "rule or_is_and: tf.LogicalOr(x, y) => tf.LogicalAnd(x, y)\n"
UNCHECKED = "op my.Op(x) -> type(x) is pure\nrule opaque: my.Op(x) => x\n"


def test_only_a_refuted_rule_fails_the_command(command, tmp_path):
    (tmp_path / "règles 1.rules").write_bytes(b"\xef\xbb\xbf" + (SOUND + UNCHECKED).encode())
    result = command("verify", tmp_path)
    assert result.exit_code == 0
    assert "unchecked  opaque: there is no kernel for my.Op" in result.stdout
    assert result.stdout.endswith("1 proved, 0 tested, 0 refuted, 1 unchecked\n")

    (tmp_path / "more.rules").write_text(FAULTY)
    result = command("verify", tmp_path / "more.rules")
    assert result.exit_code == 1
    assert "more.rules:1" in result.stdout and "B: tf.LogicalAnd(" in result.stdout


def test_the_example_in_the_manual(command, tmp_path, monkeypatch):
    page = (ROOT / "docs/verify.md").read_text(encoding="utf-8")
    rule, refuted, proved = re.findall(r"^```\w+\n(.*?)^```", page, re.S | re.M)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.rules").write_text(rule)
    lines = command("verify", "mine.rules").stdout.splitlines()
    shown = refuted.splitlines()
    assert lines[:2] == shown[:2] and shown[-1] in lines

    (tmp_path / "mine.rules").write_text(rule + "  assumes no_nan if is_float(x)")
    assert command("verify", "mine.rules").stdout.startswith(proved.partition(";")[0])


def test_json(command, tmp_path):
    (tmp_path / "a.rules").write_text(FAULTY)
    [report] = json.loads(command("verify", "--json", tmp_path).stdout)
    assert (report["rule"], report["status"], report["line"]) == ("or_is_and", "refuted", 1)
    assert set(report["refutation"]) == {"before", "after", "inputs", "difference", "mended_by"}


def test_a_bad_file_is_reported_before_any_rule(command, tmp_path):
    (tmp_path / "a.rules").write_text(SOUND)
    (tmp_path / "b.rules").write_text("rule r: tf.Neg(x) =>")
    result = command("verify", tmp_path)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "b.rules:1" in result.stderr


def test_processes_give_the_same_reports(tmp_path):
    opaque = "".join(f"rule opaque{n}: my.Op(x) => x\n" for n in range(5))
    (tmp_path / "a.rules").write_text(SOUND + FAULTY + UNCHECKED + opaque)
    assert list(verify_rules([tmp_path], jobs=2)) == list(verify_rules([tmp_path]))


def test_no_process_outlives_a_killed_command(tmp_path):
    rules = "".join(
        f"rule r{n}: tf.Reshape(tf.Reshape(x, _), s) => tf.Reshape(x, s)\n" for n in range(40)
    )
    (tmp_path / "a.rules").write_text(UNCHECKED + rules)
    arguments = [sys.executable, "-m", "saturate", "verify", "-j2", tmp_path]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
        command.stdout.readline()
        workers = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    assert len(workers) >= 2
    for _ in range(600):
        if any(map(is_running, workers)):
            time.sleep(0.1)
    assert not any(map(is_running, workers))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
