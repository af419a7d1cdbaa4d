"""Write saturate/ops/tensorflow_traits.tsv from a TensorFlow source tree and the table of ops.

    python scripts/generate_traits.py PATH/TO/tensorflow

An op may block, and may pass on an operand's buffer, unless something here says that it cannot.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from saturate.files import write_atomically
from saturate.ops.table import BUILTIN, EffectKind
from saturate.ops.traits import DERIVED, TRAITS, tf_ops

DIALECT = "tensorflow/compiler/mlir/tensorflow/ir"
GRADIENTS = "tensorflow/core/ops"
GRAPPLER = "tensorflow/core/grappler/op_types.cc"

FORWARD_AFTER_ALL = tf_ops("""
    AddN BatchToSpace BatchToSpaceND Cast Conj Copy CopyHost Pack SpaceToBatch SpaceToBatchND Split
    SplitV Unpack
""")
"""Elementwise, or fresh by Grappler's word. Their kernels pass on what needs no change."""

FRESH = tf_ops("""
    BatchMatMulV3 BiasAdd BiasAddV1 Const Conv2DBackpropFilter Conv2DBackpropInput Conv3D
    DepthwiseConv2dNative FusedBatchNorm FusedBatchNormGrad FusedBatchNormGradV2
    FusedBatchNormGradV3 FusedBatchNormV2 FusedBatchNormV3 L2Loss LogSoftmax MaxPool OnesLike
    Snapshot Softmax SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits ZerosLike
""")
"""Like the elementwise ops, they reuse a buffer only if nothing else holds it."""

IN_PLACE = re.compile(r"tf\.(\w*Inplace\w*|_ParallelConcatUpdate|\w*QuantizedConv2D\w*Sum\w*)")
"""Grappler goes by the name too. oneDNN's convolutions accumulate into their summand."""

NEVER_WAITS = re.compile(
    r"""tf\.(
      (Ref)?(Switch|Merge|Enter|Exit|NextIteration) | _SwitchN | RefSelect | LoopCond
    | ControlTrigger | Send | _(Host)?Send | _(Device)?(Arg|Retval) | Abort | Timestamp
    | TensorArray\w+ | Stack(Close|Pop|Push) | LookupTable\w+ | InitializeTable(FromTextFile\w*)?
    | Inplace\w+ | _ParallelConcat\w+ | Debug\w+ | CudnnRNN\w* | StatelessRandomGetAlg
    | Write\w*Summary | SummaryWriter | (Close|Flush)SummaryWriter | CreateSummary\w+Writer
    | (Tensor|TensorSlice|SparseTensorSlice|Range|TextLine|TFRecord|CSV)Dataset(V2)?
    | (FixedLengthRecord|Random|Cache|Shuffle|ShuffleAndRepeat)Dataset(V\d)?
    | Dummy\w+ | Anonymous\w+ | Iterator(From|To)StringHandle(V2)? | \w+Reader(V2)?
    | DeviceIndex | Queue(Size|IsClosed)(V2)? | _VarHandlesOp | TPUReplicateMetadata
    )""",
    re.VERBOSE,
)
"""Of the ops that may do anything, those whose kernels finish whatever other ops do."""


def must_execute(source: Path) -> set[str]:
    """The ops that the dialect marks."""
    text = "".join(path.read_text(encoding="utf-8") for path in (source / DIALECT).glob("*.td"))
    marked = re.findall(r'^def \w+\s*:\s*TF_Op<"(\w+)",[^{;]*\bTF_MustExecute\b', text, re.M)
    return {"tf.CheckNumericsV2", *tf_ops(" ".join(marked))}  # the dialect lacks that twin


def fresh(source: Path) -> frozenset[str]:
    """The ops whose results never share a buffer with an operand."""
    text = (source / GRAPPLER).read_text(encoding="utf-8")
    listed = re.findall(r"bool NeverForwardsInputs.*?\}\)\);", text, re.DOTALL)[0]
    never = tf_ops(" ".join(re.findall(r'"(\w+)"', listed)))
    return (never | TRAITS["elementwise"] | FRESH) - FORWARD_AFTER_ALL


def symbolic_gradient(source: Path) -> frozenset[str]:
    """The ops that have a gradient, or are known to need none, in C++."""
    text = "".join(p.read_text(encoding="utf-8") for p in (source / GRADIENTS).glob("*_grad.cc"))
    return tf_ops(" ".join(re.findall(r'^REGISTER_OP_(?:NO_)?GRADIENT\("(\w+)"', text, re.M)))


def table(source: Path) -> str:
    ops = [op for name in BUILTIN.names() if (op := BUILTIN.lookup(name))]
    needed = must_execute(source)
    unknown = needed.difference(op.name for op in ops)
    unruly = {op.name for op in ops if op.effect is EffectKind.ANY} | unknown
    passing = {op.name for op in ops if op.inputs and op.outputs} | unknown
    traits = {
        "aliases_input": passing - fresh(source),
        "blocking": {name for name in unruly if not NEVER_WAITS.fullmatch(name)},
        "in_place": {op.name for op in ops if IN_PLACE.fullmatch(op.name)},
        "must_execute": needed,
        "symbolic_gradient": symbolic_gradient(source) & {op.name for op in ops},
    }
    return "".join(
        f"{name}\t{' '.join(trait for trait in traits if name in traits[trait])}\n"
        for name in sorted(set().union(*traits.values()))
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path, help="a checkout of TensorFlow")
    write_atomically(DERIVED, table(parser.parse_args().source))
