"""`saturate rules`"""

import json

from saturate.rewrite.library import Library


def test_lists_every_shipped_rule_with_its_doc(command):
    lines = [" ".join(line.split()) for line in command("rules").stdout.splitlines()]
    for rule in (rule for unit in Library().shipped() for rule in unit.rules):
        assert any(line.startswith(" ".join([rule.name, *rule.doc.split()])) for line in lines)


def test_lists_a_file(command, tmp_path):
    (tmp_path / "my.rules").write_text(
        "//! Mine.\n/// Two\n/// lines.\nrule r: tf.Abs(x) => x assumes rounding\n"
        "assumes no_nan if is_float(x)\nset s = r\nschedule both = s; r, s"
    )
    assert command("rules", tmp_path / "my.rules").stdout == (
        "my  Mine.\n"
        "  set s          r\n"
        "  schedule both  s; r, s\n"
        "  r              Two lines. [assumes rounding] [may assume no_nan]\n"
    )


def test_shows_the_source_of_one_rule(command):
    assert "tf.Identity(x) => x" in command("rules", "remove_identity").stdout


def test_json(command):
    (file,) = json.loads(command("rules", "--json", "islands").stdout)
    assert {"coarsen_islands", "lift_islands"} <= {rule["name"] for rule in file["rules"]}


def test_an_unknown_name(command):
    result = command("rules", "ilands")
    assert result.exit_code == 2
    assert "did you mean `islands`?" in result.stderr
