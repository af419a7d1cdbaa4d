"""What a report compares: the successful runs by program and configuration, and totals by rule."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from pathlib import PurePosixPath

from saturate.lab.runs import Record, Run
from saturate.lab.tables import Row, rule_rows, setting_text


class Summary:
    def __init__(self, records: Sequence[Record]) -> None:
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
        self.rules = _rule_totals(records)

    def label(self, run: Run) -> str:
        """A run's configuration, in as few words as tell it from the others."""
        words: list[str] = [] if run.variant == "saturate" else [run.variant]
        shown = [key for key in self.varied if key in run.settings]
        words += [f"{key}={setting_text(run.settings[key]) or 'none'}" for key in shown]
        return " ".join(words) or "saturate"

    def configurations(self) -> list[Row]:
        """Means over the programs that each configuration succeeded on."""
        rows = []
        for label in self.labels:
            runs = [each[0].stats for (_, other), each in self.repeats.items() if other == label]
            shares = [max(run["ops_after"], 1) / max(run["ops_before"], 1) for run in runs]
            rows.append(
                {
                    "configuration": label,
                    "programs": len(runs),
                    "ops_before": sum(run["ops_before"] for run in runs),
                    "ops_after": sum(run["ops_after"] for run in runs),
                    "share_left (geometric mean)": statistics.geometric_mean(shares),
                    "seconds": sum(run["seconds_total"] for run in runs),
                }
            )
        return rows


def _rule_totals(records: Sequence[Record]) -> list[Row]:
    """Summed over programs and grid points, the rules that matter most first."""
    totals: dict[str, Row] = {}
    for row in rule_rows(records):
        if row["variant"] == "saturate" and row["repeat"] == 1:
            total = totals.setdefault(row["rule"], {"rule": row["rule"]})
            for column, value in row.items():
                if column != "repeat" and not isinstance(value, str):
                    total[column] = total.get(column, 0) + value
    return sorted(
        totals.values(),
        key=lambda row: (-row.get("ops_saved", 0), -row["used"], -row["matches"], row["rule"]),
    )
