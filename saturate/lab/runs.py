"""One run of a sweep, and the record of how it went."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal

Variant = Literal["saturate", "ablation", "phases", "tensorflow"]
Status = Literal["ok", "error", "timeout", "out_of_memory", "crashed", "skipped"]

PROGRAM_SETTINGS = ("inputs", "outputs", "set", "shape", "freeze")
"""The settings that say how to read a program. The others are fields of `Options`."""


def digest(value: object) -> str:
    """The SHA-256 of bytes, or of a value that JSON can hold."""
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class Run:
    program: str
    """As the plan's glob matched it."""
    settings: dict[str, Any] = field(default_factory=dict)
    """One point of the grid."""
    variant: Variant = "saturate"
    without: str = ""
    """The rule that an ablation leaves out."""
    repeat: int = 1
    order: int = 0
    """The seed that shuffles the files of `phases`; 0 leaves them as they were loaded."""

    @property
    def id(self) -> str:
        parts = [self.program, self.settings, self.variant, self.without, self.repeat]
        return digest(parts + [self.order] * bool(self.order))[:10]


@dataclass(frozen=True)
class Record:
    run: Run
    status: Status
    error: str = ""
    stats: dict[str, Any] = field(default_factory=dict)
    """As `Stats.to_json()`. For TensorFlow's pipeline, only the counts, the costs and the time."""
    check: str = ""
    """The verdict on the output, if the plan asks for one."""
    output: str = ""
    """The output's path within the sweep's folder."""
