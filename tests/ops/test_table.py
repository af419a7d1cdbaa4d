import pytest

from saturate.ir.attributes import NO_ATTRS, Attr, Attrs
from saturate.ops import effects
from saturate.ops.primitives import SHAPE_FUNCTIONS
from saturate.ops.table import BUILTIN, EffectKind, OpDef, OpTable
from saturate.ops.traits import TRAITS


def test_every_default_parses():
    for name in BUILTIN.names():
        filled = BUILTIN.with_defaults(name, NO_ATTRS)
        assert BUILTIN.with_defaults(name, BUILTIN.without_defaults(name, filled)) is filled


def test_curated_names_exist():
    named = set(SHAPE_FUNCTIONS).union(*TRAITS.values(), effects.CURATED)
    assert named - set(BUILTIN.names()) == set()


def test_the_table_has_the_ops_of_tensorflow(tf):
    public = {f"tf.{name}" for name in dir(tf.raw_ops) if name[0].isupper()}
    assert len(public - set(BUILTIN.names())) < 20  # another release has a few more
    assert BUILTIN.lookup("tf.Any") and not BUILTIN.lookup("tf.A")


def test_spellings_of_the_same_attributes_are_one():
    plain = Attrs({"transpose_a": Attr("false")})
    assert BUILTIN.with_defaults("tf.MatMul", plain) is BUILTIN.with_defaults("tf.MatMul", NO_ATTRS)
    assert "T" not in BUILTIN.with_defaults("tf.MatMul", plain)
    assert BUILTIN.without_defaults("tf.MatMul", plain) is NO_ATTRS


def test_defaults_that_mlir_requires_stay():
    filled = BUILTIN.with_defaults("tf.StatefulPartitionedCall", NO_ATTRS)
    assert "config" in BUILTIN.without_defaults("tf.StatefulPartitionedCall", filled)


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        ("AddV2 NoOp StatelessRandomUniformV2 TensorScatterAdd ScatterNd", EffectKind.PURE),
        ("RandomUniform Placeholder VariableV2 StackV2", EffectKind.UNIQUE),
        ("ReadVariableOp ResourceGather IsVariableInitialized", EffectKind.READ),
        (
            "Assign ApplyAdam ScatterNdAdd ResourceSparseApplyFtrl TensorArrayReadV3",
            EffectKind.WRITE,
        ),
        ("PrintV2 SaveV2 ReadFile", EffectKind.OUTPUT),
        ("Assert CheckNumerics", EffectKind.CHECK),
        ("If StatelessWhile IfRegion PartitionedCall", EffectKind.BODY),
        ("Abort InplaceAdd QueueDequeue TensorArrayWriteV2 PyFunc _Recv", EffectKind.ANY),
    ],
)
def test_effects(names, kind):
    assert {BUILTIN.lookup(f"tf.{name}").effect for name in names.split()} == {kind}


def test_custom_ops_are_local_to_their_table():
    table = OpTable({"my.Op": OpDef("my.Op")})
    assert table.lookup("my.Op") and table.lookup("tf.Neg") and not BUILTIN.lookup("my.Op")
