"""Running an experiment plan."""

from __future__ import annotations

import html
import json
import os
import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from saturate.files import write_atomically
from saturate.lab import tables
from saturate.lab.environment import code_digest, package_versions
from saturate.lab.execute import execute_locally, execute_on_cluster
from saturate.lab.jobs import Packer
from saturate.lab.plan import Plan, read_plan
from saturate.lab.runs import Record, Run, digest
from saturate.lab.store import FORMAT_VERSION, Store


@dataclass(frozen=True)
class Sweep:
    """A finished sweep. In a notebook it shows as its report."""

    folder: Path
    rows: list[tables.Row]
    """Those of `results.csv`, with numbers as numbers."""
    reused: int
    """How many of them an earlier sweep had left in the folder."""

    def _repr_html_(self) -> str:
        page = html.escape((self.folder / "report.html").read_text(encoding="utf-8"))
        style = "width: 100%; height: 720px; border: 0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def sweep(
    plan: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Sweep:
    """Run a plan, or what of it is not yet in the folder `output`, and write tables and a report.

    `jobs` runs go on at a time, unless `scheduler` gives the address of a Dask cluster: by default
    one for each core, or just one if TensorFlow is timed. `progress` is told how many runs are
    done, and how many are known so far.
    """
    folder = Path(output)
    parsed = read_plan(Path(plan), folder)
    packer, store = Packer(parsed), Store(folder)
    records: dict[str, Record] = {}
    reused = 0

    def complete(runs: Iterable[Run]) -> list[Record]:
        nonlocal reused
        packed = {run.id: packer.pack(run) for run in runs}
        total = len(records) + len(packed)
        found = {id: record for id, job in packed.items() if (record := store.find(job))}
        records.update(found)
        reused += len(found)
        progress(len(records), total)
        if pending := [job for id, job in packed.items() if id not in found]:
            with closing(
                execute_on_cluster(pending, scheduler)
                if scheduler
                else execute_locally(
                    pending, jobs or (1 if parsed.needs_quiet else _usable_cores())
                )
            ) as outcomes:
                for record, text in outcomes:
                    records[record.run.id] = store.save(packed[record.run.id], record, text)
                    progress(len(records), total)
        return [records[id] for id in packed]

    ordered = complete(parsed.runs())
    ordered += complete(_ablations(parsed, ordered))
    _write_results(parsed, packer.hashes, ordered, folder)
    return Sweep(folder, tables.result_rows(ordered), reused)


def _usable_cores() -> int:
    return len(psutil.Process().cpu_affinity()) if psutil.LINUX else os.cpu_count() or 1


def _ablations(plan: Plan, records: list[Record]) -> Iterator[Run]:
    """Leaving out a rule that never applied changes nothing, so `ablate = true` skips those."""
    for record in records:
        if plan.ablate and record.run.variant == "saturate" and record.status == "ok":
            applied = [name for name, rule in record.stats["rules"].items() if rule["applied"]]
            for name in sorted(applied) if plan.ablate is True else plan.ablate:
                yield replace(record.run, variant="ablation", without=name)


def _write_results(plan: Plan, hashes: dict[str, str], records: list[Record], folder: Path) -> None:
    from saturate.lab.report import write_sweep_report  # Matplotlib is slow to import

    manifest = {
        "format_version": FORMAT_VERSION,
        "plan": {"name": plan.path.name, "sha256": digest(plan.text.encode()), "text": plan.text},
        "inputs": dict(sorted(hashes.items())),
        "versions": package_versions(),
        "code_sha256": code_digest(),
        "platform": platform.platform(),
        "runs": len(records),
    }
    write_atomically(folder / "manifest.json", json.dumps(manifest, indent=2) + "\n")
    for name, (columns, rows) in tables.TABLES.items():
        write_atomically(folder / name, tables.csv_text(columns, rows(records)))
    write_sweep_report(folder, plan, records)
