import random
import re

import pytest

from saturate.errors import SourceError
from saturate.ir.dense import Dense
from saturate.ir.reader import split_chunks
from saturate.ir.types import tensor
from tests.corpus import corpus
from tests.generators import executor_graph
from tests.ir.programs import EVERY_FORM, reprint

ADDITION = re.compile(r"arith\.addf (%\w+, %\w+) : (\S+)")


@pytest.fixture
def theirs(tf):
    return lambda text: tf.mlir.experimental.run_pass_pipeline(text, "").strip()


def test_tensorflow_prints_every_form_as_we_do(theirs):
    # The Python package lacks the tensor dialect.
    text = re.sub(r"%cast = tensor.cast .*", '%0 = "tf.X"() : () -> tensor<*xf32>', EVERY_FORM)
    text = text.replace("%cast", "%0").strip()
    assert theirs(text) == text


@pytest.mark.parametrize("seed", range(10))
def test_generated_graphs(theirs, seed):
    text = executor_graph(seed)
    assert theirs(reprint(text)) == theirs(text)


@pytest.mark.parametrize(("element", "size"), [("f16", 2), ("bf16", 2), ("f32", 4), ("f64", 8)])
def test_floats_get_the_same_digits(theirs, element, size):
    data = random.Random(0).randbytes
    constants = (Dense(tensor(element, (100,)), data(100 * size)) for _ in range(5))
    text = reprint("\n".join(f"arith.constant {constant}" for constant in constants))
    assert theirs(text) == text.strip()


@pytest.mark.parametrize("path", corpus("tf-tests/*executor*.mlir") + corpus("tf-tests/tf_dev*"))
def test_tensorflows_own_tests(tf, theirs, path):
    """benchmarks/round_trip.py does the same for all of them."""
    text = ADDITION.sub(r'"arith.addf"(\1) : (\2, \2) -> \2', path.read_text())
    for chunk in split_chunks(text):
        try:
            expected = theirs(chunk)
        except tf.errors.OpError:
            with pytest.raises(SourceError):
                reprint(chunk)
        else:
            assert theirs(reprint(chunk, locations=True)) == expected
