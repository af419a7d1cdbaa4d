"""The process that imports TensorFlow. Children of it answer requests, so a crash costs a fork."""

from __future__ import annotations

import gc
import importlib
import math
import os
import pickle
import signal
import sys
import tempfile
import traceback
from typing import BinaryIO, NoReturn

from saturate.errors import EngineError, SaturateError
from saturate.lifetime import when_orphaned
from saturate.tensorflow_process import Crash

_IDLE_SECONDS = 120
_REQUESTS_PER_CHILD = 1000  # TensorFlow never frees some of what it loads
_WORN_OUT = 75


def _reply(replies: BinaryIO, answer: object) -> None:
    replies.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
    replies.flush()


def _serve(replies: BinaryIO) -> NoReturn:
    for _ in range(_REQUESTS_PER_CHILD):
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.alarm(_IDLE_SECONDS)
        if not sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            os._exit(0)
        try:
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
            signal.signal(signal.SIGALRM, signal.SIG_DFL)  # no handler runs while a kernel does
            signal.alarm(math.ceil(seconds))
            answer = function(*arguments)
        except SaturateError as error:
            answer, error.__context__ = error, None  # TensorFlow's own errors cannot be pickled
        except Exception:
            answer = EngineError(f"in TensorFlow's process:\n{traceback.format_exc()}")
        signal.alarm(0)
        _reply(replies, answer)
    os._exit(_WORN_OUT)


def _crash(status: int, log: BinaryIO) -> Crash:
    if status == -signal.SIGALRM:
        return Crash("TensorFlow does not finish")
    log.seek(0)
    lines = log.read().decode(errors="replace").splitlines()
    fatal = [line.partition("] ")[2] for line in lines if line.startswith("F0")]
    cause = signal.Signals(-status).name if status < 0 else f"status {status}"
    return Crash(": ".join([f"TensorFlow crashes with {cause}", *fatal[-1:]]))


def main() -> None:
    when_orphaned(os.getppid(), lambda: os.killpg(0, signal.SIGKILL))
    replies = os.fdopen(os.dup(1), "wb")
    with tempfile.TemporaryFile() as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
        gc.disable()
        # TensorFlow imports these if it finds them, which doubles its time.
        sys.modules.update(jax=None, keras=None)  # type: ignore[call-overload]
        for name in ("functions", "kernels"):
            importlib.import_module(f"saturate.runtime.{name}")
        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        while True:
            log.seek(0)
            log.truncate()
            if not (child := os.fork()):
                _serve(replies)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status == 0:
                os._exit(0)
            if status != _WORN_OUT:
                _reply(replies, _crash(status, log))


if __name__ == "__main__":
    main()
