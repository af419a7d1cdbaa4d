"""Ops that have no kernel here run on TensorFlow's, in its own process, if it is installed."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from saturate import tensorflow_process
from saturate.ir.attributes import Attrs
from saturate.ir.types import Type
from saturate.ops import dtypes
from saturate.ops.primitives import Array, KernelError, Unsupported
from saturate.ops.table import BUILTIN, EffectKind
from saturate.tensorflow_process import Crash, Remote

_SECONDS = 20
_SERVE = Remote("saturate.runtime.kernels:serve")
_CONTAINED = (EffectKind.PURE, EffectKind.UNIQUE, EffectKind.READ, EffectKind.WRITE)
_ONLY_READ_FILES = re.compile(r"tf\.(InitializeTableFromTextFileV2|ReadFile|RestoreV2)")

NO_KERNEL = "TensorFlow has no kernel for these dtypes"


@dataclass(frozen=True)
class Kept:
    """A table, or a variant, that stays in TensorFlow's process: result `index` of a request."""

    request: int
    index: int

    def __str__(self) -> str:
        return "<handle>"


class Lent(NamedTuple):
    """A variable's contents. The op gets a variable that holds them."""

    contents: Array | None


class Request(NamedTuple):
    name: str
    attrs: Attrs
    operands: Sequence[Array | Lent]
    types: Sequence[Type]
    """Of the operands, and then of the results."""
    limit: int
    draws: int = 0
    """For a random op, which of its runs this is, from 1."""
    number: int = 0


class Reply(NamedTuple):
    results: Sequence[Array] = ()
    lent: Sequence[Array] = ()
    """What those variables hold afterwards."""
    error: str | None = None
    is_refused: bool = False
    """The error is no failure of the program: TensorFlow cannot run it here either."""


def can_run(name: str) -> bool:
    """Not an op that writes files, calls functions, waits, or talks to anything."""
    definition = BUILTIN.lookup(name) if name.startswith("tf.") else None
    if not definition or name.startswith("tf.Placeholder") or not tensorflow_process.is_installed():
        return False
    return definition.effect in _CONTAINED or bool(_ONLY_READ_FILES.fullmatch(name))


def no_kernel(name: str) -> str:
    is_lacking = BUILTIN.lookup(name) and not tensorflow_process.is_installed()
    return f"there is no kernel for {name}" + " without TensorFlow" * bool(is_lacking)


class Session:
    """The state that one run keeps over there. That process may end, and is then told it again."""

    def __init__(self) -> None:
        self._key, self._history = uuid.uuid4().hex, list[Request]()

    def run(self, request: Request) -> Reply:
        """Raises `KernelError`."""
        request = request._replace(number=len(self._history))
        is_plain = all(dtypes.has_numpy(type.dtype) for type in request.types)
        try:
            reply = self._ask([request], is_plain) or self._ask([*self._history, request], False)
        except Crash as crash:
            raise Unsupported(str(crash)) from None
        assert reply
        if reply.error is not None:
            raise (Unsupported if reply.is_refused else KernelError)(reply.error)
        if not is_plain and not request.name.startswith("tf.LookupTableFind"):
            self._history.append(request)
        return reply

    def _ask(self, requests: Sequence[Request], is_plain: bool) -> Reply | None:
        key = None if is_plain else self._key
        serve: Callable[..., Reply | None] = _SERVE
        return tensorflow_process.call(False, _SECONDS, serve, key, requests)
