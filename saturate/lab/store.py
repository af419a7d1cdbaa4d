"""The folder of a sweep's results, which lets the sweep resume."""

from __future__ import annotations

import dataclasses
import json
import re
from pathlib import Path

from saturate.errors import SaturateError
from saturate.files import write_atomically
from saturate.lab.jobs import Job
from saturate.lab.runs import Record

FORMAT_VERSION = 1


class Store:
    """Each run is saved as it ends: its output first, then the record that vouches for it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            for name in ("runs", "outputs", "plots"):
                (folder / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SaturateError(f"cannot make the folder {folder}: {error.strerror}") from None

    def find(self, job: Job) -> Record | None:
        """The record of an earlier sweep, if running the job again would tell nothing new."""
        try:
            saved = json.loads(self._path(job).read_bytes())
            if (saved["format_version"], saved["fingerprint"]) != (FORMAT_VERSION, job.fingerprint):
                return None
            record = Record(**saved["record"] | {"run": job.run})
            same_limits = saved["limits"] == [job.timeout, job.memory]
        except (OSError, ValueError, KeyError, TypeError):  # absent or damaged
            return None
        if record.status == "ok" and not (self.folder / record.output).is_file():
            return None
        if record.status in ("crashed", "skipped") or (record.error and not same_limits):
            return None
        return record

    def save(self, job: Job, record: Record, output: str) -> Record:
        stem = re.sub(r"\W+", "_", Path(job.run.program).stem)[:40]
        name = f"outputs/{stem}-{job.run.id}.mlir"
        self._path(job).unlink(missing_ok=True)
        if record.status == "ok":
            write_atomically(self.folder / name, output)
            record = dataclasses.replace(record, output=name)
        else:
            (self.folder / name).unlink(missing_ok=True)
        saved = {
            "format_version": FORMAT_VERSION,
            "fingerprint": job.fingerprint,
            "limits": [job.timeout, job.memory],
            "record": dataclasses.asdict(record),
        }
        write_atomically(self._path(job), json.dumps(saved) + "\n")
        return record

    def _path(self, job: Job) -> Path:
        return self.folder / "runs" / f"{job.run.id}.json"
