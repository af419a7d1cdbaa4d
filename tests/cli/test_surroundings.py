"""Full disks, closed pipes, crowded processes and sudden deaths."""

import errno
import gc
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import saturate
from saturate.egraph import process as egglog
from saturate.errors import SaturateError
from saturate.lab.layout import lay_out

resource = pytest.importorskip("resource")

SATURATE = [sys.executable, "-m", "saturate"]
TWICE_NEGATED = """
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Neg"(%0) : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
"""
TANGLE = "digraph {" + "".join(f"{i}->{i + 1};{i}->end;start->{i};" for i in range(400)) + "}"


def wait_until(condition):
    for _ in range(2000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it never happened")


def have_ended(processes):
    try:
        return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)
    except psutil.NoSuchProcess:
        return False


def test_a_short_write_to_unbuffered_output_is_an_error(tmp_path):
    with (tmp_path / "out").open("wb") as output:
        done = subprocess.run(
            [*SATURATE, "fmt", "-"],
            input=TWICE_NEGATED.encode(),
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)),
        )
    expected = f"error: cannot write standard output: {os.strerror(errno.EFBIG)}\n"
    assert (done.returncode, done.stderr.decode()) == (2, expected)


@pytest.mark.parametrize("words", [["--help"], ["convert", "-"]])
def test_a_closed_pipe_is_an_error(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*SATURATE, *words], input=TWICE_NEGATED, stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    expected = f"error: cannot write standard output: {os.strerror(errno.EPIPE)}\n"
    assert (done.returncode, done.stderr) == (2, expected)


def test_descriptors_past_1024(monkeypatch):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= limits[1] < 1200:
        pytest.skip("too few descriptors are allowed")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 1200), limits[1]))
    monkeypatch.setattr(egglog, "_idle", [])
    crowd = [os.open(os.devnull, os.O_RDONLY) for _ in range(1030)]
    try:
        assert "Neg" not in str(saturate.optimize(TWICE_NEGATED).module)
    finally:
        for number in crowd:
            os.close(number)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_a_forgotten_session_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr(egglog, "_idle", [])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = set(psutil.Process().children())
    session = saturate.start(TWICE_NEGATED)
    session.step()
    started = set(psutil.Process().children()) - before
    assert started and list(tmp_path.iterdir())
    del session
    gc.collect()
    assert have_ended(started) and not list(tmp_path.iterdir())


def test_sigkill_leaves_nothing(tmp_path):
    script = f"""
from saturate.egraph.process import warm_up
from saturate.lab.layout import lay_out
from saturate.lifetime import temporary_folder
warm_up()
with temporary_folder():
    lay_out({TANGLE.encode()!r}, "svg", 100)
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as victim:
        children = psutil.Process(victim.pid).children
        wait_until(lambda: len(children()) == 4)  # egglog, Graphviz, and a shell for each cleanup
        started = children()
        assert len(list(tmp_path.iterdir())) == 2
        victim.send_signal(signal.SIGKILL)
    wait_until(lambda: have_ended(started) and not list(tmp_path.iterdir()))


def test_a_layout_that_takes_too_long_is_refused():
    with pytest.raises(SaturateError, match="--max-nodes"):
        lay_out(TANGLE.encode(), "svg", 0.05)


@pytest.mark.parametrize("words", [["run"], ["run", "--function", "main"]])
def test_functions_in_nested_modules_are_pointed_out(command, words):
    done = command(*words, "-", input=f"module {{{TWICE_NEGATED}}}\n" * 2)
    assert done.exit_code == 2 and "nested modules" in done.stderr
