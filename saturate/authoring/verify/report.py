"""What `verify` says of a rule."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

Status = Literal["proved", "tested", "refuted", "unchecked"]
STATUSES: tuple[Status, ...] = ("proved", "tested", "refuted", "unchecked")


@dataclass(frozen=True)
class Refutation:
    before: str
    after: str
    """Both in the notation of a rule's tests, or as MLIR for a rule on whole programs."""
    inputs: tuple[str, ...]
    """`name: type = value` for each."""
    difference: str
    mended_by: tuple[str, ...] = ()
    """Assumptions under which no counterexample was found."""


@dataclass(frozen=True)
class RuleReport:
    rule: str
    path: str
    line: int
    status: Status
    detail: str
    """The extent of the proof or of the tests; what differs; or why the rule is unchecked."""
    instances: int = 0
    """Those on which both sides ran and agreed."""
    proofs: tuple[str, ...] = ()
    """Each equation that Z3 proved for all values of its inputs, with their types."""
    assumptions: tuple[str, ...] = ()
    gaps: dict[str, str] = field(default_factory=dict)
    """Why some members of the rule's family went unchecked."""
    refutation: Refutation | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)
