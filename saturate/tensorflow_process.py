"""Calling functions in a process that has TensorFlow, which can abort or hang without harm.

TensorFlow reads its oneDNN switch once, so there is a process for each position.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import pickle
import pkgutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from saturate.errors import EngineError, SaturateError

T = TypeVar("T")
AS_INSTALLED = None
"""The switch as the user's own TensorFlow has it."""


class Crash(Exception):
    """TensorFlow ended its process, or did not finish."""


_processes: dict[bool | None, subprocess.Popen[bytes]] = {}
os.register_at_fork(after_in_child=_processes.clear)


@dataclass(frozen=True)
class Remote:
    """A function, as `module:name`, whose module only TensorFlow's process should import."""

    name: str

    def __call__(self, *arguments: Any) -> Any:
        return pkgutil.resolve_name(self.name)(*arguments)


def is_installed() -> bool:
    return importlib.util.find_spec("tensorflow") is not None


def start(positions: Iterable[bool | None] = (False, True)) -> None:
    """Have the processes import TensorFlow, without waiting for that. They end when idle."""
    if not is_installed():
        raise SaturateError("--tensorflow needs TensorFlow\n  help: pip install 'tf-saturate[tf]'")
    for onednn in positions:
        if onednn in _processes and _processes[onednn].poll() is not None:
            _stop(onednn)
        if onednn not in _processes:
            _processes[onednn] = subprocess.Popen(
                [sys.executable, "-P", "-m", "saturate.runtime.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=_environment(onednn),
                process_group=0,  # Ctrl-C is for this process to handle
            )


def _environment(onednn: bool | None) -> dict[str, str]:
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    variables = {**os.environ, "PYTHONPATH": path, "TF_CPP_MIN_LOG_LEVEL": "3"}
    if onednn is not None:
        variables["TF_ENABLE_ONEDNN_OPTS"] = str(int(onednn))
    elif "SATURATE_SILENCED_ONEDNN" in variables:
        variables.pop("TF_ENABLE_ONEDNN_OPTS", None)
    return variables


def call(onednn: bool | None, seconds: float, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` over there. Raises `Crash`, or the `SaturateError` that it raised."""
    request = pickle.dumps((function, arguments, seconds), pickle.HIGHEST_PROTOCOL)
    for _ in range(2):  # an idle process may have been on its way out
        start([onednn])
        process = _processes[onednn]
        assert process.stdin and process.stdout
        try:
            process.stdin.write(request)
            process.stdin.flush()
            reply: T = pickle.load(process.stdout)
        except (BrokenPipeError, EOFError):
            _stop(onednn)
            continue
        except BaseException:
            _stop(onednn)
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply
    raise EngineError("TensorFlow cannot be started\n  help: try python -c 'import tensorflow'")


def _stop(onednn: bool | None) -> None:
    process = _processes.pop(onednn)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, 9)
    process.communicate()
