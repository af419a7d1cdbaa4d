"""Carrying out jobs, here or on a Dask cluster. Each gets a process and a folder of its own."""

from __future__ import annotations

import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath

from saturate.errors import SaturateError
from saturate.lab.environment import code_digest
from saturate.lab.jobs import Job
from saturate.lab.processes import Finished, run_measured
from saturate.lab.runs import Record
from saturate.rewrite.library import load_rules

Outcome = tuple[Record, str]
"""A record, and the text of the output if there is one."""

_CONNECT_SECONDS = 10


def execute(job: Job, cancel: threading.Event | None = None) -> Outcome:
    if job.code != code_digest():
        error = "the worker has another version of Saturate, or other shipped rules"
        return Record(job.run, "crashed", error), ""
    with tempfile.TemporaryDirectory(prefix="saturate-") as name:
        task, answer = Path(name, "job.pickle"), Path(name, "outcome.pickle")
        folder = _unpack(job, Path(name, "files"))
        task.write_bytes(pickle.dumps(replace(job, files={})))
        command = [sys.executable, "-P", "-m", "saturate.lab.worker", str(task), str(answer)]
        command.append(str(os.getpid()))
        finished = run_measured(command, folder, job.timeout, job.memory, cancel)
        if answer.exists():
            record, output = pickle.loads(answer.read_bytes())
        else:
            record, output = _failure(job, finished), ""
    if record.check == "pending":  # the output stands, though its check was cut short
        record = replace(record, check="unknown", error=_failure(job, finished).error)
    if record.stats.get("latency") == {}:  # or its timing
        record = replace(record, error=_failure(job, finished).error)
    measured = {"peak_memory_mb": finished.peak_memory_mb, "seconds_total": finished.seconds}
    return replace(record, stats=measured | record.stats), output


def _unpack(job: Job, root: Path) -> Path:
    """Write the job's files, and return the folder that stands for the plan's."""
    depth = max((PurePosixPath(name).parts.count("..") for name in job.files), default=0)
    folder = root.joinpath(*["_"] * depth)
    folder.mkdir(parents=True)
    for name, data in job.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def _failure(job: Job, finished: Finished) -> Record:
    if finished.limit == "timeout":
        return Record(job.run, "timeout", f"stopped at the plan's timeout of {job.timeout:g} s")
    if finished.limit == "out_of_memory":
        return Record(job.run, "out_of_memory", f"stopped at the plan's {job.memory:g} MB")
    last_words = finished.output.strip().rpartition("\n")[2]
    return Record(job.run, "crashed", f"exit status {finished.status}. {last_words}".strip())


def execute_locally(jobs: Sequence[Job], workers: int) -> Generator[Outcome, None, None]:
    """The outcomes as they come. Closing the generator kills the runs that are under way."""
    load_rules()  # fills the cache of parsed rules, so that the first runs are no slower
    cancel = threading.Event()
    pool = ThreadPoolExecutor(workers)
    try:
        for future in as_completed([pool.submit(execute, job, cancel) for job in jobs]):
            yield future.result()
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)


def execute_on_cluster(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    """The outcomes as they come. Dask hands the runs of a lost worker to another."""
    try:
        import distributed
    except ImportError:
        raise SaturateError(
            'a cluster needs Dask: install the extra, as in pip install ".[cluster]"'
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SaturateError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        # A file travels once, as a task: unlike scattered data, that outlives a worker.
        files = {name: data for job in jobs for name, data in job.files.items()}
        sent = {name: client.submit(bytes, data) for name, data in files.items()}
        submitted = {}
        for job in jobs:
            task = partial(_execute_with_files, replace(job, files={}), list(job.files))
            submitted[client.submit(task, *(sent[name] for name in job.files), pure=False)] = job
        for future in distributed.as_completed(submitted, loop=client.loop):
            job = submitted.pop(future)
            if future.cancelled():
                raise SaturateError(
                    f"lost the scheduler at {address}; run the sweep again to resume"
                )
            try:
                outcome = future.result()
            except Exception as error:  # such as a run that took down every worker it was given
                outcome = Record(job.run, "crashed", f"{type(error).__name__}: {error}"), ""
            yield outcome


def _execute_with_files(job: Job, names: list[str], *contents: bytes) -> Outcome:
    return execute(replace(job, files=dict(zip(names, contents))))
