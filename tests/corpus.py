"""Real programs kept beside the checkout. Tests that need them skip when they are absent."""

from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"

_EXAMPLES = ("convnet", "training", "experiment/encoder", "experiment/recurrent")
SMALL_MODELS = [pytest.param(ROOT / f"examples/{name}.mlir", id=name) for name in _EXAMPLES]
"""Traced from Keras, and in every clone."""

needs_corpus = pytest.mark.skipif(not SHARED.is_dir(), reason="no corpus beside the checkout")


def corpus(pattern, usual=slice(None)):
    """The matching paths as pytest parameters; none without the corpus, which skips the test.

    `make test` takes only the `usual` ones.
    """
    paths = sorted(SHARED.glob(pattern))
    return [
        pytest.param(path, id=path.stem, marks=[pytest.mark.thorough] * (path not in paths[usual]))
        for path in paths
    ]
