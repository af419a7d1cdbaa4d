import pytest

from saturate.lab.sweep import sweep
from tests.lab.experiment import ODD_NAME, write_experiment


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A sweep of one good and one broken program, with a baseline, ablations and checks."""
    folder = tmp_path_factory.mktemp("é sweep")
    plan = write_experiment(
        folder,
        'programs = ["*.mlir"]\ncheck = true\nablate = ["my_neg_neg"]\nbaselines = ["phases"]\n'
        '[grid]\nrules = [["islands", "mine.rules"]]\n',
        programs=[ODD_NAME],
    )
    (folder / "=1+1.mlir").write_text("func.func @broken(")
    return sweep(plan, folder / "out")
