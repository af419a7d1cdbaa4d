"""A program that has been read, and the way back to the format that it came in."""

from __future__ import annotations

import os

from saturate.files import write_atomically
from saturate.ir.core import Module


class Loaded:
    """A program as a module. Subclasses remember what a module does not hold."""

    partial_runs = False
    """The value for `Options.partial_runs`."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def save(self, module: Module, path: str | os.PathLike[str]) -> None:
        """Write `module`, a form of this program, in the format that `path` names."""
        write_atomically(os.fspath(path), str(module))

    def rebuild(self, module: Module) -> object:
        """`module` as the kind of TensorFlow object that was loaded; None for other sources."""
        return None
