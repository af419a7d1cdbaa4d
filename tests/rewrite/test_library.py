import os
import subprocess
import sys

import pytest

from saturate.errors import SaturateError
from saturate.ir.attributes import NO_ATTRS
from saturate.ir.types import Type
from saturate.ops.facts import Fact
from saturate.rewrite import cache
from saturate.rewrite.library import load_rules
from saturate.rewrite.query import Signature

TEXT = '''\
//! Größen.

/// Négation.
rule négation:
  tf.Neg(tf.Neg(größe)) => größe // twice
  test:
    """
    func.func @f() {
      return
    }
    """ stays
'''
SETS = """
rule a: tf.Abs(x) => x
rule b: tf.Neg(x) => x
rule c: tf.Exp(x) => x assumes rounding
set ab = a, b
set all = ab, c
schedule slowly = a; ab, c
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        "\ufeff" + TEXT,
        TEXT.replace("  ", "\t"),
        TEXT.replace("\n", "  \n"),
        TEXT.replace("\n\n", "\n\n\n\n").replace("=> ", "=>\u00a0"),
        TEXT.rstrip(),
    ],
    ids=["crlf", "cr", "bom", "tabs", "trailing spaces", "blank lines", "no last newline"],
)
def test_files_as_people_save_them(saved, write, command):
    path = write("mes règles/à moi.rules", saved)
    assert {n: rule.doc for n, rule in load_rules([path]).rules.items()} == {
        "négation": "Négation."
    }
    assert command("fmt", path).stdout.replace("\t", "  ") == TEXT


def test_positions_do_not_depend_on_line_ends(write):
    with pytest.raises(SaturateError, match=r"a\.rules:3:3"):
        load_rules([write("a.rules", "\ufeff\r\nrule r:\r\n  tf.Negg(x) => x\r\n")])


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (TEXT.encode("utf-16"), "save the file as UTF-8"),
        (TEXT.encode("latin-1"), "not UTF-8"),
        (b"\0\1\2", "unexpected"),
        (b" " * (2 << 20), "too large"),
        (b"def d = " + b"[" * 5000 + b"]" * 5000, "nested more than 60 deep"),
    ],
    ids=["utf-16", "latin-1", "binary", "huge", "deep"],
)
def test_files_that_are_refused(content, said, write):
    with pytest.raises(SaturateError, match=said):
        load_rules([write("a.rules", content)])


def test_choosing_rules(write):
    path = write("my.rules", SETS)
    assert list(load_rules([path]).rules) == ["a", "b", "c"]
    assert list(load_rules([f"{path}:ab", "remove_identity"]).rules) == [
        "a",
        "b",
        "remove_identity",
    ]
    assert list(load_rules([path], disable=["ab"]).rules) == ["c"]
    assert list(load_rules(["."]).rules) == ["a", "b", "c"]


def test_schedules(write):
    path = write("my.rules", SETS)
    assert load_rules([path], ["b"], schedule="slowly").phases == (("a",), ("a", "c"))
    assert load_rules([path], schedule="c; a, b").phases == (("c",), ("a", "b"))


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"specs": ["defualt"]}, "did you mean `default`"),
        ({"specs": ["missing.rules"]}, "cannot read missing.rules"),
        ({"specs": ["my.rules:al"]}, "did you mean `all`"),
        ({"disable": ["remove_identiy"]}, "did you mean `remove_identity`"),
        ({"assume": ["fastmath"]}, "did you mean `fast_math`"),
        ({"specs": ["my.rules"], "schedule": "slowy"}, "did you mean `slowly`"),
        ({"specs": ["my.rules", "copy.rules"]}, "duplicate name"),
    ],
)
def test_bad_choices(arguments, said, write):
    write("my.rules", SETS), write("copy.rules", SETS)
    with pytest.raises(SaturateError, match=said):
        load_rules(**arguments)


def test_a_users_rule_replaces_a_shipped_one(write):
    rules = load_rules(["identity", write("my.rules", "rule remove_identity: tf.Abs(x) => x")])
    assert rules.rules["remove_identity"].path == "my.rules"
    assert "replaces the shipped rule" in rules.warnings[0]


def test_queries_are_for_what_is_present_and_assumed(write):
    present = [Signature("tf.Neg", 1, 1), Signature("tf.Exp", 1, 1)]
    path = write("my.rules", SETS)
    rules = load_rules([path])
    (query,) = rules.queries(present)
    assert query.rule == "b"
    assert rules.queries([*present, Signature("tf.Abs", 1, 1)])[1] is query
    assert [q.rule for q in load_rules([path], assume=["fast_math"]).queries(present)] == ["b", "c"]


def test_declared_costs(write):
    text = "cost F(x) for F in (tf.Sin, tf.Cos) = 4 * size(x) where is_float(x)\ncost tf.Cos = 7"
    rules = load_rules([write("my.rules", text)])

    def cost(op, type):
        return rules.declared_cost(op, NO_ATTRS, [Fact(Type(type))], [Fact(Type(type))])

    assert cost("tf.Cos", "tensor<2x3xf32>") == 24
    assert cost("tf.Cos", "tensor<?xf32>") == 7
    assert cost("tf.Sin", "tensor<?xf32>") is None


def test_the_cache_notices_changes_to_a_file_and_to_its_imports(write):
    path = write("a.rules", 'import "b.rules"\nrule r for F in ops: F(x) => x')
    for op in ("tf.Abs", "tf.Neg"):
        write("b.rules", f"def ops = [{op}]")
        assert load_rules([path]).rules["r"].summary.needs == {frozenset([op])}
    write("b.rules", "")
    with pytest.raises(SaturateError, match="unbound variable `ops`"):
        load_rules([path])


def test_a_damaged_cache_is_passed_over(write, tmp_path):
    path = write("my.rules", SETS)
    load_rules([path])
    entry = cache.entry_path(cache.key((tmp_path / path).resolve(), is_shipped=False))
    entry.write_bytes(entry.read_bytes()[:-50])
    assert len(load_rules([path]).rules) == 3


def test_a_warm_start_imports_no_parser_and_a_cold_one_needs_no_cache(tmp_path):
    script = (
        "import sys; from saturate.rewrite.library import load_rules; load_rules(['identity']);"
        "print('lark' in sys.modules or 'dsl.checker' in sys.modules)"
    )

    def parses(folder):
        env = os.environ | {"XDG_CACHE_HOME": str(folder), "HOME": str(folder)}
        return subprocess.check_output([sys.executable, "-c", script], env=env, text=True).strip()

    assert [parses(tmp_path), parses(tmp_path)] == ["True", "False"]
    (tmp_path / "file").touch()
    assert parses(tmp_path / "file") == "True"


def test_sets_may_nest_to_any_depth(write):
    chain = "".join(f"set s{n + 1} = s{n}, s{n}\n" for n in range(1100))
    path = write("my.rules", f"rule s0: tf.Abs(x) => x\n{chain}")
    assert list(load_rules([f"{path}:s1100"]).rules) == ["s0"]
