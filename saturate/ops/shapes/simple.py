"""Shapes that are fixed, or that an operand has, holds or spells."""

from functools import reduce

from saturate.ops.dimensions import (
    merge_shapes,
    static_shape,
)
from saturate.ops.facts import join_shapes
from saturate.ops.shapes.site import declare, inserted, merge_all, rank_of
from saturate.ops.traits import SAME_SHAPE, UNARY, tf_ops

_SCALARS = """
    EmptyTensorList IsVariableInitialized L2Loss Rank ShardedFilename Size
    TensorArrayScatterV3 TensorArraySizeV3 TensorArrayWriteV3 TensorListFromTensor TensorListLength
    TensorListReserve TensorListSetItem TensorListPushBack ToBool VarHandleOp VarIsInitializedOp
"""
_LIKE_FIRST = """
    ApplyAdam ApplyGradientDescent ApplyMomentum AssignAdd AssignSub CheckNumerics CheckNumericsV2
    ClipByValue Cumprod Cumsum CumulativeLogsumexp DeepCopy FakeQuantWithMinMaxArgs
    FakeQuantWithMinMaxVars GuaranteeConst Identity InplaceAdd InplaceSub InplaceUpdate
    InvertPermutation LRN LogSoftmax MatrixBandPart MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3
    OnesLike PreventGradient Print RandomShuffle RefIdentity ReverseSequence ReverseV2 Roll
    ScatterAdd ScatterSub Snapshot Softmax StaticRegexFullMatch StopGradient TensorScatterAdd
    TensorScatterSub TensorScatterUpdate TensorScatterMax TensorScatterMin XlaSharding ZerosLike
"""
_SPELLED_BY_FIRST = """
    Empty Fill RandomStandardNormal RandomUniform RandomUniformInt StatelessRandomNormal
    StatelessRandomNormalV2 StatelessRandomUniform StatelessRandomUniformInt
    StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal
    StatelessTruncatedNormalV2 StridedSliceGrad TruncatedNormal
"""
_ROUTES = "Enter Exit LoopCond NextIteration"
_SWITCHES = frozenset({"tf_executor.Switch", "tf_executor._SwitchN"})
_FILTER_GRADIENTS = "Conv2DBackpropFilter DepthwiseConv2dNativeBackpropFilter"

declare(
    {
        # Fixed
        _SCALARS: lambda site: (),
        "BroadcastArgs BroadcastGradientArgs": lambda site: (None,),
        "StatelessRandomGetKeyCounter": lambda site: [(1,), (2,)],
        # An operand's
        tf_ops(_LIKE_FIRST) | UNARY | {"tensor.cast"}: lambda site: site.shape(0),
        frozenset(f"tf_executor.{name}" for name in _ROUTES.split()): lambda site: site.shape(0),
        _SWITCHES: lambda site: site.ranked(1, 0) or site.shape(0),
        frozenset({"tf_executor.Merge"}): lambda site: [
            reduce(join_shapes, map(static_shape, site.shapes)),
            (),
        ],
        "Assign StackPushV2": lambda site: site.shape(1),
        "IdentityN": lambda site: site.shapes,
        SAME_SHAPE | {"tf.AccumulateNV2"}: lambda site: merge_all(site.shapes),
        "Select": lambda site: merge_shapes(site.shape(1), site.shape(2)),
        "EnsureShape": lambda site: merge_shapes(site.shape(0), site.attrs.value("shape").dims),
        "ConcatOffset": lambda site: merge_all([(None,), *site.shapes[1:]]),
        "MaxPoolGrad": lambda site: site.ranked(0, 4),
        "Unique": lambda site: [(None,), site.ranked(0, 1)],
        # An operand's, with one more axis
        "ExpandDims": lambda site: inserted(site.shape(0), site.scalar(1), 1),
        "OneHot": lambda site: inserted(site.shape(0), site.attrs.value("axis"), site.size(1)),
        # Held by an operand
        "ReadVariableOp TensorListGetItem": lambda site: site.held,
        "TensorListPopBack": lambda site: [(), site.held],
        # Spelled by an operand
        _SPELLED_BY_FIRST: lambda site: site.dims(0),
        "ScatterNd": lambda site: site.dims(2),
        "LinSpace": lambda site: (site.size(2),),
        "Conv3DBackpropInputV2": lambda site: merge_shapes(site.dims(0), (None,) * 5),
        _FILTER_GRADIENTS: lambda site: merge_shapes(site.dims(1), (None,) * 4),
        # With an element for each axis of an operand
        "Shape ShapeN": lambda site: [(rank_of(shape),) for shape in site.shapes],
        "VariableShape": lambda site: (rank_of(site.held),),
        "Where": lambda site: (None, rank_of(site.shape(0))),
    }
)
