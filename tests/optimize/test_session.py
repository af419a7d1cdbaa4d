import os
import re
import shutil
import signal
from pathlib import Path

import psutil
import pytest

import saturate
from saturate.errors import EngineError
from tests.optimize import hostile
from tests.sketches import call, function, names

NEGATIONS = function("%x", "%a = Neg(%x); %b = Identity(%a); %d = Neg(%b); return %d")


def test_stepping():
    with saturate.start(NEGATIONS) as session:
        assert names(session.result().module) == ["Neg", "Identity", "Neg"]
        first = session.step()
        assert first.applied and session.stop_reason is None
        assert names(session.result().module) == ["Neg", "Neg"]
        session.run()
        assert (session.stop_reason, session.step()) == ("saturated", None)
    result = session.result()
    assert not names(result.module)
    assert result.stats.iterations[0] == first
    assert str(session.result().module) == str(result.module)


def test_inlining_takes_another_round():
    callee = function("%x", "%a = Neg(%x); return %a", "private @f")
    text = function("%x", f"{call('%a', '@f', '%x')}; %b = Neg(%a); return %b") + callee
    result = saturate.optimize(text, trace=True)
    assert list(result.module.functions) == ["main"]
    assert not names(result.module)
    assert result.stats.iterations[-1].round == 2
    assert result.trace[0].rule == "inline_call"


@pytest.mark.parametrize("limit", ["time_limit", "node_limit", "iteration_limit"])
def test_a_limit_of_zero_gives_the_input(limit):
    result = saturate.optimize(NEGATIONS, **{limit: 0})
    assert result.stats.stop_reason == limit
    assert str(result.module) == str(saturate.parse(NEGATIONS))


def test_a_killed_worker_leaves_a_reproducer_and_the_next_run_works(tmp_path):
    program, _, rules = hostile.write(tmp_path)
    with saturate.start(program, rules=[rules]) as session:
        session.step()
        # It is the child that has been given tables.
        (worker,) = (p for p in psutil.Process().children() if _has_tables(p))
        os.kill(worker.pid, signal.SIGKILL)
        with pytest.raises(EngineError, match="egglog stopped with status -9") as raised:
            session.run()
    folder = Path(re.search(r"with egglog in (.*)", str(raised.value))[1])
    assert "(rule" in (folder / "program.egg").read_text()
    assert list(folder.glob("*.tsv"))
    shutil.rmtree(folder)
    assert not names(saturate.optimize(NEGATIONS).module)


def _has_tables(process):
    is_worker = process.status() != psutil.STATUS_ZOMBIE and "worker.py" in str(process.cmdline())
    return is_worker and any(Path(process.cwd()).glob("*.tsv"))
