import importlib.util
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from saturate.cli import cli

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tf():
    return pytest.importorskip("tensorflow")


@pytest.fixture(scope="session")
def tensorflow_installed():
    """For tests that use it only in other processes."""
    if not importlib.util.find_spec("tensorflow"):
        pytest.skip("needs TensorFlow")


@pytest.fixture
def command():
    """Run `saturate ARGS...` in this process. The result has exit_code, stdout and stderr."""

    def run(*args, input=None):
        words = [os.fspath(arg) if isinstance(arg, Path) else str(arg) for arg in args]
        return CliRunner().invoke(cli, words, input=input, catch_exceptions=False)

    return run
