"""A damaged cache must never be taken for rules."""

import pytest

from saturate.rewrite import cache


@pytest.fixture(autouse=True)
def own_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(cache, "_folder", lambda: tmp_path)


def test_no_flipped_bit_goes_unnoticed():
    cache.store("entry", "text", ["a rule", 1.5])
    assert cache.load("entry", "text") == ["a rule", 1.5]
    path = cache.entry_path("entry")
    data = path.read_bytes()
    for at, byte in enumerate(data):
        path.write_bytes(data[:at] + bytes([byte ^ 1 << at % 8]) + data[at + 1 :])
        assert cache.load("entry", "text") is None


def test_a_damaged_file_of_a_library_is_removed():
    with cache.guarded("tables") as path:
        path.write_text("tables")
    with cache.guarded("tables") as path:
        assert path.read_text() == "tables"
    path.write_text("tablew")
    with cache.guarded("tables") as path:
        assert not path.exists()
