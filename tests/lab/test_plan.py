import dataclasses

import pytest

from saturate.errors import SaturateError
from saturate.lab.plan import AXES, read_plan
from saturate.lab.runs import PROGRAM_SETTINGS
from saturate.options import Options


@pytest.fixture
def plan_of(tmp_path):
    for name in ("a.mlir", "é b.mlir", "c[1].mlir", "out/outputs/a-1.mlir"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "plan.toml").write_bytes(text.encode())
        return read_plan(tmp_path / "plan.toml", tmp_path / "out")

    return read


def test_the_grid_takes_every_option():
    options = {field.name for field in dataclasses.fields(Options)}
    # These have no flag.
    options -= {"partial_runs", "keep_functions", "for_runtime", "keep_control_flow"}
    assert set(AXES) == options | set(PROGRAM_SETTINGS)


def test_runs_are_the_product_of_programs_grid_and_repeats(plan_of):
    plan = plan_of(
        '\ufeffprograms = "a.mlir"\r\n\r\n[grid]\r\n\trules = ["islands", ["a", "b"]]\r\n'
        'time-limit = 5\r\ncost = ["ops", "ops"]\r\nrepeats = 2'
    )
    assert [(run.settings, run.repeat) for run in plan.runs()] == [
        ({"rules": rules, "time_limit": 5, "cost": "ops"}, repeat)
        for rules in (["islands"], ["a", "b"])
        for repeat in (1, 2)
    ]


def test_tensorflow_runs_once_a_program_and_phases_once_a_point(plan_of):
    plan = plan_of(
        'programs = ["a.mlir"]\nbaselines = ["tensorflow", "phases"]\n'
        '[grid]\ncost = ["ops", "flops"]'
    )
    assert [run.variant for run in plan.runs()] == ["saturate"] * 2 + ["phases"] * 2 + [
        "tensorflow"
    ]


def test_globs_skip_the_outputs_of_the_sweep(plan_of, tmp_path):
    assert plan_of('programs = ["**/*.mlir"]').programs == ["a.mlir", "c[1].mlir", "é b.mlir"]
    assert plan_of('programs = ["c[1].mlir"]').programs == ["c[1].mlir"]
    assert plan_of(f"programs = ['{tmp_path}/a*']").programs == [f"{tmp_path}/a.mlir"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\nrules = = 1", "3:9: error: this is not TOML"),
        ("[grid]\n# rule\nrule = []", "4:1: error: rule has no values"),
        ('[grid]\nasume = ["no_nan"]', "did you mean assume"),
        ('[grid]\nnode_limit = [1, "many"]', "node_limit takes a whole number"),
        ('[grid]\nset = ["x"]', "NAME=VALUE"),
        ("[grid]\ncheck = true", r"put it before \[grid\]"),
        ('rules = ["default"]', r"put it under \[grid\]"),
        ('baselines = ["tensorflo"]', "did you mean tensorflow"),
        ("repeats = 0", "one or more"),
        ("repeats = 1_000_000", "the limit is 100,000"),
    ],
)
def test_a_bad_plan_is_refused_at_its_line(plan_of, text, message):
    with pytest.raises(SaturateError, match=message):
        plan_of(f'programs = ["a.mlir"]\n{text}')


@pytest.mark.parametrize(
    ("text", "message"), [("", "names no programs"), ('programs = ["*.pb"]', "no file matches")]
)
def test_a_plan_needs_programs(plan_of, text, message):
    with pytest.raises(SaturateError, match=message):
        plan_of(text)
