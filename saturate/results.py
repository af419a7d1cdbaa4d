"""What an optimization reports."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from saturate.equiv.verdict import Verdict
    from saturate.ir.core import Module

StopReason = Literal["saturated", "time_limit", "node_limit", "iteration_limit", "memory_limit"]


@dataclass(frozen=True)
class IterationStats:
    round: int
    nodes: int
    classes: int
    matches: int
    applied: int
    seconds: float


@dataclass(frozen=True)
class RuleStats:
    matches: int = 0
    """Matches of its pattern, before guards."""
    applied: int = 0
    """Matches that told the e-graph something new."""
    nodes: int = 0
    """E-nodes that it added."""
    used: int = 0
    """Its rewrites that are behind the output."""
    backoffs: int = 0


@dataclass(frozen=True)
class Rewrite:
    """One rewrite behind the output."""

    rule: str
    rule_location: str
    """`path:line` of the rule."""
    op: str
    line: int | None
    """Of the rewritten op in the input, if it stood there."""


@dataclass(frozen=True)
class Latency:
    """Of one inference in TensorFlow, of the whole input and of the whole output."""

    before_ms: float | None = None
    after_ms: float | None = None
    kept_input: bool = False
    """The optimized program was the slower, so the output is the input's."""
    obstacle: str | None = None
    """Why they could not be timed."""


@dataclass(frozen=True)
class Stats:
    ops_before: int
    """Ops other than modules, functions, terminators, graphs, islands and executor ops."""
    ops_after: int
    islands_before: int
    islands_after: int
    cost_before: float
    cost_after: float
    nodes: int
    """E-nodes at the end of the largest round."""
    stop_reason: StopReason
    stop_rule: str | None = None
    """The rule that grew the e-graph most, when a limit stopped the run."""
    cost_bound: float | None = None
    """The extractor's lower bound on `cost_after`, if it knows one."""
    assumptions: tuple[str, ...] = ()
    """Those that some rewrite relied on."""
    seconds: dict[str, float] = field(default_factory=dict)
    """By stage: read, rules, analyse, load, saturate, extract, emit."""
    peak_memory_mb: float = 0.0
    """Of this process and the e-graph's, together."""
    iterations: tuple[IterationStats, ...] = ()
    rules: dict[str, RuleStats] = field(default_factory=dict)
    skipped: tuple[str, ...] = ()
    """The functions that were left as they are, each with the reason."""
    unlifted: tuple[str, ...] = ()
    """The V1 conds and loops that have no functional form, each with a node and the reason."""
    latency: Latency | None = None
    """Filled under `cost="latency"`."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Result:
    module: Module
    stats: Stats
    trace: tuple[Rewrite, ...] = ()
    """Filled when `optimize` is given `trace=True`."""
    model: Any = None
    """For a `GraphDef` or a concrete function, the optimized one."""
    verdict: Verdict | None = None
    """Filled when `optimize` is given `check=True`."""
    placeholders: dict[str, str] = field(default_factory=dict)
    """For each input that is not its node's first output, the placeholder that stands for it."""
