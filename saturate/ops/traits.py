"""Properties that several ops share. Rules use them as families."""

from __future__ import annotations


def tf_ops(names: str) -> frozenset[str]:
    """The full names of the TensorFlow ops in a list separated by spaces."""
    return frozenset(f"tf.{name}" for name in names.split())


UNARY = tf_ops("""
    Abs Acos Acosh Angle Asin Asinh Atan Atanh BesselI0e BesselI1e Cast Ceil ComplexAbs Conj Cos
    Cosh Digamma Elu Erf Erfc Erfinv Exp Expm1 Floor Imag Inv Invert IsFinite IsInf IsNan LeakyRelu
    Lgamma Log Log1p LogicalNot Ndtri Neg PopulationCount Real Reciprocal Relu Relu6 Rint Round
    Rsqrt Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Square Tan Tanh
""")
BINARY = tf_ops("""
    Add AddV2 Atan2 BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod
    Greater GreaterEqual Igamma Igammac LeftShift Less LessEqual LogicalAnd LogicalOr Maximum
    Minimum Mod Mul MulNoNan NextAfter NotEqual Polygamma Pow RealDiv RightShift SquaredDifference
    Sub TruncateDiv TruncateMod Xdivy Xlog1py Xlogy Zeta
""")
SAME_SHAPE = tf_ops("""
    AddN ApproximateEqual EluGrad InvGrad LeakyReluGrad ReciprocalGrad Relu6Grad ReluGrad RsqrtGrad
    SeluGrad SigmoidGrad SoftplusGrad SoftsignGrad SqrtGrad TanhGrad
""")
"""Elementwise, with several operands that do not broadcast."""

TRAITS: dict[str, frozenset[str]] = {
    # Each element of the result depends only on the operands' elements at its position.
    "elementwise": UNARY | BINARY | SAME_SHAPE | tf_ops("SelectV2"),
    "unary": UNARY,
    "binary": BINARY,
    "broadcasting": BINARY | tf_ops("SelectV2"),
    # Not Add, which also joins strings.
    "commutative": tf_ops("""
        AddV2 ApproximateEqual BitwiseAnd BitwiseOr BitwiseXor Equal LogicalAnd LogicalOr Maximum
        Minimum Mul NotEqual SquaredDifference
    """),
    "comparison": tf_ops("Equal Greater GreaterEqual Less LessEqual NotEqual"),
    # Takes a tensor and axes, and has `keep_dims`.
    "reduction": tf_ops("All Any EuclideanNorm Max Mean Min Prod Sum"),
    # Runs even if no fetch depends on it.
    "must_execute": tf_ops("""
        CheckNumerics CheckNumericsV2 TPUCompileSucceededAssert _InternalTestMustExecuteTrait_
        _TPUCompileMlir _XlaCompileMlirPlaceholderProgramKey
    """),
    # May wait for another op to run.
    "blocking": tf_ops("""
        AccumulatorTakeGradient AllToAll BarrierTakeMany CollectiveAllToAllV2 CollectiveAllToAllV3
        CollectiveBcastRecv CollectiveBcastRecvV2 CollectiveBcastSend CollectiveBcastSendV2
        CollectiveGather CollectiveGatherV2 CollectiveInitializeCommunicator CollectivePermute
        CollectiveReduce CollectiveReduceScatterV2 CollectiveReduceV2 CollectiveReduceV3
        CrossReplicaSum InfeedDequeue InfeedDequeueTuple InfeedEnqueue InfeedEnqueueTuple MapPeek
        MapStage MapUnstage MapUnstageNoKey MutexLock NcclAllReduce NcclBroadcast NcclReduce
        OrderedMapPeek OrderedMapStage OrderedMapUnstage OrderedMapUnstageNoKey OutfeedDequeue
        OutfeedDequeueTuple OutfeedDequeueTupleV2 OutfeedDequeueV2 QueueDequeue QueueDequeueMany
        QueueDequeueManyV2 QueueDequeueUpTo QueueDequeueUpToV2 QueueDequeueV2 QueueEnqueue
        QueueEnqueueMany QueueEnqueueManyV2 QueueEnqueueV2 ReaderRead ReaderReadUpTo
        ReaderReadUpToV2 ReaderReadV2 Recv RecvTPUEmbeddingActivations
        ResourceAccumulatorTakeGradient SparseAccumulatorTakeGradient Stage StagePeek Unstage
        XlaHostCompute XlaRecv XlaRecvFromHost _HostRecv _NcclBroadcastRecv _NcclBroadcastSend
        _NcclReduceRecv _NcclReduceSend _Recv _XlaHostComputeMlir _XlaRecvAtHost _XlaRecvAtHostV2
    """),
    # The result may share the buffer of its data operand, so it can change when a ref is written.
    "aliases_input": tf_ops("""
        Bitcast BroadcastTo Cast CheckNumerics CheckNumericsV2 DebugGradientIdentity
        DebugGradientRefIdentity EnsureShape ExpandDims GuaranteeConst Identity IdentityN
        PlaceholderWithDefault PreventGradient Print RefEnter RefExit RefIdentity RefMerge
        RefNextIteration RefSelect RefSwitch Reshape Slice Split SplitV Squeeze StopGradient
        StridedSlice Tile Transpose Unpack
    """)
    | {
        "tensor.cast",
        "tf_executor.Enter",
        "tf_executor.Exit",
        "tf_executor.Merge",
        "tf_executor.Switch",
        "tf_executor._SwitchN",
    },
}


def traits_of(name: str) -> frozenset[str]:
    return frozenset(trait for trait, members in TRAITS.items() if name in members)
