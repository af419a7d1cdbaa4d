"""`--dump-egglog`, run by egglog alone."""

import json
import re
from contextlib import chdir

import pytest
from egglog.bindings import EGraph

from tests.corpus import ROOT
from tests.optimize import hostile
from tests.sketches import call, function


def run_in_egglog(text):
    """Parsing a large text at once would take gigabytes."""
    egraph, command = EGraph(), ""
    for line in text.splitlines():
        command += "" if line.lstrip().startswith(";") else f"{line}\n"
        if command.count("(") == command.count(")"):
            egraph.run_program(*egraph.parse_program(command))
            command = ""
    assert not command
    return egraph


def size_after(path):
    """The nodes and classes that a program leaves."""
    with chdir(path.parent):
        tables = run_in_egglog(path.read_text()).freeze().functions
    names = filter(re.compile(r"node\d+|either").fullmatch, tables)
    classes = [row.output for name in names for row in tables[name].rows]
    return len(classes), len(set(classes))


@pytest.fixture
def dump(command, tmp_path):
    def run(*arguments):
        path, stats = tmp_path / "größe 1.egg", tmp_path / "stats.json"
        assert command("opt", *arguments, "--dump-egglog", path, "--stats", stats).exit_code == 0
        last = json.loads(stats.read_text())["iterations"][-1]
        return path, (last["nodes"], last["classes"])

    return run


def test_it_leads_to_the_same_egraph(dump):
    narrow = "--disable", "parameters"  # an op of over 12 operands takes several rows
    path, size = dump(ROOT / "examples/convnet.mlir", "--assume", "fast_math", *narrow)
    assert size_after(path) == size


def test_it_holds_no_derived_nodes(dump, tmp_path):
    program, *rules = hostile.write(tmp_path)
    program.write_text(hostile.long_sum(7))
    path, size = dump(program, *rules)
    assert size_after(path) == size
    rows = sum(len(table.read_text().splitlines()) for table in tmp_path.glob("*.tables/*"))
    assert rows < 100 < 900 < size[0]


def test_each_round_is_in_it(dump, tmp_path):
    callee = function("%x", "%a = Neg(%x); return %a", "private @f")
    text = function("%x", f"{call('%a', '@f', '%x')}; %b = Neg(%a); return %b") + callee
    (tmp_path / "calls.mlir").write_text(text)
    path, size = dump(tmp_path / "calls.mlir")
    assert path.read_text().count("(pop)") == 1
    assert size_after(path) == size
