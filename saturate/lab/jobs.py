"""A run packed with all the files it reads, so that any machine can carry it out."""

from __future__ import annotations

import dataclasses
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from saturate.errors import SaturateError
from saturate.lab.environment import code_digest, package_versions
from saturate.lab.plan import Plan
from saturate.lab.plugins import plugin_file
from saturate.lab.runs import Run, digest
from saturate.rewrite.library import user_rule_files


@dataclass(frozen=True)
class Job:
    """Its paths are relative to the plan's folder."""

    run: Run
    program: str
    settings: dict[str, Any]
    files: dict[str, bytes]
    check: bool
    time_outputs: bool
    tensorflow_pipeline: str
    cost_models: dict[str, str]
    """Those to price the output by: each by its name in the plan."""
    timeout: float
    memory: float
    code: str
    """The digest of the Saturate that must run it."""
    fingerprint: str
    """Of everything that the outcome depends on, apart from `timeout` and `memory`."""


class Packer:
    """Makes the jobs of a plan, reading each file once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._folder = plan.path.parent.resolve()
        self._contents = cache(self._read)
        self._rule_files = cache(user_rule_files)
        self.hashes: dict[str, str] = {}
        """Of each file that a job has needed."""

    def pack(self, run: Run) -> Job:
        plan, settings = self._plan, dict(run.settings)
        needed = [self._folder / run.program]
        scheduled = re.split(r"\s*[;,]\s*", settings.get("schedule", "").strip())
        for spec in (*settings.get("rules", ()), *filter(None, scheduled)):
            needed += self._rule_files(spec, self._folder)
        if settings.get("rules"):
            settings["rules"] = [self._portable(spec) for spec in settings["rules"]]
        is_tensorflow = run.variant == "tensorflow"
        models = plan.cost_models if is_tensorflow else [settings.get("cost") or "ops"]
        plugins = map(plugin_file, [*models, settings.get("extractor", "")])
        needed += (self._folder / file for file in plugins if file)
        for key in settings.keys() & {"cost", "extractor"}:
            settings[key] = self._portable(settings[key])
        if run.without:
            settings["disable"] = [*settings.get("disable", []), run.without]
        files = {name: data for path in needed for name, data in self._contents(path).items()}
        depends_on = [
            dataclasses.asdict(run),
            {name: self.hashes[name] for name in files},
            [plan.check, plan.time_outputs, models],
            is_tensorflow and plan.tensorflow_pipeline,
            code_digest(),
            package_versions(),
        ]
        return Job(
            run=run,
            program=self._portable(run.program),
            settings=settings,
            files=files,
            check=plan.check,
            time_outputs=plan.time_outputs,
            tensorflow_pipeline=plan.tensorflow_pipeline,
            cost_models={name: self._portable(name) for name in models},
            timeout=plan.timeout,
            memory=plan.memory,
            code=code_digest(),
            fingerprint=digest(depends_on),
        )

    def _portable(self, spec: str) -> str:
        return Path(os.path.relpath(spec, self._folder)).as_posix() if os.path.isabs(spec) else spec

    def _read(self, path: Path) -> dict[str, bytes]:
        """A file, or all those of a SavedModel. A missing one is for the run to report."""
        contents = {}
        for file in filter(Path.is_file, sorted(path.rglob("*")) if path.is_dir() else [path]):
            name = self._portable(str(file))
            try:
                contents[name] = file.read_bytes()
            except OSError as error:
                raise SaturateError(f"cannot read {file}: {error.strerror}") from None
            self.hashes[name] = digest(contents[name])
        return contents
