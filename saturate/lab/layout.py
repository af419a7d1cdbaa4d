"""Runs Graphviz. Nothing interrupts a layout, so it runs in a process that can be killed."""

from __future__ import annotations

import signal
import subprocess
import sys
from subprocess import PIPE

from saturate.errors import EngineError, SaturateError
from saturate.lifetime import if_killed

_SCRIPT = """
import signal, sys, pygraphviz
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[2]))
graph = pygraphviz.AGraph(string=sys.stdin.buffer.read().decode())
sys.stdout.buffer.write(graph.draw(format=sys.argv[1], prog="dot"))
"""


def lay_out(dot: bytes, format: str, seconds: float) -> bytes:
    """The picture of a graph, if it takes no more than `seconds` of CPU time."""
    command = [sys.executable, "-P", "-c", _SCRIPT, format, str(seconds)]
    with (
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=0) as process,
        if_killed("kill", "-9", str(process.pid)),
    ):
        try:
            picture, said = process.communicate(dot)
        finally:
            process.kill()
            process.wait()
    if process.returncode == -signal.SIGPROF:
        raise SaturateError(
            f"Graphviz found no layout in {seconds:g} s\n"
            "  help: draw less with --max-nodes and --around, or write a .dot file"
        )
    if process.returncode:
        last_words = said.decode(errors="replace").strip().rpartition("\n")[2]
        raise EngineError(f"Graphviz stopped with status {process.returncode}. {last_words}")
    return picture
