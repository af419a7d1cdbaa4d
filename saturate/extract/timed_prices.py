"""What ops cost in microseconds."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import platformdirs

from saturate import tensorflow_process
from saturate.errors import SaturateError
from saturate.extract.costs import CostedOp, Group, count_bytes, count_flops, is_view
from saturate.extract.prices import Prices
from saturate.extract.samples import TYPICAL_LENGTH, Sample, elements, sample_of, typical_type
from saturate.files import read_text, write_atomically
from saturate.ir.attributes import Attrs
from saturate.ops.facts import Fact
from saturate.ops.table import BUILTIN, EffectKind
from saturate.ops.traits import CONSTANTS
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet
from saturate.tensorflow_process import AS_INSTALLED, Crash, Remote

_DISPATCH, _CONSTANT = 1.0, 0.1  # microseconds, besides those in the kernel
_FLOPS, _BYTES = 20_000, 10_000  # in a microsecond, for what cannot be timed
_FEW, _TOO_MANY = 64, 2**27  # elements
_BATCH, _SECONDS_FOR_A_BATCH = 8, 120


class TimedPrices(Prices):
    def __init__(self, options: Options, ruleset: RuleSet) -> None:
        if not tensorflow_process.is_installed():
            hint = "pip install 'tf-saturate[tf]'"
            raise SaturateError(f"--cost latency needs TensorFlow\n  help: {hint}")
        if options.lowers_to_stablehlo:
            raise SaturateError("--cost latency times TensorFlow's ops, and not StableHLO's")
        tensorflow_process.start([AS_INSTALLED])
        super().__init__(options, ruleset, _estimate)
        self._keys: dict[Group, str | None] = {}

    def repeats(self, trips: int | None) -> int:
        return TYPICAL_LENGTH if trips is None else trips

    def expect(self, groups: Iterable[Group]) -> None:
        samples = {}
        for group in groups:
            if group not in self._keys:
                sample = sample_of(self._complete(group)) if _is_worth_timing(group) else None
                key = self._keys[group] = sample and sample.key
                if sample and key and key not in self._times:
                    samples[key] = sample
        keys = list(samples)
        try:
            for start in range(0, len(keys), _BATCH):
                self.on_progress(start, len(keys))
                batch = keys[start : start + _BATCH]
                self._times.update(zip(batch, _timed([samples[key] for key in batch])))
        finally:
            if keys:
                self.on_progress(len(keys), len(keys))
                with contextlib.suppress(SaturateError, OSError):  # then runs are only slower
                    self._file.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(self._file, json.dumps(self._stored() | self._times))

    def as_one(self, group: Group) -> float:
        """If the runtime does not fuse them after all, they cost what they do apart."""
        costs, together = [self.of(*op) for op in group.ops()], self._measured(group)
        # What fusing saves is often less than the noise in the time of the dearest.
        return sum(costs) if together is None else min(together, (max(costs) + sum(costs)) / 2)

    def _modelled(
        self, name: str, attrs: Attrs, operands: Sequence[Fact], results: Sequence[Fact]
    ) -> float:
        if (time := self._measured(Group.of(name, attrs, operands, results))) is not None:
            return time
        types = (tuple(map(typical_type, facts)) for facts in (operands, results))
        return _estimate(CostedOp(name, attrs, *types))

    def _measured(self, group: Group) -> float | None:
        self.expect([group])
        time = self._times.get(self._keys[group] or "")
        return None if time is None else time + _DISPATCH

    def _complete(self, group: Group) -> Group:
        ops = self._ruleset.ops
        parts = (
            part._replace(attrs=ops.with_defaults(part.op, part.attrs)) for part in group.parts
        )
        return group._replace(parts=tuple(parts))

    @cached_property
    def _file(self) -> Path:
        machine = tensorflow_process.call(
            AS_INSTALLED, 60, Remote("saturate.runtime.timing:machine")
        )
        return _folder() / f"{machine}.json"

    @cached_property
    def _times(self) -> dict[str, float | None]:
        return self._stored()

    def _stored(self) -> dict[str, float | None]:
        try:
            return {key: x and float(x) for key, x in json.loads(read_text(self._file)).items()}
        except (SaturateError, AttributeError, TypeError, ValueError):
            return {}


def _folder() -> Path:
    return platformdirs.user_cache_path("saturate") / "latency"


def _is_worth_timing(group: Group) -> bool:
    """What has only constant operands is folded before it runs."""
    definitions = [BUILTIN.lookup(part.op) for part in group.parts]
    sizes = [elements(x) for x in (*group.inputs, *group.parts[-1].results)]
    return (
        all(each and each.effect is EffectKind.PURE for each in definitions)
        and not all(is_view(part.op) for part in group.parts)
        and not all(fact.constant for fact in group.inputs)
        and _FEW < max(sizes) < _TOO_MANY
    )


def _estimate(op: CostedOp) -> float:
    if op.name in CONSTANTS:
        return _CONSTANT
    return _DISPATCH + max(count_flops(op) / _FLOPS, count_bytes(op) / _BYTES)


def _timed(samples: Sequence[Sample]) -> list[float | None]:
    """None for one that TensorFlow refuses, or that ends its process."""
    try:
        timer = Remote("saturate.runtime.timing:time_samples")
        return list(tensorflow_process.call(AS_INSTALLED, _SECONDS_FOR_A_BATCH, timer, samples))
    except Crash:
        return [_timed([each])[0] for each in samples] if samples[1:] else [None]
