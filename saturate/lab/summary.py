"""What a report compares: configurations and rules, within one cost model at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from statistics import geometric_mean, median
from typing import Any, NamedTuple

from saturate.lab.runs import Record, Run
from saturate.lab.tables import Row, rule_rows, setting_text


class Spread(NamedTuple):
    """Over the repeats or the orders of a run."""

    before: float
    after: float
    """The median."""
    least: float
    most: float
    floor: float = 0.0
    """The share that stands for nothing left, of which there is no geometric mean."""

    @classmethod
    def of(cls, pairs: Sequence[Sequence[float]], floor: float = 0.0) -> Spread:
        before, after = zip(*pairs)
        return cls(median(before), median(after), min(after), max(after), floor)

    def share(self, part: float) -> float:
        return part / self.before if self.before else 1.0


class Ranking(NamedTuple):
    """All that was measured in one unit, by label and program. The best label comes first."""

    unit: str
    spreads: dict[str, dict[str, Spread]]


class Summary:
    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        points = [record.run.settings for record in records if record.run.variant == "saturate"]
        self.varied = [key for key in points[0] if any(p[key] != points[0][key] for p in points)]
        """The settings that differ between runs."""
        self.repeats: dict[tuple[str, str], list[Record]] = {}
        """By program and label. Ablations are left to `rules`."""
        for record in records:
            if record.status == "ok" and record.run.variant != "ablation":
                key = record.run.program, self.label(record.run)
                self.repeats.setdefault(key, []).append(record)
        self.programs = list(dict.fromkeys(program for program, _ in self.repeats))
        self.labels = list(dict.fromkeys(label for _, label in self.repeats))
        stems = {program: PurePosixPath(program).stem for program in self.programs}
        distinct = len(set(stems.values())) == len(stems)
        self.names = stems if distinct else {program: program for program in self.programs}
        own = (r for each in self.repeats.values() for r in each if r.run.variant != "tensorflow")
        self.models = list(dict.fromkeys(name for r in own for name in r.stats["costs"]))

    def label(self, run: Run) -> str:
        """A run's configuration, in as few words as tell it from the others."""
        words: list[str] = [] if run.variant == "saturate" else [run.variant]
        words += ["in random orders"] * bool(run.order)
        shown = [key for key in self.varied if key in run.settings]
        words += [f"{key}={setting_text(run.settings[key]) or 'none'}" for key in shown]
        return " ".join(words) or "saturate"

    def by_cost(self, model: str) -> Ranking:
        return self._ranking(model, lambda stats: stats["costs"].get(model))

    def by_latency(self) -> Ranking:
        def times(stats: Mapping[str, Any]) -> list[float] | None:
            latency = stats.get("latency") or {}
            return latency.get("after_ms") and [latency["before_ms"], latency["after_ms"]]

        return self._ranking("ms", times)

    def _ranking(self, unit: str, pair_of: Callable[[Mapping[str, Any]], Any]) -> Ranking:
        spreads: dict[str, dict[str, Spread]] = {}
        for (program, label), records in self.repeats.items():
            if pairs := [pair for record in records if (pair := pair_of(record.stats))]:
                floor = 1 / max(records[0].stats["ops_before"], 1) * (unit != "ms")
                spreads.setdefault(label, {})[program] = Spread.of(pairs, floor)
        best_first = sorted(spreads, key=lambda x: (-len(spreads[x]), _mean_share(spreads[x])))
        return Ranking(unit, {label: spreads[label] for label in best_first})

    def configurations(self, ranking: Ranking) -> list[Row]:
        """Sums and means over the programs that each configuration succeeded on."""
        rows = []
        for label, spreads in ranking.spreads.items():
            runs = [self.repeats[program, label] for program in spreads]
            row = {"configuration": label, "programs": len(spreads)}
            row[f"{ranking.unit} before"] = sum(each.before for each in spreads.values())
            row[f"{ranking.unit} after"] = sum(each.after for each in spreads.values())
            row["share left (geometric mean)"] = _mean_share(spreads)
            if any(each.least != each.most for each in spreads.values()):
                row["at best"] = sum(each.least for each in spreads.values())
                row["at worst"] = sum(each.most for each in spreads.values())
            for name, key in {"ops after": "ops_after", "seconds": "seconds_total"}.items():
                row.setdefault(name, sum(median(r.stats[key] for r in each) for each in runs))
            rows.append(row)
        return rows

    def rules(self, model: str) -> list[Row]:
        """Summed over the runs that used this cost model, those that save most of it first."""
        totals: dict[str, Row] = {}
        for row in rule_rows([r for r in self._records if model in r.stats.get("costs", ())]):
            if row["variant"] == "saturate" and row["repeat"] == 1:
                total = totals.setdefault(row["rule"], {"rule": row["rule"]})
                for column, value in row.items():
                    if column != "repeat" and not isinstance(value, str):
                        total[column] = total.get(column, 0) + value
        return sorted(
            totals.values(),
            key=lambda row: (-row.get("cost_saved", 0), -row["used"], -row["matches"], row["rule"]),
        )


def _mean_share(spreads: Mapping[str, Spread]) -> float:
    return geometric_mean(each.share(each.after) or each.floor for each in spreads.values())
