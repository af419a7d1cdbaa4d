"""Each file in `diagnostics/` has its report beside it. `UPDATE_SNAPSHOTS=1` rewrites those."""

import os
from pathlib import Path

import pytest

from saturate.errors import SaturateError
from saturate.rewrite.library import Library

FOLDER = Path(__file__).with_name("diagnostics")


def report(path):
    try:
        messages = Library().load(path).warnings
    except SaturateError as error:
        messages = [str(error)]
    return "".join(f"{message}\n\n" for message in messages).removesuffix("\n")


@pytest.mark.parametrize("snapshot", sorted(FOLDER.glob("*.txt")), ids=lambda path: path.stem)
def test_snapshot(snapshot, monkeypatch):
    monkeypatch.chdir(FOLDER)
    actual = report(Path(f"{snapshot.stem}.rules"))
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(actual, encoding="utf-8")
    assert actual == snapshot.read_text(encoding="utf-8")
    assert actual


def test_a_flood_of_errors_is_cut_short(tmp_path):
    path = tmp_path / "flood.rules"
    path.write_text("".join(f"rule r{n}: tf.Neg(x) => y\n" for n in range(500)))
    assert report(path).count("error:") == 100


def test_a_long_line_is_shown_around_the_fault(tmp_path):
    path = tmp_path / "long.rules"
    path.write_text(f"def long = [{'1, ' * 5000}oops, {'1, ' * 5000}]")
    *_, source, carets = report(path).splitlines()[:5]
    assert len(source) < 250
    assert source[carets.index("^") :].startswith("oops,")
