"""What `verify` says of a rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from saturate.rewrite.rule import Rule

Status = Literal["proved", "tested", "refuted", "unchecked"]
STATUSES: tuple[Status, ...] = ("proved", "tested", "refuted", "unchecked")

_LISTED = 4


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

    def of(self, rule: Rule) -> RuleReport:
        return replace(RuleReport.on(rule, "refuted", self.difference), refutation=self)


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
    """The family members and instances that went unchecked, each with the reason."""
    refutation: Refutation | None = None
    in_tensorflow: int = 0
    """The instances on which TensorFlow was asked, and agreed."""

    @classmethod
    def on(cls, rule: Rule, status: Status, detail: str) -> RuleReport:
        return cls(rule.name, rule.path, rule.line, status, detail)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def listed(names: Sequence[str]) -> str:
    if len(names) <= _LISTED + 1:
        return ", ".join(names)
    return f"{', '.join(names[:_LISTED])} and {len(names) - _LISTED} more"
