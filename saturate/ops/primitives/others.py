"""The shapes of ops that have no kernel here: those with state, and those that route."""

from functools import reduce

from saturate.ops.dimensions import merge_shapes, static_shape
from saturate.ops.facts import join_shapes
from saturate.ops.primitives.site import merge_all, rank_of, shapes_of

shapes_of(
    {
        """
        EmptyTensorList IsVariableInitialized ShardedFilename TensorArrayScatterV3 TensorArraySizeV3
        TensorArrayWriteV3 TensorListFromTensor TensorListLength TensorListPushBack
        TensorListReserve TensorListSetItem VarHandleOp VarIsInitializedOp
        """: lambda site: (),
        """
        ApplyAdam ApplyGradientDescent ApplyMomentum AssignAdd AssignSub CheckNumerics
        CheckNumericsV2 CumulativeLogsumexp FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
        InplaceAdd InplaceSub InplaceUpdate LRN MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3 Print
        RandomShuffle RefIdentity ScatterAdd ScatterSub StaticRegexFullMatch TensorScatterMax
        TensorScatterMin XlaSharding
        """: lambda site: site.shape(0),
        """
        tf_executor.Enter tf_executor.Exit tf_executor.LoopCond tf_executor.NextIteration
        """: lambda site: site.shape(0),
        "tf_executor.Switch tf_executor._SwitchN": lambda site: site.ranked(1, 0) or site.shape(0),
        "tf_executor.Merge": lambda site: [reduce(join_shapes, map(static_shape, site.shapes)), ()],
        "Assign StackPushV2": lambda site: site.shape(1),
        "AccumulateNV2": lambda site: merge_all(site.shapes),
        "ReadVariableOp TensorListGetItem": lambda site: site.held,
        "TensorListPopBack": lambda site: [(), site.held],
        """
        RandomStandardNormal RandomUniform RandomUniformInt StatelessRandomUniformInt
        StatelessRandomUniformIntV2 StatelessTruncatedNormal StatelessTruncatedNormalV2
        TruncatedNormal
        """: lambda site: site.dims(0),
        "LinSpace": lambda site: (site.size(2),),
        "Conv3DBackpropInputV2": lambda site: merge_shapes(site.dims(0), (None,) * 5),
        "DepthwiseConv2dNativeBackpropFilter": lambda site: merge_shapes(site.dims(1), (None,) * 4),
        "VariableShape": lambda site: (rank_of(site.held),),
    }
)
