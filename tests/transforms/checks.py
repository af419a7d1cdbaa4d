from collections import Counter

from saturate.interpreter import first_difference, run
from saturate.ir.reader import parse_module
from saturate.transforms.restructure import restructure


def names(module):
    return Counter(op.name.partition(".")[2] for op in module.op.walk())


def restructured(text, find_changes):
    """The result, printed and read back; None if nothing was changed."""
    module = parse_module(text)
    before = str(module)
    if restructure(module, find_changes(module)):
        return parse_module(str(module))
    assert str(module) == before
    return None


def assert_same_behaviour(text, changed, inputs):
    original = parse_module(text)
    for index, each in enumerate(inputs):
        expected, actual = run(original, each, "main"), run(changed, each, "main", index)
        assert first_difference(expected, actual) is None
        assert not actual.races or expected.races


def constant_behind(value):
    """The scalar that a value holds whenever it is live, if that is plain to see."""
    while op := value.op:
        if op.name == "tf.Const":
            return int(op.attrs.value("value").elements[0])
        if op.name == "tf_executor.island":
            value = op.body.ops[-1].operands[value.index]
        elif op.name.endswith(("Identity", "Switch", "LoopCond")) or op.attrs.value("is_constant"):
            value = op.operands[0]
        else:
            break
    return None
