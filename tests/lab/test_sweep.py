import hashlib
import json
import random
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from saturate.lab.jobs import Packer
from saturate.lab.plan import read_plan
from saturate.lab.sweep import sweep
from tests.lab.experiment import ODD_NAME, PROGRAM, read_csv, without_timings, write_experiment

THREE_RUNS = 'programs = ["a.mlir"]\n[grid]\nrules = ["islands", "mine.rules", "identity"]\n'


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    return sweep(write_experiment(folder, THREE_RUNS), folder / "out").folder


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_each_run_is_a_row_and_so_is_each_failure(finished):
    rows = read_csv(finished.folder / "results.csv")
    columns = "program", "variant", "status", "ops_before", "ops_after", "islands_after", "check"
    assert [tuple(row[column] for column in columns) for row in rows] == [
        (ODD_NAME, "saturate", "ok", "3", "1", "0", "equivalent"),
        (ODD_NAME, "phases", "ok", "3", "1", "0", "equivalent"),
        ("'=1+1.mlir", "saturate", "error", "", "", "", ""),
        ("'=1+1.mlir", "phases", "error", "", "", "", ""),
        (ODD_NAME, "ablation", "ok", "3", "3", "0", "equivalent"),
    ]
    assert rows[2]["error"].startswith("'=1+1.mlir:1:")
    assert "tf.Neg" not in (finished.folder / rows[0]["output"]).read_text()
    assert all(float(rows[0][name]) > 0 for name in ("seconds_read", "peak_memory_mb", "nodes"))


def test_records_of_iterations_rules_and_inputs(finished):
    run = finished.rows[0]
    steps = [
        row for row in read_csv(finished.folder / "iterations.csv") if row["run"] == run["run"]
    ]
    assert len(steps) == run["iterations"] > 0
    rules = {
        r["rule"]: r for r in read_csv(finished.folder / "rules.csv") if r["run"] == run["run"]
    }
    assert (rules["my_neg_neg"]["applied"], rules["my_neg_neg"]["ops_saved"]) == ("1", "2")
    manifest = json.loads((finished.folder / "manifest.json").read_text())
    assert manifest["format_version"] == 1
    assert {"saturate", "egglog"} <= manifest["versions"].keys()
    assert manifest["inputs"][ODD_NAME] == hashlib.sha256(PROGRAM.encode()).hexdigest()
    assert "more/negation.rules" in manifest["inputs"]


def test_a_killed_sweep_resumes_and_reruns_only_what_changed(tmp_path, unbroken, command):
    plan, out = write_experiment(tmp_path, THREE_RUNS), tmp_path / "out"
    with subprocess.Popen(
        [sys.executable, "-m", "saturate", "sweep", plan, "-o", out, "-j1"]
    ) as it:
        wait_until(lambda: any(out.glob("runs/*.json")))
        it.kill()
    assert not (out / "results.csv").exists()

    assert 0 < sweep(plan, out).reused < 3
    for table in ("results.csv", "iterations.csv", "rules.csv"):
        assert without_timings(out / table) == without_timings(unbroken / table)

    (tmp_path / "more/negation.rules").write_text("// no rule is left\n")
    assert "3 runs, 2 of them reused: 3 ok" in command("sweep", plan, "-o", out).stderr
    assert [read_csv(f / "results.csv")[1]["ops_after"] for f in (unbroken, out)] == ["1", "3"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_no_run_outlives_its_sweep(tmp_path, sent, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    started = tmp_path / "started"
    (tmp_path / "stuck.py").write_text(f"import time\nopen({str(started)!r}, 'w')\ntime.sleep(600)")
    plan = write_experiment(tmp_path, 'programs = ["a.mlir"]\n[grid]\ncost = "stuck.py:cost"')
    words = [sys.executable, "-m", "saturate", "sweep", plan, "-o", tmp_path / "out"]
    with subprocess.Popen(
        words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as it:
        wait_until(started.exists)
        [worker] = psutil.Process(it.pid).children()
        it.send_signal(sent)
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert not any((tmp_path / "out/runs").iterdir())


@pytest.mark.parametrize(
    ("limit", "status"), [("timeout = 0", "timeout"), ("memory = 1", "out_of_memory")]
)
def test_a_run_past_a_limit_is_a_row(tmp_path, limit, status):
    plan = write_experiment(tmp_path, f'programs = ["a.mlir"]\n{limit}')
    assert [row["status"] for row in sweep(plan, tmp_path / "out").rows] == [status]
    assert sweep(plan, tmp_path / "out").reused == 1
    plan.write_text('programs = ["a.mlir"]\ntimeout = 0.001')
    assert sweep(plan, tmp_path / "out").reused == 0


def test_cost_models_plug_in_and_may_crash(tmp_path):
    (tmp_path / "costs.py").write_text(
        "import os\ndef seven(op): return 7\ndef crash(op): os._exit(9)\n"
    )
    (tmp_path / "plans").mkdir()
    write_experiment(tmp_path, "")
    plan = tmp_path / "plans/plan.toml"
    plan.write_text(
        f"programs = ['{tmp_path}/a.mlir']\n"
        '[grid]\nrules = "../mine.rules"\ncost = ["../costs.py:seven", "../costs.py:crash"]'
    )
    seven, crash = sweep(plan, tmp_path / "out").rows
    assert (seven["cost_before"], seven["cost_after"]) == (21, 7)
    assert (crash["status"], crash["error"]) == ("crashed", "exit status 9.")


def test_the_files_of_a_schedule_travel_with_the_run(tmp_path):
    path = write_experiment(
        tmp_path, 'programs = "a.mlir"\n[grid]\nschedule = "islands; mine.rules"'
    )
    plan = read_plan(path, tmp_path / "out")
    [job] = map(Packer(plan).pack, plan.runs())
    assert set(job.files) == {"a.mlir", "mine.rules", "more/negation.rules"}


def test_tensorflow_is_a_baseline(tf, tmp_path):
    plan = write_experiment(
        tmp_path, 'programs = ["a.mlir"]\nbaselines = "tensorflow"\n[grid]\nrules = "islands"'
    )
    rows = sweep(plan, tmp_path / "out").rows
    assert [(row["variant"], row["ops_after"]) for row in rows] == [
        ("saturate", 3),
        ("tensorflow", 1),
    ]


def test_costs_of_different_models_are_never_added(tf, tmp_path):
    plan = write_experiment(
        tmp_path,
        'programs = ["a.mlir"]\nbaselines = "tensorflow"\nablate = "my_neg_neg"\n'
        '[grid]\nrules = ["islands", "mine.rules"]\ncost = ["ops", "flops"]',
    )
    page = (sweep(plan, tmp_path / "out").folder / "report.html").read_text()

    def table(id):
        rows = re.search(rf'(?s)<table id="{id}">(.*?)</table>', page)[1].split("<tr")[1:]
        heads, *rest = (re.findall(r"<t[hd][^>]*>([^<]*)", row) for row in rows)
        return [dict(zip(heads, row)) for row in rest]

    assert [(row["configuration"], row["flops after"]) for row in table("configurations-2")] == [
        ("rules=mine.rules cost=flops", "5"),
        ("tensorflow", "5"),
        ("rules=islands cost=flops", "15"),
    ]
    assert [table(id)[0]["cost saved"] for id in ("rules", "rules-2")] == ["2", "10"]


def test_phases_in_seeded_random_orders(tmp_path):
    text = 'programs = "a.mlir"\nbaselines = "phases"\nrandom_orders = 2\nseed = 4\n'
    plan = write_experiment(tmp_path, text + '[grid]\nrules = [["mine.rules", "casts", "logic"]]')
    _, *rows = sweep(plan, tmp_path / "out").rows
    assert [row["order"] for row in rows] == [None, 5, 6]
    orders = [row["phases"].split() for row in rows]
    random.Random(5).shuffle(expected := list(orders[0]))
    assert orders[1] == expected != orders[0]
    assert "phases in random orders" in (tmp_path / "out/report.html").read_text()


def test_phases_lower_to_stablehlo(tmp_path):
    text = 'programs = "a.mlir"\nbaselines = "phases"\n[grid]\ntarget = "stablehlo"'
    _, row = sweep(write_experiment(tmp_path, text), tmp_path / "out").rows
    assert re.findall(r"stablehlo\.\w+", (tmp_path / "out" / row["output"]).read_text()) == [
        "stablehlo.abs"
    ]


@pytest.mark.usefixtures("tensorflow_installed")
def test_outputs_are_timed_in_tensorflow(tmp_path):
    plan = write_experiment(tmp_path, 'programs = "a.mlir"\ntime_outputs = true')
    [row] = sweep(plan, tmp_path / "out").rows
    assert row["ms_before"] > 0 and row["ms_after"] > 0
    assert (tmp_path / "out/plots/latency.svg").exists()


def test_a_cluster_needs_no_shared_files_and_survives_a_killed_worker(tmp_path, unbroken):
    distributed = pytest.importorskip("distributed")
    plan, killed = write_experiment(tmp_path, THREE_RUNS), []

    def sabotage(done, total):
        for name in ("a.mlir", "mine.rules", "more/negation.rules"):  # they have been read by now
            (tmp_path / name).unlink(missing_ok=True)
        if done == 1 and not killed:
            workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
            wait_until(lambda: killed.extend(w for w in workers if w.children()) or killed)
            killed[0].kill()

    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        sweep(plan, tmp_path / "out", scheduler=cluster.scheduler_address, progress=sabotage)
    assert not killed[0].is_running()
    assert without_timings(tmp_path / "out/results.csv") == without_timings(
        unbroken / "results.csv"
    )
