"""One run: `python -m saturate.lab.worker JOB OUTCOME PARENT`: two pickles and a pid."""

from __future__ import annotations

import gc
import importlib.util
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import psutil

from saturate.api import open_session, result_of
from saturate.api.race import latency_of
from saturate.egraph.process import warm_up
from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.formats import load
from saturate.lab.baselines import costs_of, optimize_in_phases, optimize_with_tensorflow
from saturate.lab.execute import Outcome
from saturate.lab.jobs import Job
from saturate.lab.plugins import resolve
from saturate.lab.processes import kill_all
from saturate.lab.runs import PROGRAM_SETTINGS, Record
from saturate.lifetime import when_orphaned
from saturate.options import Options
from saturate.rewrite.ruleset import RuleSet


def outcomes(job: Job) -> Iterator[Outcome]:
    """The outcome so far, again and again: a check or a timing may be killed at a limit."""
    if job.run.variant == "tensorflow" and importlib.util.find_spec("tensorflow") is None:
        yield Record(job.run, "skipped", "TensorFlow is not installed"), ""
        return
    settings = {key: value for key, value in job.settings.items() if value != ""}
    selection: dict[str, Any] = {key: settings.pop(key, ()) for key in PROGRAM_SETTINGS}
    selection["fixed"], selection["shape"] = (
        dict(word.split("=", 1) for word in selection.pop(key)) for key in ("set", "shape")
    )
    for key in settings.keys() & {"cost", "extractor"}:
        settings[key] = resolve(settings[key])
    options = Options(**settings)

    if job.run.variant == "tensorflow":
        loaded = load(Path(job.program), **selection)
        after, stats = optimize_with_tensorflow(loaded.module, job.tensorflow_pipeline)
        models = {name: resolve(spec) for name, spec in job.cost_models.items()}
        stats["costs"] = {
            name: costs_of([loaded.module, after], loaded.adapted(Options(cost=model)))
            for name, model in models.items()
        }
        if len(models) == 1:
            [(stats["cost_before"], stats["cost_after"])] = stats["costs"].values()
    else:
        warm_up()
        started = time.perf_counter()
        loaded, session = open_session(Path(job.program), options, **selection)
        options, nodes_before = session.options, len(session.egraph)
        files: list[str] = []
        with session:
            if job.run.variant == "phases":
                result, files = optimize_in_phases(loaded.module, session, job.run.order)
            else:
                session.run()
                result = result_of(loaded, session)
        after, stats = result.module, result.stats.to_json() | {"nodes_before": nodes_before}
        name = " + ".join([*job.cost_models, *files_with_costs(session.ruleset)])
        stats |= {"costs": {name: [stats["cost_before"], stats["cost_after"]]}, "phases": files}
        stats["seconds"] |= {stage: session.seconds[stage] for stage in ("read", "rules")}
        stats["seconds_total"] = time.perf_counter() - started
    record, output = Record(job.run, "ok", stats=stats), str(after)
    if job.time_outputs and not stats.get("latency"):
        yield replace(record, stats=stats | {"latency": {}}), output
        record = replace(record, stats=stats | {"latency": asdict(latency_of(loaded, after))})
    if job.check:
        yield replace(record, check="pending"), output
        from saturate.api.checking import verdict_on  # imports the interpreter and Z3

        record = replace(record, check=verdict_on(loaded, after, options).status)
    yield record, output


def files_with_costs(rules: RuleSet) -> list[str]:
    """The user's rule files that declare costs, and so make another model of the one named."""
    return [Path(u.file.path).name for u in rules.units if u.costs and not u.is_shipped]


def _leave(folder: Path) -> None:
    this = psutil.Process()
    kill_all(this.children(recursive=True))
    shutil.rmtree(folder, ignore_errors=True)
    this.kill()


def main(task: str, answer: str, parent: str) -> None:
    folder = Path(task).parent
    tempfile.tempdir = str(folder)  # so that a killed run leaves nothing behind
    when_orphaned(int(parent), lambda: _leave(folder))
    gc.set_threshold(1_000_000, 50, 100)  # as the command line does, so that times compare
    job: Job = pickle.loads(Path(task).read_bytes())
    try:
        for outcome in outcomes(job):
            write_atomically(answer, pickle.dumps(outcome))
    except (SaturateError, MemoryError) as error:
        if Path(answer).exists():
            sys.exit(str(error))
        failure = Record(job.run, "error", str(error))
        if isinstance(error, MemoryError):
            failure = Record(job.run, "out_of_memory", "the system refused more memory")
        write_atomically(answer, pickle.dumps((failure, "")))


if __name__ == "__main__":
    main(*sys.argv[1:])
