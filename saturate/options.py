"""The settings of one optimization."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from saturate.errors import SaturateError

if TYPE_CHECKING:
    from saturate.extract.costs import CostedOp
    from saturate.extract.problem import Extractor

Form = Literal["minimal", "executor", "per-op", "functional"]
FORMS = ("minimal", "executor", "per-op", "functional")


@dataclass(frozen=True)
class Options:
    """The keyword arguments of `saturate.optimize`; each is also a flag of `saturate opt`."""

    rules: Sequence[str | os.PathLike[str]] = ("default",)
    """Names of rule sets, and paths of rule files."""
    disable: Sequence[str] = ()
    assume: Sequence[str] = ()
    schedule: str | None = None
    """The name of a declared schedule, or sets separated by `;`, to run one after another."""
    cost: str | Callable[[CostedOp], float] = "ops"
    illegal: Sequence[str] = ()
    extractor: str | Extractor = "greedy"
    form: Form = "minimal"
    target: str | None = None
    """`stablehlo` adds the rule set of that name and makes `tf.*` illegal."""
    time_limit: float = 60.0
    """Seconds of saturation."""
    node_limit: int | None = None
    """E-nodes; by default 100,000 more than ten times the input's."""
    iteration_limit: int = 100
    memory_limit: int = 4096
    """Megabytes that saturation may add."""
    partial_runs: bool = False
    """Callers may fetch any subset of a graph's outputs, as a V1 session does. No order is added
    between effects, so graphs stay graphs, with one op per island."""
    keep_functions: bool = False
    """Private functions stay even if nothing refers to them."""
    for_runtime: bool = False
    """TensorFlow's runtime will run the output, so rules avoid what trips it. Set whenever the
    input or the output is a GraphDef, a SavedModel or a concrete function."""
    keep_control_flow: bool = False
    """V1 control flow is not lifted, unless the form is `functional`. Set whenever the output is
    a GraphDef, a SavedModel or a concrete function."""
    backoff: int | None = None
    """E-nodes that a rule may add in one iteration before it must wait; by default 1,000 more than
    the input's. 0 turns back-off off."""
    backoff_wait: int = 2
    """Iterations that it waits the first time."""

    def __post_init__(self) -> None:
        for name in ("rules", "disable", "assume", "illegal"):
            value = getattr(self, name)
            single = isinstance(value, str | os.PathLike)
            object.__setattr__(self, name, (value,) if single else tuple(value))
        if self.form not in FORMS:
            raise SaturateError(f"unknown form {self.form!r}; choose from {', '.join(FORMS)}")
        if self.target not in (None, "stablehlo"):
            raise SaturateError(f"unknown target {self.target!r}; the only one is stablehlo")
        limits = ("time_limit", "node_limit", "iteration_limit", "memory_limit")
        for name in (*limits, "backoff", "backoff_wait"):
            limit = getattr(self, name)
            if limit is not None and not limit >= 0:
                raise SaturateError(f"{name} must be zero or more, not {limit}")

    @property
    def lowers_to_stablehlo(self) -> bool:
        return "stablehlo" in self.rules and "tf.*" in self.illegal

    @property
    def may_lift(self) -> bool:
        return self.form == "functional" or (self.form == "minimal" and not self.keep_control_flow)

    def expanded(self) -> Options:
        """With `target` spelled out."""
        if self.target is None:
            return self
        rules = tuple(dict.fromkeys((*self.rules, self.target)))
        return replace(self, target=None, rules=rules, illegal=(*self.illegal, "tf.*"))
