"""Where a term can be used: in a block, or in a graph under some liveness."""

from __future__ import annotations

from dataclasses import dataclass, field

from saturate.analysis.liveness import Conditions, GraphLiveness, Liveness
from saturate.ir.core import Block


@dataclass(eq=False)
class GraphScope:
    """A graph that stays a graph."""

    liveness: GraphLiveness
    one_op_per_island: bool = False
    has_named_controls: bool = False
    """Callers tell the fetch's controls apart by position, so each must stay."""
    sinks: dict[int, int] = field(default_factory=dict)
    """The node of each Source's Sink."""


@dataclass(eq=False)
class Scope:
    """What the emitter must know of a scope's node."""

    owner: Block | GraphScope
    liveness: Liveness | None = None
    witnesses: list[tuple[int, Conditions]] | None = None
    """In a graph, classes that together are live exactly when this scope is."""
    is_open: bool = False
    """A region whose op has ports, and so yields only what the output needs."""
