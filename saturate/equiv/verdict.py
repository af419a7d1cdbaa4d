"""What an equivalence check reports."""

from __future__ import annotations

import shlex
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

from saturate.errors import SaturateError

if TYPE_CHECKING:
    from saturate.interpreter import Outcome
    from saturate.ops.primitives import Array

Status = Literal["equivalent", "different", "unknown"]
EXIT_CODES: dict[Status, int] = {"equivalent": 0, "different": 1, "unknown": 3}


@dataclass(frozen=True)
class Divergence:
    """The first op behind the difference for which the other program has no counterpart."""

    program: str
    """`A` or `B`."""
    path: str
    line: int | None
    op: str
    value: str | None

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{self.program}: {place}: {self.op}" + (
            f" gives {self.value}" if self.value else ""
        )


@dataclass(frozen=True, eq=False)
class Counterexample:
    inputs: dict[str, Array]
    """By argument, in order. For a resource, its contents before the run."""
    variables: dict[str, Array]
    """The contents of named variables before the run."""
    seed: int
    schedule: int | None
    """The schedule under which B gives `b`, if not the default one."""
    a: Outcome
    b: Outcome
    divergence: tuple[Divergence, ...]
    replay_a: tuple[str, ...]
    """The arguments of `saturate run` that give `a`; none if it cannot."""
    replay_b: tuple[str, ...]

    def lines(self) -> list[str]:
        from saturate.interpreter.literals import show_tensor

        given = [*self.inputs.items(), *((f"variable {n}", x) for n, x in self.variables.items())]
        inputs = [f"{name} = {show_tensor(x)}" for name, x in given]
        under = "" if self.schedule is None else f", under schedule {self.schedule}"
        replays = filter(None, (self.replay_a, self.replay_b))
        commands = [shlex.join(["saturate", "run", *words]) for words in replays]
        return [
            *_section("input", inputs),
            *_section("A", self.a.lines() or ["no results"]),
            *_section(f"B{under}", self.b.lines() or ["no results"]),
            *_section("they part at", [str(place) for place in self.divergence]),
            *_section("to replay", commands),
        ]

    def to_json(self) -> dict[str, Any]:
        from saturate.interpreter.literals import LARGE, tensor_to_json

        return {
            "inputs": [{"name": n, **tensor_to_json(x, LARGE)} for n, x in self.inputs.items()],
            "variables": {n: tensor_to_json(x, LARGE) for n, x in self.variables.items()},
            "seed": self.seed,
            "schedule": self.schedule,
            "a": self.a.to_json(LARGE),
            "b": self.b.to_json(LARGE),
            "divergence": [asdict(place) for place in self.divergence],
            "replay_a": list(self.replay_a),
            "replay_b": list(self.replay_b),
        }


@dataclass(frozen=True)
class Stop:
    """The first layer that a proof could not match, by its node or its line in each program."""

    a: str
    b: str
    proved_ops: int
    """Those of A whose values B was shown to compute too."""
    ops: int

    def lines(self) -> list[str]:
        share = f"after {self.proved_ops:,} of A's {self.ops:,} ops"
        return _section(f"the proof stops, {share}, at", [f"A: {self.a}", f"B: {self.b}"])


@dataclass(frozen=True)
class Folding:
    """Constants that differ, and that a proof took for the same, folded in another way."""

    constants: int
    gap: float
    """The largest, as a share of the numbers that were folded into an element."""
    bound: float
    """The largest that was allowed."""

    def __str__(self) -> str:
        within = f"within the bound of {self.bound:.1e} that their folding gives"
        return f"{self.constants:,}, which differ by at most {self.gap:.1e}, {within}"

    def joined(self, other: Folding) -> Folding:
        largest = max(self.gap, other.gap), max(self.bound, other.bound)
        return Folding(self.constants + other.constants, *largest)


@dataclass(frozen=True)
class Verdict:
    """`str(verdict)` is the report of `saturate equiv`."""

    status: Status
    reason: str
    functions: tuple[str, ...] = ()
    """Those that the status is about."""
    rules: tuple[str, ...] = ()
    """Those that the proof used."""
    assumptions: tuple[str, ...] = ()
    adds_order: bool = False
    """B orders effects that A leaves unordered, and so may have fewer outcomes."""
    steps: tuple[str, ...] = ()
    """The proof's rewrites, if they were asked for."""
    counterexample: Counterexample | None = None
    """Absent from a `different` verdict if the signatures differ, or TensorFlow found it."""
    closest: tuple[str, str] | None = None
    """Terms of A and B that did not meet."""
    tests_passed: int = 0
    """Inputs on which the programs were run, and agreed."""
    rules_at_fault: tuple[str, ...] = ()
    """For a check of an optimization, the rules that made the difference."""
    scope: tuple[str, ...] = ()
    """What it is about, where the names of the functions do not say it."""
    tensorflow: str | None = None
    """What came of running both programs in TensorFlow, if that was asked for."""
    tensorflow_inputs: tuple[str, ...] = ()
    """Those on which they differed there."""
    by_algebra: bool = False
    """Whether the proof compared normal forms, which takes no rules."""
    folding: Folding | None = None
    stop: Stop | None = None
    weight: str | None = None
    """The first weight that differs, by its name in each program."""
    largest_difference: float | None = None
    """Between floats of A and of B, on the inputs of `tests_passed`."""

    def __bool__(self) -> bool:
        return self.status == "equivalent"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.status]

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason}"]
        if self.status != "different":
            lines += (f"  about: {each}" for each in self.scope)
        if self.status == "equivalent":
            means = [*self.rules, *["tensor algebra"] * self.by_algebra]
            lines.append(f"  {'by' if self.by_algebra else 'rules'}: {', '.join(means) or 'none'}")
            lines.append(f"  assumptions: {', '.join(self.assumptions) or 'none'}")
        if self.folding:
            lines.append(f"  folded constants: {self.folding}")
        if self.weight:
            lines.append(f"  first weight that differs: {self.weight}")
        if self.adds_order:
            lines.append(
                "  B adds order to effects that A leaves unordered: it may have fewer outcomes"
            )
        if self.tensorflow and self.status != "different":
            lines.append(f"  tensorflow: {self.tensorflow}")
        if self.rules_at_fault:
            lines.append(f"  rule at fault: {' with '.join(self.rules_at_fault)}")
        if self.counterexample:
            lines += self.counterexample.lines()
        lines += _section("input", list(self.tensorflow_inputs))
        if self.stop:
            lines += self.stop.lines()
        if self.closest:
            lines += _section("closest terms", [f"A: {self.closest[0]}", f"B: {self.closest[1]}"])
        if self.status == "unknown" and self.tests_passed:
            lines.append(f"  the programs agreed on {self.tests_passed} inputs, which is no proof")
        if self.status == "unknown" and self.largest_difference is not None:
            lines.append(f"  the largest difference on those was {self.largest_difference:.3g}")
        lines += _section("proof", list(self.steps), limit=None)
        return "\n".join(lines)

    def to_json(self) -> dict[str, Any]:
        fields = {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}
        fields |= {
            "folding": self.folding and asdict(self.folding),
            "stop": self.stop and asdict(self.stop),
        }
        return fields | {"counterexample": self.counterexample and self.counterexample.to_json()}


class OutputDiffers(SaturateError):
    """The check of an optimization found a difference, so nothing was written."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


def _section(title: str, items: list[str], limit: int | None = 12) -> list[str]:
    if limit is not None and len(items) > limit:
        items = [*items[:limit], f"and {len(items) - limit} more"]
    lines = [f"    {line}" for item in items for line in item.split("\n")]
    return [f"  {title}:", *lines] if lines else []
